/* Edits to a recipe. Only its outermost file is changed, and never one that it extends; what it
 * inherits is overridden or dropped from there. Every byte outside an edit stays, new text follows
 * the style around it, and each edit is checked by reading the result again.
 *
 * Nothing is written before the commit. After a failure, the edit can only be freed. */
#pragma once

#include "recipe/document.h"
#include "recipe/recipe.h"
#include "store/batch.h"

typedef struct VcRecipeEdit VcRecipeEdit;

/* Starts an edit of @recipe, which must outlive it. If @copy is NULL, the recipe is edited in
 * place; that fails for a shipped recipe.
 *
 * Otherwise the result goes to the new file @copy, with its relative paths changed to name the same
 * files from there. The copy of a shipped recipe is a file that extends it. */
VcRecipeEdit *vc_recipe_edit_new (const VcRecipe *recipe, const char *copy, GError **error);

/* Starts a recipe with no sources, for a @path where there is no file yet. */
VcRecipeEdit *vc_recipe_edit_new_empty (const char *path);

void vc_recipe_edit_free (VcRecipeEdit *edit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRecipeEdit, vc_recipe_edit_free)

/* The absolute folder in which the result looks for its step files. */
const char *vc_recipe_edit_patch_dir (const VcRecipeEdit *edit);

/* Puts a copy of @value under @keys, making the maps on the way. NULL removes the key, even an
 * inherited one. A `${...}` in a text is escaped, so that it reads back the same. To write a real
 * one, set the node's `raw`. */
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

/* Removes @step, which is from the recipe or one of its variants. If it is inherited or comes from
 * a series file, it is listed under `drop`. */
gboolean vc_recipe_edit_remove_step (VcRecipeEdit *edit, const char *source, const char *dependency,
                                     const VcRecipeStep *step, GError **error);

/* Makes @step a patch step that reads the file at the absolute @path with strip level @strip. It
 * keeps its place, `name`, `why`, `when`, `fixed_by` and `dir`. For a step that is inherited, or
 * comes from a series file, that is a new step with `replaces`. */
gboolean vc_recipe_edit_repoint_step (VcRecipeEdit *edit, const char *source,
                                      const char *dependency, const VcRecipeStep *step,
                                      const char *path, guint strip, GError **error);

/* Makes @step, which edits one file of the tree, edit the file at @subject instead. An inherited
 * step gets a new step with `replaces`. */
gboolean vc_recipe_edit_retarget_step (VcRecipeEdit *edit, const char *source,
                                       const char *dependency, const VcRecipeStep *step,
                                       const char *subject, GError **error);

/* Limits all later changes to @source to one @version. Its keys then go into that entry of
 * `versions`, and new steps get a `when` for it.
 *
 * If @version is not listed, it is added as a copy of the source's current version. It becomes the
 * default if that one was. */
gboolean vc_recipe_edit_keep_to_version (VcRecipeEdit *edit, const VcSource *source,
                                         const char *version, GError **error);

/* Has that been called for @source or, with NULL, for any? */
gboolean vc_recipe_edit_keeps_to_version (const VcRecipeEdit *edit, const char *source);
/* After that call: must @step and its file stay as they are, because another version may use them
 * too? */
gboolean vc_recipe_edit_spares_step (const VcRecipeEdit *edit, const VcRecipeStep *step);

/* For a @source that moves to @version: adds that version to each `when` that names the old one.
 * Call it before any step is changed. */
gboolean vc_recipe_edit_take_steps_along (VcRecipeEdit *edit, const VcSource *source,
                                          const char *version, GError **error);

/* The number of steps that the outermost file now lists, and the position of @step or its series
 * among them. The position is -1 for an inherited step. */
guint vc_recipe_edit_count_steps (const VcRecipeEdit *edit, const char *source,
                                  const char *dependency);
int vc_recipe_edit_position (const VcRecipeEdit *edit, const char *source, const char *dependency,
                             const VcRecipeStep *step);

/* Puts the steps at those @positions (guints) in that order, each with its comments. Any other step
 * stays behind the one before it. Do not ask for positions after this call. */
gboolean vc_recipe_edit_order_steps (VcRecipeEdit *edit, const char *source, const char *dependency,
                                     const GArray *positions, GError **error);

/* The text so far (borrowed), and the recipe that it gives. Step files need not exist yet. */
GBytes *vc_recipe_edit_text (const VcRecipeEdit *edit);
VcRecipe *vc_recipe_edit_load (const VcRecipeEdit *edit, GError **error);
/* The same with other @settings. Each source still has the version that the edit keeps to. */
VcRecipe *vc_recipe_edit_load_with (const VcRecipeEdit *edit, GHashTable *settings, GError **error);

/* Adds the recipe's file to @batch, and commits the batch. Fails if the result does not load, if
 * someone has changed the file since it was read, or if a new file exists already. */
gboolean vc_recipe_edit_commit (VcRecipeEdit *edit, VcBatch *batch, GError **error);
