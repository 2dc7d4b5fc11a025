#include "jobs/apply/status.h"
#include "base/error.h"
#include "collection.h"
#include "report/trees.h"

#include <stdio.h>

static GPtrArray *
look_at (const VcCall *call, const VcOperand *recipe, GError **error)
{
  const char *output = vc_call_value (call, "in-place", vc_call_value (call, "output", "."));
  return vc_status (&call->context, vc_operand_recipe (recipe), output,
                    vc_call_has (call, "in-place"), error);
}

static gboolean
run (VcCall *call, GError **error)
{
  static const VcCollectionJob job = { VC_RECIPE_AS_SET, FALSE, look_at, NULL, vc_sum_up_statuses };
  if (call->operand_count > 1 && vc_call_has (call, "in-place"))
    return vc_fail (error, VC_ERROR_INVALID, "--in-place names one tree, so it takes one recipe");
  g_autoptr (GPtrArray) findings = vc_call_collection (call, &job, error);
  if (findings == NULL)
    return FALSE;
  g_autofree char *report = vc_report_statuses (findings, call->json, call->color);
  fputs (report, stdout);
  return ((const VcFinding *) findings->pdata[0])->rank == 0;
}

static const VcFlag flags[] = {
  VC_FLAG_OUTPUT,
  { "in-place", 0, "TREE", "look at a tree that `apply --in-place` changed" },
  { 0 },
};

const VcCommand vc_command_status = {
  .name = "status",
  .operands = "[RECIPE]...",
  .summary = "Say whether each tree still matches its recipe",
  .example = "vendorctl status demo -o third_party",
  .group = VC_GROUP_RECIPE,
  .uses = VC_USES_PACKAGES | VC_USES_COLOR,
  .flags = flags,
  .max_operands = VC_ANY_OPERANDS,
  .run = run,
};
