#include "base/error.h"
#include "call.h"
#include "report/upgrade.h"

#include <stdio.h>

/* The pin and the patches serve every value of the options, so --set leaves none of them out. */
static GPtrArray *
load_all_variants (const VcCall *call, GError **error)
{
  g_autoptr (GPtrArray) variants = vc_call_recipe_variants (call, call->operands[0], error);
  if (variants == NULL || !vc_call_has (call, "set"))
    return g_steal_pointer (&variants);
  g_autoptr (GHashTable) none = g_hash_table_new (g_str_hash, g_str_equal);

  VcCall unset = *call;
  unset.context.settings = none;
  GPtrArray *others = vc_call_recipe_variants (&unset, call->operands[0], error);
  if (others == NULL)
    return NULL;
  g_ptr_array_extend_and_steal (variants, others);
  return g_steal_pointer (&variants);
}

static gboolean
run (VcCall *call, GError **error)
{
  gboolean continues = vc_call_has (call, "continue"), aborts = vc_call_has (call, "abort");
  if (continues ? aborts : !aborts && !vc_call_has (call, "to"))
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "rebase takes --to, or else one of --continue and --abort");
      vc_error_hint (error, "`vendorctl rebase --to latest` moves to the newest release");
      return FALSE;
    }
  g_autoptr (GPtrArray) variants = load_all_variants (call, error);
  if (variants == NULL || (aborts && !vc_rebase_abort (&call->context, variants->pdata[0], error)))
    return FALSE;
  if (aborts)
    {
      puts (call->json ? "{\"aborted\": true}"
                       : "aborted; the recipe and its patches are as they were");
      return TRUE;
    }
  const VcRebaseOptions options = { .to = vc_call_values (call, "to"),
                                    .as = vc_call_value (call, "as", NULL),
                                    .output = vc_call_value (call, "output", NULL),
                                    .continues = continues,
                                    .accepts = vc_call_has (call, "accept-proposals") };
  g_autoptr (VcRebase) rebase = vc_rebase (&call->context, variants, &options, error);
  if (rebase == NULL)
    return FALSE;
  g_autofree char *text
      = vc_report_rebase (rebase, call->json, call->color, vc_call_has (call, "verbose"));
  fputs (text, stdout);
  return rebase->unresolved->len == 0;
}

const VcCommand vc_command_rebase = {
  .name = "rebase",
  .operands = "[RECIPE]",
  .summary = "Move a pin, refresh its patches, and drop those that upstream took",
  .flags = (const VcFlag[]){
      { "to", 0, "[NAME=]TARGET", "the new pin: a ref, a version, `latest` or an archive" },
      { "as", 0, "FILE", "write a new recipe, and leave the old one and its patches alone" },
      { "output", 'o', "DIR", "look for unsaved edits in the trees of this folder too" },
      { "accept-proposals", 0, NULL, "take every proposed result without stopping" },
      { "continue", 0, NULL, "go on once the conflicts are resolved" },
      { "abort", 0, NULL, "give up a rebase that has stopped" },
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
