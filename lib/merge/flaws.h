/* A merge can leave a file in a state that neither side meant. */
#pragma once

#include "merge/merge.h"

/* Adds a doubt for each such file that has no conflict. In the others, a conflict takes in the
 * pieces of its change that were settled alone, so that either of its sides is whole. */
void vc_merge_check_results (VcMerge *merge);
