/* A merge with no conflict can leave a file in a state that neither side meant. */
#pragma once

#include "merge/merge.h"

/* Adds a doubt for each such file. */
void vc_merge_check_results (VcMerge *merge);
