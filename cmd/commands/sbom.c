#include "call.h"
#include "report/cyclonedx.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  VcBillDepth depth = vc_call_has (call, "recursive") ? VC_BILL_RECURSIVE : VC_BILL_DECLARED;
  if (vc_call_has (call, "sources-only"))
    depth = VC_BILL_SOURCES;
  g_autoptr (VcRecipe) recipe = vc_call_recipe (call, call->operands[0], error);
  g_autoptr (VcBill) bill
      = recipe != NULL ? vc_bill_new (&call->context, recipe, depth, error) : NULL;
  if (bill == NULL)
    return FALSE;
  g_autofree char *text = vc_report_cyclonedx (bill);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_sbom = {
  .name = "sbom",
  .operands = "[RECIPE]",
  .summary = "Print a bill of materials in CycloneDX JSON",
  .flags = (const VcFlag[]){
      { "recursive", 0, NULL, "also list what the declared downloads declare" },
      { "sources-only", 0, NULL, "leave out declared downloads, and fetch nothing" },
      VC_FLAG_DEFINE,
      VC_FLAG_PRESET,
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
