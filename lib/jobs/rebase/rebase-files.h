/* The patch and series files that a rebase writes: which it may write over, and where new ones go.
 */
#pragma once

#include "recipe/recipe.h"
#include "store/batch.h"

typedef struct VcRebaseFiles VcRebaseFiles;

/* For a rebase of @recipe. Unless it is @in_place, no file is its own. @batch takes the changes. */
VcRebaseFiles *vc_rebase_files_new (const VcRecipe *recipe, gboolean in_place, VcBatch *batch);
void vc_rebase_files_free (VcRebaseFiles *files);

/* Is @path, which @step reads, used by no other step, and by no other recipe in the folder? */
gboolean vc_rebase_files_own (const VcRebaseFiles *files, const VcStep *step, const char *path);

/* A free path for @text, the patch that takes the place of @step: under the step's name, in a
 * folder below @patch_dir that is named for @version. */
char *vc_rebase_files_place (VcRebaseFiles *files, const char *patch_dir, const char *version,
                             const VcStep *step, GBytes *text);

/* Notes that @step leaves its series file. */
void vc_rebase_files_unlist (VcRebaseFiles *files, const VcStep *step);

/* Puts the shortened series files in the batch. */
gboolean vc_rebase_files_finish (VcRebaseFiles *files, GError **error);

/* At most @length bytes of @text, fit to be a file's name. */
char *vc_plain_name (const char *text, gsize length);
