#include "jobs/check/judge.h"

#include "base/error.h"
#include "jobs/check/landed.h"
#include "patch/apply.h"
#include "tree/rename.h"

#include <string.h>

VcJudge *
vc_judge_new (VcTrial *trial, const VcTarget *target, const VcOthers *others)
{
  VcJudge *judge = g_new0 (VcJudge, 1);
  *judge = (VcJudge){ trial, target, others, vc_overlay_new (target->tree),
                      .failed = g_hash_table_new (NULL, NULL) };
  return judge;
}

void
vc_judge_free (VcJudge *judge)
{
  vc_overlay_unref (judge->overlay);
  g_hash_table_unref (judge->failed);
  g_queue_clear (&judge->passed);
  g_clear_pointer (&judge->spared, vc_overlay_unref);
  g_free (judge);
}

static gboolean
fails (const VcAttempt *attempt)
{
  return vc_verdict_in (attempt->result->verdict, VC_VERDICTS_FAILING);
}

/* A commit is merged with the pin's commit as the base. That is of the same kind, where an archive
 * may have generated files, and it saves unpacking. */
static gboolean
find_effect (VcJudge *judge, guint index, VcEffect *effect, GError **error)
{
  g_autoptr (GError) failure = NULL;
  if (vc_trial_effect (judge->trial, index,
                       judge->target->is_commit ? VC_BASE_COMMIT : VC_BASE_PINNED, effect,
                       &failure))
    return TRUE;
  /* No build merges the patches that it carries, so there the base only adds to the report. */
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  if (candidate->step == NULL && g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
vc_judge_merge (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  VcEffect effect;
  g_autoptr (GError) failure = NULL;
  if (!find_effect (judge, index, &effect, error))
    return FALSE;
  /* Where the result may not be written, the first failure stands. */
  if (effect.changes == NULL
      || vc_attempt_merge (attempt, effect.start, effect.changes, vc_overlay_tree (judge->overlay),
                           &failure)
      || g_error_matches (failure, VC_ERROR, VC_ERROR_REFUSED))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* If the edit applies to the pin, the recipe is sound, and it is upstream's file that is not. */
static gboolean
rule_invalid (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  VcEffect effect;
  if (attempt->invalid == NULL
      || (find_effect (judge, index, &effect, NULL) && effect.changes != NULL))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&attempt->invalid));
  return FALSE;
}

static gboolean
rule_fixed_by (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  if (candidate->step == NULL || candidate->step->fixed_by == NULL)
    return TRUE;
  const char *in = candidate->step->fixed_by_in;
  const VcTarget *target = in == NULL || strcmp (in, candidate->scope->name) == 0
                               ? judge->target
                               : judge->others->find (in, judge->others->data, error);
  const VcBackport *fix
      = target != NULL ? vc_trial_fix (judge->trial, index, target->pin, error) : NULL;
  gboolean landed;
  if (fix == NULL || !vc_fix_landed (fix, target, &landed, error))
    return FALSE;
  if (landed)
    vc_attempt_overrule (attempt, candidate, VC_VERDICT_UPSTREAMED,
                         g_strdup_printf ("%s %s has its fix: %.12s %s", target->pin->scope.name,
                                          target->label, fix->commit->id.text,
                                          fix->commit->subject));
  return TRUE;
}

/* Takes @later back out of @overlay in the files that @candidate names. Was it there? */
static gboolean
undo_in_files_of (const VcCandidate *later, const VcCandidate *candidate, VcOverlay *overlay)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  for (guint i = 0; i < later->patch->files->len; i++)
    for (VcSide side = VC_OLD; side <= VC_NEW; side++)
      {
        g_autofree char *path
            = vc_file_diff_path (later->patch->files->pdata[i], side, &later->options, NULL);
        if (path != NULL && g_hash_table_contains (candidate->named, path))
          {
            g_ptr_array_add (files, later->patch->files->pdata[i]);
            break;
          }
      }
  VcPatch part = *later->patch;
  part.files = files;
  VcPatchOptions options = later->options;
  options.reverse = !options.reverse;
  options.fuzz = 0;
  VcPatchFit fit;
  return files->len > 0 && vc_patch_apply (&part, &options, overlay, &fit, NULL, NULL)
         && fit != VC_PATCH_ALREADY;
}

/* Upstream may have taken this patch together with later ones that rewrite its lines. */
static gboolean
rule_stacked (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  const GPtrArray *candidates = judge->trial->candidates;
  const VcCandidate *candidate = candidates->pdata[index], *later[VC_MAX_STACKED_PATCHES];
  if (candidate->patch == NULL || !fails (attempt))
    return TRUE;
  guint count = 0;
  const VcLink *links = judge->trial->links;
  for (int i = links[index].after; i >= 0 && count < G_N_ELEMENTS (later); i = links[i].after)
    if (((const VcCandidate *) candidates->pdata[i])->patch != NULL
        && vc_candidates_overlap (candidate, candidates->pdata[i]))
      later[count++] = candidates->pdata[i];

  g_autoptr (VcOverlay) undone = vc_overlay_new (vc_overlay_tree (judge->overlay));
  gboolean any = FALSE;
  while (count-- > 0)
    any |= undo_in_files_of (later[count], candidate, undone);
  g_autoptr (VcAttempt) again
      = any ? vc_candidate_try (candidate, vc_overlay_tree (undone), error) : NULL;
  if (again != NULL && again->result->verdict == VC_VERDICT_UPSTREAMED)
    vc_attempt_overrule (attempt, candidate, VC_VERDICT_UPSTREAMED, NULL);
  return !any || again != NULL;
}

static gboolean
rule_merge (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  if (candidate->patch == NULL || !fails (attempt))
    return TRUE;
  if (!vc_judge_merge (judge, index, attempt, error))
    return FALSE;
  const VcMerge *merge = attempt->merge;
  if (merge == NULL)
    return TRUE;
  if (merge->outcome == VC_MERGE_ALREADY)
    vc_attempt_overrule (attempt, candidate, VC_VERDICT_UPSTREAMED, NULL);
  else if (merge->partly || attempt->result->verdict == VC_VERDICT_PARTLY)
    vc_attempt_explain_conflicts (attempt, candidate, VC_VERDICT_PARTLY);
  else if (merge->outcome == VC_MERGE_CONFLICT)
    vc_attempt_explain_conflicts (attempt, candidate, VC_VERDICT_CONFLICT);
  else if (candidate->step != NULL)
    vc_attempt_overrule (attempt, candidate, VC_VERDICT_MERGES, NULL);
  else
    vc_attempt_overrule (
        attempt, candidate, VC_VERDICT_CONFLICT,
        g_strconcat (attempt->result->message,
                     "\nit would merge three-way, but the build's patch tool does not merge",
                     NULL));
  return TRUE;
}

/* An edit that only removes something fails once that is gone, lest a typo pass. If it applies to
 * the pin, it is no typo. */
static gboolean
rule_removed (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  VcEffect effect;
  if (!vc_candidate_is_edit (candidate) || !fails (attempt))
    return TRUE;
  if (!find_effect (judge, index, &effect, error))
    return FALSE;
  if (effect.changes == NULL)
    return TRUE;
  VcStepScope scope = *candidate->scope;
  scope.proven = TRUE;
  VcFit fit;
  if (vc_step_run (&scope, candidate->step, attempt->overlay, &fit, NULL))
    {
      vc_attempt_overrule (attempt, candidate,
                           fit == VC_FIT_ALREADY ? VC_VERDICT_UPSTREAMED : VC_VERDICT_PARTLY,
                           fit == VC_FIT_ALREADY ? NULL : g_strdup (attempt->result->message));
      return TRUE;
    }
  if (!vc_judge_merge (judge, index, attempt, error))
    return FALSE;
  if (attempt->merge == NULL)
    return TRUE;
  if (attempt->merge->outcome == VC_MERGE_ALREADY)
    vc_attempt_overrule (attempt, candidate, VC_VERDICT_UPSTREAMED, NULL);
  for (guint i = 0; i < attempt->merge->conflicts->len; i++)
    vc_step_result_add_clashes (attempt->result, attempt->merge->conflicts->pdata[i]);
  return TRUE;
}

/* An edit has no lines to merge, but it can follow its file. */
static gboolean
rule_rename (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  if (!vc_candidate_is_edit (candidate) || candidate->step->kind == VC_STEP_COPY
      || candidate->step->kind == VC_STEP_DELETE || !fails (attempt))
    return TRUE;
  VcTree *tree = vc_overlay_tree (judge->overlay);
  g_autoptr (VcFile) file = NULL;
  VcEffect effect = { 0 };
  if (!vc_tree_read (tree, candidate->step->subject, &file, error)
      || (file == NULL && !find_effect (judge, index, &effect, error)))
    return FALSE;
  if (effect.changes == NULL)
    return TRUE;
  g_autoptr (GHashTable) renames = vc_renames_between (effect.start, tree, candidate->paths, error);
  if (renames == NULL)
    return FALSE;
  VcStep step = *candidate->step;
  step.subject = g_hash_table_lookup (renames, candidate->step->subject);
  VcFit fit;
  if (step.subject == NULL || !vc_step_run (candidate->scope, &step, attempt->overlay, &fit, NULL))
    return TRUE;
  attempt->renamed = g_strdup (step.subject);
  vc_attempt_overrule (attempt, candidate,
                       fit == VC_FIT_ALREADY ? VC_VERDICT_UPSTREAMED : VC_VERDICT_MERGES,
                       g_strdup_printf ("%s is now %s", candidate->step->subject, step.subject));
  return TRUE;
}

/* History decides only where content cannot: upstream has changed the same lines again. */
static gboolean
rule_history (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  if (!fails (attempt) || attempt->merge == NULL || attempt->merge->outcome != VC_MERGE_CONFLICT)
    return TRUE;
  VcEffect effect = { 0 };
  gboolean landed;
  if ((candidate->backport == NULL && !find_effect (judge, index, &effect, error))
      || !vc_candidate_landed (candidate, effect.changes, attempt->merge, judge->target, &landed,
                               error))
    return FALSE;
  if (landed)
    vc_attempt_overrule (attempt, candidate, VC_VERDICT_UPSTREAMED,
                         g_strdup ("upstream took it, and has changed its lines since"));
  return TRUE;
}

/* `apply` skips a backport whose lines upstream has moved since it took it. */
static gboolean
rule_made_twice (VcJudge *judge, guint index, VcAttempt *attempt, G_GNUC_UNUSED GError **error)
{
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  const VcTarget *target = judge->target;
  if (candidate->backport != NULL && target->ref != NULL && vc_attempt_fits (attempt)
      && vc_pin_repo (target->pin, NULL) != NULL
      && vc_backport_is_in (candidate->backport, target->pin->repo, target->ref,
                            candidate->scope->context->progress))
    vc_attempt_overrule (attempt, candidate, VC_VERDICT_UPSTREAMED,
                         g_strdup ("upstream took it, and has moved its lines since"));
  return TRUE;
}

/* Would @candidate fail on the pin too, if the candidates that failed here were left out? */
static gboolean
fails_when_spared (VcJudge *judge, const VcCandidate *candidate, VcTree *start, gboolean *answer,
                   GError **error)
{
  if (judge->spared == NULL)
    judge->spared = vc_overlay_new (start);
  for (;;)
    {
      const VcCandidate *passed = g_queue_pop_head (&judge->passed);
      g_autoptr (VcAttempt) attempt = vc_candidate_try (passed != NULL ? passed : candidate,
                                                        vc_overlay_tree (judge->spared), error);
      if (attempt == NULL)
        return FALSE;
      *answer = !vc_attempt_fits (attempt);
      if (passed == NULL)
        return TRUE;
      if (!*answer)
        vc_overlay_fold (attempt->overlay, judge->spared);
    }
}

static gboolean
rule_blocked (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  const VcCandidate *candidate = judge->trial->candidates->pdata[index], *nearest = NULL,
                    *blocker = NULL;
  if (attempt->result->verdict != VC_VERDICT_CONFLICT)
    return TRUE;
  const VcLink *links = judge->trial->links;
  for (int i = links[index].before, tried = 0;
       i >= 0 && blocker == NULL && tried < VC_MAX_STACKED_PATCHES; i = links[i].before)
    {
      const VcCandidate *earlier = judge->trial->candidates->pdata[i];
      gboolean misses = FALSE;
      if (!g_hash_table_contains (judge->failed, earlier)
          || !vc_candidates_overlap (candidate, earlier))
        continue;
      if (!vc_attempt_misses_text_of (attempt, candidate, earlier, vc_overlay_tree (judge->overlay),
                                      &misses, error))
        return FALSE;
      nearest = tried++ == 0 ? earlier : nearest;
      blocker = misses ? earlier : NULL;
    }

  /* The text is only a sign. The pin, where the candidate applies to it, gives the answer. */
  VcEffect effect = { 0 };
  gboolean blocked = blocker != NULL;
  if ((nearest != NULL && !find_effect (judge, index, &effect, error))
      || (effect.changes != NULL
          && !fails_when_spared (judge, candidate, effect.start, &blocked, error)))
    return FALSE;
  if (blocked)
    vc_attempt_overrule (attempt, candidate, VC_VERDICT_BLOCKED,
                         g_strdup_printf ("it builds on %s, which failed",
                                          (blocker != NULL ? blocker : nearest)->name));
  return TRUE;
}

/* In this order, each may overrule what `apply` would make of a candidate. */
static gboolean (*const rules[]) (VcJudge *, guint, VcAttempt *, GError **)
    = { rule_invalid, rule_fixed_by, rule_stacked,    rule_merge,  rule_rename,
        rule_removed, rule_history,  rule_made_twice, rule_blocked };

VcAttempt *
vc_judge_candidate (VcJudge *judge, guint index, GError **error)
{
  g_autoptr (VcAttempt) attempt = vc_candidate_try (judge->trial->candidates->pdata[index],
                                                    vc_overlay_tree (judge->overlay), error);
  if (attempt == NULL)
    return NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (rules) && attempt->result->verdict != VC_VERDICT_UPSTREAMED;
       i++)
    if (!rules[i](judge, index, attempt, error))
      return NULL;
  return g_steal_pointer (&attempt);
}

void
vc_judge_settle (VcJudge *judge, guint index, const VcAttempt *attempt)
{
  if (fails (attempt))
    g_hash_table_add (judge->failed, judge->trial->candidates->pdata[index]);
  else
    g_queue_push_tail (&judge->passed, judge->trial->candidates->pdata[index]);
  if (vc_verdict_applies (attempt->result->verdict))
    vc_overlay_fold (attempt->overlay, judge->overlay);
}

gboolean
vc_judge_find_needs (VcJudge *judge, guint index, VcAttempt *attempt, GError **error)
{
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  VcPin *pin = judge->trial->pin;
  if (candidate->backport == NULL || !fails (attempt)
      || attempt->result->verdict == VC_VERDICT_BLOCKED || vc_attempt_fits (attempt)
      || pin->scope.upstream_ref == NULL || !vc_pin_has_upstream (pin))
    return TRUE;
  /* What the target has already is not missing, so the search starts from there. */
  VcCommitId since;
  if (!(judge->target->ref != NULL ? vc_target_commit (judge->target, &since, error)
                                   : vc_pin_commit (pin, &since, error)))
    return FALSE;
  g_autoptr (GPtrArray) needs
      = vc_backport_needs (candidate->backport, &since, vc_overlay_tree (judge->overlay), error);
  for (guint i = 0; needs != NULL && i < needs->len; i++)
    {
      const VcCommit *commit = needs->pdata[i];
      vc_citations_add (attempt->result->needs, commit->id.text, commit->subject,
                        VC_VERDICT_CONFLICT);
    }
  return needs != NULL;
}
