/* The second look at a patch or a backport, once it is known that upstream has not simply taken it.
 * docs/rebasing.md has the questions in their order. */
#include "package/series-parts.h"

#include "merge/flaws.h"
#include "merge/gains.h"
#include "merge/moved.h"
#include "merge/names.h"

static gboolean
can_propose (const VcStep *step, const VcOutcome *outcome)
{
  return !vc_step_is_edit (step) && !vc_step_is_fixed (step) && outcome->merge != NULL
         && outcome->verdict != VC_VERDICT_UPSTREAMED && outcome->verdict != VC_VERDICT_BLOCKED;
}

static gboolean
merge_by_all_rules (const VcSeries *series, const VcStep *step, VcOutcome *outcome, GError **error)
{
  VcMerge *merge = vc_series_merge (series, step, VC_RULES_ALL, error);
  if (merge == NULL)
    return FALSE;
  vc_merge_free (outcome->merge);
  outcome->merge = merge;
  return TRUE;
}

gboolean
vc_series_reads_headers (const VcSeries *series)
{
  /* A commit's files are fetched as they are read, and a mirror has only those of the steps. */
  return vc_pin_is_target (series->target) && !series->target->sparse;
}

/* Looks for signs that the merged code is broken, such as a name that upstream has removed. */
static gboolean
look_for_damage (const VcSeries *series, const VcStep *step, VcMerge *merge, gboolean git_conflicts,
                 GError **error)
{
  VcTree *tree = vc_overlay_tree (series->result);
  VcNameSearch search = { .in_headers = step->backport == NULL && vc_series_reads_headers (series),
                          .is_wary = git_conflicts };
  return vc_merge_check_names (merge, vc_series_base_of (series, step), tree, search, error);
}

/* For a backport that git would merge into the pin. The recipe asks for just that, so the result
 * stands, and a doubt is only a notice. */
static gboolean
notice_damage (const VcSeries *series, const VcStep *step, GError **error)
{
  g_autoptr (VcMerge) merge = vc_series_merge (series, step, VC_RULES_SAFE, error);
  if (merge == NULL || !look_for_damage (series, step, merge, FALSE, error))
    return FALSE;
  for (guint i = 0; i < merge->doubts->len; i++)
    {
      const VcDoubt *doubt = merge->doubts->pdata[i];
      if (doubt->name != NULL)
        vc_say (step->context->progress, VC_SAY_NOTICE,
                "%s may not build: its lines in %s use %s, which %s does not have", step->name,
                doubt->path, doubt->name, series->package->name);
      else
        vc_say (step->context->progress, VC_SAY_NOTICE, "%s may not build: in %s, %s; %s",
                step->name, doubt->path, doubt->rule, doubt->why);
    }
  return TRUE;
}

static gboolean
propose (const VcSeries *series, const VcStep *step, VcMerge *merge, gboolean git_conflicts,
         GError **error)
{
  VcTree *tree = vc_overlay_tree (series->result);
  if (!vc_merge_avoid_repeats (merge, tree, error))
    return FALSE;
  /* Propose a drop only if the merge is in doubt. Otherwise the part that upstream lacks may be
   * just what is still needed. */
  gboolean is_sure = merge->conflicts->len + merge->doubts->len == 0;
  guint share = !is_sure ? vc_merge_share_made (merge) : 0;
  if (share > 0)
    {
      vc_merge_propose_drop (
          merge, "upstream seems to have made the change in its own way",
          g_strdup_printf ("%u%% of it is there, so the step is dropped", share));
      return TRUE;
    }
  if (!vc_merge_follow_moves (merge, vc_series_base_of (series, step), tree, error))
    return FALSE;
  vc_merge_check_results (merge);
  return look_for_damage (series, step, merge, git_conflicts, error);
}

/* The merge has left nothing to change. That is no proof that upstream has the step, or taken.c
 * would have found it. So dropping the step is only proposed. */
static gboolean
doubt_the_drop (const VcSeries *series, const VcStep *step, VcOutcome *outcome, GError **error)
{
  outcome->verdict = VC_VERDICT_UPSTREAMED;
  if (series->effect != NULL && !vc_series_check_removal (series, step, outcome, error))
    return FALSE;
  if (outcome->verdict != VC_VERDICT_UPSTREAMED)
    return TRUE;
  if (outcome->merge->doubts->len == 0)
    vc_merge_propose_drop (outcome->merge, "upstream seems to have made the change in its own way",
                           g_strdup ("a merge leaves nothing to change, so the step is dropped"));
  vc_outcome_follow_merge (outcome);
  return TRUE;
}

gboolean
vc_series_propose (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  if (!can_propose (step, outcome))
    return TRUE;
  gboolean git_conflicts = outcome->merge->conflicts->len > 0;
  if (!git_conflicts && !outcome->complete)
    return TRUE;
  if (!git_conflicts && !series->has_base)
    return series->quiet || series->is_base || notice_damage (series, step, error);
  if ((git_conflicts && !merge_by_all_rules (series, step, outcome, error))
      || !propose (series, step, outcome->merge, git_conflicts, error))
    return FALSE;
  if (!git_conflicts && outcome->merge->doubts->len == 0)
    return TRUE;

  vc_outcome_follow_merge (outcome);
  if (vc_verdict_applies (outcome->verdict))
    outcome->verdict = VC_VERDICT_MERGES;
  gboolean drops
      = outcome->verdict == VC_VERDICT_UPSTREAMED || outcome->verdict == VC_VERDICT_PROBABLY;
  if (drops && !doubt_the_drop (series, step, outcome, error))
    return FALSE;
  if (step->backport != NULL && outcome->complete)
    g_clear_error (&outcome->problem);
  return TRUE;
}
