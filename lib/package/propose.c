/* The second look at a patch or a backport, once it is known that upstream has not simply taken it.
 */
#include "package/series-parts.h"

static gboolean
merge_by_all_rules (VcSeries *series, const VcStep *step, VcOutcome *outcome, GError **error)
{
  const VcBackport *backport = step->backport;
  VcMerge *merge = vc_merge (backport != NULL ? backport->base : series->base,
                             backport != NULL ? backport->changes : series->effect,
                             vc_overlay_tree (series->result), VC_RULES_ALL, error);
  if (merge == NULL)
    return FALSE;
  vc_merge_free (outcome->merge);
  outcome->merge = merge;
  vc_outcome_follow_merge (outcome);
  if (vc_verdict_applies (outcome->verdict))
    outcome->verdict = VC_VERDICT_MERGES;
  return TRUE;
}

gboolean
vc_series_propose (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  if (vc_step_is_edit (step) || outcome->merge == NULL || outcome->verdict == VC_VERDICT_UPSTREAMED
      || outcome->verdict == VC_VERDICT_BLOCKED || step->carried != NULL)
    return TRUE;
  return outcome->merge->conflicts->len == 0 || merge_by_all_rules (series, step, outcome, error);
}
