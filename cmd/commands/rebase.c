#include "base/error.h"
#include "call.h"
#include "report/upgrade.h"

#include <stdio.h>

/* The pin and the patches serve every value of the options, so --set leaves none of them out. */
static GPtrArray *
load_all_variants (VcCall *call, GError **error)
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
show (const VcRebase *rebase, gpointer data, GError **error)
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
                                    .resume = resume,
                                    .accepts = vc_call_has (call, "accept-proposals"),
                                    .show = show,
                                    .data = call };
  return vc_rebase (&call->context, variants, &options, error);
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
      { "continue", 0, NULL, "go on with the resolved or proposed files" },
      { "skip", 0, NULL, "go on without the step that stopped" },
      { "keep", 0, NULL, "turn the proposal down, and merge the step as git would" },
      { "abort", 0, NULL, "give up a rebase that has stopped" },
      { 0 },
  },
  .max_operands = 1,
  .run = run,
};
