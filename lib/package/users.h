/* Who else uses a recipe's patches and steps: its other options, and the other recipes of its
 * project. The owner asks before it changes one. */
#pragma once

#include "recipe/recipe.h"

typedef struct VcUsers VcUsers;

/* Reads every recipe in the project of @recipe, which must outlive the result. */
VcUsers *vc_users_find (const VcRecipe *recipe);
void vc_users_free (VcUsers *users);

/* Is it proved that just one step of the recipe reads the patch or series file at @path? A file
 * outside the project may have users that cannot be seen. */
gboolean vc_users_file_has_one (const VcUsers *users, const char *path);
/* The same for no step at all, as with a series file that is still empty. */
gboolean vc_users_file_has_none (const VcUsers *users, const char *path);

/* The path of a recipe that extends this one, has a pin of its own for the package, and inherits
 * @step of it; or NULL. With @step NULL, any step counts. @dependency is NULL for a source. */
const char *vc_users_heir_with_own_pin (const VcUsers *users, const char *source,
                                        const char *dependency, const VcRecipeStep *step);

/* The same for such a recipe that names @step under `drop` or `replaces`. */
const char *vc_users_heir_that_names (const VcUsers *users, const char *source,
                                      const char *dependency, const VcRecipeStep *step);

/* The paths of all recipes that extend this one. Borrowed. */
const GPtrArray *vc_users_heirs (const VcUsers *users);
