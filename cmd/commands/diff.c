#include "call-pick.h"
#include "report/patches.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  const VcPick pick = vc_call_pick (call);
  g_autoptr (VcRecipe) recipe = vc_call_recipe (call, call->operands[0], error);
  g_autoptr (GPtrArray) edited
      = recipe != NULL ? vc_edited_find (&call->context, recipe, &pick, FALSE, error) : NULL;
  g_autofree char *text
      = edited != NULL ? vc_report_diff (edited, call->json, call->color, error) : NULL;
  if (text != NULL)
    fputs (text, stdout);
  return text != NULL;
}

const VcCommand vc_command_diff = {
  .name = "diff",
  .operands = "[RECIPE]",
  .summary = "Show the edits made in a tree, as a patch",
  .flags = (const VcFlag[]){ VC_FLAGS_PICK, { 0 } },
  .max_operands = 1,
  .run = run,
};
