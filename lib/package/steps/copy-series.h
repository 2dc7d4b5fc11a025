/* A `copy` step may copy the recipe's own series into the tree, as that of a Debian package does.
 * Other tools then read it there, so it must show the patches that were really applied. */
#pragma once

#include "base/progress.h"
#include "recipe/recipe.h"

/* Could the copy of @patch be kept true, if the recipe dropped or replaced that step? */
gboolean vc_copy_can_follow (const VcRecipeStep *patch);

/* Corrects @files, the VcChanges that @copy makes. A patch that the recipe drops loses its line in
 * the series, and one that it replaces gets the text of its successor. */
gboolean vc_copy_follow_series (const VcRecipeStep *copy, GPtrArray *files, GError **error);

/* Gives a notice for each patch for which that cannot be done. */
void vc_copy_notice_stale (const VcRecipeStep *copy, VcProgress *progress);
