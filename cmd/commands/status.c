#include "jobs/apply/status.h"
#include "call.h"
#include "report/trees.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  g_autoptr (VcRecipe) recipe = vc_call_recipe (call, call->operands[0], error);
  if (recipe == NULL)
    return FALSE;
  const char *output = vc_call_value (call, "in-place", vc_call_value (call, "output", "."));
  g_autoptr (GPtrArray) statuses
      = vc_status (&call->context, recipe, output, vc_call_has (call, "in-place"), error);
  if (statuses == NULL)
    return FALSE;

  g_autofree char *report = vc_report_statuses (statuses, call->json);
  fputs (report, stdout);
  for (guint i = 0; i < statuses->len; i++)
    if (((const VcTreeStatus *) statuses->pdata[i])->state != VC_TREE_CURRENT)
      return FALSE;
  return TRUE;
}

static const VcFlag flags[] = {
  VC_FLAG_OUTPUT,
  { "in-place", 0, "TREE", "look at a tree that `apply --in-place` changed" },
  { 0 },
};

const VcCommand vc_command_status = {
  .name = "status",
  .operands = "[RECIPE]",
  .summary = "Say whether each tree is what the recipe gives",
  .flags = flags,
  .max_operands = 1,
  .run = run,
};
