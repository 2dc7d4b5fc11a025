/* `outdated`: the releases that are newer than each pin, and how its steps would fare on them. */
#pragma once

#include "package/build-files.h"

typedef struct
{
  char *source;     /* NULL in a checkout */
  char *dependency; /* NULL for the source itself */
  char *current;    /* its version, ref or commit; NULL if it has none */
  char *version;    /* the numbers in that, or NULL */
  gboolean has_pin; /* else the build files of the recipe's source pin it */
  gboolean has_steps;
  VcPin *pin;      /* if its releases are tags; else NULL */
  char *unknown;   /* why nothing can be said; else NULL */
  char *past;      /* the newest release, if the pin is a commit that comes after it; else NULL */
  GError *failure; /* why it is not known, if something has failed that should have worked */
  GPtrArray *releases; /* newer tags or module versions, oldest first */
  GPtrArray *targets;  /* for each of those, its "NAME=TARGET" */
  GPtrArray *results;  /* VcRows against them; in a checkout, against the newest */
} VcOutdated;

const char *vc_outdated_name (const VcOutdated *outdated);

/* For a recipe: a VcOutdated for each source, and after it for each dependency that the recipe
 * changes. For a checkout: one for each group that it pins, or that @only names. Without
 * @with_results, no step is tried. */
GPtrArray *vc_outdated (const VcContext *context, const VcOperand *operand, char *const *only,
                        gboolean with_results, GError **error);

/* Collects the failures of @all (VcOutdateds) in @error. Gives whether there were none. */
gboolean vc_outdated_collect (const GPtrArray *all, GError **error);
