/* Who else uses a recipe's patches and steps: its other options, and the other recipes of its
 * project. The owner asks before it changes one. */
#pragma once

#include "recipe/recipe.h"

typedef struct VcUsers VcUsers;

/* Reads every recipe in the project of @recipe, which must outlive the result. */
VcUsers *vc_users_find (const VcRecipe *recipe);
void vc_users_free (VcUsers *users);

/* Is it certain that only one step, in all of the project, reads the patch or series file at @path?
 * It never is for a file outside the project, whose other users we cannot see. */
gboolean vc_users_file_has_one (const VcUsers *users, const char *path);
/* Is it certain that no step reads it? That is so for a series file that is still empty. */
gboolean vc_users_file_has_none (const VcUsers *users, const char *path);

/* An heir is a recipe that extends this one. Returns the path of an heir that pins the package
 * itself and still inherits @step, or NULL. If @step is NULL, any heir with its own pin counts.
 * @dependency is NULL for a source. */
const char *vc_users_heir_with_own_pin (const VcUsers *users, const char *source,
                                        const char *dependency, const VcRecipeStep *step);

/* Returns the path of an heir that pins the package itself and names @step under `drop` or
 * `replaces`, or NULL. */
const char *vc_users_heir_that_names (const VcUsers *users, const char *source,
                                      const char *dependency, const VcRecipeStep *step);

/* The paths of all recipes that extend this one. Borrowed. */
const GPtrArray *vc_users_heirs (const VcUsers *users);
