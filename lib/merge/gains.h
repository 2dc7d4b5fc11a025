/* Has upstream made the step's change in its own way, or in another place? These answers are only
 * good enough for a proposal. merge/made.h has the proofs. */
#pragma once

#include "merge/merge.h"

/* How many percent of the step's change upstream's files show, however they lay it out. 0 unless
 * that is nearly all of it, and nearly all of what it adds. */
guint vc_merge_share_made (const VcMerge *merge);

/* Leaves out the lines that the step adds, and that upstream has added near them too. */
gboolean vc_merge_avoid_repeats (VcMerge *merge, VcTree *tree, GError **error);
