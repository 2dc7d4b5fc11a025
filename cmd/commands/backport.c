#include "base/error.h"
#include "call.h"
#include "operand.h"
#include "report/releases.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  char *const *wanted = vc_call_values (call, "commit");
  if (wanted == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "backport needs --commit");
      vc_error_hint (error, "vendorctl backport --commit NAME=COMMIT");
      return FALSE;
    }
  g_auto (VcOperand) operand = { 0 };
  g_autoptr (GPtrArray) commits
      = vc_call_operand (call, VC_RECIPE_AS_SET, &operand, error)
            ? vc_backport_commits (&call->context, &operand, wanted, error)
            : NULL;
  if (commits == NULL)
    return FALSE;
  g_autofree char *text = vc_report_backports (commits, call->json);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_backport = {
  .name = "backport",
  .operands = "[RECIPE|TREE]",
  .summary = "Add upstream commits, with the earlier ones that they need",
  .example = "vendorctl backport --commit engine=b565f1012eba",
  .group = VC_GROUP_PATCH,
  .uses = VC_USES_PACKAGES,
  .flags = (const VcFlag[]){
      { "commit", 0, "[NAME=]COMMIT", "a commit, a range A..B or a ref; repeatable" },
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
