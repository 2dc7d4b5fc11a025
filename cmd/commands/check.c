#include "jobs/check/check.h"
#include "base/error.h"
#include "call.h"
#include "operand.h"
#include "report/verdicts.h"

#include <stdio.h>

static GPtrArray *
check (VcCall *call, GError **error)
{
  const char *tree = vc_call_tree (call);
  VcCheckOptions options
      = { .against = vc_call_values (call, "against"), .history = vc_call_has (call, "history") };
  if (tree != NULL)
    return vc_check_tree (&call->context, tree, vc_call_values (call, "only"), &options, error);
  if (vc_call_has (call, "define") || vc_call_has (call, "preset"))
    return vc_fail_null (error, VC_ERROR_INVALID,
                         "-D and --preset are for a TREE; a recipe is checked as `apply` runs it, "
                         "for every configuration");
  g_auto (VcOperand) operand = { 0 };
  return vc_call_operand (call, VC_RECIPE_OPEN_VALUES, &operand, error)
             ? vc_check (&call->context, &operand, &options, error)
             : NULL;
}

static gboolean
run (VcCall *call, GError **error)
{
  VcVerdicts failing = VC_VERDICTS_FAILING;
  if (vc_call_has (call, "fail-on")
      && !vc_verdicts_parse (vc_call_values (call, "fail-on"), &failing, error))
    return FALSE;
  failing |= 1U << VC_VERDICT_ERROR;
  g_autoptr (GPtrArray) results = check (call, error);
  if (results == NULL)
    return FALSE;
  VcVerdictReport report = { results, failing, call->color, vc_call_has (call, "verbose") };
  g_autofree char *text = vc_report_verdicts (&report, call->format);
  fputs (text, stdout);
  return vc_rows_count (results, failing) == 0;
}

const VcCommand vc_command_check = {
  .name = "check",
  .operands = "[RECIPE|TREE]",
  .summary = "Give a verdict for each step against other versions of upstream",
  .flags = (const VcFlag[]){
      { "against", 0, "[NAME=]TARGET", "a ref, `latest`, an archive or a folder; may be repeated" },
      { "history", 0, NULL, "name the upstream commits at which a verdict turned" },
      { "fail-on", 0, "VERDICT,...", "the verdicts that give exit 1, or `none`" },
      VC_FLAG_DEFINE,
      VC_FLAG_PRESET,
      { 0 },
  },
  .max_operands = 1,
  .formats = vc_verdict_formats,
  .run = run,
};
