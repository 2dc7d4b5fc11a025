/* Follows code that upstream has moved, within its file or to another. */
#pragma once

#include "merge/merge.h"

/* If every change that conflicts in @merge fits at just one place to which upstream has moved its
 * lines, makes the changes there, as a proposal. Otherwise leaves @merge as it is. */
gboolean vc_merge_follow_moves (VcMerge *merge, VcTree *base, VcTree *tree, GError **error);
