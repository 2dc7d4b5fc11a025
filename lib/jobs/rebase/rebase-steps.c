#include "jobs/rebase/rebase-steps.h"

#include "base/error.h"
#include "jobs/rebase/rebase-files.h"
#include "jobs/rebase/rebase-folder.h"
#include "patch/diff.h"

#include <string.h>

typedef struct
{
  VcRebasedStep *shown;
  const VcSource *source;
  const VcDependency *entry;
  const VcStep *step;
  gboolean in_place; /* its patch file may be written over */
  VcPatchOptions options;
  GBytes *text;  /* of a refreshed patch */
  char *subject; /* of a step that follows its file */
} Decision;

struct VcRebaser
{
  VcRebase *rebase;
  const VcRecipe *recipe;
  VcRecipeEdit *edit;
  VcBatch *batch;
  const char *folder;
  const json_t *request;
  GTree *decisions; /* by vc_round_key */
  VcRebaseFiles *files;
  GHashTable *dropped; /* carried patches by their keys, and the dependencies that have any */
};

static void
decision_free (gpointer data)
{
  Decision *decision = data;
  g_clear_pointer (&decision->text, g_bytes_unref);
  g_free (decision->subject);
  g_free (decision);
}

VcRebaser *
vc_rebaser_new (VcRebase *rebase, const VcRecipe *recipe, VcRecipeEdit *edit, VcBatch *batch,
                const char *folder, const json_t *request)
{
  VcRebaser *rebaser = g_new (VcRebaser, 1);
  *rebaser = (VcRebaser){
    rebase,
    recipe,
    edit,
    batch,
    folder,
    request,
    .decisions = vc_round_tree_new (decision_free),
    .files = vc_rebase_files_new (recipe, strcmp (rebase->recipe, recipe->path) == 0, batch),
    .dropped = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL)
  };
  return rebaser;
}

void
vc_rebaser_free (VcRebaser *rebaser)
{
  g_tree_unref (rebaser->decisions);
  vc_rebase_files_free (rebaser->files);
  g_hash_table_unref (rebaser->dropped);
  g_free (rebaser);
}

static gboolean
uses_version (const VcNode *node)
{
  for (guint i = 0; node != NULL && node->items != NULL && i < node->items->len; i++)
    if (uses_version (node->items->pdata[i]))
      return TRUE;
  return node != NULL && node->raw != NULL && strstr (node->raw, "${version}") != NULL;
}

static gboolean
refresh (const VcRebaser *rebaser, Decision *decision, const VcCandidate *candidate,
         const GPtrArray *changes, GError **error)
{
  const VcStep *step = candidate->step;
  decision->shown->action = VC_REBASE_REFRESHED;
  decision->in_place = candidate->patch != NULL && !step->pinned
                       && !uses_version (vc_node_get (step->node, "patch"))
                       && vc_rebase_files_own (rebaser->files, step, step->subject);
  decision->options
      = candidate->patch != NULL ? candidate->options : (VcPatchOptions){ .strip = 1 };
  decision->options.reverse = decision->options.reverse && decision->in_place;
  const VcCommit *commit = candidate->backport != NULL ? candidate->backport->commit : NULL;
  g_autofree char *preamble = commit != NULL ? g_strdup_printf ("%s\n(backported from commit %s)\n",
                                                                commit->message, commit->id.text)
                                             : g_strdup (vc_node_text (step->node, "why"));
  decision->text = candidate->patch != NULL
                       ? vc_diff_refresh (changes, candidate->patch, &decision->options, error)
                       : vc_diff_write (changes, preamble, &decision->options, error);
  return decision->text != NULL;
}

/* Tries @candidate again as the new recipe has it, with the new ${version}. */
static gboolean
retry_with_version (const VcRebaser *rebaser, const VcRound *round, const VcCandidate *candidate,
                    VcAttempt **attempt, GError **error)
{
  g_autoptr (VcRecipe) recipe = vc_recipe_load_text (
      rebaser->rebase->recipe, vc_recipe_edit_text (rebaser->edit), round->source->options, error);
  const VcSource *source
      = recipe != NULL ? vc_recipe_source (recipe, round->source->name, error) : NULL;
  if (source == NULL)
    return FALSE;
  const GPtrArray *steps = source->steps;
  for (guint i = 0; round->entry != NULL && i < source->dependencies->len; i++)
    if (round->source->dependencies->pdata[i] == round->entry)
      steps = ((const VcDependency *) source->dependencies->pdata[i])->steps;
  for (guint i = 0; i < steps->len; i++)
    if (((const VcStep *) steps->pdata[i])->order == candidate->step->order)
      {
        g_autoptr (VcCandidate) again
            = vc_candidate_of_step (candidate->scope, steps->pdata[i], error);
        vc_attempt_free (*attempt);
        *attempt = again != NULL
                       ? vc_candidate_try (again, vc_overlay_tree (round->judge->overlay), error)
                       : NULL;
        return *attempt != NULL;
      }
  return TRUE;
}

/* The first variant that has a step decides what becomes of it. */
static gboolean
decide (VcRebaser *rebaser, const VcRound *round, guint index, Decision *decision,
        VcAttempt *attempt, GError **error)
{
  const VcCandidate *candidate = round->judge->trial->candidates->pdata[index];
  VcVerdict verdict = attempt->result->verdict;
  gboolean fails = vc_verdict_in (verdict, VC_VERDICTS_FAILING);
  if (fails && attempt->merge == NULL && !vc_judge_merge (round->judge, index, attempt, error))
    return FALSE;
  if (fails
      && (vc_candidate_is_edit (candidate) || attempt->merge == NULL || !vc_attempt_fits (attempt)))
    {
      GPtrArray *open = rebaser->rebase->unresolved;
      decision->shown->action = VC_REBASE_STOPPED;
      if (!vc_rebase_resolve (rebaser->folder, rebaser->request, candidate, attempt, open, error)
          || open->len > 0)
        return FALSE;
    }

  g_autoptr (GPtrArray) changes = vc_overlay_changes (attempt->overlay);
  /* Somebody else's patch, named by its URL, is not copied only for its line numbers. */
  gboolean stale = verdict == VC_VERDICT_MERGES
                   || (verdict == VC_VERDICT_MOVED && round->moved && !candidate->step->pinned)
                   || uses_version (vc_node_get (candidate->step->node, "patch"));
  if (verdict == VC_VERDICT_UPSTREAMED || changes->len == 0)
    decision->shown->action = VC_REBASE_DROPPED;
  else if (fails || (candidate->patch != NULL && stale))
    return refresh (rebaser, decision, candidate, changes, error);
  else if (attempt->renamed != NULL)
    {
      decision->shown->action = VC_REBASE_FOLLOWED;
      decision->subject = g_strdup (attempt->renamed);
    }
  return TRUE;
}

/* A later variant must be content with that decision. */
static gboolean
confirm (const VcRound *round, const VcCandidate *candidate, Decision *decision,
         VcAttempt **attempt, GError **error)
{
  VcRebaseAction *action = &decision->shown->action;
  /* What a person has resolved to nothing is not asked about again. */
  gboolean needed = (*attempt)->result->verdict != VC_VERDICT_UPSTREAMED
                    && decision->shown->result->verdict == VC_VERDICT_UPSTREAMED;
  if (*action == VC_REBASE_DROPPED && !needed)
    return TRUE;
  if (*action == VC_REBASE_DROPPED)
    *action = VC_REBASE_KEPT;
  g_autoptr (VcPatch) patch = NULL;
  VcCandidate final = *candidate;
  if (decision->text != NULL)
    {
      if ((patch = vc_patch_parse (decision->text, candidate->name, error)) == NULL)
        return FALSE;
      final.patch = patch;
      final.options = decision->options;
    }
  if (*action != VC_REBASE_FOLLOWED)
    {
      vc_attempt_free (*attempt);
      if ((*attempt = vc_candidate_try (&final, vc_overlay_tree (round->judge->overlay), error))
          == NULL)
        return FALSE;
    }
  if (vc_attempt_fits (*attempt))
    return TRUE;
  vc_error_set_at (error, VC_ERROR_CONFLICT, candidate->step->node->file,
                   candidate->step->node->line, "no one form of %s fits both with %s and without",
                   candidate->name,
                   round->options != NULL ? round->options : "the default options");
  vc_error_hint (error, "make it two steps, each with its own `when`");
  return FALSE;
}

/* A build's own patch is not ours to refresh, but it can be left out. */
static gboolean
pass_carried (VcRebaser *rebaser, const VcRound *round, guint index, const VcStepResult *result,
              GError **error)
{
  if (vc_verdict_applies (result->verdict))
    return TRUE;
  const VcDependency *entry = round->entry;
  if (result->verdict != VC_VERDICT_UPSTREAMED)
    {
      vc_error_set_at (error, VC_ERROR_CONFLICT, entry->node->file, entry->node->line,
                       "%s carries %s, which does not apply to %s", entry->name, result->step,
                       round->label);
      vc_error_hint (error, "put it under `drop_patches`, and make a step of what is still needed");
      return FALSE;
    }
  if (!g_hash_table_add (rebaser->dropped, vc_round_key (round, NULL, index)))
    return TRUE;
  vc_say (round->judge->trial->pin->scope.context->progress, VC_SAY_NOTICE,
          "%s %s has %s, so it goes under `drop_patches`", entry->name, round->label, result->step);
  /* A list of our own replaces an inherited one. */
  const VcNode *listed = vc_node_get (entry->node, "drop_patches");
  const char *source = round->source->name;
  return (listed == NULL || strcmp (listed->file, rebaser->recipe->path) == 0
          || !g_hash_table_add (rebaser->dropped, g_strdup (entry->name))
          || vc_recipe_edit_set (
              rebaser->edit,
              VC_KEYS ("sources", source, "dependencies", entry->name, "drop_patches"), listed,
              error))
         && vc_recipe_edit_set_text (
             rebaser->edit,
             VC_KEYS ("sources", source, "dependencies", entry->name, "drop_patches", VC_KEY_END),
             result->step, error);
}

static gboolean
visit_step (VcRebaser *rebaser, const VcRound *round, guint index, GError **error)
{
  VcJudge *judge = round->judge;
  const VcCandidate *candidate = judge->trial->candidates->pdata[index];
  g_autoptr (VcAttempt) attempt = vc_judge_candidate (judge, index, error);
  if (attempt == NULL || !vc_judge_find_needs (judge, index, attempt, error))
    return FALSE;
  if (candidate->step == NULL)
    {
      vc_judge_settle (judge, index, attempt);
      return pass_carried (rebaser, round, index, attempt->result, error);
    }
  if (vc_candidate_is_edit (candidate) && uses_version (candidate->step->node)
      && attempt->result->verdict != VC_VERDICT_UPSTREAMED
      && !retry_with_version (rebaser, round, candidate, &attempt, error))
    return FALSE;

  g_autofree char *key = vc_round_key (round, candidate->step, index);
  Decision *decision = g_tree_lookup (rebaser->decisions, key);
  gboolean settled;
  if (decision != NULL)
    settled = confirm (round, candidate, decision, &attempt, error);
  else
    {
      decision = g_new (Decision, 1);
      *decision = (Decision){ g_new0 (VcRebasedStep, 1), round->source, round->entry,
                              .step = candidate->step };
      g_tree_insert (rebaser->decisions, g_steal_pointer (&key), decision);
      g_ptr_array_add (rebaser->rebase->steps, decision->shown);
      settled = decide (rebaser, round, index, decision, attempt, error);
      vc_round_label (round, attempt->result);
      decision->shown->result = g_steal_pointer (&attempt->result);
    }
  if (settled && decision->shown->action != VC_REBASE_DROPPED)
    vc_overlay_fold (attempt->overlay, judge->overlay);
  return settled;
}

gboolean
vc_rebaser_visit (VcRebaser *rebaser, const VcRound *round, GError **error)
{
  if (round->judge == NULL)
    {
      g_propagate_prefixed_error (error, g_error_copy (round->failure),
                                  "%s %s: ", round->source->name, round->label);
      return FALSE;
    }
  for (guint i = 0; i < round->judge->trial->candidates->len; i++)
    if (!visit_step (rebaser, round, i, error))
      return FALSE;
  return TRUE;
}

static gboolean
carry_out (VcRebaser *rebaser, const Decision *decision, GError **error)
{
  const VcStep *step = decision->step;
  const char *source = decision->source->name;
  const char *dependency = decision->entry != NULL ? decision->entry->name : NULL;
  VcRebasedStep *shown = decision->shown;
  if (shown->action == VC_REBASE_REFRESHED)
    {
      shown->patch
          = decision->in_place
                ? g_strdup (step->subject)
                : vc_rebase_files_place (rebaser->files, vc_recipe_edit_patch_dir (rebaser->edit),
                                         shown->result->against, step, decision->text);
      vc_batch_put (rebaser->batch, shown->patch, decision->text);
      return decision->in_place
             || vc_recipe_edit_repoint_step (rebaser->edit, source, dependency, step, shown->patch,
                                             decision->options.strip, error);
    }
  if (shown->action == VC_REBASE_FOLLOWED)
    return vc_recipe_edit_retarget_step (rebaser->edit, source, dependency, step, decision->subject,
                                         error);
  if (shown->action != VC_REBASE_DROPPED)
    return TRUE;
  if (step->series == NULL || !vc_rebase_files_own (rebaser->files, step, step->series))
    return vc_recipe_edit_remove_step (rebaser->edit, source, dependency, step, error);
  vc_rebase_files_unlist (rebaser->files, step);
  return TRUE;
}

gboolean
vc_rebaser_finish (VcRebaser *rebaser, GError **error)
{
  for (GTreeNode *node = g_tree_node_first (rebaser->decisions); node != NULL;
       node = g_tree_node_next (node))
    if (!carry_out (rebaser, g_tree_node_value (node), error))
      return FALSE;
  return vc_rebase_files_finish (rebaser->files, error);
}
