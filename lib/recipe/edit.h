/* Edits to the outermost file of a recipe. Every byte outside an edit stays, new text follows the
 * style around it, and each edit is checked by reading the result again. What the recipe inherits
 * is overridden or dropped from the outermost file. Nothing is written before the commit,
 * and after a failure the edit can only be freed. */
#pragma once

#include "recipe/document.h"
#include "recipe/recipe.h"
#include "store/batch.h"

typedef struct VcRecipeEdit VcRecipeEdit;

/* @recipe must outlive the edit. With @copy NULL it is edited in place, which a shipped one
 * refuses. Otherwise the result goes to the new file @copy, with its relative paths changed so that
 * they name the same files from there; the copy of a shipped recipe extends it. */
VcRecipeEdit *vc_recipe_edit_new (const VcRecipe *recipe, const char *copy, GError **error);

/* Starts a recipe with no sources, for a @path where there is no file yet. */
VcRecipeEdit *vc_recipe_edit_new_empty (const char *path);

void vc_recipe_edit_free (VcRecipeEdit *edit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRecipeEdit, vc_recipe_edit_free)

/* The absolute folder in which the result looks for its step files. */
const char *vc_recipe_edit_patch_dir (const VcRecipeEdit *edit);

/* Puts a copy of @value under @keys, making the maps on the way; NULL takes the key out, even an
 * inherited one. Texts are written so that they read back the same, except that a node with `raw`
 * set is written as that. */
gboolean vc_recipe_edit_set (VcRecipeEdit *edit, const char *const *keys, const VcNode *value,
                             GError **error);
gboolean vc_recipe_edit_set_text (VcRecipeEdit *edit, const char *const *keys, const char *text,
                                  GError **error);

/* In these three, @source and @dependency are names; @dependency is NULL for the source's own
 * steps. A dependency that the recipe does not mention yet is added. */
gboolean vc_recipe_edit_append_step (VcRecipeEdit *edit, const char *source, const char *dependency,
                                     const VcNode *step, GError **error);

/* Appends a patch step that does what @step, a line of a series file, does. */
gboolean vc_recipe_edit_append_line (VcRecipeEdit *edit, const char *source, const char *dependency,
                                     const VcRecipeStep *step, GError **error);

/* @step is one of the recipe's (or of a variant's). One that is inherited, or comes from a series
 * file, goes under `drop`. */
gboolean vc_recipe_edit_remove_step (VcRecipeEdit *edit, const char *source, const char *dependency,
                                     const VcRecipeStep *step, GError **error);

/* Makes @step a patch step that reads the file at the absolute @path with strip level @strip. It
 * keeps its place, `name`, `why`, `when`, `fixed_by` and `dir`. For a step that is inherited, or
 * comes from a series file, that is a new step with `replaces`. */
gboolean vc_recipe_edit_repoint_step (VcRecipeEdit *edit, const char *source,
                                      const char *dependency, const VcRecipeStep *step,
                                      const char *path, guint strip, GError **error);

/* Makes a step that edits one file of the tree edit the file at @subject instead, in the same way.
 */
gboolean vc_recipe_edit_retarget_step (VcRecipeEdit *edit, const char *source,
                                       const char *dependency, const VcRecipeStep *step,
                                       const char *subject, GError **error);

/* From now on, changes to @source hold only for @version: its keys go into that entry of
 * `versions`, and its new steps name it under `when`. A @version that it does not have is added, as
 * a copy of the one that it has, and becomes the default if that one was. */
gboolean vc_recipe_edit_keep_to_version (VcRecipeEdit *edit, const VcSource *source,
                                         const char *version, GError **error);

/* Has that been called for @source or, with NULL, for any? */
gboolean vc_recipe_edit_keeps_to_version (const VcRecipeEdit *edit, const char *source);
/* Must @step and its file then stay as they are, since another version may have it too? */
gboolean vc_recipe_edit_spares_step (const VcRecipeEdit *edit, const VcRecipeStep *step);

/* For a @source that moves to @version: the steps that name its old version name that one too. Call
 * it before any step is changed. */
gboolean vc_recipe_edit_take_steps_along (VcRecipeEdit *edit, const VcSource *source,
                                          const char *version, GError **error);

/* How many steps the file's own list has now, and where @step or its series is in it; -1 if it is
 * inherited. */
guint vc_recipe_edit_count_steps (const VcRecipeEdit *edit, const char *source,
                                  const char *dependency);
int vc_recipe_edit_position (const VcRecipeEdit *edit, const char *source, const char *dependency,
                             const VcRecipeStep *step);

/* Puts the steps at those @positions (guints) in that order, each with its comments. Any other
 * stays behind the step before it. No position is known after this. */
gboolean vc_recipe_edit_order_steps (VcRecipeEdit *edit, const char *source, const char *dependency,
                                     const GArray *positions, GError **error);

/* The text so far (borrowed), and the recipe that it gives. Step files need not exist yet. */
GBytes *vc_recipe_edit_text (const VcRecipeEdit *edit);
VcRecipe *vc_recipe_edit_load (const VcRecipeEdit *edit, GError **error);
/* The same with other @settings. Each source still has the version that the edit keeps to. */
VcRecipe *vc_recipe_edit_load_with (const VcRecipeEdit *edit, GHashTable *settings, GError **error);

/* Adds the file to @batch and commits that, if the result loads, nobody has changed the file since
 * it was read, and a new file is not there yet. */
gboolean vc_recipe_edit_commit (VcRecipeEdit *edit, VcBatch *batch, GError **error);
