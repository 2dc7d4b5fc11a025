/* The edits were made after the last step. They are merged backwards through each later step, down
 * to the chosen one. That gives the tree that each of those steps must now produce. Then the steps
 * run again, and one that does not produce its tree is rewritten. */
#include "jobs/edit/amend.h"

#include "base/error.h"
#include "package/dependencies.h"
#include "tree/changes.h"

/* The chosen step, a later one, or the `dependencies:`. */
typedef struct
{
  const VcStep *step; /* NULL for the new step and for the `dependencies:` */
  GPtrArray *changes; /* that it makes now */
  GPtrArray *edits;   /* to the tree after it */
} Stage;

typedef struct
{
  guint position; /* of the chosen step in the package */
  GArray *stages; /* the chosen step's is the first */
  GPtrArray *rewrites;
} Amendment;

static void
stage_clear (gpointer data)
{
  Stage *stage = data;
  g_clear_pointer (&stage->changes, g_ptr_array_unref);
  g_clear_pointer (&stage->edits, g_ptr_array_unref);
}

static void
rewrite_free (gpointer rewrite)
{
  g_ptr_array_unref (((VcRewrite *) rewrite)->effect);
  g_ptr_array_unref (((VcRewrite *) rewrite)->changes);
  g_free (rewrite);
}

static Stage *
stage_at (const Amendment *amendment, guint index)
{
  return &g_array_index (amendment->stages, Stage, index);
}

/* Takes over @changes. */
static void
add_stage (const Amendment *amendment, const VcStep *step, GPtrArray *changes)
{
  Stage stage = { step, changes, NULL };
  g_array_append_val (amendment->stages, stage);
}

static const char *
name_of (const Stage *stage)
{
  return stage->step != NULL ? stage->step->name : "`dependencies`";
}

static gboolean
has_dependencies (const VcPackage *package)
{
  return vc_package_is_source (package) && package->source->dependencies->len > 0;
}

/* What the `dependencies:` do to the result of @series. */
static GPtrArray *
run_dependencies (const VcSeries *series, GError **error)
{
  g_autoptr (VcOverlay) wired = vc_overlay_new (vc_overlay_tree (series->result));
  return vc_dependencies_apply (series, wired, error) ? vc_overlay_changes (wired) : NULL;
}

static gboolean
note_stage (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  const Amendment *amendment = series->data;
  if (step->position >= amendment->position)
    add_stage (amendment, step, g_ptr_array_ref (outcome->changes));
  return vc_series_insist (series, step, outcome, error);
}

/* Runs @series as the recipe stands, and leaves its result at the finished tree. */
static gboolean
list_stages (const Amendment *amendment, VcSeries *series, GError **error)
{
  series->handler = note_stage;
  if (!vc_series_run (series, error))
    return FALSE;
  if (amendment->stages->len == 0)
    add_stage (amendment, NULL, g_ptr_array_new ());
  if (!has_dependencies (series->package))
    return TRUE;
  GPtrArray *changes = run_dependencies (series, error);
  if (changes == NULL)
    return FALSE;
  vc_overlay_take (series->result, changes);
  add_stage (amendment, NULL, changes);
  return TRUE;
}

/* Undoes @stage in @tree, and returns its edits as changes to that earlier tree. */
static GPtrArray *
carry_back (const Stage *stage, VcOverlay *tree, GError **error)
{
  g_autoptr (VcOverlay) without = vc_overlay_new (vc_overlay_tree (tree));
  if (!vc_changes_replay (stage->changes, TRUE, without, error))
    return NULL;
  g_autoptr (VcMerge) merge = vc_merge (vc_overlay_tree (tree), stage->edits,
                                        vc_overlay_tree (without), VC_RULES_ADJACENT, error);
  if (merge == NULL)
    return NULL;
  if (merge->conflicts->len > 0)
    {
      const VcMergedFile *conflict = merge->conflicts->pdata[0];
      vc_error_set (error, VC_ERROR_CONFLICT,
                    "the edits to %s change what %s writes, which comes later", conflict->path,
                    name_of (stage));
      vc_error_hint (error, "%s, or leave that file out with --exclude",
                     stage->step != NULL ? "save them as a new patch"
                                         : "make them with `vendorctl edit --dependency`");
      return NULL;
    }
  vc_overlay_fold (without, tree);
  return g_ptr_array_ref (merge->changes);
}

/* What the stage at @index must do to @tree, which holds the edits before it. */
static GPtrArray *
wanted_changes (const Amendment *amendment, guint index, VcTree *tree, GError **error)
{
  const Stage *stage = stage_at (amendment, index);
  g_autoptr (VcOverlay) next = vc_overlay_new (tree);
  if ((index > 0 && !vc_changes_replay (stage_at (amendment, index - 1)->edits, TRUE, next, error))
      || !vc_changes_replay (stage->changes, FALSE, next, error)
      || !vc_changes_replay (stage->edits, FALSE, next, error))
    return NULL;
  return vc_overlay_changes (next);
}

static void
add_rewrite (const Amendment *amendment, const Stage *stage, GPtrArray *changes)
{
  VcRewrite *rewrite = g_new (VcRewrite, 1);
  *rewrite
      = (VcRewrite){ stage->step, g_ptr_array_ref (stage->changes), g_ptr_array_ref (changes) };
  g_ptr_array_add (amendment->rewrites, rewrite);
}

/* For a @stage that is no patch, and so cannot be rewritten. @problem is NULL if it still runs. */
static gboolean
refuse (const Stage *stage, const GError *problem, GError **error)
{
  if (problem != NULL)
    vc_error_set (error, VC_ERROR_CONFLICT, "with the edits before it, %s would fail: %s",
                  name_of (stage), vc_error_text (problem));
  else
    vc_error_set (error, VC_ERROR_CONFLICT,
                  "with the edits before it, %s would give another result", name_of (stage));
  vc_error_hint (error, "%s",
                 stage->step != NULL ? "save them as a new patch"
                                     : "change the recipe's `dependencies` instead");
  return FALSE;
}

/* The handler of the second run, which makes each step give what it must. */
static gboolean
redo_step (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  const Amendment *amendment = series->data;
  if (step->position < amendment->position)
    return TRUE;
  guint index = step->position - amendment->position;
  g_autoptr (GPtrArray) wanted
      = wanted_changes (amendment, index, vc_overlay_tree (series->result), error);
  if (wanted == NULL)
    return FALSE;
  if (index > 0 && outcome->complete && vc_changes_equal (outcome->changes, wanted))
    return TRUE;
  if (step->kind != VC_STEP_PATCH)
    return refuse (stage_at (amendment, index), outcome->problem, error);
  add_rewrite (amendment, stage_at (amendment, index), wanted);
  vc_outcome_set_changes (outcome, wanted);
  outcome->kept = TRUE;
  return TRUE;
}

static gboolean
redo (const Amendment *amendment, VcSeries *series, GError **error)
{
  series->handler = redo_step;
  if (!vc_series_run (series, error))
    return FALSE;
  const Stage *chosen = stage_at (amendment, 0);
  if (chosen->step == NULL)
    {
      add_rewrite (amendment, chosen, chosen->edits);
      vc_overlay_take (series->result, chosen->edits);
    }
  if (!has_dependencies (series->package))
    return TRUE;

  guint last = amendment->stages->len - 1;
  g_autoptr (GPtrArray) wanted
      = wanted_changes (amendment, last, vc_overlay_tree (series->result), error);
  if (wanted == NULL)
    return FALSE;
  g_autoptr (GError) problem = NULL;
  g_autoptr (GPtrArray) made = run_dependencies (series, &problem);
  return (made != NULL && vc_changes_equal (made, wanted))
         || refuse (stage_at (amendment, last), problem, error);
}

GPtrArray *
vc_amend (const VcSeries *start, guint index, const GPtrArray *edits, GError **error)
{
  VcPackage *package = start->package;
  if (!vc_package_load (package, error))
    return NULL;
  for (guint i = 0; i < edits->len; i++)
    vc_tree_want (start->tree != NULL ? start->tree : package->pin->tree,
                  ((const VcChange *) edits->pdata[i])->path);

  g_autoptr (GArray) stages = g_array_new (FALSE, TRUE, sizeof (Stage));
  g_array_set_clear_func (stages, stage_clear);
  g_autoptr (GPtrArray) rewrites = g_ptr_array_new_with_free_func (rewrite_free);
  Amendment amendment
      = { (package->is_owned ? 0 : package->carried_count) + index, stages, rewrites };
  g_auto (VcSeries) first = *start;
  first.data = &amendment;
  first.quiet = TRUE;
  g_auto (VcSeries) second = first;
  if (!list_stages (&amendment, &first, error))
    return NULL;

  stage_at (&amendment, stages->len - 1)->edits = g_ptr_array_ref ((GPtrArray *) edits);
  for (guint i = stages->len - 1; i > 0; i--)
    {
      stage_at (&amendment, i - 1)->edits
          = carry_back (stage_at (&amendment, i), first.result, error);
      if (stage_at (&amendment, i - 1)->edits == NULL)
        return NULL;
    }
  return redo (&amendment, &second, error) ? g_steal_pointer (&rewrites) : NULL;
}
