#include "package/series-parts.h"

#include "base/error.h"
#include "base/parallel.h"
#include "merge/names.h"
#include "merge/source.h"
#include "package/base.h"
#include "patch/prove.h"
#include "tree/preload.h"

static gboolean
is_target (G_GNUC_UNUSED gpointer name, gpointer pin, G_GNUC_UNUSED gpointer data)
{
  return pin != NULL && vc_pin_is_target (pin);
}

/* Must the steps be merged? A new version of a `fixed_by` source counts too: it can make a step
 * needless, and later steps then meet other lines than they were written for. */
static gboolean
has_anything_moved (const VcSeries *series)
{
  return vc_pin_is_target (series->target) || series->package->parent_moved
         || (series->fixers != NULL && g_hash_table_find (series->fixers, is_target, NULL) != NULL);
}

/* Unpacks the target (@index 0) or the pin (1). Reading any path, even one that is not there, makes
 * an archive unpack all the files that were asked for. */
static gboolean
unpack_ahead (gsize index, gpointer data, GError **error)
{
  const VcSeries *series = data;
  if (index == 0)
    return vc_tree_open_now (series->target->tree, error);
  /* If the pin cannot be read, its commit may stand in for it. */
  vc_tree_open_now (series->package->pin->tree, NULL);
  return TRUE;
}

/* Every read of a commit's file is costly, so they are read on all cores. */
static VcTree *
preload (const VcSeries *series, VcTree *tree)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  for (guint i = 0; i < series->steps->len; i++)
    {
      const VcStep *step = series->steps->pdata[i];
      if (!vc_step_is_edit (step))
        g_ptr_array_extend (paths, step->paths, NULL, NULL);
    }
  return vc_preloaded_tree_new (tree, paths, series->package->context->jobs);
}

static gboolean
patches_c_file (const VcSeries *series)
{
  for (guint i = 0; i < series->steps->len; i++)
    {
      const VcStep *step = series->steps->pdata[i];
      for (guint j = 0; step->patch != NULL && !vc_step_is_fixed (step) && j < step->paths->len;
           j++)
        if (vc_is_c_file (step->paths->pdata[j]))
          return TRUE;
    }
  return FALSE;
}

static VcTree *
open_tree (VcSeries *series, GError **error)
{
  const VcPin *target = series->target;
  VcTree *tree = series->tree != NULL ? series->tree : target->tree;
  vc_package_want (series->package, tree);
  if (series->tree != NULL || series->steps->len == 0)
    return vc_tree_ref (tree);
  if (target->sparse)
    return preload (series, tree);
  if (vc_series_reads_headers (series) && patches_c_file (series))
    {
      vc_names_want_headers (tree);
      vc_names_want_headers (series->package->pin->tree);
    }
  /* Unpacking is nearly all of the work, and the merges need both archives. */
  if (vc_pin_is_target (target)
      && !vc_parallel (2, series->package->context->jobs, unpack_ahead, series, error))
    return NULL;
  return vc_tree_ref (tree);
}

static gboolean
begin (VcSeries *series, GError **error)
{
  VcPackage *package = series->package;
  if (!vc_package_load (package, error))
    return FALSE;
  if (series->target == NULL)
    series->target = package->pin;
  if (series->steps == NULL)
    series->steps = package->steps;
  if (series->handler == NULL)
    series->handler = vc_series_insist;
  series->has_base = !series->is_base && has_anything_moved (series);
  g_autoptr (VcTree) tree = open_tree (series, error);
  if (tree == NULL)
    return FALSE;

  g_autoptr (VcOverlay) start = vc_overlay_new (tree);
  if (!series->target->is_from_registry && !vc_package_add_files (package, TRUE, start, error))
    return FALSE;
  series->start = vc_tree_ref (vc_overlay_tree (start));
  series->result = vc_overlay_new (series->start);
  series->failed = g_hash_table_new (NULL, NULL);
  series->passed = g_ptr_array_new ();
  if (series->in_place)
    series->applied = vc_series_find_applied (series);
  return TRUE;
}

/* Starts a new overlay, so that the result's changes leave out those of the carried patches. */
static void
leave_carried_behind (VcSeries *series)
{
  if (series->past_carried || series->package->carried_count == 0)
    return;
  g_autoptr (VcOverlay) patched = series->result;
  series->result = vc_overlay_new (vc_overlay_tree (patched));
  series->past_carried = TRUE;
}

VcTree *
vc_series_base_of (const VcSeries *series, const VcStep *step)
{
  return step->backport != NULL ? step->backport->base : series->base;
}

VcMerge *
vc_series_merge (const VcSeries *series, const VcStep *step, VcMergeRules rules, GError **error)
{
  const GPtrArray *changes = step->backport != NULL ? step->backport->changes : series->effect;
  return vc_merge (vc_series_base_of (series, step), changes, vc_overlay_tree (series->result),
                   rules, error);
}

/* A build may put up with a patch that its pin has already. No merge can place such a patch, and
 * fuzz may fit it in beside its own lines. */
static void
doubt_if_pin_has_it (const VcSeries *series, const VcStep *step, VcOutcome *outcome)
{
  if (!vc_verdict_applies (outcome->verdict)
      || !vc_step_needs_fuzz (step, vc_overlay_tree (series->result)))
    return;
  const VcSeries *base = vc_base_series (series->package, NULL);
  g_autoptr (VcOutcome) on_pin = base != NULL ? vc_step_try (step, base->start, NULL) : NULL;
  if (on_pin != NULL && on_pin->verdict == VC_VERDICT_UPSTREAMED)
    vc_outcome_set (
        outcome, VC_VERDICT_CONFLICT,
        g_strdup ("the old version has its change already, and it fits the new one only "
                  "with fuzz, which may add its lines twice; it may no longer be needed"));
}

/* Merges the change that @step makes to the base, and corrects @outcome by the result. If the base
 * cannot be fetched, that is no error here, and *@no_base says why. */
static gboolean
merge_from_base (VcSeries *series, const VcStep *step, VcOutcome *outcome, GError **no_base,
                 GError **error)
{
  series->effect = NULL;
  series->base = NULL;
  /* A backport has its own base. A carried patch was written for the pin that is declared with it,
   * so it needs a merge only on a target. */
  if (!series->has_base || step->kind == VC_STEP_BACKPORT
      || (step->carried != NULL && !vc_pin_is_target (series->target)))
    return TRUE;
  g_autoptr (GError) failure = NULL;
  if (!vc_base_find_effect (series, step, &failure))
    {
      gboolean missing = g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING);
      g_propagate_error (missing ? no_base : error, g_steal_pointer (&failure));
      return missing;
    }
  if (series->effect == NULL)
    {
      /* It fails on the base, so only its line numbers could choose between two places. */
      if (outcome->verdict == VC_VERDICT_MOVED && vc_changes_have_look_alikes (outcome->changes))
        vc_outcome_set (outcome, VC_VERDICT_CONFLICT,
                        g_strdup ("it fits in several places, and does not apply to the pin, which "
                                  "would show the right one"));
      doubt_if_pin_has_it (series, step, outcome);
      return TRUE;
    }

  VcTree *tree = vc_overlay_tree (series->result);
  outcome->merge = vc_series_merge (series, step, VC_RULES_SAFE, &failure);
  if (outcome->merge != NULL)
    return vc_step_reconcile (step, tree, outcome, error);
  /* The merge was refused because its result would be unsafe. The step's own error says that
   * better. */
  if (outcome->problem != NULL && g_error_matches (failure, VC_ERROR, VC_ERROR_REFUSED))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* Decides what to do when the base cannot be fetched. If the step fits in just one place, its text
 * is enough. So it is for a patch that the build applies, since the build would not merge either.
 * For any other step, @no_base is an error. */
static gboolean
do_without_base (VcSeries *series, const VcStep *step, const VcOutcome *outcome,
                 const GError *no_base, GError **error)
{
  gboolean in_doubt
      = vc_verdict_fails (outcome->verdict)
        || (step->kind == VC_STEP_PATCH && vc_changes_have_look_alikes (outcome->changes));
  if (in_doubt && !vc_step_is_fixed (step))
    {
      g_propagate_error (error, g_error_copy (no_base));
      return FALSE;
    }
  if (!series->said_no_base)
    vc_say (
        series->package->context->progress, VC_SAY_NOTICE,
        "the pinned version of %s cannot be fetched, so its steps are judged by their text alone",
        series->package->name);
  series->said_no_base = TRUE;
  return TRUE;
}

/* Two corrections for a step that runs on the pin that it was written for. */
static void
settle_on_pin (const VcSeries *series, const VcStep *step, VcOutcome *outcome)
{
  /* If the pin has part of a backport, `apply` adds the rest. No patch file needs a refresh, so
   * this is no failure. */
  if (outcome->verdict == VC_VERDICT_PARTLY && outcome->complete && !series->has_base)
    vc_outcome_set (outcome, VC_VERDICT_MERGES, NULL);

  /* The build's patch tool fails on a patch that the recipe's new pin holds already. */
  if (step->carried != NULL && outcome->verdict == VC_VERDICT_UPSTREAMED
      && vc_package_is_repinned (series->package) && !vc_pin_is_target (series->target))
    {
      g_clear_error (&outcome->problem);
      vc_error_set (&outcome->problem, VC_ERROR_CONFLICT, "its change is there already");
      vc_outcome_set (outcome, VC_VERDICT_CONFLICT, g_strdup (outcome->problem->message));
    }
}

/* A `copy` step may change nothing because an earlier step has made the same file. That is not
 * upstream's doing. */
static gboolean
settle_idle_copy (const VcSeries *series, const VcStep *step, VcOutcome *outcome, GError **error)
{
  if (step->kind != VC_STEP_COPY || outcome->verdict != VC_VERDICT_UPSTREAMED || outcome->is_fixed)
    return TRUE;
  g_autoptr (VcOutcome) alone = vc_step_try (step, series->start, error);
  if (alone != NULL && alone->verdict != VC_VERDICT_UPSTREAMED)
    vc_outcome_set (outcome, VC_VERDICT_CLEAN, NULL);
  return alone != NULL;
}

static VcOutcome *
judge (VcSeries *series, VcStep *step, GError **error)
{
  g_autoptr (VcOutcome) outcome = vc_step_try (step, vc_overlay_tree (series->result), error);
  g_autoptr (GError) no_base = NULL;
  if (outcome == NULL || !merge_from_base (series, step, outcome, &no_base, error))
    return NULL;

  /* A build file that cannot be parsed is an error. But if the edit worked on the base, upstream
   * has changed the file, and that is only a conflict. */
  if (g_error_matches (outcome->problem, VC_ERROR, VC_ERROR_INVALID) && series->effect == NULL
      && !series->is_base)
    {
      g_propagate_error (error, g_steal_pointer (&outcome->problem));
      return NULL;
    }
  if (!vc_series_find_taken (series, step, outcome, error)
      || (no_base != NULL && !do_without_base (series, step, outcome, no_base, error)))
    return NULL;
  /* No rebase can cut an edit down to the part that upstream lacks. It stops, as at any clash. */
  if (outcome->verdict == VC_VERDICT_PARTLY && vc_step_is_edit (step) && outcome->merge != NULL
      && !outcome->complete)
    outcome->verdict = VC_VERDICT_CONFLICT;
  if (!vc_series_find_blocker (series, step, outcome, error)
      || !vc_series_propose (series, step, outcome, error)
      || !settle_idle_copy (series, step, outcome, error))
    return NULL;
  settle_on_pin (series, step, outcome);
  return g_steal_pointer (&outcome);
}

gboolean
vc_series_run (VcSeries *series, GError **error)
{
  if (series->result == NULL && !begin (series, error))
    return FALSE;
  for (guint i = 0; i < series->steps->len; i++)
    {
      VcStep *step = series->steps->pdata[i];
      if (step->carried != NULL && step->carried->from_registry && series->target->is_from_registry)
        continue;
      if (step->carried == NULL)
        leave_carried_behind (series);
      g_autoptr (VcOutcome) outcome = judge (series, step, error);
      if (outcome == NULL || !series->handler (series, step, outcome, error))
        return FALSE;
      if (outcome->kept)
        vc_overlay_take (series->result, outcome->changes);
      if (!outcome->kept && vc_verdict_fails (outcome->verdict)
          && outcome->verdict != VC_VERDICT_PROBABLY)
        g_hash_table_add (series->failed, step);
      else
        g_ptr_array_add (series->passed, step);
    }
  /* vc_series_insist holds a failure back for the next carried patch, which may not have run. */
  if (series->failures != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&series->failures));
      return FALSE;
    }
  leave_carried_behind (series);
  return series->is_base
         || vc_package_check_room (series->package, vc_overlay_tree (series->result), error);
}

void
vc_series_clear (VcSeries *series)
{
  if (series->spared != NULL)
    vc_series_clear (series->spared);
  g_clear_pointer (&series->spared, g_free);
  g_clear_pointer (&series->start, vc_tree_unref);
  g_clear_pointer (&series->result, vc_overlay_unref);
  g_clear_pointer (&series->failed, g_hash_table_unref);
  g_clear_pointer (&series->applied, g_hash_table_unref);
  g_clear_pointer (&series->passed, g_ptr_array_unref);
  g_clear_error (&series->failures);
}

gboolean
vc_series_lacks_history (const VcSeries *series, VcOutcome *outcome, GError *fault, GError **error)
{
  if (series->has_base)
    {
      g_propagate_error (error, fault);
      return FALSE;
    }
  g_autofree char *hint
      = g_strconcat ("upstream's history could not be searched: ", vc_error_summary (fault), NULL);
  if (!g_strv_contains (vc_error_hints (outcome->problem), hint))
    vc_error_hint (&outcome->problem, "%s", hint);
  g_error_free (fault);
  return TRUE;
}

gboolean
vc_series_find_needs (VcSeries *series, const VcStep *step, VcOutcome *outcome, GError **error)
{
  VcPin *target = series->target;
  VcPin *pin = series->package->pin;
  gboolean stops = vc_outcome_conflicts (outcome)->len > 0 || outcome->verdict == VC_VERDICT_REVIEW;
  if (step->backport == NULL || !stops || pin->upstream_git == NULL || pin->upstream_ref == NULL)
    return TRUE;

  /* What the target has already is not missing, so the search starts from there. */
  GError *fault = NULL;
  VcCommitId since;
  GPtrArray *needs = NULL;
  if (vc_pin_commit (target->upstream_ref != NULL ? target : pin, &since, &fault))
    needs = vc_backport_needs (step->backport, &since, vc_overlay_tree (series->result), &fault);
  if (needs == NULL)
    return vc_series_lacks_history (series, outcome, fault, error);
  g_ptr_array_extend_and_steal (outcome->needs, needs);
  return TRUE;
}
