/* The edits are first carried back through the later steps, which gives the tree that each of them
 * must now make. Then each is run again, and rewritten if it does not make that. */
#include "jobs/edit/amend.h"

#include "base/error.h"
#include "deps/deps.h"
#include "merge/abut.h"
#include "merge/merge.h"
#include "package/dependencies.h"
#include "package/steps/patch.h"
#include "patch/apply.h"
#include "patch/diff.h"
#include "tree/changes.h"

/* The chosen step, a later one, or the `dependencies:`. */
typedef struct
{
  const VcStep *step; /* NULL for the new step and for the `dependencies:` */
  gboolean chosen;
  GPtrArray *changes; /* that it makes now */
  GPtrArray *edits;   /* to the tree after it */
} Stage;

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
  g_bytes_unref (((VcRewrite *) rewrite)->text);
  g_free (rewrite);
}

static const char *
name_of (const Stage *stage)
{
  return stage->step != NULL ? stage->step->name : "`dependencies`";
}

/* What @stage does to @tree as the recipe stands. */
static GPtrArray *
run_stage (const VcAmendment *amendment, const Stage *stage, VcOverlay *tree, GError **error)
{
  g_autoptr (VcOverlay) own = vc_overlay_new (vc_overlay_tree (tree));
  VcStepScope scope = *amendment->scope;
  VcContext quiet = *scope.context;
  quiet.progress = NULL;
  scope.context = &quiet;
  VcFit fit;
  if (stage->step != NULL
          ? !vc_step_run (&scope, stage->step, own, &fit, error)
          : !stage->chosen && !vc_dependencies_apply (&quiet, amendment->source, own, error))
    return NULL;
  return vc_overlay_changes (own);
}

/* Leaves @tree at the recipe's result. */
static GArray *
list_stages (const VcAmendment *amendment, VcOverlay *tree, GError **error)
{
  const GPtrArray *steps = amendment->steps;
  g_autoptr (GArray) stages = g_array_new (FALSE, TRUE, sizeof (Stage));
  g_array_set_clear_func (stages, stage_clear);
  guint count = MAX (steps->len, amendment->index + 1) + (amendment->source != NULL);
  for (guint i = 0; i < count; i++)
    {
      Stage stage = { i < steps->len ? steps->pdata[i] : NULL, .chosen = i == amendment->index };
      g_autoptr (GPtrArray) changes = run_stage (amendment, &stage, tree, error);
      if (changes == NULL || !vc_changes_replay (changes, FALSE, tree, error))
        return NULL;
      if (i >= amendment->index)
        {
          stage.changes = g_steal_pointer (&changes);
          g_array_append_val (stages, stage);
        }
    }
  return g_steal_pointer (&stages);
}

static gboolean
settle_conflict (const Stage *stage, const VcConflict *conflict, VcOverlay *overlay, GError **error)
{
  g_autoptr (VcFile) file = vc_merge_abutting (conflict->base, conflict->ours, conflict->theirs);
  if (file != NULL)
    return vc_overlay_set (overlay, conflict->path, file, error);
  vc_error_set (error, VC_ERROR_CONFLICT,
                "the edits to %s change what %s writes, which comes later", conflict->path,
                name_of (stage));
  vc_error_hint (error, "%s, or leave that file out with --exclude",
                 stage->step != NULL ? "save them as a new patch"
                                     : "make them with `vendorctl edit --dependency`");
  return FALSE;
}

/* Takes @stage out of @tree, and gives its edits as they look without it. */
static GPtrArray *
carry_back (const Stage *stage, VcOverlay *tree, GError **error)
{
  g_autoptr (VcOverlay) without = vc_overlay_new (vc_overlay_tree (tree));
  g_autoptr (VcOverlay) edited = vc_overlay_new (vc_overlay_tree (without));
  if (!vc_changes_replay (stage->changes, TRUE, without, error))
    return NULL;
  g_autoptr (VcMerge) merge
      = vc_merge (vc_overlay_tree (tree), stage->edits, edited, "", "", error);
  if (merge == NULL)
    return NULL;
  for (guint i = 0; i < merge->conflicts->len; i++)
    if (!settle_conflict (stage, merge->conflicts->pdata[i], edited, error))
      return NULL;
  vc_overlay_fold (without, tree);
  return vc_overlay_changes (edited);
}

/* The patch that makes @wanted in @tree, proved by applying it. */
static GBytes *
write_patch (const VcAmendment *amendment, const Stage *stage, const GPtrArray *wanted,
             VcOverlay *tree, GError **error)
{
  VcPatchOptions options = { .strip = 1 };
  g_autoptr (VcPatch) old = NULL;
  if (stage->step != NULL
      && (old = vc_step_patch (amendment->scope->context, stage->step, &options, error)) == NULL)
    return NULL;
  g_autoptr (GBytes) text = old != NULL
                                ? vc_diff_refresh (wanted, old, &options, error)
                                : vc_diff_write (wanted, amendment->preamble, &options, error);
  if (text == NULL || wanted->len == 0)
    return g_steal_pointer (&text);

  g_autoptr (VcOverlay) trial = vc_overlay_new (vc_overlay_tree (tree));
  g_autoptr (VcPatch) patch = vc_patch_parse (text, old ? old->name : amendment->name, error);
  VcPatchFit fit;
  if (patch == NULL || !vc_patch_apply (patch, &options, trial, &fit, NULL, error))
    return NULL;
  g_autoptr (GPtrArray) made = vc_overlay_changes (trial);
  if (!vc_changes_equal (made, wanted))
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "%s would not give the edits back, so nothing was saved", patch->name);
      vc_error_hint (error, "save them in parts with --path, or use a `copy` step");
      return NULL;
    }
  return g_steal_pointer (&text);
}

/* Moves @tree, which holds @earlier (the edits before the stage, or NULL), past @stage. */
static gboolean
redo (const VcAmendment *amendment, const Stage *stage, const GPtrArray *earlier, VcOverlay *tree,
      GPtrArray *rewrites, GError **error)
{
  g_autoptr (VcOverlay) next = vc_overlay_new (vc_overlay_tree (tree));
  if ((earlier != NULL && !vc_changes_replay (earlier, TRUE, next, error))
      || !vc_changes_replay (stage->changes, FALSE, next, error)
      || !vc_changes_replay (stage->edits, FALSE, next, error))
    return FALSE;
  g_autoptr (GPtrArray) wanted = vc_overlay_changes (next);
  g_autoptr (GError) problem = NULL;
  g_autoptr (GPtrArray) made = stage->chosen ? NULL : run_stage (amendment, stage, tree, &problem);
  if (made == NULL || !vc_changes_equal (made, wanted))
    {
      if (!stage->chosen && (stage->step == NULL || stage->step->kind != VC_STEP_PATCH))
        {
          vc_error_set (error, VC_ERROR_CONFLICT, "with the edits before it, %s would %s%s",
                        name_of (stage), problem != NULL ? "fail: " : "give another result",
                        problem != NULL ? vc_error_text (problem) : "");
          vc_error_hint (error, "%s",
                         stage->step != NULL ? "save them as a new patch"
                                             : "change the recipe's `dependencies` instead");
          return FALSE;
        }
      GBytes *text = write_patch (amendment, stage, wanted, tree, error);
      if (text == NULL)
        return FALSE;
      g_ptr_array_add (rewrites, g_memdup2 (&(VcRewrite){ stage->step, text }, sizeof (VcRewrite)));
    }
  vc_overlay_fold (next, tree);
  return TRUE;
}

GPtrArray *
vc_amend (const VcAmendment *amendment, const GPtrArray *edits, GError **error)
{
  for (guint i = 0; i < edits->len; i++)
    vc_tree_want (amendment->base, ((const VcChange *) edits->pdata[i])->path);
  if (amendment->source != NULL)
    vc_deps_want (amendment->base);
  g_autoptr (VcOverlay) tree = vc_overlay_new (amendment->base);
  g_autoptr (GArray) list = NULL;
  if (!vc_steps_want (amendment->scope, amendment->steps, amendment->base, error)
      || (list = list_stages (amendment, tree, error)) == NULL)
    return NULL;

  Stage *stages = &g_array_index (list, Stage, 0);
  stages[list->len - 1].edits = g_ptr_array_ref ((GPtrArray *) edits);
  for (guint i = list->len - 1; i > 0; i--)
    if ((stages[i - 1].edits = carry_back (&stages[i], tree, error)) == NULL)
      return NULL;
  if (!vc_changes_replay (stages[0].changes, TRUE, tree, error))
    return NULL;

  g_autoptr (GPtrArray) rewrites = g_ptr_array_new_with_free_func (rewrite_free);
  for (guint i = 0; i < list->len; i++)
    if (!redo (amendment, &stages[i], i > 0 ? stages[i - 1].edits : NULL, tree, rewrites, error))
      return NULL;
  return g_steal_pointer (&rewrites);
}
