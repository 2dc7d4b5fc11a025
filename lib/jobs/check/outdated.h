/* `outdated`: the releases that are newer than each pin, with the verdicts for each. */
#pragma once

#include "pin/context.h"
#include "recipe/recipe.h"

typedef struct
{
  const char *source;
  const char *dependency; /* NULL for the source itself */
  char *current;          /* its version, ref or commit; NULL if it has none */
  char *unknown;          /* why nothing can be said; else NULL */
  GPtrArray *releases;    /* newer tags, oldest first */
  GPtrArray *results;     /* VcRows against those */
} VcOutdated;

/* A VcOutdated for each source, and after it for each dependency that the recipe changes. They
 * borrow from @variants, which are VcRecipes. */
GPtrArray *vc_outdated (const VcContext *context, const GPtrArray *variants, GError **error);
