#include "jobs/check/check.h"

#include "jobs/check/history.h"
#include "jobs/check/survey.h"

typedef struct
{
  const VcCheckOptions *options;
  GTree *results; /* by a key that sorts in recipe order */
} Check;

/* A step that one variant still needs is not upstreamed. */
static int
badness (const VcStepResult *result)
{
  return result->verdict == VC_VERDICT_UPSTREAMED ? -1 : (int) result->verdict;
}

/* Takes over @result, which is about @step, or else about the carried patch at @index. */
static void
keep (Check *check, const VcRound *round, const VcStep *step, guint index, VcStepResult *result)
{
  vc_round_label (round, result);
  g_autofree char *key = vc_round_key (round, step, index);
  const VcStepResult *known = g_tree_lookup (check->results, key);
  if (known == NULL || badness (result) > badness (known))
    g_tree_insert (check->results, g_steal_pointer (&key), result);
  else
    vc_step_result_free (result);
}

/* Each step of a dependency that has no tree is a conflict; with no steps, its entry is. */
static void
keep_failure (Check *check, const VcRound *round)
{
  const GPtrArray *steps = round->entry->steps;
  for (guint i = 0; i < MAX (steps->len, 1); i++)
    {
      const VcStep *step = steps->len > 0 ? steps->pdata[i] : NULL;
      VcStepResult *result = vc_step_result_new ();
      result->step = g_strdup (step != NULL ? step->name : round->entry->name);
      result->verdict = VC_VERDICT_CONFLICT;
      result->file = g_strdup (round->entry->node->file);
      result->line = round->entry->node->line;
      result->message = g_strdup (round->failure->message);
      keep (check, round, step, 0, result);
    }
}

static gboolean
visit (const VcRound *round, gpointer data, GError **error)
{
  Check *check = data;
  VcJudge *judge = round->judge;
  if (judge == NULL)
    {
      keep_failure (check, round);
      return TRUE;
    }
  const GPtrArray *candidates = judge->trial->candidates;
  g_autoptr (GPtrArray) results
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_step_result_free);
  for (guint i = 0; i < candidates->len; i++)
    {
      g_autoptr (VcAttempt) attempt = vc_judge_candidate (judge, i, error);
      if (attempt == NULL || !vc_judge_find_needs (judge, i, attempt, error))
        return FALSE;
      vc_judge_settle (judge, i, attempt);
      g_ptr_array_add (results, g_steal_pointer (&attempt->result));
    }
  if (check->options->history && !vc_history_trace (judge, results, error))
    return FALSE;

  /* A carried patch is no step of a recipe's. It matters there when it is in the way, or when it is
   * all that a target can be about. */
  gboolean asked = round->entry == NULL || (round->moved && round->entry->steps->len == 0);
  g_ptr_array_set_free_func (results, NULL);
  for (guint i = 0; i < candidates->len; i++)
    {
      const VcStep *step = ((const VcCandidate *) candidates->pdata[i])->step;
      VcStepResult *result = results->pdata[i];
      if (step == NULL && !asked && vc_verdict_applies (result->verdict))
        vc_step_result_free (result);
      else
        keep (check, round, step, i, result);
    }
  return TRUE;
}

/* Checks @variants, or if that is NULL @folder. */
static GPtrArray *
run (const VcContext *context, const GPtrArray *variants, const char *folder, char *const *only,
     const VcCheckOptions *options, GError **error)
{
  g_autoptr (GTree) sorted = vc_round_tree_new ((GDestroyNotify) vc_step_result_free);
  VcSurvey survey = { context, options->against, options->affected_only, .visit = visit,
                      .data = &(Check){ options, sorted } };
  if (!(variants != NULL ? vc_survey_recipe (&survey, variants, error)
                         : vc_survey_tree (&survey, folder, only, error)))
    return NULL;
  GPtrArray *results = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_step_result_free);
  for (GTreeNode *node; (node = g_tree_node_first (sorted)) != NULL;)
    {
      g_autofree char *key = g_tree_node_key (node);
      g_ptr_array_add (results, g_tree_node_value (node));
      g_tree_steal (sorted, key);
    }
  return results;
}

GPtrArray *
vc_check (const VcContext *context, const GPtrArray *variants, const VcCheckOptions *options,
          GError **error)
{
  return run (context, variants, NULL, NULL, options, error);
}

GPtrArray *
vc_check_tree (const VcContext *context, const char *folder, char *const *only,
               const VcCheckOptions *options, GError **error)
{
  return run (context, NULL, folder, only, options, error);
}
