/* Pins a new source in a recipe. */
#pragma once

#include "pin/context.h"
#include "recipe/recipe.h"

typedef struct
{
  const char *recipe;            /* its path; the file need not exist */
  const char *location;          /* a URL, or a path from the current folder */
  const char *name, *ref, *into; /* each may be NULL */
} VcAddition;

/* Gives the recipe as it is afterwards. The new source is its last. */
VcRecipe *vc_add (const VcContext *context, const VcAddition *addition, GError **error);
