/* The server's side of git's protocol, version 2, for the repositories of a mirror. It sends whole
 * packs as they are stored, so a client may get more history than it has asked for. */
#pragma once

#include "git/mirror-index.h"
#include "git/protocol.h"

/* What a client asks for: the refs, or a pack. Start with { 0 }. */
typedef struct
{
  gboolean is_for_refs;
  GPtrArray *prefixes; /* of the refs; it ends with NULL, and is empty for all */
  GArray *wants;       /* VcCommitIds, of commits or tags */
  gboolean deepens, is_done;
} VcGitAsk;

gboolean vc_git_ask_parse (GBytes *request, VcGitAsk *ask, GError **error);
void vc_git_ask_clear (VcGitAsk *ask);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcGitAsk, vc_git_ask_clear)

/* These write an answer to @sink. The first is what the server says before any request. */
gboolean vc_git_upload_offer (const VcHttpSink *sink, GError **error);
gboolean vc_git_upload_refs (const VcGitOffer *offer, const VcGitAsk *ask, const VcHttpSink *sink,
                             GError **error);
/* @repository is a path from vc_git_mirror_path. An object that it lacks gives VC_ERROR_MISSING
 * before anything is written. */
gboolean vc_git_upload_pack (const VcGitMirrorIndex *index, const char *repository,
                             const VcGitAsk *ask, const VcHttpSink *sink, GError **error);
/* Has the client show @text, and give up. */
void vc_git_upload_refusal (const char *text, const VcHttpSink *sink);
