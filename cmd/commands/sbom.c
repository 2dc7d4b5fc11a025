#include "call.h"
#include "operand.h"
#include "report/cyclonedx.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  VcBillDepth depth = vc_call_has (call, "recursive") ? VC_BILL_RECURSIVE : VC_BILL_DECLARED;
  if (vc_call_has (call, "sources-only"))
    depth = VC_BILL_SOURCES;
  g_auto (VcOperand) operand = { 0 };
  g_autoptr (VcBill) bill = vc_call_operand (call, VC_RECIPE_AS_SET, &operand, error)
                                ? vc_bill_new (&call->context, &operand, depth, error)
                                : NULL;
  if (bill == NULL)
    return FALSE;
  g_autofree char *text = vc_report_cyclonedx (bill);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_sbom = {
  .name = "sbom",
  .operands = "[RECIPE|TREE]",
  .summary = "Print a bill of materials in CycloneDX JSON",
  .example = "vendorctl sbom demo > demo.cdx.json",
  .group = VC_GROUP_OTHER_TOOLS,
  .uses = VC_USES_PACKAGES & ~VC_USES_FORMAT,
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
