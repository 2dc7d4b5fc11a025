#include "recipe/schema.h"
#include "call.h"

#include <stdio.h>

static gboolean
run (G_GNUC_UNUSED VcCall *call, G_GNUC_UNUSED GError **error)
{
  g_autoptr (json_t) schema = vc_recipe_schema ();
  g_autofree char *text = vc_json_dump (schema);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_schema = {
  .name = "schema",
  .operands = "",
  .summary = "Print the JSON Schema of recipes, for editors",
  .example = "vendorctl schema > recipe.schema.json",
  .group = VC_GROUP_OTHER_TOOLS,
  .run = run,
};
