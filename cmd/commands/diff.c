#include "call-pick.h"
#include "report/patches.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  g_auto (VcOperand) operand = { 0 };
  if (!vc_call_operand (call, VC_RECIPE_AS_SET, &operand, error))
    return FALSE;
  const VcPick pick = vc_call_pick (call, &operand);
  g_autoptr (GPtrArray) edited = vc_edited_find (&call->context, &operand, &pick, FALSE, error);
  g_autofree char *text
      = edited != NULL ? vc_report_diff (edited, call->json, call->color, error) : NULL;
  if (text != NULL)
    fputs (text, stdout);
  return text != NULL;
}

const VcCommand vc_command_diff = {
  .name = "diff",
  .operands = "[RECIPE|TREE]",
  .summary = "Show your unsaved edits as a patch",
  .example = "vendorctl diff --path src",
  .group = VC_GROUP_PATCH,
  .uses = VC_USES_PACKAGES | VC_USES_COLOR,
  .flags = (const VcFlag[]){ VC_FLAGS_PICK, { 0 } },
  .max_operands = 1,
  .run = run,
};
