#include "base/error.h"
#include "call.h"
#include "jobs/rebase/rebase-each.h"
#include "operand.h"
#include "report/upgrade.h"

#include <stdio.h>

static gboolean
show (VcRebase *rebase, gpointer data, GError **error)
{
  const VcCall *call = data;
  g_autofree char *text
      = vc_report_rebase (rebase, call->json, call->color, vc_call_has (call, "verbose"));
  return (fputs (text, stdout) >= 0 && fflush (stdout) == 0)
         || vc_fail_errno (error, "cannot write the report");
}

static gboolean
run (VcCall *call, GError **error)
{
  static const char *const resumes[]
      = { [VC_RESUME_CONTINUE] = "continue", [VC_RESUME_SKIP] = "skip", [VC_RESUME_KEEP] = "keep" };
  VcResume resume = VC_RESUME_NONE;
  gboolean aborts = vc_call_has (call, "abort");
  guint ways = aborts;
  for (VcResume way = VC_RESUME_CONTINUE; way <= VC_RESUME_KEEP; way++)
    if (vc_call_has (call, resumes[way]))
      {
        resume = way;
        ways++;
      }
  if (ways > 1 || (ways == 0 && !vc_call_has (call, "to")))
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "rebase takes --to, or else one of --continue, --skip, --keep and --abort");
      vc_error_hint (error, "`vendorctl rebase --to latest` moves to the newest release");
      return FALSE;
    }
  /* The pin and the patches serve every value of the options, so --set leaves none of them out. */
  g_auto (VcOperand) operand = { 0 };
  if (!vc_call_operand (call, VC_RECIPE_ALL_VALUES, &operand, error)
      || (aborts && !vc_rebase_abort (&call->context, &operand, error)))
    return FALSE;
  if (aborts)
    {
      if (call->json)
        puts ("{\"aborted\": true}");
      else
        printf ("aborted; the %s patches are as they were\n",
                operand.files != NULL ? "build files and their" : "recipe and its");
      return TRUE;
    }
  const VcRebaseOptions options = { .to = vc_call_values (call, "to"),
                                    .as = vc_call_value (call, "as", NULL),
                                    .output = vc_call_value (call, "output", NULL),
                                    .resume = resume,
                                    .accepts = vc_call_has (call, "accept-proposals"),
                                    .adds_version = vc_call_has (call, "add-version"),
                                    .show = show,
                                    .data = call };
  return vc_rebase_each (&call->context, &operand, &options, error);
}

const VcCommand vc_command_rebase = {
  .name = "rebase",
  .operands = "[RECIPE|TREE]",
  .summary = "Move to a version that you name, and merge the patches into it",
  .example = "vendorctl rebase --to engine=v2.5.0",
  .group = VC_GROUP_REBASE,
  .uses = VC_USES_PACKAGES | VC_USES_COLOR,
  .flags = (const VcFlag[]){
      { "to", 0, "[NAME=]TARGET", "the new pin: a ref, a version, `latest` or an archive" },
      { "as", 0, "FILE", "write a new recipe, and leave the old one and its patches alone" },
      { "add-version", 0, NULL, "keep the old version in the recipe, under `versions`" },
      { "output", 'o', "DIR", "look for unsaved edits in the trees of this folder too" },
      { "accept-proposals", 0, NULL, "accept every proposed result without stopping" },
      { "continue", 0, NULL, "go on with the resolved or proposed files" },
      { "skip", 0, NULL, "go on without the step that stopped" },
      { "keep", 0, NULL, "reject the proposal, and merge the step as git would" },
      { "abort", 0, NULL, "give up a rebase that has stopped" },
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
