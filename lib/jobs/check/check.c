#include "jobs/check/check.h"

#include "base/error.h"
#include "jobs/check/history.h"
#include "jobs/check/matrix.h"
#include "package/new-version.h"

#include <string.h>

typedef struct
{
  const VcCheckOptions *options;
  GTree *rows;                /* by vc_column_key */
  VcResolutions *resolutions; /* NULL without a recipe */

  const VcColumn *column; /* at hand */
  GPtrArray
      *own; /* its VcRows, at the positions of their steps; NULL for a step that was not run */
  VcRecipe *moved; /* the recipe with the column's version filled in; NULL until it is needed */
} Check;

/* Orders verdicts for `keep`. `upstreamed` is the lowest, since a step that any variant still needs
 * must not be reported as that. */
static int
badness (const VcRow *row)
{
  VcVerdict verdict = row->outcome->verdict;
  return verdict == VC_VERDICT_UPSTREAMED ? -1 : (int) verdict;
}

/* Takes over @key and @row. Of the rows for one step, the worst stays. */
static void
keep (const Check *check, char *key, VcRow *row)
{
  const VcRow *known = g_tree_lookup (check->rows, key);
  vc_outcome_shrink (row->outcome);
  if (known == NULL || badness (row) > badness (known)
      || (row->failure != NULL && known->failure == NULL))
    g_tree_insert (check->rows, key, row);
  else
    {
      g_free (key);
      vc_row_free (row);
    }
}

static void
keep_lost (const VcColumn *column, GError *failure, gpointer data)
{
  g_autoptr (VcOutcome) outcome = vc_outcome_new ();
  vc_outcome_set (outcome, VC_VERDICT_ERROR, vc_error_all_texts (failure));
  VcRow *row = vc_column_row (column, NULL, outcome);
  g_free (row->step);
  row->step = g_strdup (VC_ALL_STEPS);
  row->failure = failure;
  keep (data, vc_column_key (column, NULL), row);
}

/* For a dependency's entry that does not fit: each of its steps gets a row that fails. If it has no
 * steps, the entry itself gets one. */
static void
keep_failure (const VcColumn *column, const GError *failure, gpointer data)
{
  g_autoptr (VcOutcome) outcome = vc_outcome_new ();
  vc_outcome_set (outcome, column->unread != NULL ? VC_VERDICT_ERROR : VC_VERDICT_CONFLICT,
                  vc_error_all_texts (failure));
  guint count = column->entry != NULL ? column->entry->steps->len : 0;
  if (count == 0)
    keep (data, vc_column_key (column, NULL), vc_column_row (column, NULL, outcome));
  for (guint i = 0; i < count; i++)
    {
      const VcRecipeStep *step = column->entry->steps->pdata[i];
      VcRow *row = vc_column_row (column, NULL, outcome);
      g_free (row->step);
      row->step = g_strdup (step->name);
      keep (data, vc_column_key_of_written (column, step), row);
    }
}

/* Judges a step that uses ${version} with the target's version filled in, as `rebase` does. */
static void
retry_with_version (Check *check, const VcSeries *series, const VcStep *step, VcOutcome *outcome)
{
  const VcSource *source = series->package->source;
  const char *version = check->column->version;
  if (version == NULL || outcome->is_fixed || step->written == NULL || source->pin.version == NULL
      || strcmp (source->pin.version, version) == 0
      || !vc_recipe_step_uses (step->written, "version"))
    return;

  g_autoptr (GError) failure = NULL;
  if (check->moved == NULL)
    check->moved = vc_recipe_load_moved (source, version, &failure);
  gboolean lacks_file;
  if (check->moved != NULL)
    vc_series_retry_moved (series, step, vc_recipe_source (check->moved, source->name, NULL),
                           outcome, &lacks_file, &failure);
  if (failure != NULL)
    vc_say (step->context->progress, VC_SAY_NOTICE,
            "%s is checked with ${version} still at %s, since %s fails: %s", step->name,
            source->pin.version, version, vc_error_summary (failure));
}

static gboolean
add_row (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  Check *check = series->data;
  retry_with_version (check, series, step, outcome);
  if (!vc_resolutions_recall (check->resolutions, series, step, outcome, error))
    return FALSE;
  check->own->pdata[step->position] = vc_column_row (check->column, step, outcome);
  return vc_series_find_needs (series, step, outcome, error);
}

/* Does @step get a row? With a recipe, a patch that the build carries gets one in just two cases.
 * One is that it does not apply. The other is that the dependency has moved and has no steps in the
 * recipe, so there is nothing else to report. */
static gboolean
is_shown (const VcSeries *series, const VcStep *step, const VcRow *row)
{
  const VcPackage *package = series->package;
  return step->carried == NULL || package->source == NULL
         || !vc_verdict_applies (row->outcome->verdict)
         || (package->written->len == 0
             && (vc_pin_is_target (series->target) || package->parent_moved));
}

static void
free_row (gpointer row)
{
  g_clear_pointer (&row, vc_row_free);
}

static gboolean
run_column (const VcColumn *column, VcSeries *series, gpointer data, GError **error)
{
  Check *check = data;
  if (!vc_package_load (series->package, error))
    return FALSE;
  const GPtrArray *steps = series->package->steps;
  g_autoptr (GPtrArray) rows = g_ptr_array_new_with_free_func (free_row);
  g_ptr_array_set_size (rows, (int) steps->len);
  check->column = column;
  check->own = rows;
  series->handler = add_row;
  series->data = check;
  gboolean has_run = vc_series_run (series, error);
  g_clear_pointer (&check->moved, vc_recipe_free);
  if (!has_run
      || (check->options->history
          && !vc_find_turning_points (series, check->resolutions, rows, error)))
    return FALSE;

  for (guint i = 0; i < steps->len; i++)
    if (rows->pdata[i] != NULL && is_shown (series, steps->pdata[i], rows->pdata[i]))
      keep (check, vc_column_key (column, steps->pdata[i]), g_steal_pointer (&rows->pdata[i]));
  return TRUE;
}

/* With no @operand, it checks @folder as its build would. */
static GPtrArray *
run (const VcContext *context, const VcOperand *operand, const char *folder, char *const *only,
     const VcCheckOptions *options, GError **error)
{
  g_autoptr (GTree) sorted = vc_column_tree_new ((GDestroyNotify) vc_row_free);
  g_autoptr (VcResolutions) resolutions = operand != NULL ? vc_resolutions_new (operand) : NULL;
  Check check = { .options = options, .rows = sorted, .resolutions = resolutions };
  const VcMatrix matrix
      = { context,           options->against,     options->affected_only,
          .run = run_column, .fail = keep_failure, .lose = options->goes_on ? keep_lost : NULL,
          .data = &check };
  gboolean checked = operand != NULL ? vc_matrix_of_moves (&matrix, operand, error)
                                     : vc_matrix_of_tree (&matrix, folder, only, error);
  if (!checked)
    return NULL;

  GPtrArray *rows = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_row_free);
  for (GTreeNode *node; (node = g_tree_node_first (sorted)) != NULL;)
    {
      g_autofree char *key = g_tree_node_key (node);
      g_ptr_array_add (rows, g_tree_node_value (node));
      g_tree_steal (sorted, key);
    }
  return rows;
}

GPtrArray *
vc_check (const VcContext *context, const VcOperand *operand, const VcCheckOptions *options,
          GError **error)
{
  return run (context, operand, NULL, NULL, options, error);
}

GPtrArray *
vc_check_tree (const VcContext *context, const char *folder, char *const *only,
               const VcCheckOptions *options, GError **error)
{
  return run (context, NULL, folder, only, options, error);
}
