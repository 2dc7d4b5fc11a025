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
  const VcApplyOptions options = {
    .output = vc_call_output (call, &operand),
    .force = vc_call_has (call, "force"),
    .git = vc_call_has (call, "git"),
  };
  g_autofree char *folder = vc_edit (&call->context, &operand, name, &options, error);
  if (folder == NULL)
    return FALSE;
  g_autofree char *text = vc_report_checkout (name, folder, call->json);
  fputs (text, stdout);
  const char *kind = operand.files != NULL ? "patch" : "step";
  if (options.git)
    vc_say (call->context.progress, VC_SAY_STATUS,
            "Work with git there; `vendorctl save --commits` then makes each commit a %s of %s",
            kind, name);
  else
    vc_say (call->context.progress, VC_SAY_STATUS,
            "Edit the files there; `vendorctl save --name PATCH` then makes that a %s of %s", kind,
            name);
  return TRUE;
}

const VcCommand vc_command_edit = {
  .name = "edit",
  .operands = "[RECIPE|TREE]",
  .summary = "Unpack a dependency into a folder where you can edit it",
  .example = "vendorctl edit --dependency engine",
  .group = VC_GROUP_PATCH,
  .uses = VC_USES_PACKAGES,
  .flags = (const VcFlag[]){
      { "dependency", 0, "NAME", "the dependency, as `deps` lists it" },
      VC_FLAG_OUTPUT,
      { "force", 0, NULL, "start again, keeping a copy of the unsaved edits" },
      { "git", 0, NULL, "make it a git repository, with a commit for each patch" },
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
