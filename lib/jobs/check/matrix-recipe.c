/* The matrix of a recipe. */
#include "jobs/check/columns.h"

#include "base/error.h"
#include "base/parallel.h"
#include "jobs/check/position.h"
#include "jobs/check/whole-pin.h"
#include "package/base.h"
#include "package/dependencies.h"
#include "package/left-out.h"
#include "package/prefetch.h"
#include "pin/target.h"

/* The version of the source's target in the column at hand. NULL if there is no target, or if its
 * name shows no version. */
static char *
version_of_source (const VcPosition *at)
{
  const char *name = at->head->source->name;
  if (vc_position_count_targets (at, name) == 0)
    return NULL;
  const VcPin *target = vc_position_version_of (at, name, NULL);
  return target != NULL ? vc_target_version (target) : NULL;
}

/* The steps of the loaded @package whose `when` allows the source's @version, which may be NULL.
 * The steps are borrowed. */
static GPtrArray *
steps_in_range (const VcPosition *at, const VcPackage *package, const char *version)
{
  const VcSource *source = at->head->source->source;
  const VcNode *gained = package->parent == NULL ? vc_source_step_gained (source, version) : NULL;
  if (gained != NULL && at->head->options == NULL)
    vc_say (package->context->progress, VC_SAY_NOTICE,
            "%s:%u: by this range, %s has a step that %s lacks, and that is not checked",
            gained->file, gained->line, version, source->pin.version);
  GPtrArray *steps = g_ptr_array_new ();
  for (guint i = 0; i < package->steps->len; i++)
    {
      VcStep *step = package->steps->pdata[i];
      if (step->written == NULL || vc_recipe_step_suits (source, step->written, version))
        g_ptr_array_add (steps, step);
      else
        vc_say (package->context->progress, VC_SAY_NOTICE,
                "%s:%u: %s is left out, since its range does not have %s", step->node->file,
                step->node->line, step->name, version);
    }
  return steps;
}

/* A VcSeriesRunner, which hands @series to the matrix's caller. */
static gboolean
run_series (VcSeries *series, gpointer data, GError **error)
{
  VcPosition *at = data;
  at->run_failed = TRUE;
  g_autofree char *label = vc_position_label (at, error);
  g_autoptr (GHashTable) fixers = label != NULL ? vc_position_fixers (at, error) : NULL;
  if (fixers == NULL || !vc_package_load (series->package, error))
    return FALSE;
  g_autofree char *version = version_of_source (at);
  g_autoptr (GPtrArray) steps = steps_in_range (at, series->package, version);
  series->steps = steps;
  if (vc_position_has_targets (at, at->head))
    series->target = vc_position_version_of (at, vc_column_name (at->head), NULL);
  series->fixers = fixers;
  VcColumn column = vc_position_column (at, label);
  column.version = version;
  at->run_failed = !at->matrix->run (&column, series, at->matrix->data, error);
  series->fixers = NULL;
  series->steps = series->package->steps;
  return !at->run_failed;
}

/* A dependency that has targets of its own, of a source that has none. */
static gboolean
run_pinned_children (VcPosition *at, GError **error)
{
  const GPtrArray *children = vc_package_children (at->head->source, at->head->dependency, error);
  for (guint i = 0; children != NULL && i < children->len; i++)
    {
      g_auto (VcSeries) series = { .package = children->pdata[i] };
      if (!run_series (&series, at, error))
        return FALSE;
    }
  return children != NULL;
}

/* Does @failure mean that a dependency's entry does not fit the source's tree? If the tree does not
 * declare the name, that counts only on a target. On the pin it is a mistake in the recipe. */
static gboolean
is_entry_misfit (const VcPosition *at, const GError *failure)
{
  if (at->run_failed || failure == NULL || failure->domain != VC_ERROR)
    return FALSE;
  if (failure->code == VC_ERROR_INVALID)
    return vc_position_count_targets (at, at->head->source->name) > 0;
  return vc_error_is_misfit (failure) || failure->code == VC_ERROR_REFUSED;
}

/* Carries out the entry of the column at hand, as `apply` would. *@fits is cleared if it does not
 * fit, and that was reported. */
static gboolean
run_entry (VcPosition *at, VcDependencies *dependencies, gboolean *fits, GError **error)
{
  const VcMatrix *matrix = at->matrix;
  const VcColumn *head = at->head;
  gboolean only_skips
      = !vc_position_has_targets (at, head) && !vc_dependency_changes_tree (head->entry);
  g_autoptr (GError) failure = NULL;
  at->run_failed = FALSE;
  *fits = vc_dependencies_change (dependencies, head->dependency, only_skips ? NULL : run_series,
                                  at, &failure);
  if (*fits)
    return TRUE;

  g_autofree char *label = vc_position_label (at, NULL);
  if (matrix->fail != NULL && label != NULL && is_entry_misfit (at, failure))
    {
      const VcColumn column = vc_position_column (at, label);
      matrix->fail (&column, failure, matrix->data);
      return TRUE;
    }
  if (!at->run_failed && head->entry != NULL)
    vc_dependency_blame (head->entry, &failure);
  if (!at->run_failed && label != NULL && !vc_position_checks_pins (at))
    vc_error_within (&failure, "%s %s", head->source->name, label);
  vc_error_collect (error, g_steal_pointer (&failure));
  return FALSE;
}

/* What the dependencies of one source share, in one column. */
typedef struct
{
  const VcColumn *source;
  const VcSeries *series; /* the source's; if that was not run, NULL until its base is needed */
  VcOverlay *overlay;
  VcDependencies *dependencies;
} Parent;

static gboolean
run_dependency (VcPosition *at, Parent *parent, GError **error)
{
  const VcColumn *head = at->head;
  /* Opening a target is what moves a pin, so it is done even if there is no step to run. */
  if (vc_position_has_targets (at, head) && vc_position_targets (at, head, error) == NULL)
    return FALSE;
  if (vc_position_has_targets (at, head) && !vc_position_has_targets (at, parent->source))
    return run_pinned_children (at, error);

  if (parent->series == NULL && (parent->series = vc_base_series (head->source, error)) == NULL)
    return FALSE;
  if (parent->dependencies == NULL)
    {
      gboolean is_first = parent->overlay == NULL;
      g_clear_pointer (&parent->overlay, vc_overlay_unref);
      parent->overlay = vc_overlay_new (vc_overlay_tree (parent->series->result));
      parent->dependencies = vc_dependencies_new (parent->series, parent->overlay, error);
      if (parent->dependencies != NULL && is_first && vc_position_checks_pins (at))
        vc_dependencies_rehearse (parent->dependencies);
    }
  gboolean fits = FALSE;
  gboolean answered
      = parent->dependencies != NULL && run_entry (at, parent->dependencies, &fits, error);
  /* An edit that failed may have left the build files half changed. */
  if (!fits)
    g_clear_pointer (&parent->dependencies, vc_dependencies_free);
  return answered;
}

/* Runs the dependencies of @source that have a column with the current number. @series is the
 * source's, or NULL if that was not run. */
static gboolean
run_dependencies (VcPosition *at, const VcColumn *source, const VcSeries *series, GError **error)
{
  Parent parent = { .source = source, .series = series };
  gboolean goes_on = TRUE;
  for (guint i = source->position + 1; goes_on && i < at->heads->len; i++)
    {
      const VcColumn *head = at->head = at->heads->pdata[i];
      if (head->dependency == NULL)
        break;
      GError *failure = NULL;
      goes_on = at->number >= vc_position_count_columns (at, head)
                || run_dependency (at, &parent, &failure)
                || vc_position_lose (at, head, failure, error);
    }
  g_clear_pointer (&parent.dependencies, vc_dependencies_free);
  g_clear_pointer (&parent.overlay, vc_overlay_unref);
  return goes_on;
}

/* Checks the source's patterns against its target. After a move to that target, `apply` would
 * refuse a pattern that matches nothing. */
static gboolean
check_target (const VcPosition *at, GError **error)
{
  VcPackage *source = at->head->source;
  if (!vc_position_has_targets (at, at->head)
      || at->number >= vc_position_count_targets (at, source->name))
    return TRUE;
  const VcPin *target = vc_position_version_of (at, source->name, error);
  if (target == NULL || !vc_package_load (source, error))
    return FALSE;
  vc_package_want (source, target->tree);
  g_autoptr (GError) failure = NULL;
  if (vc_package_check_patterns (source, target, &failure))
    return TRUE;
  if (at->matrix->fail == NULL || !vc_error_is_misfit (failure))
    {
      vc_error_collect (error, g_steal_pointer (&failure));
      return FALSE;
    }
  const VcColumn column = vc_position_column (at, target->label);
  at->matrix->fail (&column, failure, at->matrix->data);
  return TRUE;
}

/* The most columns that @source or one of its dependencies has. */
static guint
count_all_columns (const VcPosition *at, const VcColumn *source)
{
  guint most = 0;
  for (guint i = source->position; i < at->heads->len; i++)
    if (((const VcColumn *) at->heads->pdata[i])->source == source->source)
      most = MAX (most, vc_position_count_columns (at, at->heads->pdata[i]));
  return most;
}

static gboolean
run_source (VcPosition *at, const VcColumn *source, GError **error)
{
  GError *failure = NULL;
  if (vc_position_checks_pins (at) && !vc_check_whole_pin (source->source, &failure))
    return vc_position_lose (at, source, failure, error);
  guint own = vc_position_count_columns (at, source);
  guint all = count_all_columns (at, source);
  g_auto (VcSeries) series = { 0 };
  for (at->number = 0; at->number < all; at->number++)
    {
      if (at->number < own)
        {
          vc_series_clear (&series);
          series = (VcSeries){ .package = source->source };
          at->head = source;
          if (!check_target (at, &failure) || !run_series (&series, at, &failure))
            {
              if (!vc_position_lose (at, source, g_steal_pointer (&failure), error))
                return FALSE;
              continue;
            }
        }
      if (!run_dependencies (at, source, own > 0 ? &series : NULL, error))
        return FALSE;
    }
  return TRUE;
}

/* One pin of a source, with all the variants that have that pin. They are fetched together. */
typedef struct
{
  GPtrArray *sources; /* its head in each variant that it is run for */
  GPtrArray *heads;   /* for each of those, all heads of that variant */
  GError *failure;    /* of fetching and loading it */
} Due;

static void
due_free (gpointer data)
{
  Due *due = data;
  g_ptr_array_unref (due->sources);
  g_ptr_array_unref (due->heads);
  g_clear_error (&due->failure);
  g_free (due);
}

/* Lists the Dues. A source is run once for each mix of the options that it uses. @lists has the
 * heads of each of @variants. */
static GPtrArray *
list_due (VcPosition *at, const GPtrArray *variants, const GPtrArray *lists)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) by_files = g_hash_table_new (NULL, NULL);
  GPtrArray *all = g_ptr_array_new_with_free_func (due_free);
  for (guint i = 0; i < variants->len; i++)
    {
      GPtrArray *chosen = ((const VcRecipe *) variants->pdata[i])->sources;
      at->heads = lists->pdata[i];
      for (guint j = 0; j < at->heads->len; j++)
        {
          VcColumn *head = at->heads->pdata[j];
          if (head->dependency != NULL || !g_ptr_array_find (chosen, head->source->source, NULL)
              || count_all_columns (at, head) == 0
              || !g_hash_table_add (
                  seen, g_strdup_printf ("%u %s", j, head->options != NULL ? head->options : "")))
            continue;
          Due *due = g_hash_table_lookup (by_files, head->source->pin->tree);
          if (due == NULL)
            {
              g_ptr_array_add (all, due = g_new (Due, 1));
              *due = (Due){ g_ptr_array_new (), g_ptr_array_new (), NULL };
              g_hash_table_insert (by_files, head->source->pin->tree, due);
            }
          g_ptr_array_add (due->sources, head);
          g_ptr_array_add (due->heads, at->heads);
        }
    }
  return all;
}

/* Opens the targets of @source, and tells them what will be read. */
static gboolean
prepare_targets (const VcPosition *at, const VcColumn *source, GError **error)
{
  const GArray *targets = vc_position_targets (at, source, error);
  for (guint i = 0; targets != NULL && i < targets->len; i++)
    if (g_array_index (targets, VcOpenTarget, i).pin != NULL)
      vc_package_want (source->source, g_array_index (targets, VcOpenTarget, i).pin->tree);

  /* Warn if the pin's tag has moved. A pin with no target gets this warning when it is fetched. */
  const VcPin *pin = source->source->pin;
  VcCommitId commit;
  if (targets != NULL && source->options == NULL && pin->repo != NULL && pin->kind == VC_PIN_GIT
      && pin->ref != NULL && vc_commit_id_parse (pin->commit, &commit))
    vc_git_notice_moved_tag (pin->repo, pin->ref, &commit, TRUE);
  return targets != NULL;
}

typedef struct
{
  const VcPosition *at;
  const GPtrArray *all; /* Dues */
} Fetching;

/* Fetches one Due, and loads the steps of all its variants. Its archive then knows every file that
 * will be read, and needs only one pass. */
static gboolean
fetch_due (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Fetching *fetching = data;
  Due *due = fetching->all->pdata[index];
  g_autoptr (GPtrArray) packages = g_ptr_array_new ();
  g_autoptr (GPtrArray) pinned = g_ptr_array_new ();
  for (guint i = 0; i < due->sources->len; i++)
    {
      const VcColumn *source = due->sources->pdata[i];
      g_ptr_array_add (packages, source->source);
      if (!vc_position_has_targets (fetching->at, source)
          && vc_position_count_columns (fetching->at, source) > 0)
        g_ptr_array_add (pinned, source->source);
    }
  vc_prefetch (fetching->at->matrix->context, packages, pinned,
               VC_FETCH_CALLER_VERIFIES | VC_FETCH_ASK_TAGS, &due->failure);
  return TRUE;
}

/* Fetches all Dues in parallel, and opens the targets. A Due that fails is reported, and its list
 * of sources is emptied. */
static gboolean
prepare (VcPosition *at, GPtrArray *all, GError **error)
{
  vc_parallel (all->len, vc_fetcher_jobs (at->matrix->context->fetcher), fetch_due,
               &(Fetching){ at, all }, NULL);
  gboolean goes_on = TRUE;
  for (guint i = 0; i < all->len; i++)
    {
      Due *due = all->pdata[i];
      if (due->failure == NULL)
        continue;
      goes_on
          &= vc_position_lose (at, due->sources->pdata[0], g_steal_pointer (&due->failure), error);
      g_ptr_array_set_size (due->sources, 0);
    }
  for (guint i = 0; goes_on && i < all->len; i++)
    {
      const GPtrArray *sources = ((const Due *) all->pdata[i])->sources;
      for (guint j = 0; goes_on && j < sources->len; j++)
        goes_on = !vc_position_has_targets (at, sources->pdata[j])
                  || prepare_targets (at, sources->pdata[j], error);
    }
  return goes_on;
}

gboolean
vc_matrix_of_recipe (const VcMatrix *matrix, const GPtrArray *all_variants, GError **error)
{
  g_autoptr (GPtrArray) variants = vc_variants_in_play (matrix, all_variants);
  g_autoptr (GPtrArray) lists = vc_columns_list (matrix, variants);
  g_autoptr (GPtrArray) names = vc_columns_names (lists->pdata[0]);
  g_autoptr (GPtrArray) changed = vc_changed_sources (variants);
  g_autoptr (GHashTable) texts = vc_matrix_targets (matrix, names, changed, error);
  if (texts == NULL)
    return FALSE;
  g_autoptr (GHashTable) targets
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_array_unref);
  VcPosition at = { .matrix = matrix, .texts = texts, .targets = targets };
  g_autoptr (GPtrArray) all = list_due (&at, variants, lists);
  if (!prepare (&at, all, error))
    return FALSE;
  for (guint i = 0; i < all->len; i++)
    {
      const Due *due = all->pdata[i];
      for (guint j = 0; j < due->sources->len; j++)
        {
          at.heads = due->heads->pdata[j];
          at.number = 0;
          if (!run_source (&at, due->sources->pdata[j], error))
            return FALSE;
        }
    }
  return TRUE;
}
