#include "base/error.h"
#include "call.h"
#include "report/recipes.h"

#include <stdio.h>

static gboolean
run (VcCall *call, G_GNUC_UNUSED GError **error)
{
  g_autoptr (GPtrArray) paths = vc_recipe_list ();
  g_autoptr (GPtrArray) recipes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_recipe_free);
  for (guint i = 0; i < paths->len; i++)
    {
      /* One broken recipe must not hide the others. */
      g_autoptr (GError) problem = NULL;
      VcRecipe *recipe = vc_recipe_load (paths->pdata[i], call->context.settings, &problem);
      if (recipe != NULL)
        g_ptr_array_add (recipes, recipe);
      else
        vc_say (call->context.progress, VC_SAY_NOTICE, "left out: %s", vc_error_text (problem));
    }
  g_autofree char *text = vc_report_recipes (recipes, call->json);
  fputs (text, stdout);
  return TRUE;
}

const VcCommand vc_command_list = {
  .name = "list",
  .operands = "",
  .summary = "List the recipes that can be found by name",
  .example = "vendorctl list",
  .group = VC_GROUP_RECIPE,
  .uses = VC_USES_FORMAT | VC_USES_FOLDER,
  .run = run,
};
