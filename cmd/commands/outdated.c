#include "call.h"
#include "report/upgrade.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  g_autoptr (GPtrArray) variants = vc_call_recipe_variants (call, call->operands[0], error);
  g_autoptr (GPtrArray) sources
      = variants != NULL ? vc_outdated (&call->context, variants, error) : NULL;
  if (sources == NULL)
    return FALSE;
  g_autofree char *text = vc_report_outdated (sources, call->json);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_outdated = {
  .name = "outdated",
  .operands = "[RECIPE]",
  .summary = "List newer upstream releases, with the verdicts for each",
  .max_operands = 1,
  .run = run,
};
