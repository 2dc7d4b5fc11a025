/* A merge with no conflict is still broken if the step's lines use a name that upstream has removed
 * or renamed. */
#pragma once

#include "merge/merge.h"

/* Adds a doubt for each such name, and gives the step's lines the new name if there is one. It
 * looks in the step's own files; with @in_headers, also in the C headers that they include. */
gboolean vc_merge_check_names (VcMerge *merge, VcTree *base, VcTree *tree, gboolean in_headers,
                               GError **error);

/* Says that the headers of @tree may be read. */
void vc_names_want_headers (VcTree *tree);
