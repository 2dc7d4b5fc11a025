/* `check`: a verdict for each step on each target. It writes to no tree. */
#pragma once

#include "jobs/check/row.h"
#include "package/build-files.h"

typedef struct
{
  char *const *against; /* each "[NAME=]TARGET"; NULL for the pins */
  gboolean history;
  gboolean affected_only; /* leave out what no target has a bearing on */
  gboolean goes_on;       /* a failure becomes a row that has it, and is no error of the call */
} VcCheckOptions;

/* The VcRows in recipe order, those of one step in the order of its targets. A step that is in
 * several variants has the worst of its verdicts. For a checkout, which needs targets, they are the
 * verdicts that a rebase would meet. */
GPtrArray *vc_check (const VcContext *context, const VcOperand *operand,
                     const VcCheckOptions *options, GError **error);

/* The same for the patches that the build files in @folder carry, as the build would apply them.
 * @only may be NULL. */
GPtrArray *vc_check_tree (const VcContext *context, const char *folder, char *const *only,
                          const VcCheckOptions *options, GError **error);
