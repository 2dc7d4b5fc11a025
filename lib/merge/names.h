/* A merge with no conflict is still broken if the step's lines use a name that upstream has removed
 * or renamed. */
#pragma once

#include "merge/merge.h"

typedef struct
{
  gboolean in_headers; /* look in the C headers that the step's files include, too */
  gboolean is_wary;    /* upstream has changed the step's very lines, so less evidence will do */
} VcNameSearch;

/* Adds a doubt for each such name, and gives the step's lines the new name if there is one. */
gboolean vc_merge_check_names (VcMerge *merge, VcTree *base, VcTree *tree, VcNameSearch search,
                               GError **error);

/* Says that the headers of @tree may be read. */
void vc_names_want_headers (VcTree *tree);
