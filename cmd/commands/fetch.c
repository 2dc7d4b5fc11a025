#include "base/json.h"
#include "call.h"
#include "package/prefetch.h"

#include <stdio.h>

static gboolean
run (VcCall *call, GError **error)
{
  g_autoptr (GPtrArray) recipes = vc_call_recipe_variants (call, call->operands[0], error);
  if (recipes == NULL || !vc_fetch_recipes (&call->context, recipes, error))
    return FALSE;

  const char *cache = vc_cache_path (call->context.cache);
  g_autoptr (json_t) json = json_pack ("{so}", "cache", vc_json_text (cache));
  g_autofree char *report = vc_json_dump (json);
  if (call->json)
    fputs (report, stdout);
  else
    vc_say (call->context.progress, VC_SAY_STATUS, "all that `apply` needs is in %s", cache);
  return TRUE;
}

const VcCommand vc_command_fetch = {
  .name = "fetch",
  .operands = "[RECIPE]",
  .summary = "Put everything that `apply` needs in the cache",
  .max_operands = 1,
  .run = run,
};
