/* Recognises the common licences by their texts. */
#pragma once

#include "tree/tree.h"

/* Tells @tree which files vc_license_of_tree will read first. */
void vc_license_want (VcTree *tree);

/* The different licences that are recognised in the licence files at the root of @tree. A GNU
 * licence is left open (see license-gnu.h) unless the notices in the tree settle it. */
GPtrArray *vc_license_of_tree (VcTree *tree, GError **error);

/* The licence that the start of @text names or spells out. NULL if there is none, or if it is a GNU
 * licence that is left open. */
char *vc_license_of_text (GBytes *text);

/* Is @id an SPDX identifier that these functions know? */
gboolean vc_license_is_known (const char *id);
