/* "Has upstream taken this step?" A yes skips or drops the step, so it takes proof. */
#include "package/series-parts.h"

#include "base/error.h"
#include "merge/made.h"
#include "patch/apply.h"
#include "pin/landed.h"

#include <string.h>

GHashTable *
vc_series_find_applied (const VcSeries *series)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();
  g_autoptr (GPtrArray) patches = g_ptr_array_new ();
  g_autofree VcPatchOptions *options = g_new (VcPatchOptions, series->steps->len);
  for (guint i = 0; i < series->steps->len; i++)
    {
      VcStep *step = series->steps->pdata[i];
      if (step->kind != VC_STEP_PATCH || step->carried != NULL)
        continue;
      options[steps->len] = step->options;
      g_ptr_array_add (steps, step);
      g_ptr_array_add (patches, step->patch);
    }

  GHashTable *applied = g_hash_table_new (NULL, NULL);
  g_autofree VcVerdict *verdicts = g_new (VcVerdict, steps->len);
  g_autoptr (VcOverlay) trial = vc_overlay_new (series->start);
  if (steps->len < 2 || !vc_patches_apply (patches, options, trial, verdicts, NULL))
    return applied;
  for (guint i = 0; i < steps->len; i++)
    if (verdicts[i] == VC_VERDICT_UPSTREAMED)
      g_hash_table_add (applied, steps->pdata[i]);
  return applied;
}

static gboolean
looks_done (const VcOutcome *outcome)
{
  return g_error_matches (outcome->problem, VC_ERROR, VC_ERROR_LOOKS_DONE);
}

/* Another tool has applied it to this folder. */
static gboolean
by_earlier_run (VcSeries *series, VcStep *step, VcOutcome *outcome, G_GNUC_UNUSED GError **error)
{
  if (series->applied != NULL && g_hash_table_contains (series->applied, step))
    vc_step_set_taken (step, outcome, NULL);
  return TRUE;
}

/* Does @step backport all of @commit, or is it a patch that was made from that? */
static gboolean
backports (const VcStep *step, const VcCommit *commit)
{
  if (step->backport != NULL)
    return strcmp (step->backport->commit->id.text, commit->id.text) == 0
           && vc_node_get (step->node, "paths") == NULL;
  g_autofree char *mark = g_strconcat (VC_BACKPORT_MARK, commit->id.text, NULL);
  return step->patch != NULL && vc_text_count_words (step->patch->text, mark) > 0;
}

/* A commit that is about to be added is one of the package's steps already. It conflicts only
 * because later steps have rewritten its lines. */
static gboolean
by_earlier_step (VcSeries *series, VcStep *step, VcOutcome *outcome, G_GNUC_UNUSED GError **error)
{
  const GPtrArray *steps = series->package->steps;
  gboolean is_new_backport = step->backport != NULL && step->written == NULL;
  for (guint i = 0; is_new_backport && !outcome->complete && i < steps->len; i++)
    if (backports (steps->pdata[i], step->backport->commit))
      vc_step_set_taken (step, outcome, NULL);
  return TRUE;
}

/* The step's `fixed_by` names a commit that makes it needless. `apply` ignores that key. So on the
 * pins, the step still runs, and still fails if it does not fit. */
static gboolean
by_fixed_by (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  if (series->fixers == NULL || step->written == NULL || step->written->fixed_by == NULL)
    return TRUE;
  const char *in = step->written->fixed_by_in;
  gboolean is_own = in == NULL || strcmp (in, series->package->name) == 0;
  VcPin *fixer = is_own ? series->target : g_hash_table_lookup (series->fixers, in);
  if (fixer == NULL)
    return TRUE;

  gboolean is_pinned = !series->has_base;
  g_autoptr (GError) failure = NULL;
  gboolean landed = FALSE;
  if (!vc_fix_has_landed (step, fixer, &landed, is_pinned ? &failure : error) && !is_pinned)
    return FALSE;
  if (failure != NULL)
    vc_say (step->context->progress, VC_SAY_NOTICE,
            "it is not known whether %s is still needed: %s", step->name,
            vc_error_summary (failure));
  if (!landed)
    return TRUE;

  const VcCommit *fix = step->fix->commit;
  g_autofree char *how = g_strdup_printf ("%s %s has its fix: %.12s %s", fixer->name, fixer->label,
                                          fix->id.text, fix->subject);
  outcome->is_fixed = TRUE;
  if (!is_pinned)
    vc_step_set_taken (step, outcome, g_steal_pointer (&how));
  else if (vc_verdict_fails (outcome->verdict))
    {
      g_autofree char *problem = outcome->message;
      outcome->message = g_strjoin ("\n", how, problem, NULL);
    }
  else
    {
      gboolean kept = outcome->kept;
      vc_outcome_set (outcome, VC_VERDICT_UPSTREAMED, g_steal_pointer (&how));
      outcome->kept = kept;
    }
  return TRUE;
}

/* Is what an edit takes out gone from upstream's files, and not just written somewhere else? */
static gboolean
leaves_no_trace (const VcStep *step, const VcMerge *merge)
{
  for (guint i = 0; i < merge->files->len; i++)
    {
      const VcMergedFile *file = merge->files->pdata[i];
      if (file->versions[VC_MERGE_UPSTREAM] != NULL && !vc_step_leaves_no_trace (step, file))
        return FALSE;
    }
  return TRUE;
}

/* Compared with the base, upstream's files show the same change. */
static gboolean
by_content (G_GNUC_UNUSED VcSeries *series, VcStep *step, VcOutcome *outcome,
            G_GNUC_UNUSED GError **error)
{
  const VcMerge *merge = outcome->merge;
  if (!vc_verdict_fails (outcome->verdict) || merge == NULL || !vc_merge_is_made (merge))
    return TRUE;
  if (!vc_step_is_edit (step) || (looks_done (outcome) && leaves_no_trace (step, merge)))
    vc_step_set_taken (step, outcome, NULL);
  return TRUE;
}

/* Takes the patch @later back out of @overlay, in the files that @step names. Was it there? */
static gboolean
undo_in_files_of (const VcStep *later, const VcStep *step, VcOverlay *overlay)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new ();
  for (guint i = 0; i < later->patch->files->len; i++)
    {
      VcFileDiff *file = later->patch->files->pdata[i];
      g_autofree char *old = vc_file_diff_path (file, VC_OLD, &later->options, NULL);
      g_autofree char *made = vc_file_diff_path (file, VC_NEW, &later->options, NULL);
      if ((old != NULL && vc_step_touches (step, old))
          || (made != NULL && vc_step_touches (step, made)))
        g_ptr_array_add (files, file);
    }
  VcPatch part = *later->patch;
  part.files = files;
  VcPatchOptions options = later->options;
  options.reverse = !options.reverse;
  options.fuzz = 0;
  VcVerdict verdict;
  return files->len > 0 && vc_patch_apply (&part, &options, overlay, &verdict, NULL, NULL)
         && verdict != VC_VERDICT_UPSTREAMED;
}

/* The tree without the later patches that it holds in the files of @step; NULL if it holds none. */
static VcOverlay *
without_later_patches (const VcSeries *series, const VcStep *step)
{
  const VcStep *stacked[VC_MAX_STACKED_PATCHES];
  guint count = 0;
  for (const VcStep *later = step->later; later != NULL && count < G_N_ELEMENTS (stacked);
       later = later->later)
    if (later->patch != NULL && vc_steps_overlap (step, later))
      stacked[count++] = later;

  g_autoptr (VcOverlay) undone = vc_overlay_new (vc_overlay_tree (series->result));
  gboolean any = FALSE;
  while (count-- > 0)
    any |= undo_in_files_of (stacked[count], step, undone);
  return any ? g_steal_pointer (&undone) : NULL;
}

/* Upstream has taken this patch together with later ones that rewrite its lines. */
static gboolean
under_later_patches (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  if (step->patch == NULL || !vc_verdict_fails (outcome->verdict))
    return TRUE;
  g_autoptr (VcOverlay) undone = without_later_patches (series, step);
  if (undone == NULL)
    return TRUE;

  gboolean is_there;
  if (series->effect != NULL)
    {
      g_autoptr (VcMerge) merge
          = vc_merge (series->base, series->effect, vc_overlay_tree (undone), VC_RULES_SAFE, NULL);
      is_there = merge != NULL && vc_merge_is_made (merge);
    }
  else
    {
      g_autoptr (VcOutcome) again = vc_step_try (step, vc_overlay_tree (undone), error);
      if (again == NULL)
        return FALSE;
      is_there = again->verdict == VC_VERDICT_UPSTREAMED;
    }
  if (is_there)
    vc_step_set_taken (step, outcome, NULL);
  return TRUE;
}

/* Does the step delete a file that upstream still has, perhaps under a new name? History would
 * mislead then: a commit that moved the file looks like one that deleted it. */
static gboolean
keeps_deleted_file (const VcMerge *merge)
{
  for (guint i = 0; i < merge->conflicts->len; i++)
    if (((const VcMergedFile *) merge->conflicts->pdata[i])->versions[VC_MERGE_STEP] == NULL)
      return TRUE;
  return FALSE;
}

/* Could a commit like @step, somewhere in the target's history, show that the step is not needed?
 */
static gboolean
can_history_tell (const VcPin *target, const VcStep *step, const VcOutcome *outcome)
{
  if (vc_outcome_conflicts (outcome)->len == 0 || vc_step_is_edit (step)
      || vc_merge_looks_undone (outcome->merge))
    return FALSE;
  if (step->backport != NULL)
    return target->upstream_git != NULL && target->upstream_ref != NULL;
  /* A patch that fails on an archive is no reason to go to a repository that nobody named. */
  return target->by_ref && !keeps_deleted_file (outcome->merge);
}

/* History decides only where content cannot, because upstream has changed the same lines again. */
static gboolean
by_history (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  VcPin *target = series->target;
  const VcBackport *backport = step->backport;
  if (!can_history_tell (target, step, outcome))
    return TRUE;

  VcSoughtChange change = { .changes = series->effect };
  VcCommitId pinned, commit;
  if (backport != NULL)
    change = (VcSoughtChange){ .changes = backport->changes, .commit = &backport->commit->id };
  else if (vc_pin_commit (series->package->pin, &pinned, NULL))
    change.since = &pinned;
  GError *fault = NULL;
  gboolean landed;
  if (!vc_pin_history (target, &change.history, &fault) || !vc_pin_commit (target, &commit, &fault)
      || !vc_change_landed (&change, outcome->merge, &commit, &landed, &fault))
    return vc_series_lacks_history (series, outcome, fault, error);
  if (landed)
    vc_step_set_taken (step, outcome,
                       g_strdup ("upstream took it, and has changed its lines since"));
  return TRUE;
}

/* A backport would merge, but only to add its lines a second time. */
static gboolean
by_moved_lines (VcSeries *series, VcStep *step, VcOutcome *outcome, G_GNUC_UNUSED GError **error)
{
  if (step->backport != NULL && outcome->complete
      && vc_backport_is_moved_in (step->backport, series->target))
    vc_step_set_taken (step, outcome, g_strdup ("upstream took it, and has moved its lines since"));
  return TRUE;
}

gboolean
vc_series_find_taken (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  static const VcStepHandler proofs[]
      = { by_earlier_run, by_earlier_step, by_content,    under_later_patches,
          by_fixed_by,    by_history,      by_moved_lines };
  for (gsize i = 0; i < G_N_ELEMENTS (proofs) && outcome->verdict != VC_VERDICT_UPSTREAMED; i++)
    if (!proofs[i](series, step, outcome, error))
      return FALSE;
  if (outcome->verdict != VC_VERDICT_UPSTREAMED || outcome->is_fixed || series->effect == NULL)
    return TRUE;
  return vc_series_check_removal (series, step, outcome, error)
         && (outcome->verdict == VC_VERDICT_UPSTREAMED
             || by_fixed_by (series, step, outcome, error));
}
