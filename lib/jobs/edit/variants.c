#include "jobs/edit/variants.h"

#include "base/error.h"
#include "jobs/edit/edit.h"
#include "patch/prove.h"
#include "tree/folder.h"

/* Is the patch @written one that would have to choose between look-alikes in an edited file? */
static gboolean
is_at_risk (const VcEdited *edited, VcPackage *package, const VcRecipeStep *written, VcTree *tree)
{
  g_autoptr (VcStep) step = vc_step_load (written, package->pin, NULL);
  gboolean is_near = FALSE;
  for (guint i = 0; step != NULL && i < edited->changes->len; i++)
    is_near
        = is_near || vc_step_touches (step, ((const VcChange *) edited->changes->pdata[i])->path);
  g_autoptr (VcOutcome) outcome = is_near ? vc_step_try (step, tree, NULL) : NULL;
  return outcome != NULL && vc_changes_have_look_alikes (outcome->changes);
}

static gboolean
has_step_like (const GPtrArray *steps, const VcRecipeStep *other)
{
  for (guint i = 0; i < steps->len; i++)
    if (((const VcRecipeStep *) steps->pdata[i])->order == other->order)
      return TRUE;
  return FALSE;
}

/* The patches that other options choose are not in this tree, so they cannot be refreshed. Edits
 * before them move their lines, which is safe only if they fit in one place. */
static gboolean
check_later_patches (const VcEdited *edited, const GPtrArray *steps, const VcRecipeStep *amended,
                     GError **error)
{
  VcPackage *package = edited->worktree->package;
  g_autoptr (VcTree) tree = vc_folder_tree_new (edited->worktree->root, error);
  for (guint i = 0; tree != NULL && i < steps->len; i++)
    {
      const VcRecipeStep *step = steps->pdata[i];
      if (step->kind != VC_STEP_PATCH || step->order <= amended->order
          || has_step_like (package->written, step) || !is_at_risk (edited, package, step, tree))
        continue;
      vc_error_set_at (error, VC_ERROR_CONFLICT, step->node->file, step->node->line,
                       "the edits could send %s, which other options choose, to the wrong one of "
                       "several places that it fits",
                       step->name);
      vc_error_hint (error, "save them as a new patch, or give that one more context");
      return FALSE;
    }
  return tree != NULL;
}

/* A handler that runs each patch as it is about to be. */
static gboolean
run_rewritten (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  gpointer rewritten;
  if (step->written == NULL
      || !g_hash_table_lookup_extended (series->data, GUINT_TO_POINTER (step->written->order), NULL,
                                        &rewritten))
    return vc_series_insist (series, step, outcome, error);
  if (rewritten == NULL)
    {
      vc_outcome_set (outcome, VC_VERDICT_UPSTREAMED, NULL);
      return TRUE;
    }
  g_autoptr (VcOutcome) other = vc_step_try (rewritten, vc_overlay_tree (series->result), error);
  if (other == NULL)
    return FALSE;
  vc_outcome_swap (outcome, other);
  return vc_series_insist (series, step, outcome, error);
}

/* A variant that fails as the recipe stands is not broken by the edits. */
static gboolean
check_still_runs (const VcEdited *edited, const VcSource *source, GHashTable *rewritten,
                  GError **error)
{
  VcWorktree *worktree = edited->worktree;
  const char *dependency = vc_edited_dependency (edited);
  g_autoptr (VcPackage) parent = vc_package_of_source (worktree->context, source);
  g_autoptr (VcPackage) package = dependency != NULL ? vc_find_dependency (parent, dependency, NULL)
                                                     : vc_package_ref (parent);
  if (package == NULL)
    return TRUE;
  g_auto (VcSeries) before = { package, .quiet = TRUE };
  if (dependency == NULL && vc_pin_equal (package->pin, worktree->package->pin))
    before.tree = worktree->origin;
  g_auto (VcSeries) after = before;
  after.handler = run_rewritten;
  after.data = rewritten;
  g_autoptr (GError) problem = NULL;
  if (vc_series_run (&after, &problem) || !vc_series_run (&before, NULL))
    return TRUE;
  vc_error_set (
      error, VC_ERROR_CONFLICT,
      "with the edits folded in, the recipe would fail for other values of its options: %s",
      vc_error_text (problem));
  vc_error_hint (error, "save them as a new patch, and give its step a `when`");
  return FALSE;
}

static gboolean
has_same_steps (const GPtrArray *steps, const GPtrArray *others)
{
  for (guint i = 0; i < steps->len; i++)
    if (!has_step_like (others, steps->pdata[i]))
      return FALSE;
  return steps->len == others->len;
}

gboolean
vc_check_other_variants (const VcEdited *edited, const VcRecipeStep *amended, GHashTable *rewritten,
                         GError **error)
{
  const VcPackage *package = edited->worktree->package;
  g_autoptr (GPtrArray) variants
      = vc_recipe_load_variants (edited->source->recipe->path, NULL, error);
  for (guint i = 0; variants != NULL && i < variants->len; i++)
    {
      const VcSource *source = vc_recipe_source (variants->pdata[i], edited->source->name, NULL);
      const GPtrArray *steps = package->entry != NULL
                                   ? vc_source_dependency (source, package->name)->steps
                                   : source->steps;
      gboolean is_this_tree = has_same_steps (steps, package->written)
                              && vc_pin_equal (&source->pin, &edited->source->pin);
      if (!is_this_tree
          && (!check_later_patches (edited, steps, amended, error)
              || !check_still_runs (edited, source, rewritten, error)))
        return FALSE;
    }
  return variants != NULL;
}
