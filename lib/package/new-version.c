#include "package/new-version.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

/* What @step of @package has become in @source, which has the new version. A series that is named
 * for the version may list other patches there. */
static const VcRecipeStep *
find_successor (const VcPackage *package, const VcSource *source, const VcRecipeStep *step,
                GError **error)
{
  const VcDependency *entry = package->entry;
  g_autoptr (GPtrArray) before = g_ptr_array_new ();
  for (guint i = 0; i < package->written->len; i++)
    if (vc_recipe_step_suits (package->source, package->written->pdata[i], source->pin.version))
      g_ptr_array_add (before, package->written->pdata[i]);
  const GPtrArray *after
      = entry != NULL ? vc_source_dependency (source, package->name)->steps : source->steps;
  const VcRecipeStep *successor = NULL;
  gboolean pairs_up = before->len == after->len;
  for (guint i = 0; pairs_up && i < before->len; i++)
    {
      const VcRecipeStep *old = before->pdata[i], *now = after->pdata[i];
      pairs_up = old->series == NULL
                 || (now->series != NULL
                     && strcmp (vc_path_name (old->subject), vc_path_name (now->subject)) == 0);
      successor = old == step ? now : successor;
    }
  if (pairs_up && successor != NULL)
    return successor;
  vc_error_set_at (error, VC_ERROR_CONFLICT, step->node->file, step->node->line,
                   "with the new ${version}, %s has other steps, so there are none to rebase",
                   package->name);
  vc_error_hint (error, "change the pin by hand; `vendorctl check` then tries the new steps");
  return NULL;
}

/* Does the @outcome of @step still stand, although the new step @again has the outcome @other? */
static gboolean
outlasts_version (const VcStep *step, const VcOutcome *outcome, const VcStep *again,
                  const VcOutcome *other)
{
  if (outcome->verdict == VC_VERDICT_UPSTREAMED)
    return g_error_matches (other->problem, VC_ERROR, VC_ERROR_LOOKS_DONE);
  if (outcome->verdict == VC_VERDICT_BLOCKED && vc_verdict_fails (other->verdict))
    return TRUE;
  /* The old step fitted, but perhaps in the wrong place. The new one has the same risk. */
  return vc_step_is_edit (step) && vc_verdict_fails (outcome->verdict) && outcome->problem == NULL
         && vc_steps_overlap (step, again);
}

/* Tries @again, which takes the place of @step. If upstream has renamed the file that both edit,
 * it is tried on the new name. */
static VcOutcome *
try_successor (const VcSeries *series, const VcStep *step, const VcOutcome *outcome,
               const VcStep *again, GError **error)
{
  VcTree *tree = vc_overlay_tree (series->result);
  g_autoptr (VcOutcome) other = vc_step_try (again, tree, error);
  if (other == NULL)
    return NULL;
  if (outcome->merge != NULL && g_strcmp0 (again->subject, step->subject) == 0
      && !vc_step_follow_rename (again, outcome->merge, tree, other, error))
    return NULL;
  return g_steal_pointer (&other);
}

gboolean
vc_series_retry_moved (const VcSeries *series, const VcStep *step, const VcSource *moved,
                       VcOutcome *outcome, gboolean *lacks_file, GError **error)
{
  const VcRecipeStep *written = find_successor (series->package, moved, step->written, error);
  if (written == NULL)
    return FALSE;
  *lacks_file = step->patch != NULL
                && (written->pinned || !g_file_test (written->subject, G_FILE_TEST_EXISTS));
  if (*lacks_file)
    return TRUE;

  g_autoptr (VcStep) again = vc_step_load (written, series->package->pin, error);
  g_autoptr (VcOutcome) other
      = again != NULL ? try_successor (series, step, outcome, again, error) : NULL;
  if (other == NULL)
    return FALSE;
  /* A mere copy of the old patch was written for the old version, so the merge decides. */
  gboolean is_copy = step->patch != NULL && g_bytes_equal (step->patch->text, again->patch->text);
  if ((is_copy && outcome->verdict != VC_VERDICT_MOVED)
      || outlasts_version (step, outcome, again, other))
    return TRUE;

  /* A person who has to resolve it starts from the merge. */
  if (vc_verdict_fails (other->verdict) && other->merge == NULL)
    other->merge = g_steal_pointer (&outcome->merge);
  else if (other->verdict == VC_VERDICT_MOVED)
    other->verdict = VC_VERDICT_CLEAN; /* the old patch is not the one to refresh */
  vc_outcome_swap (outcome, other);
  return TRUE;
}
