/* The `patch` step, and the patches that build files carry. */
#include "package/steps/kinds.h"

#include "base/url.h"
#include "merge/made.h"
#include "patch/apply.h"
#include "tree/changes.h"

static gboolean
load (VcStep *step, G_GNUC_UNUSED VcPin *pin, GError **error)
{
  const VcRecipeStep *written = step->written;
  step->options = (VcPatchOptions){ written->strip, written->fuzz, written->dir, written->reverse,
                                    VC_APPLIER_OWN };
  g_autoptr (GBytes) text = vc_recipe_step_read (step->context, written, error);
  g_autofree char *name = vc_url_redact (written->subject);
  if (text == NULL || (step->patch = vc_patch_parse (text, name, error)) == NULL)
    return FALSE;
  vc_patch_paths (step->patch, &step->options, step->paths);
  return TRUE;
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, VcOutcome *outcome, GError **error)
{
  if (step->patch->files->len == 0
      || vc_patch_apply (step->patch, &step->options, overlay, &outcome->verdict, outcome->files,
                         error))
    return TRUE;
  if (step->carried == NULL)
    vc_patch_hint (error,
                   "if the pin was moved by hand, put it back: `vendorctl rebase --to VERSION` "
                   "moves it and merges the patches, or shows the conflict");
  return FALSE;
}

/* No build merges the patches that it carries, so one that needs it fails. */
static void
refuse_to_merge (VcOutcome *outcome, const char *as_written)
{
  vc_outcome_set (
      outcome, VC_VERDICT_CONFLICT,
      g_strconcat (as_written != NULL ? as_written
                                      : "as it is written, it lands in the wrong place",
                   "\nit would merge three-way, but the build's patch tool does not merge", NULL));
}

/* The merge decides where each hunk goes. The patch stays `clean` or `moved` only if it gives that
 * same result as it is written. */
static gboolean
reconcile (const VcStep *step, G_GNUC_UNUSED VcTree *tree, VcOutcome *outcome,
           G_GNUC_UNUSED GError **error)
{
  const VcMerge *merge = outcome->merge;
  VcVerdict as_written = outcome->verdict;
  gboolean fits = vc_verdict_applies (as_written);
  if (fits && merge->conflicts->len == 0 && vc_changes_equal (outcome->changes, merge->changes))
    return TRUE;

  g_autofree char *message = g_steal_pointer (&outcome->message);
  vc_outcome_follow_merge (outcome);
  gboolean looked_applied = as_written == VC_VERDICT_UPSTREAMED || as_written == VC_VERDICT_PARTLY;
  if (outcome->complete && looked_applied && vc_merge_repeats (merge))
    vc_outcome_set (
        outcome, VC_VERDICT_CONFLICT,
        g_strdup ("upstream has its lines at another place, and a merge would add them again"));
  else if (vc_verdict_applies (outcome->verdict) && step->carried != NULL)
    refuse_to_merge (outcome, message);
  else if (vc_verdict_applies (outcome->verdict))
    outcome->verdict = VC_VERDICT_MERGES;
  else if (fits && outcome->verdict == VC_VERDICT_CONFLICT && outcome->message == NULL)
    outcome->message = g_strdup ("its text still fits, but upstream has changed or moved the lines "
                                 "that it was written for");
  return TRUE;
}

const VcStepClass vc_patch_step = { .load = load, .run = run, .reconcile = reconcile };
