/* The results of `list` and `add`. */
#pragma once

#include "recipe/recipe.h"

/* @recipes are VcRecipes. */
char *vc_report_recipes (const GPtrArray *recipes, gboolean json);

/* What was written for the last source of @recipe. */
char *vc_report_addition (const VcRecipe *recipe, gboolean json);
