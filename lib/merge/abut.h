/* A three-way merge of lines that is bolder than git's: changes may touch, if they share no line.
 */
#pragma once

#include "tree/tree.h"

/* NULL if @ours and @theirs change one line of @base, or any of them is NULL or not text. */
VcFile *vc_merge_abutting (const VcFile *base, const VcFile *ours, const VcFile *theirs);
