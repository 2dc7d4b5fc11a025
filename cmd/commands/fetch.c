#include "collection.h"
#include "package/prefetch.h"

#include <stdio.h>

static GPtrArray *
fetch (const VcCall *call, const VcOperand *recipe, GError **error)
{
  return vc_fetch_recipes (&call->context, recipe->variants, error) ? g_ptr_array_new () : NULL;
}

static void
sum_up (VcFinding *finding)
{
  finding->word = "fetched";
  finding->details = g_strdup ("");
}

static gboolean
run (VcCall *call, GError **error)
{
  static const VcCollectionJob job = { VC_RECIPE_OPEN_VALUES, TRUE, fetch, NULL, sum_up };
  g_autoptr (GPtrArray) findings = vc_call_collection (call, &job, error);
  if (findings == NULL)
    return FALSE;

  const char *cache = vc_cache_path (call->context.cache);
  if (call->json)
    {
      g_autoptr (json_t) json = json_pack ("{so}", "cache", vc_json_text (cache));
      if (findings->len > 1)
        json_object_set_new (json, "packages", vc_overview_json (findings));
      g_autofree char *report = vc_json_dump (json);
      fputs (report, stdout);
      return TRUE;
    }
  if (call->told == NULL)
    vc_say (call->context.progress, VC_SAY_STATUS, "all that `apply` needs is in %s", cache);
  g_autoptr (GString) table = g_string_new (NULL);
  if (findings->len > 1)
    vc_overview_append_text (table, findings, call->color);
  fputs (table->str, stdout);
  return TRUE;
}

const VcCommand vc_command_fetch = {
  .name = "fetch",
  .operands = "[RECIPE|PACKAGE]...",
  .summary = "Download everything that `apply` needs into the cache",
  .example = "vendorctl fetch demo",
  .group = VC_GROUP_OFFLINE,
  .uses = VC_USES_PACKAGES | VC_USES_COLOR,
  .max_operands = VC_ANY_OPERANDS,
  .run = run,
};
