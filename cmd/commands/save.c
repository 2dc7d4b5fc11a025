#include "base/error.h"
#include "call-pick.h"
#include "report/commits.h"
#include "report/patches.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  VcSaveOptions options = { .name = vc_call_value (call, "name", NULL),
                            vc_call_value (call, "why", NULL),
                            vc_call_has (call, "amend"),
                            vc_call_has (call, "commits") };
  if (options.commits
      && (options.name != NULL || options.why != NULL || options.amend || vc_call_has (call, "path")
          || vc_call_has (call, "exclude")))
    return vc_fail (error, VC_ERROR_INVALID,
                    "--commits goes with none of --name, --why, --amend, --path and --exclude");
  if (options.name == NULL && !options.amend && !options.commits)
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
  g_auto (VcOperand) operand = { 0 };
  if (!vc_call_operand (call, VC_RECIPE_AS_SET, &operand, error))
    return FALSE;
  options.pick = vc_call_pick (call, &operand);
  g_autoptr (VcSaved) saved = vc_save (&call->context, &operand, &options, error);
  if (saved == NULL)
    return FALSE;
  g_autofree char *text = options.commits ? vc_report_saved_commits (saved, call->json)
                                          : vc_report_saved (saved, call->json);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_save = {
  .name = "save",
  .operands = "[RECIPE|TREE]",
  .summary = "Save your edits as a patch that is applied from now on",
  .example = "vendorctl save --name quiet-logs.patch",
  .group = VC_GROUP_PATCH,
  .uses = VC_USES_PACKAGES,
  .flags = (const VcFlag[]){
      { "name", 0, "PATCH", "the patch's file name" },
      { "why", 0, "TEXT", "the reason, for the step and the top of the patch" },
      { "amend", 0, NULL, "add the edits to the named patch, or else to the last one" },
      { "commits", 0, NULL, "make the steps match the commits of `apply --git` or `edit --git`" },
      VC_FLAGS_PICK,
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
