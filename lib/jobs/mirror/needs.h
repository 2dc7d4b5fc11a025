/* All that some recipes and trees download. It is found by running their steps in memory and
 * reading the build files that result, with a fetcher that notes what it is asked for. */
#pragma once

#include "git/mirror-index.h"
#include "git/mirror.h"
#include "jobs/mirror/mirror.h"
#include "store/mirror.h"

typedef struct
{
  VcDownload *download; /* fetched and verified, or with its error */
  GPtrArray *names;     /* all under which it is declared */
  guint users;          /* a bit for each VcMirrorUser */
  char *registry;       /* the registry that it is a file of, or NULL */
  gboolean optional;    /* only Bazel itself asks for it, and few builds use it */
  guint64 size;
  gboolean settled; /* it is fetched, or has failed */
  gboolean stored;  /* for the keeper to set */
} VcFileNeed;

typedef struct
{
  VcGitNeed git;
  const char *name; /* NULL if no declaration gives one */
} VcCommitNeed;

/* Called on any thread as soon as @need is fetched. Only its download is final by then. A failure
 * becomes the download's. */
typedef gboolean (*VcNeedKeeper) (VcFileNeed *need, gpointer data, GError **error);

typedef struct
{
  GPtrArray *files;      /* VcFileNeeds */
  GArray *commits;       /* VcCommitNeeds */
  GPtrArray *registries; /* as for a VcMirrorIndex */
  GError *blind;         /* why some source could not be read at all, or NULL */
  VcContext context;     /* whose fetcher looks in the mirror first */
} VcNeeds;

/* @mirror is a resolved location, or NULL. With @offline no origin is asked. @keep may be NULL.
 * What is skipped or unresolved goes into @report. */
VcNeeds *vc_needs_new (const VcContext *context, const char *mirror, const VcMirrorInputs *inputs,
                       gboolean offline, VcNeedKeeper keep, gpointer data, VcMirrorReport *report);
void vc_needs_free (VcNeeds *needs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcNeeds, vc_needs_free)

void vc_needs_find (VcNeeds *needs, const VcMirrorInputs *inputs);

/* Makes a need of all that a mirror lists, before vc_needs_find. @pins may be NULL. */
void vc_needs_add_listed (VcNeeds *needs, const VcMirrorIndex *index, const VcGitMirrorIndex *pins);

/* The index's entry for @need as @user declares it. The caller frees its URLs; the rest is
 * borrowed. Gives FALSE if @user does not ask for it. */
gboolean vc_need_entry (const VcFileNeed *need, VcMirrorUser user, VcMirrorFile *entry);

/* Does @index serve @need, by what was added or by what was recorded? Adds the entries that must be
 * kept for it to the set @used, unless that is NULL. */
gboolean vc_need_is_listed (const VcFileNeed *need, const VcMirrorIndex *index, GHashTable *used);

void vc_need_report (const VcFileNeed *need, VcItemState state, const char *reason,
                     VcMirrorReport *report);
void vc_commit_need_report (const VcCommitNeed *need, VcItemState state, const char *reason,
                            guint64 size, VcMirrorReport *report);

/* Reports the files in Git LFS that the last look-up of @tally has met, if there are any. */
void vc_commit_need_report_lfs (const VcCommitNeed *need, const VcGitTally *tally,
                                VcMirrorReport *report);
