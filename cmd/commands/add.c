#include "jobs/add/add.h"
#include "call.h"
#include "report/recipes.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  const VcAddition addition = {
    .recipe = vc_call_value (call, "recipe", VC_DEFAULT_RECIPE),
    .location = call->operands[0],
    .name = vc_call_value (call, "name", NULL),
    .ref = vc_call_value (call, "ref", NULL),
    .into = vc_call_value (call, "into", NULL),
  };
  g_autoptr (VcRecipe) recipe = vc_add (&call->context, &addition, error);
  if (recipe == NULL)
    return FALSE;
  g_autofree char *text = vc_report_addition (recipe, call->json);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_add = {
  .name = "add",
  .operands = "URL",
  .summary = "Add an archive, a file or a git repository to a recipe",
  .example = "vendorctl add https://example.org/engine-2.4.1.tar.gz --into third_party/engine",
  .group = VC_GROUP_RECIPE,
  .uses = VC_USES_DOWNLOADS,
  .flags = (const VcFlag[]){
      { "recipe", 0, "FILE", "the recipe to add to or create (default: vendor.yaml)" },
      { "name", 0, "NAME", "the source's name (default: worked out from the download)" },
      { "ref", 0, "REF", "the tag, branch or commit of a git repository (default: HEAD)" },
      { "into", 0, "DIR", "where apply puts the tree (default: the name)" },
      { 0 },
  },
  .min_operands = 1,
  .max_operands = 1,
  .run = run,
};
