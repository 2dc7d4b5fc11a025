#include "jobs/edit/edit.h"
#include "base/error.h"
#include "call.h"
#include "operand.h"
#include "report/patches.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  const char *name = vc_call_value (call, "dependency", NULL);
  if (name == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "edit needs --dependency NAME");
      vc_error_hint (error,
                     "`vendorctl deps` lists the names; a source is edited where `apply` put it");
      return FALSE;
    }
  g_auto (VcOperand) operand = { 0 };
  if (!vc_call_operand (call, VC_RECIPE_AS_SET, &operand, error))
    return FALSE;
  g_autofree char *folder
      = vc_edit (&call->context, &operand, name, vc_call_output (call, &operand),
                 vc_call_has (call, "force"), error);
  if (folder == NULL)
    return FALSE;
  g_autofree char *text = vc_report_checkout (name, folder, call->json);
  fputs (text, stdout);
  vc_say (call->context.progress, VC_SAY_STATUS,
          "Edit the files there; `vendorctl save --name PATCH` then makes that a %s of %s",
          operand.files != NULL ? "patch" : "step", name);
  return TRUE;
}

const VcCommand vc_command_edit = {
  .name = "edit",
  .operands = "[RECIPE|TREE]",
  .summary = "Check out a dependency that the build downloads, for editing",
  .flags = (const VcFlag[]){
      { "dependency", 0, "NAME", "the dependency, as `deps` lists it" },
      VC_FLAG_OUTPUT,
      { "force", 0, NULL, "set aside the edits in a checkout that is there" },
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
