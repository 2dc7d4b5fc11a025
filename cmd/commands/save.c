#include "base/error.h"
#include "call-pick.h"
#include "report/patches.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  const VcSaveOptions options = { vc_call_pick (call), vc_call_value (call, "name", NULL),
                                  vc_call_value (call, "why", NULL), vc_call_has (call, "amend") };
  if (options.name == NULL && !options.amend)
    {
      vc_error_set (error, VC_ERROR_INVALID, "the patch needs a name");
      vc_error_hint (error, "vendorctl save --name what-it-does.patch");
      return FALSE;
    }
  if (options.why != NULL && options.amend)
    {
      vc_error_set (error, VC_ERROR_INVALID, "--why is for a new patch");
      vc_error_hint (error, "--amend keeps the words that a patch has");
      return FALSE;
    }
  g_autoptr (VcRecipe) recipe = vc_call_recipe (call, call->operands[0], error);
  g_autoptr (VcSaved) saved = recipe ? vc_save (&call->context, recipe, &options, error) : NULL;
  if (saved == NULL)
    return FALSE;
  g_autofree char *text = vc_report_saved (saved, call->json);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_save = {
  .name = "save",
  .operands = "[RECIPE]",
  .summary = "Record the edits made in a tree as a patch step",
  .flags = (const VcFlag[]){
      { "name", 0, "PATCH", "the patch's file name" },
      { "why", 0, "TEXT", "the reason, for the step and the top of the patch" },
      { "amend", 0, NULL, "fold the edits into that patch, or into the last one" },
      VC_FLAGS_PICK,
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
