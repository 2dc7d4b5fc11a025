#include "jobs/edit/edit.h"
#include "base/error.h"
#include "call.h"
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
  g_autoptr (VcRecipe) recipe = vc_call_recipe (call, call->operands[0], error);
  if (recipe == NULL)
    return FALSE;
  g_autofree char *folder
      = vc_edit (&call->context, recipe, name, vc_call_value (call, "output", "."),
                 vc_call_has (call, "force"), error);
  if (folder == NULL)
    return FALSE;
  g_autofree char *text = vc_report_checkout (name, folder, call->json);
  fputs (text, stdout);
  vc_say (call->context.progress, VC_SAY_STATUS,
          "Edit the files there; `vendorctl save --name PATCH` then makes that a step of %s", name);
  return TRUE;
}

const VcCommand vc_command_edit = {
  .name = "edit",
  .operands = "[RECIPE]",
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
