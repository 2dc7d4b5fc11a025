#include "jobs/import/import.h"
#include "call.h"
#include "report/recipes.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  const VcImportOptions options = {
    .path = call->operands[0],
    .recipe = vc_call_value (call, "recipe", VC_DEFAULT_RECIPE),
    .ref = vc_call_value (call, "ref", NULL),
    .base = vc_call_value (call, "base", NULL),
    .origin = vc_call_value (call, "origin", NULL),
  };
  g_autoptr (GPtrArray) left_out = NULL;
  g_autoptr (VcRecipe) recipe = vc_import (&call->context, &options, &left_out, error);
  if (recipe == NULL)
    return FALSE;
  g_autofree char *text = vc_report_import (recipe, left_out, call->json);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_import = {
  .name = "import",
  .operands = "PATH",
  .summary = "Write a recipe from a package, a submodule or a fork",
  .example = "vendorctl import ports/engine --recipe engine.yaml",
  .group = VC_GROUP_RECIPE,
  .uses = VC_USES_DOWNLOADS | VC_USES_SET,
  .flags = (const VcFlag[]){
      { "recipe", 0, "FILE", "the recipe to add to or create (default: vendor.yaml)" },
      { "ref", 0, "BRANCH", "PATH is a fork: take the commits of this branch" },
      { "base", 0, "TAG", "the tag that the branch is on top of" },
      { "origin", 0, "URL", "the repository that was forked (default: PATH)" },
      { 0 },
  },
  .min_operands = 1,
  .max_operands = 1,
  .run = run,
};
