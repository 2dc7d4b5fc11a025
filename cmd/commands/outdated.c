#include "call.h"
#include "operand.h"
#include "report/releases.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  g_auto (VcOperand) operand = { 0 };
  g_autoptr (GPtrArray) all
      = vc_call_operand (call, VC_RECIPE_OPEN_VALUES, &operand, error)
            ? vc_outdated (&call->context, &operand, vc_call_values (call, "only"), TRUE, error)
            : NULL;
  if (all == NULL)
    return FALSE;
  g_autofree char *text = vc_report_outdated (all, operand.files != NULL, call->json, call->color,
                                              vc_call_has (call, "verbose"));
  fputs (text, stdout);
  return vc_outdated_collect (all, error);
}

const VcCommand vc_command_outdated = {
  .name = "outdated",
  .operands = "[RECIPE|TREE]",
  .summary = "List newer upstream releases, and how the patches would fare",
  .max_operands = 1,
  .run = run,
};
