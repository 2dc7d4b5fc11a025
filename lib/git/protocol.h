/* git's wire protocol for fetching, versions 0 to 2, as bytes in and bytes out.
 * See gitprotocol-pack(5), gitprotocol-v2(5) and gitprotocol-http(5). */
#pragma once

#include "git/git.h"

#define VC_MAX_GIT_REFS 2000000

typedef struct
{
  VcCommitId id;     /* of an annotated tag, that of the tag itself */
  VcCommitId commit; /* what it leads to */
} VcGitRef;

/* How the names of the refs start that `git clone` takes. It ends with NULL. */
extern const char *const vc_git_cloned_refs[];

/* What a server says about itself and its repository. Start with { 0 }. */
typedef struct
{
  gboolean version_2;
  gboolean shallow, filter; /* it can leave out older commits; the content of files */
  gboolean side_band, offsets;
  const char *acks; /* the best kind of multi_ack that it has, or NULL; static */
  char *head;       /* the branch that HEAD names, or NULL */
  GHashTable *refs; /* full name to VcGitRef. Version 2 lists only those that it is asked for. */
} VcGitOffer;

/* One with no refs yet. */
VcGitOffer vc_git_offer_new (void);
void vc_git_offer_clear (VcGitOffer *offer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcGitOffer, vc_git_offer_clear)

void vc_git_offer_add (VcGitOffer *offer, const char *name, VcGitRef ref);

/* The names of its refs that start with one of @prefixes, in order; borrowed. With no prefixes,
 * all.
 */
GPtrArray *vc_git_offer_names (const VcGitOffer *offer, const char *const *prefixes);

/* A packet starts with its length as four hex digits, which count themselves. */
enum
{
  VC_GIT_FLUSH = 0,
  VC_GIT_DELIMITER = 1,
  VC_GIT_HEADER_SIZE = 4,
};

void vc_git_put_line (GString *out, const char *format, ...) G_GNUC_PRINTF (2, 3);
void vc_git_put_mark (GString *out, guint mark);
/* -1 if @header is none. */
int vc_git_packet_length (const guint8 *header);

/* Asks the origin of @repo for the refs that start with one of @prefixes, and adds them to @offer.
 * With no prefixes, it adds all. */
gboolean vc_git_list_refs (VcGitRepo *repo, const char *const *prefixes, VcGitOffer *offer,
                           GError **error);

/* The lists hold VcCommitIds. */
typedef struct
{
  const GArray *wants;
  const GArray *haves; /* commits whose history need not come; may be NULL */
  guint deepen;        /* how many generations; 0 for all */
  gboolean no_blobs;
} VcGitRequest;

/* Asks a server of version 2 for the refs that start with one of @prefixes (NULL for all). */
GBytes *vc_git_ask_refs (const char *const *prefixes);

/* @request may use only what @offer has. */
GBytes *vc_git_ask_pack (const VcGitOffer *offer, const VcGitRequest *request);

typedef enum
{
  VC_GIT_REPLY_OFFER, /* what a server says first */
  VC_GIT_REPLY_REFS,
  VC_GIT_REPLY_PACK,
} VcGitReplyKind;

/* Reads one reply as it arrives. Set the first three members, and zero the rest. */
typedef struct
{
  VcGitReplyKind kind;
  VcGitOffer *offer;      /* filled in by the first two kinds */
  const VcHttpSink *pack; /* takes the data of the third */
  gboolean ended;

  GByteArray *pending;
  guint line_count; /* since the reply proper began */
  gboolean in_preamble;
} VcGitReply;

/* A server that says no gives VC_ERROR_REFUSED, and nonsense VC_ERROR_MISSING. */
gboolean vc_git_reply_feed (VcGitReply *reply, const void *bytes, gsize size, GError **error);

/* Frees what it holds, and makes it ready for the same reply again. */
void vc_git_reply_clear (VcGitReply *reply);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcGitReply, vc_git_reply_clear)
