#include "jobs/update/update.h"

#include "base/error.h"
#include "git/commit.h"
#include "jobs/check/check.h"
#include "pin/ahead.h"
#include "pin/release.h"

enum
{
  /* A failure that is not about a step, such as a missing download, tends to repeat. */
  MOST_FAILURES = 3,
};

typedef struct
{
  const VcContext *context;
  VcOperand *operand;
  const VcMoveOptions *options;
  VcCommitter *committer; /* NULL without --commit */
  VcMoves *updates;
  VcRebase *result;  /* of the rebase at hand */
  gboolean is_stale; /* a move has changed the files that @operand was read from */
} Job;

static void
move_free (gpointer data)
{
  VcMove *move = data;
  g_clear_pointer (&move->rebase, vc_rebase_unref);
  g_clear_pointer (&move->obstacle, vc_row_free);
  g_free (move->commit);
  g_free (move->reason);
  g_free (move);
}

void
vc_moves_free (VcMoves *updates)
{
  g_ptr_array_unref (updates->moves);
  g_ptr_array_unref (updates->outdated);
  g_clear_error (&updates->failures);
  g_free (updates);
}

/* Takes over @obstacle and @reason, one of which is NULL. */
static void
hold (VcMove *move, const char *release, VcRow *obstacle, char *reason)
{
  g_clear_pointer (&move->obstacle, vc_row_free);
  g_free (move->reason);
  move->held_at = release;
  move->obstacle = obstacle;
  move->reason = reason;
}

static gboolean
guard (const GPtrArray *paths, gpointer data, GError **error)
{
  const Job *job = data;
  return job->committer == NULL || vc_committer_check_clean (job->committer, paths, error);
}

static gboolean
keep_result (VcRebase *rebase, gpointer data, G_GNUC_UNUSED GError **error)
{
  ((Job *) data)->result = vc_rebase_ref (rebase);
  return TRUE;
}

/* Gives the rebase, finished or not; or NULL after an error. */
static VcRebase *
try_rebase (Job *job, char *target, GError **error)
{
  const VcRebaseOptions options = { .to = (char *[]){ target, NULL },
                                    .accepts = job->options->accepts,
                                    .keeps_commits = TRUE,
                                    .is_alone = TRUE,
                                    .dry_run = job->options->dry_run,
                                    .guard = guard,
                                    .show = keep_result,
                                    .data = job };
  vc_rebase (job->context, job->operand, &options, error);
  return g_steal_pointer (&job->result);
}

static gboolean
needs_person (const Job *job, const VcOutcome *outcome)
{
  return vc_verdict_fails (outcome->verdict) && !outcome->complete
         && !(job->options->accepts && vc_verdict_proposes (outcome->verdict));
}

/* The first step that needs a person on the ref of a release. That spares its download. */
static VcRow *
find_obstacle (const Job *job, char *target)
{
  const VcCheckOptions options = { (char *[]){ target, NULL }, .affected_only = TRUE };
  g_autoptr (GPtrArray) rows = vc_check (job->context, job->operand, &options, NULL);
  for (guint i = 0; rows != NULL && i < rows->len; i++)
    if (needs_person (job, ((const VcRow *) rows->pdata[i])->outcome))
      return g_ptr_array_steal_index (rows, i);
  return NULL;
}

static char *
commit_message (const VcMove *move)
{
  const VcOutdated *outdated = move->outdated;
  GString *text = g_string_new (NULL);
  g_string_printf (text, "Update %s%s%s to %s\n", vc_outdated_name (outdated),
                   outdated->current != NULL ? " from " : "",
                   outdated->current != NULL ? outdated->current : "", move->to);
  gsize subject = text->len;
  for (guint i = 0; i < move->rebase->steps->len; i++)
    {
      const VcRebasedStep *step = move->rebase->steps->pdata[i];
      if (step->action != VC_REBASE_KEPT)
        g_string_append_printf (text, "%s%s: %s (%s)\n", text->len == subject ? "\n" : "",
                                step->row->step, vc_rebase_action_name (step->action),
                                vc_verdict_name (step->row->outcome->verdict));
    }
  return g_string_free (text, FALSE);
}

/* A failure here leaves files that later moves would build on, so it ends the run. */
static gboolean
record (Job *job, VcMove *move, GError **error)
{
  if (job->options->dry_run)
    return TRUE;
  if (job->committer != NULL && move->rebase->files->len > 0)
    {
      g_autofree char *message = commit_message (move);
      VcCommitId id;
      if (!vc_committer_commit (job->committer, move->rebase->files, message, &id, error))
        return FALSE;
      move->commit = g_strdup (id.text);
    }
  job->is_stale = TRUE;
  return TRUE;
}

static gboolean
is_within (const Job *job, const VcOutdated *outdated, const char *release)
{
  return job->options->fixed_numbers == 0
         || (outdated->version != NULL
             && vc_release_is_within (outdated->version, release, job->options->fixed_numbers));
}

static char *
reason_to_stay (const VcMoveOptions *options, const VcOutdated *outdated)
{
  if (outdated->version == NULL)
    return g_strdup ("its pin has no version to keep within");
  return g_strdup_printf ("it is another %s version",
                          options->fixed_numbers == 1 ? "major" : "minor");
}

/* Offline, it is no surprise that a download is missing. */
static gboolean
should_have_worked (const Job *job, const GError *failure)
{
  gboolean offline = vc_fetcher_settings (job->context->fetcher)->offline;
  return failure->code == VC_ERROR_SYSTEM || (failure->code == VC_ERROR_MISSING && !offline);
}

/* Tries the newer releases of @move, the newest first. */
static gboolean
move_pin (Job *job, VcMove *move, GError **error)
{
  const VcOutdated *outdated = move->outdated;
  if (job->is_stale && outdated->releases->len > 0)
    {
      if (!job->options->reload (job->operand, job->options->data, error))
        return FALSE;
      job->is_stale = FALSE;
    }
  g_autoptr (GError) unexpected = NULL;
  for (guint i = outdated->releases->len, tried = 0, failures = 0;
       i-- > 0 && failures < MOST_FAILURES && move->to == NULL;)
    {
      const char *release = outdated->releases->pdata[i];
      char *target = outdated->targets->pdata[i];
      if (!is_within (job, outdated, release))
        {
          hold (move, release, NULL, reason_to_stay (job->options, outdated));
          continue;
        }
      VcRow *obstacle = tried++ > 0 && outdated->has_steps ? find_obstacle (job, target) : NULL;
      g_autoptr (GError) failure = NULL;
      g_autoptr (VcRebase) rebase = obstacle == NULL ? try_rebase (job, target, &failure) : NULL;
      if (obstacle != NULL)
        hold (move, release, obstacle, NULL);
      else if (rebase == NULL)
        {
          /* The newest release is the one to name, since the others tend to fail like it. */
          if (failures++ == 0 || move->obstacle != NULL)
            hold (move, release, NULL, vc_error_explain (failure));
          if (unexpected == NULL && should_have_worked (job, failure))
            unexpected = g_steal_pointer (&failure);
        }
      else if (!rebase->finished)
        {
          VcRebasedStep *last = rebase->steps->pdata[rebase->steps->len - 1];
          hold (move, release, g_steal_pointer (&last->row), NULL);
        }
      else
        {
          move->to = release;
          move->rebase = g_steal_pointer (&rebase);
        }
    }
  vc_error_within (&unexpected, "%s", vc_outdated_name (outdated));
  vc_error_collect (&job->updates->failures, g_steal_pointer (&unexpected));
  return move->to == NULL || record (job, move, error);
}

/* Most pins move to the first release that they try. */
static void
fetch_ahead (const Job *job)
{
  g_autoptr (GArray) moves = g_array_new (FALSE, FALSE, sizeof (VcLikelyMove));
  for (guint i = 0; i < job->updates->outdated->len; i++)
    {
      const VcOutdated *outdated = job->updates->outdated->pdata[i];
      guint count = outdated->has_pin && outdated->pin != NULL ? outdated->releases->len : 0;
      while (count > 0 && !is_within (job, outdated, outdated->releases->pdata[count - 1]))
        count--;
      if (count > 0)
        g_array_append_vals (moves,
                             &(VcLikelyMove){ outdated->pin, outdated->releases->pdata[count - 1],
                                              outdated->has_steps, job->operand->files != NULL },
                             1);
    }
  vc_fetch_ahead (job->context, moves);
}

VcMoves *
vc_move_pins (const VcContext *context, VcOperand *operand, const VcMoveOptions *options,
              GError **error)
{
  g_autofree char *folder = operand->files != NULL ? g_strdup (operand->files->root)
                                                   : g_path_get_dirname (vc_operand_path (operand));
  g_autoptr (VcCommitter) committer = NULL;
  if (!vc_rebase_check_idle (operand, error)
      || (options->commits && (committer = vc_committer_new (folder, error)) == NULL))
    return NULL;
  GPtrArray *outdated = vc_outdated (context, operand, options->only, FALSE, error);
  if (outdated == NULL)
    return NULL;

  VcMoves *updates = g_new (VcMoves, 1);
  *updates
      = (VcMoves){ outdated, g_ptr_array_new_with_free_func (move_free), options->dry_run, NULL };
  vc_outdated_collect (outdated, &updates->failures);
  Job job = { context, operand, options, committer, updates, NULL, FALSE };
  fetch_ahead (&job);
  GError *failure = NULL;
  for (guint i = 0; failure == NULL && i < outdated->len; i++)
    {
      if (!((const VcOutdated *) outdated->pdata[i])->has_pin)
        continue;
      VcMove *move = g_new0 (VcMove, 1);
      move->outdated = outdated->pdata[i];
      g_ptr_array_add (updates->moves, move);
      move_pin (&job, move, &failure);
    }
  vc_error_collect (&updates->failures, failure);
  return updates;
}
