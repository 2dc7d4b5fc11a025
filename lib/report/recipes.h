/* The results of `list`. */
#pragma once

#include "recipe/recipe.h"

/* @recipes are VcRecipes. */
char *vc_report_recipes (const GPtrArray *recipes, gboolean json);
