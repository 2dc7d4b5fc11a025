/* `apply --in-place`: the origin is the folder itself, less what earlier runs did to it. */
#pragma once

#include "jobs/apply/plan.h"

/* Sets the worktree's result, and plans the moves. With @force, the folder is the origin as it is.
 */
gboolean vc_in_place_plan (VcWorktree *worktree, gboolean force, VcPlan *plan, GError **error);

/* The contents for an unfinished stamp. The next run also needs the originals of the files whose
 * steps are being undone. */
GHashTable *vc_in_place_contents_in_flight (VcWorktree *worktree, const VcPlan *plan,
                                            GError **error);
