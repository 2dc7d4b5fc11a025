#include "jobs/check/attempt.h"

#include "base/error.h"
#include "base/path.h"
#include "base/url.h"
#include "package/steps/patch.h"
#include "patch/apply.h"

#include <string.h>

static VcCandidate *
candidate_new (const VcStepScope *scope, const char *name)
{
  VcCandidate *candidate = g_new0 (VcCandidate, 1);
  candidate->scope = scope;
  candidate->name = g_strdup (name);
  candidate->paths = g_ptr_array_new_with_free_func (g_free);
  candidate->named = g_hash_table_new (g_str_hash, g_str_equal);
  return candidate;
}

/* Takes over *@loaded. */
static VcCandidate *
with_paths_indexed (VcCandidate **loaded)
{
  for (guint i = 0; i < (*loaded)->paths->len; i++)
    g_hash_table_add ((*loaded)->named, (*loaded)->paths->pdata[i]);
  return g_steal_pointer (loaded);
}

VcCandidate *
vc_candidate_of_step (const VcStepScope *scope, const VcStep *step, GError **error)
{
  g_autoptr (VcCandidate) candidate = candidate_new (scope, step->name);
  gboolean is_file = step->kind == VC_STEP_PATCH && !step->pinned;
  candidate->step = step;
  candidate->file = g_strdup (is_file ? step->subject : step->node->file);
  candidate->line = is_file ? 0 : step->node->line;
  if (step->kind == VC_STEP_PATCH)
    candidate->patch = vc_step_patch (scope->context, step, &candidate->options, error);
  else if (step->kind == VC_STEP_BACKPORT)
    candidate->backport = vc_backport_open (scope, step, error);
  else
    return vc_step_paths (scope, step, candidate->paths, error) ? with_paths_indexed (&candidate)
                                                                : NULL;

  if (candidate->patch == NULL && candidate->backport == NULL)
    {
      vc_error_locate (error, step->node->file, step->node->line);
      return NULL;
    }
  if (candidate->patch != NULL)
    vc_patch_paths (candidate->patch, &candidate->options, candidate->paths);
  for (guint i = 0; candidate->backport != NULL && i < candidate->backport->changes->len; i++)
    g_ptr_array_add (candidate->paths,
                     g_strdup (((const VcChange *) candidate->backport->changes->pdata[i])->path));
  return with_paths_indexed (&candidate);
}

VcCandidate *
vc_candidate_of_carried (const VcStepScope *scope, const VcCarriedPatch *carried, VcTree *declarer,
                         const char *file, guint line, GError **error)
{
  g_autofree char *name = vc_url_file_name (carried->path != NULL ? carried->path : carried->label);
  g_autoptr (VcCandidate) candidate = candidate_new (scope, name);
  candidate->file = g_strdup (file);
  candidate->line = line;
  candidate->patch
      = vc_carried_patch (scope->context, carried, declarer, &candidate->options, error);
  if (candidate->patch == NULL)
    return NULL;
  vc_patch_paths (candidate->patch, &candidate->options, candidate->paths);
  return with_paths_indexed (&candidate);
}

void
vc_candidate_free (VcCandidate *candidate)
{
  g_free (candidate->name);
  g_free (candidate->file);
  g_hash_table_unref (candidate->named);
  g_ptr_array_unref (candidate->paths);
  g_clear_pointer (&candidate->patch, vc_patch_free);
  g_clear_pointer (&candidate->backport, vc_backport_free);
  g_free (candidate);
}

gboolean
vc_candidate_is_edit (const VcCandidate *candidate)
{
  return candidate->patch == NULL && candidate->backport == NULL;
}

gboolean
vc_candidate_touches (const VcCandidate *candidate, const char *path)
{
  for (guint i = 0; vc_candidate_is_edit (candidate) && i < candidate->paths->len; i++)
    if (vc_glob_match (candidate->paths->pdata[i], path))
      return TRUE;
  return g_hash_table_contains (candidate->named, path);
}

static gboolean
touches_any (const VcCandidate *candidate, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    if (vc_candidate_touches (candidate, paths->pdata[i]))
      return TRUE;
  return FALSE;
}

gboolean
vc_candidates_overlap (const VcCandidate *a, const VcCandidate *b)
{
  return touches_any (a, b->paths) || (vc_candidate_is_edit (b) && touches_any (b, a->paths));
}

void
vc_attempt_free (VcAttempt *attempt)
{
  g_clear_pointer (&attempt->result, vc_step_result_free);
  vc_overlay_unref (attempt->overlay);
  g_clear_pointer (&attempt->merge, vc_merge_free);
  g_clear_pointer (&attempt->placements, g_ptr_array_unref);
  g_clear_error (&attempt->invalid);
  g_free (attempt->renamed);
  g_free (attempt);
}

gboolean
vc_attempt_fits (const VcAttempt *attempt)
{
  if (attempt->merge != NULL)
    return attempt->merge->outcome != VC_MERGE_CONFLICT;
  return !vc_verdict_in (attempt->result->verdict, VC_VERDICTS_FAILING);
}

/* The files of a step that did not fail: those that it changed, or else those that it names. */
static void
note_touched (VcAttempt *attempt, const VcCandidate *candidate)
{
  VcStepResult *result = attempt->result;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (attempt->overlay);
  g_ptr_array_set_size (result->files, 0);
  for (guint i = 0; i < changes->len; i++)
    vc_step_result_add_file (result, ((const VcChange *) changes->pdata[i])->path);
  if (changes->len > 0)
    return;
  for (guint i = 0; attempt->placements != NULL && i < attempt->placements->len; i++)
    vc_step_result_add_file (result, ((const VcPlacement *) attempt->placements->pdata[i])->path);
  for (guint i = 0; attempt->placements == NULL && i < candidate->paths->len; i++)
    vc_step_result_add_file (result, candidate->paths->pdata[i]);
}

static guint
first_line (const VcCandidate *candidate)
{
  if (candidate->line != 0 || candidate->patch->files->len == 0)
    return MAX (candidate->line, 1);
  return ((const VcFileDiff *) candidate->patch->files->pdata[0])->line;
}

void
vc_attempt_overrule (VcAttempt *attempt, const VcCandidate *candidate, VcVerdict verdict,
                     char *message)
{
  VcStepResult *result = attempt->result;
  result->verdict = verdict;
  g_free (result->message);
  result->message = message;
  g_ptr_array_set_size (result->clashes, 0);
  if (!vc_verdict_in (verdict, VC_VERDICTS_FAILING))
    note_touched (attempt, candidate);
}

static gboolean
can_read (VcTree *tree, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (tree, paths->pdata[i], &file, NULL))
        return FALSE;
    }
  return TRUE;
}

/* Turns a @failure to fit into a verdict, and passes any other on. A refusal, as of a path that now
 * leads through a symlink, is a verdict unless it is the tree itself that is refused. */
static gboolean
note_failure (VcAttempt *attempt, const VcCandidate *candidate, GError *failure, GError **error)
{
  if (failure->domain != VC_ERROR
      || (failure->code != VC_ERROR_CONFLICT && failure->code != VC_ERROR_PARTLY
          && (failure->code != VC_ERROR_REFUSED
              || !can_read (vc_overlay_tree (attempt->overlay), candidate->paths))))
    {
      g_propagate_error (error, g_error_copy (failure));
      return FALSE;
    }
  attempt->result->message = g_strdup (vc_error_text (failure));
  attempt->result->verdict
      = failure->code == VC_ERROR_PARTLY ? VC_VERDICT_PARTLY : VC_VERDICT_CONFLICT;
  return TRUE;
}

static gboolean
try_patch (VcAttempt *attempt, const VcCandidate *candidate, GError **error)
{
  static const VcVerdict verdicts[] = { [VC_PATCH_CLEAN] = VC_VERDICT_CLEAN,
                                        [VC_PATCH_MOVED] = VC_VERDICT_MOVED,
                                        [VC_PATCH_ALREADY] = VC_VERDICT_UPSTREAMED };
  g_autoptr (GError) failure = NULL;
  VcPatchFit fit;
  attempt->placements = vc_placements_new ();
  /* Builds carry empty patches as placeholders. */
  if (candidate->patch->files->len == 0)
    return TRUE;
  if (vc_patch_apply (candidate->patch, &candidate->options, attempt->overlay, &fit,
                      attempt->placements, &failure))
    {
      vc_attempt_overrule (attempt, candidate, verdicts[fit], NULL);
      return TRUE;
    }
  for (guint i = 0; i < attempt->placements->len; i++)
    {
      const VcPlacement *placement = attempt->placements->pdata[i];
      if (placement->fit != VC_PATCH_FAILED)
        continue;
      if (attempt->result->files->len == 0 && candidate->line == 0)
        attempt->result->line = placement->patch_line;
      vc_step_result_add_file (attempt->result, placement->path);
    }
  if (attempt->result->files->len == 0)
    note_touched (attempt, candidate);
  return note_failure (attempt, candidate, failure, error);
}

gboolean
vc_attempt_merge (VcAttempt *attempt, VcTree *base, const GPtrArray *changes, VcTree *tree,
                  GError **error)
{
  vc_overlay_unref (attempt->overlay);
  attempt->overlay = vc_overlay_new (tree);
  g_clear_pointer (&attempt->merge, vc_merge_free);
  attempt->merge
      = vc_merge (base, changes, attempt->overlay, VC_LABEL_UPSTREAM, VC_LABEL_STEP, error);
  return attempt->merge != NULL;
}

void
vc_attempt_explain_conflicts (VcAttempt *attempt, const VcCandidate *candidate, VcVerdict verdict)
{
  const GPtrArray *conflicts = attempt->merge->conflicts;
  GString *message = g_string_new (NULL);
  if (verdict == VC_VERDICT_PARTLY)
    g_string_append (message, "some of its hunks are there already");
  for (guint i = 0; i < conflicts->len; i++)
    {
      const VcConflict *conflict = conflicts->pdata[i];
      if (conflict->line == 0)
        g_string_append_printf (message, "%s%s %s", message->len > 0 ? "\n" : "", conflict->path,
                                conflict->reason);
    }
  if (conflicts->len == 0)
    g_string_append (message, ", and `vendorctl rebase` keeps the others");
  vc_attempt_overrule (attempt, candidate, verdict, g_string_free (message, message->len == 0));

  if (conflicts->len == 0)
    note_touched (attempt, candidate);
  else
    g_ptr_array_set_size (attempt->result->files, 0);
  for (guint i = 0; i < conflicts->len; i++)
    {
      const VcConflict *conflict = conflicts->pdata[i];
      vc_step_result_add_file (attempt->result, conflict->path);
      vc_step_result_add_clashes (attempt->result, conflict);
    }
}

static gboolean
try_step (VcAttempt *attempt, const VcCandidate *candidate, GError **error)
{
  static const VcVerdict verdicts[] = { [VC_FIT_CLEAN] = VC_VERDICT_CLEAN,
                                        [VC_FIT_MOVED] = VC_VERDICT_MOVED,
                                        [VC_FIT_MERGED] = VC_VERDICT_MERGES,
                                        [VC_FIT_ALREADY] = VC_VERDICT_UPSTREAMED };
  g_autoptr (GError) failure = NULL;
  VcFit fit;
  if (vc_step_run (candidate->scope, candidate->step, attempt->overlay, &fit, &failure))
    {
      vc_attempt_overrule (attempt, candidate, verdicts[fit], NULL);
      return TRUE;
    }
  note_touched (attempt, candidate);
  if (vc_candidate_is_edit (candidate) && g_error_matches (failure, VC_ERROR, VC_ERROR_INVALID))
    {
      attempt->invalid = g_error_copy (failure);
      failure->code = VC_ERROR_CONFLICT;
    }
  return note_failure (attempt, candidate, failure, error);
}

static gboolean
try_backport (VcAttempt *attempt, const VcCandidate *candidate, VcTree *tree, GError **error)
{
  static const VcVerdict verdicts[] = { [VC_MERGE_ALREADY] = VC_VERDICT_UPSTREAMED,
                                        [VC_MERGE_CLEAN] = VC_VERDICT_CLEAN,
                                        [VC_MERGE_MOVED] = VC_VERDICT_MOVED,
                                        [VC_MERGE_MERGED] = VC_VERDICT_MERGES };
  /* The step itself says why these cannot be backported. */
  if (candidate->backport->submodule != NULL || candidate->backport->changes->len == 0)
    return try_step (attempt, candidate, error);
  if (!vc_attempt_merge (attempt, candidate->backport->base, candidate->backport->changes, tree,
                         error))
    return FALSE;
  if (attempt->merge->partly || attempt->merge->outcome == VC_MERGE_CONFLICT)
    vc_attempt_explain_conflicts (attempt, candidate,
                                  attempt->merge->partly ? VC_VERDICT_PARTLY : VC_VERDICT_CONFLICT);
  else
    vc_attempt_overrule (attempt, candidate, verdicts[attempt->merge->outcome], NULL);
  return TRUE;
}

VcAttempt *
vc_candidate_try (const VcCandidate *candidate, VcTree *tree, GError **error)
{
  g_autoptr (VcAttempt) attempt = g_new0 (VcAttempt, 1);
  attempt->overlay = vc_overlay_new (tree);
  attempt->result = vc_step_result_new ();
  attempt->result->step = g_strdup (candidate->name);
  attempt->result->file = g_strdup (candidate->file);
  attempt->result->line = first_line (candidate);
  gboolean tried = candidate->patch != NULL      ? try_patch (attempt, candidate, error)
                   : candidate->backport != NULL ? try_backport (attempt, candidate, tree, error)
                                                 : try_step (attempt, candidate, error);
  return tried ? g_steal_pointer (&attempt) : NULL;
}
