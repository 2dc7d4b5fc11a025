/* A commit to backport, and what upstream's history says about it. */
#pragma once

#include "merge/merge.h"
#include "patch/mail-message.h"
#include "pin/upstream.h"

/* The search for what a backport needs merges or compares at most this many files. */
#define VC_MAX_NEEDS_WORK 8000

typedef struct
{
  VcHistory history; /* of the fork or the upstream; holds a reference to the repository */
  VcCommit *commit;
  VcTree *base;       /* the commit's first parent */
  GPtrArray *changes; /* VcChanges to @base */
  char *submodule;    /* the path of a submodule that the commit changes, or NULL */
  GPtrArray *outside; /* the VcChanges outside the pin's folder; NULL if the step has `paths` */
} VcBackport;

/* Fetches the commit @revision from @pin's upstream, or from @fork if that is not NULL. The
 * backport has only the files that match @paths (NULL for all). Unless @whole_repository is set, it
 * also has only those in the pin's folder. */
VcBackport *vc_backport_open (VcPin *pin, const char *revision, const char *fork,
                              gboolean whole_repository, char *const *paths, GError **error);
void vc_backport_free (VcBackport *backport);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBackport, vc_backport_free)

/* The commit's author, date and message. The message ends with this mark and the commit's id. The
 * preamble is the same as a mail header, to put above a patch that is made from the commit. */
#define VC_BACKPORT_MARK "backported from commit "
VcMessage *vc_backport_message (const VcBackport *backport);
char *vc_backport_preamble (const VcBackport *backport);

/* Does @pin have the commit already, with its lines moved elsewhere? A merge would then succeed,
 * but add the lines a second time.
 *
 * History is fetched only if the commit times and the files suggest this. If it cannot be fetched,
 * the answer is no, with a notice. */
gboolean vc_backport_is_moved_in (const VcBackport *backport, VcPin *pin);

/* Finds the fewest commits between @pin and the backport after which the backport merges into
 * @tree. Returns them as VcCommits, oldest first; the list is empty if none were found. If the
 * search reaches its limit, the commits still work but may not be the fewest. */
GPtrArray *vc_backport_needs (const VcBackport *backport, const VcCommitId *pin, VcTree *tree,
                              GError **error);
