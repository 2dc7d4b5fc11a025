#include "jobs/apply/apply.h"
#include "base/error.h"
#include "call.h"
#include "report/trees.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  const VcApplyOptions options = {
    .output = vc_call_value (call, "in-place", vc_call_value (call, "output", ".")),
    .in_place = vc_call_has (call, "in-place"),
    .force = vc_call_has (call, "force"),
    .dry_run = vc_call_has (call, "dry-run"),
    .git = vc_call_has (call, "git"),
  };
  if (options.in_place && (vc_call_has (call, "output") || vc_call_has (call, "source")))
    return vc_fail (error, VC_ERROR_INVALID, "--in-place goes with neither -o nor --source");
  if (options.in_place && options.git)
    return vc_fail (error, VC_ERROR_INVALID, "--in-place does not go with --git");

  g_autoptr (VcRecipe) recipe = vc_call_recipe (call, call->operands[0], error);
  g_autoptr (GPtrArray) applied
      = recipe != NULL ? vc_apply (&call->context, recipe, &options, error) : NULL;
  if (applied == NULL)
    return FALSE;

  g_autoptr (GPtrArray) inputs = vc_apply_inputs (&call->context, recipe);
  g_autofree char *report = vc_report_applied (applied, inputs, options.dry_run, call->json);
  if (call->json || options.dry_run || !vc_call_has (call, "quiet"))
    fputs (report, stdout);
  return TRUE;
}

static const VcFlag flags[] = {
  VC_FLAG_OUTPUT,
  { "in-place", 0, "TREE", "only run the steps, on a tree that another tool unpacked" },
  { "force", 0, NULL, "replace edited files and unknown folders, keeping a copy" },
  { "git", 0, NULL, "make each tree a git repository, with a commit for each step" },
  { "dry-run", 'n', NULL, "say what would change, and change no tree" },
  { 0 },
};

const VcCommand vc_command_apply = {
  .name = "apply",
  .operands = "[RECIPE]",
  .summary = "Download and unpack a recipe's sources, and run their steps",
  .example = "vendorctl apply demo -o third_party",
  .group = VC_GROUP_RECIPE,
  .uses = VC_USES_PACKAGES,
  .flags = flags,
  .max_operands = 1,
  .run = run,
};
