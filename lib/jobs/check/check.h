/* `check`: a verdict for each step on each target. It writes to no tree. */
#pragma once

#include "jobs/check/row.h"
#include "pin/context.h"

typedef struct
{
  char *const *against; /* each "[NAME=]TARGET"; NULL for the pins */
  gboolean history;
  gboolean affected_only; /* leave out what no target has a bearing on */
} VcCheckOptions;

/* The VcRows in recipe order, those of one step in the order of its targets. @variants are
 * VcRecipes; a step that is in several has the worst of its verdicts. */
GPtrArray *vc_check (const VcContext *context, const GPtrArray *variants,
                     const VcCheckOptions *options, GError **error);

/* The same for the patches that the build files in @folder carry. @only may be NULL. */
GPtrArray *vc_check_tree (const VcContext *context, const char *folder, char *const *only,
                          const VcCheckOptions *options, GError **error);
