/* `check`: a verdict for each step on each target. It writes to no tree. */
#pragma once

#include "jobs/check/row.h"
#include "package/build-files.h"

typedef struct
{
  char *const *against; /* each "[NAME=]TARGET"; NULL for the pins */
  gboolean history;
  gboolean affected_only; /* leave out the packages that no target affects */
  gboolean goes_on;       /* a failure becomes a row, and does not fail the call */
} VcCheckOptions;

/* Returns a VcRow for each step on each target, in the order of the steps and then of the targets.
 * If a step is in several variants of the recipe, its row has the worst of its verdicts.
 *
 * For a checkout there must be targets, and the verdicts are those that `rebase` would meet. */
GPtrArray *vc_check (const VcContext *context, const VcOperand *operand,
                     const VcCheckOptions *options, GError **error);

/* Checks the patches that the build files in @folder carry, as the build would apply them. @only
 * names the dependencies to check, or is NULL for all. */
GPtrArray *vc_check_tree (const VcContext *context, const char *folder, char *const *only,
                          const VcCheckOptions *options, GError **error);
