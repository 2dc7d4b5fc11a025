#include "jobs/check/check.h"
#include "base/error.h"
#include "collection.h"
#include "jobs/import/import.h"
#include "pin/target.h"
#include "report/verdicts.h"

#include <stdio.h>
#include <string.h>

static VcCheckOptions
options_for (const VcCall *call, char *const *against)
{
  return (VcCheckOptions){ against, .history = vc_call_has (call, "history"), .goes_on = TRUE };
}

static GPtrArray *
check_tree (const VcCall *call, const char *tree, GError **error)
{
  VcCheckOptions options = options_for (call, vc_call_values (call, "against"));
  return vc_check_tree (&call->context, tree, vc_call_values (call, "only"), &options, error);
}

/* The TARGETs that are for @recipe, borrowed. Among several, each takes only its own names. */
static GPtrArray *
own_targets (const VcCall *call, const VcRecipe *recipe)
{
  g_autoptr (GHashTable) names = vc_recipe_names (recipe, TRUE);
  GPtrArray *own = g_ptr_array_new_null_terminated (1, NULL, TRUE);
  for (char *const *pair = vc_call_values (call, "against"); pair != NULL && *pair != NULL; pair++)
    {
      g_autofree char *name = NULL;
      vc_target_split (*pair, &name);
      if (call->operand_count <= 1 || name == NULL || g_hash_table_contains (names, name))
        g_ptr_array_add (own, *pair);
    }
  return own;
}

/* A registry must have a MODULE.bazel for each module, even if upstream has the same one. */
static void
keep_module_file (const GPtrArray *rows)
{
  for (guint i = 0; i < rows->len; i++)
    {
      const VcRow *row = rows->pdata[i];
      if (row->outcome->verdict == VC_VERDICT_UPSTREAMED
          && strcmp (row->step, VC_MODULE_FILE_STEP) == 0
          && g_str_has_suffix (row->file, VC_AS_A_RECIPE))
        vc_outcome_set (row->outcome, VC_VERDICT_CLEAN, NULL);
    }
}

static GPtrArray *
check_recipe (const VcCall *call, const VcOperand *recipe, GError **error)
{
  if (vc_call_has (call, "define") || vc_call_has (call, "preset"))
    return vc_fail_null (error, VC_ERROR_INVALID,
                         "-D and --preset are for a TREE; a recipe is checked as `apply` runs it, "
                         "for every configuration");
  g_autoptr (GPtrArray) against = own_targets (call, vc_operand_recipe (recipe));
  VcCheckOptions options = options_for (call, against->len > 0 ? (char **) against->pdata : NULL);
  GPtrArray *rows = vc_check (&call->context, recipe, &options, error);
  if (rows != NULL)
    keep_module_file (rows);
  return rows;
}

/* The recipe that a package was turned into is no file, and its scratch folder is gone. So a row
 * that lies in either points to the package. */
static void
point_to_package (VcRow *row, const VcFinding *finding)
{
  const char *scratch = finding->scratch;
  if (g_str_has_suffix (row->file, VC_AS_A_RECIPE)
      || (scratch != NULL && g_str_has_prefix (row->file, scratch)))
    {
      g_free (row->file);
      row->file = g_canonicalize_filename (finding->operand, NULL);
      row->line = 1;
    }
  if (scratch != NULL && row->outcome->message != NULL)
    {
      GString *message = g_string_new (row->outcome->message);
      g_string_replace (message, scratch, "", 0);
      g_free (row->outcome->message);
      row->outcome->message = g_string_free (message, FALSE);
    }
}

/* The VcRows of all @findings, borrowed. It tells the failures that those have. */
static GPtrArray *
gather_rows (VcCall *call, const GPtrArray *findings)
{
  GPtrArray *rows = g_ptr_array_new ();
  for (guint i = 0; i < findings->len; i++)
    {
      VcFinding *finding = findings->pdata[i];
      if (finding->failure != NULL)
        {
          finding->results = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_row_free);
          g_ptr_array_add (finding->results,
                           vc_row_of_failure (finding->operand, finding->failure));
        }
      for (guint j = 0; j < finding->results->len; j++)
        {
          VcRow *row = finding->results->pdata[j];
          row->operand = findings->len > 1 ? finding->operand : NULL;
          point_to_package (row, finding);
          if (row->failure != NULL && finding->failure == NULL)
            vc_call_tell (call, row->operand, row->failure);
          g_ptr_array_add (rows, row);
        }
    }
  return rows;
}

static gboolean
run (VcCall *call, GError **error)
{
  static const VcCollectionJob job
      = { VC_RECIPE_OPEN_VALUES, TRUE, check_recipe, check_tree, vc_sum_up_verdicts };
  VcVerdicts failing = VC_VERDICTS_FAILING;
  if (vc_call_has (call, "fail-on")
      && !vc_verdicts_parse (vc_call_values (call, "fail-on"), &failing, error))
    return FALSE;
  failing |= 1U << VC_VERDICT_ERROR;
  g_autoptr (GPtrArray) findings = vc_call_collection (call, &job, error);
  if (findings == NULL)
    return FALSE;
  g_autoptr (GPtrArray) rows = gather_rows (call, findings);
  VcVerdictReport report = { rows, failing, call->color, vc_call_has (call, "verbose"),
                             findings->len > 1 ? findings : NULL };
  g_autofree char *text = vc_report_verdicts (&report, call->format);
  fputs (text, stdout);
  return vc_rows_count (rows, failing) == 0;
}

const VcCommand vc_command_check = {
  .name = "check",
  .operands = "[RECIPE|TREE|PACKAGE]...",
  .summary = "Say whether each patch applies, now or to another version",
  .example = "vendorctl check --against latest",
  .group = VC_GROUP_REBASE,
  .uses = VC_USES_PACKAGES | VC_USES_COLOR,
  .flags = (const VcFlag[]){
      { "against", 0, "[NAME=]TARGET", "try a ref, `latest`, an archive or a folder; repeatable" },
      { "history", 0, NULL, "name the upstream commits at which a verdict changed" },
      { "fail-on", 0, "VERDICT,...", "the verdicts that give exit 1, or `none`" },
      VC_FLAG_DEFINE,
      VC_FLAG_PRESET,
      { 0 },
  },
  .max_operands = VC_ANY_OPERANDS,
  .formats = vc_verdict_formats,
  .run = run,
};
