/* The moves that turn what is on disk into a result, without losing anybody's work. */
#pragma once

#include "package/worktree/worktree.h"

typedef struct
{
  GPtrArray *removed, *placed; /* paths in byte order, borrowed from the worktree's manifests */
  VcManifest *ours;            /* the files that are proved to be ours, and so may be discarded */
  gboolean renews;             /* every file is placed, so that all share one time */
  gboolean sets_aside;         /* the steps replace files that are not @ours */
} VcPlan;

/* Needs the worktree's result and scan. Without @force it refuses to replace edits, and a folder
 * that is not ours. */
gboolean vc_plan (const VcWorktree *worktree, gboolean force, VcPlan *plan, GError **error);
void vc_plan_clear (VcPlan *plan);

/* The file that a move may discard at @path. NULL if there is none, or it is somebody's work. */
const VcEntry *vc_plan_disposable (const VcPlan *plan, const VcWorktree *worktree,
                                   const char *path);
