/* The results of `list` and `add`. */
#pragma once

#include "recipe/recipe.h"

/* @recipes are VcRecipes. */
char *vc_report_recipes (const GPtrArray *recipes, gboolean json);

/* What was written for the last source of @recipe. */
char *vc_report_addition (const VcRecipe *recipe, gboolean json);

/* The sources that an import has added to @recipe, which is narrowed to them. The texts of
 * @left_out are only in JSON, since people get them as notices. */
char *vc_report_import (const VcRecipe *recipe, const GPtrArray *left_out, gboolean json);
