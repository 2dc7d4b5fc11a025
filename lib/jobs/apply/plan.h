/* The moves that turn what is on disk into a result, without losing anybody's work. */
#pragma once

#include "package/worktree/work-private.h"

typedef struct
{
  GPtrArray *removed, *placed; /* paths in byte order, borrowed from the work's manifests */
  VcManifest *before;          /* the files that count as ours now */
  gboolean renews;             /* every file is placed, so that all share one time */
} VcPlan;

/* Needs the work's result and scan. Without @force it refuses to replace edits, and a folder that
 * is not ours. */
gboolean vc_plan (const VcWork *work, gboolean force, VcPlan *plan, GError **error);
void vc_plan_clear (VcPlan *plan);

/* Fails as vc_plan would if a file that was made has been edited or is missing. */
gboolean vc_check_unedited (const VcWork *work, GError **error);
