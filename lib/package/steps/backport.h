/* A commit to backport, and what upstream's history says about it. */
#pragma once

#include "merge/merge.h"
#include "patch/mail-message.h"
#include "pin/upstream.h"

/* The search for what a backport needs merges or compares at most this many files. */
#define VC_MAX_NEEDS_WORK 8000

typedef struct
{
  VcHistory history; /* of the fork, or of the upstream; it holds a reference to the repository */
  VcCommit *commit;
  VcTree *base;       /* the commit's first parent */
  GPtrArray *changes; /* VcChanges to @base */
  char *submodule;    /* one that the commit changes too, which no merge can follow; or NULL */
  GPtrArray *outside; /* for a step with no `paths`: its VcChanges outside the folder; or NULL */
} VcBackport;

/* Fetches the commit @revision from @pin's upstream, or from @fork if that is not NULL. Only files
 * in the pin's folder count, unless it is asked for the @whole_repository; and of those, the ones
 * that match @paths (NULL for all). */
VcBackport *vc_backport_open (VcPin *pin, const char *revision, const char *fork,
                              gboolean whole_repository, char *const *paths, GError **error);
void vc_backport_free (VcBackport *backport);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBackport, vc_backport_free)

/* Its author, date and message, which ends with this mark and its id; and the same as the mail to
 * put before a patch that is made of it. */
#define VC_BACKPORT_MARK "backported from commit "
VcMessage *vc_backport_message (const VcBackport *backport);
char *vc_backport_preamble (const VcBackport *backport);

/* For a @backport that merges with changes: would that add its lines a second time, because @pin
 * has the commit and has since moved them? History is fetched only once times and content suggest
 * so. Where none is to be had, the answer is no, with a notice. */
gboolean vc_backport_is_moved_in (const VcBackport *backport, VcPin *pin);

/* The smallest set of VcCommits in @pin..commit^, oldest first, after which @backport merges into
 * @tree. Empty if the search finds none. Past its limit, the set works but may not be the smallest.
 */
GPtrArray *vc_backport_needs (const VcBackport *backport, const VcCommitId *pin, VcTree *tree,
                              GError **error);
