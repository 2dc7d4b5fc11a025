/* The request has these under "answers":
 *   accepts        whether --accept-proposals was given
 *   shown          the set of the questions whose proposals were shown
 *   skipped, kept  sets of steps
 *   stopped        the step of the last stop, and `proposes` whether it had a proposal */
#include "jobs/rebase/rebase-answers.h"

#include "base/error.h"
#include "base/path.h"
#include "jobs/check/resolutions.h"
#include "jobs/rebase/rebase-folder.h"
#include "jobs/rebase/rebase-question.h"

struct VcAnswers
{
  char *folder;
  const json_t *request;
  json_t *said; /* what "answers" is to be, once this run's stop has been shown */
  VcResume resume;
  gboolean is_alone;
  gboolean is_past_stop; /* this run has taken the files of the last stop */
  GHashTable *named;     /* a step's digest to the number of steps so far that have it */
  GHashTable *taken;     /* the paths of the questions whose files this run has taken */
  VcResolutions *resolutions;
};

static gboolean
has (const VcAnswers *answers, const char *set, const char *member)
{
  return json_object_get (json_object_get (answers->said, set), member) != NULL;
}

static void
add (VcAnswers *answers, const char *set, const char *member)
{
  if (!json_is_object (json_object_get (answers->said, set)))
    json_object_set_new (answers->said, set, json_object ());
  json_object_set_new (json_object_get (answers->said, set), member, json_true ());
}

static gboolean
answer_stop (VcAnswers *answers, GError **error)
{
  const char *stopped = vc_json_get_text (answers->said, "stopped");
  if (stopped == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "it is not known at which step the rebase has stopped");
      vc_error_hint (error, "`vendorctl rebase --continue` goes on to the next one that needs you");
      return FALSE;
    }
  if (answers->resume == VC_RESUME_KEEP
      && !json_is_true (json_object_get (answers->said, "proposes")))
    {
      vc_error_set (error, VC_ERROR_INVALID, "the step that stopped has no proposal to turn down");
      vc_error_hint (error, "resolve its conflicts, and run `vendorctl rebase --continue`");
      return FALSE;
    }
  add (answers, answers->resume == VC_RESUME_SKIP ? "skipped" : "kept", stopped);
  return TRUE;
}

VcAnswers *
vc_answers_new (const VcOperand *operand, json_t *request, const json_t *earlier,
                const VcRebaseOptions *options, GError **error)
{
  const json_t *said = json_object_get (earlier, "answers");
  g_autoptr (VcAnswers) answers = g_new (VcAnswers, 1);
  *answers = (VcAnswers){ .folder = vc_rebase_folder_path (operand),
                          .request = request,
                          .said = json_is_object (said) ? json_deep_copy (said) : json_object (),
                          .resume = options->resume,
                          .is_alone = options->is_alone,
                          .named = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                          .taken = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                          .resolutions = vc_resolutions_new (operand) };
  if (options->accepts)
    json_object_set_new (answers->said, "accepts", json_true ());
  json_object_set_new (request, "answers", json_deep_copy (answers->said));
  if ((options->resume == VC_RESUME_SKIP || options->resume == VC_RESUME_KEEP)
      && !answer_stop (answers, error))
    return NULL;
  return g_steal_pointer (&answers);
}

void
vc_answers_free (VcAnswers *answers)
{
  g_free (answers->folder);
  json_decref (answers->said);
  g_hash_table_unref (answers->named);
  g_hash_table_unref (answers->taken);
  vc_resolutions_free (answers->resolutions);
  g_free (answers);
}

char *
vc_answers_name_step (VcAnswers *answers, const VcSeries *series, const VcStep *step,
                      GError **error)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  if (series->package->source != NULL)
    vc_hasher_add_text (hasher, series->package->source->name);
  vc_hasher_add_text (hasher, series->package->name);
  vc_hasher_add_text (hasher, step->name);
  if (!vc_step_hash (step, hasher, error))
    return NULL;
  VcDigest digest = vc_hasher_finish (hasher);
  VcHex hex = vc_digest_hex (&digest);
  guint number = GPOINTER_TO_UINT (g_hash_table_lookup (answers->named, hex.text)) + 1;
  g_hash_table_insert (answers->named, g_strdup (hex.text), GUINT_TO_POINTER (number));
  return g_strdup_printf ("%s-%u", hex.text, number);
}

gboolean
vc_answers_have_person (const VcAnswers *answers)
{
  return !answers->is_alone;
}

gboolean
vc_answers_skips (const VcAnswers *answers, const char *id)
{
  return has (answers, "skipped", id);
}

gboolean
vc_answers_keeps (const VcAnswers *answers, const char *id)
{
  return has (answers, "kept", id);
}

/* The outcome of a patch or a backport by git's rules alone. */
static VcOutcome *
merge_plainly (const VcSeries *series, const VcStep *step, GError **error)
{
  g_autoptr (VcOutcome) plain = vc_outcome_new ();
  plain->merge = vc_series_merge (series, step, VC_RULES_SAFE, error);
  if (plain->merge == NULL)
    return NULL;
  vc_outcome_follow_merge (plain);
  if (vc_verdict_applies (plain->verdict))
    plain->verdict = VC_VERDICT_MERGES;
  else if (plain->verdict == VC_VERDICT_UPSTREAMED)
    vc_outcome_set (plain, VC_VERDICT_CONFLICT, g_strdup ("a merge finds nothing left to change"));
  return g_steal_pointer (&plain);
}

/* Has a person begun to resolve the conflicts of @outcome? */
static gboolean
is_begun (const VcAnswers *answers, const VcSeries *series, const VcStep *step,
          const VcOutcome *outcome)
{
  if (vc_outcome_conflicts (outcome)->len == 0)
    return FALSE;
  g_autoptr (VcQuestion) question = vc_question_new (answers->folder, series, step, outcome, NULL);
  return question != NULL && vc_question_is_begun (question);
}

gboolean
vc_answers_prepare (VcAnswers *answers, const char *id, const VcSeries *series, const VcStep *step,
                    VcOutcome *outcome, GError **error)
{
  gboolean goes_on = answers->resume != VC_RESUME_NONE, keeps = vc_answers_keeps (answers, id);
  if (outcome->merge == NULL || (goes_on && is_begun (answers, series, step, outcome)))
    return TRUE;

  /* A rebase may also have been stopped by a release that had only git's rules. */
  gboolean has_base = step->backport != NULL || (step->patch != NULL && series->effect != NULL);
  if (goes_on && has_base && outcome->verdict > VC_VERDICT_MOVED)
    {
      g_autoptr (VcOutcome) plain = merge_plainly (series, step, error);
      if (plain == NULL)
        return FALSE;
      gboolean proposes
          = vc_verdict_proposes (outcome->verdict) || vc_outcome_doubts (outcome)->len > 0;
      if ((keeps && proposes) || is_begun (answers, series, step, plain))
        {
          vc_outcome_swap (outcome, plain);
          return TRUE;
        }
    }
  return keeps || vc_resolutions_recall (answers->resolutions, series, step, outcome, error);
}

static void
note_stop (VcAnswers *answers, const char *id, const VcQuestion *question)
{
  json_object_set_new (answers->said, "stopped", json_string (id));
  json_object_set_new (answers->said, "proposes", json_boolean (question->proposes));
  if (question->proposes)
    add (answers, "shown", vc_path_name (question->path));
}

gboolean
vc_answers_take (VcAnswers *answers, const char *id, const VcSeries *series, const VcStep *step,
                 VcOutcome *outcome, VcRebase *rebase, GError **error)
{
  g_autoptr (VcQuestion) question = vc_question_new (answers->folder, series, step, outcome, error);
  if (question == NULL)
    return FALSE;
  gboolean accepts = json_is_true (json_object_get (answers->said, "accepts"));
  /* Once it is written out, a person may have edited it. */
  gboolean is_asked = !accepts || !vc_verdict_proposes (outcome->verdict)
                      || g_file_test (question->path, G_FILE_TEST_EXISTS);
  if (is_asked && answers->is_alone)
    return FALSE;
  if (is_asked
      && !(vc_rebase_folder_make (answers->folder, answers->request, error)
           && vc_question_ask (question, answers->folder, rebase->unresolved, error)))
    return FALSE;

  gboolean is_unseen
      = question->proposes && !accepts && !has (answers, "shown", vc_path_name (question->path));
  if (rebase->unresolved->len > 0 || is_unseen)
    {
      note_stop (answers, id, question);
      if (question->proposes)
        rebase->proposal = vc_question_show (question, series, step, outcome, error);
      return FALSE;
    }
  g_autoptr (GPtrArray) changes = vc_overlay_changes (question->result);
  if (is_asked && outcome->merge != NULL)
    vc_resolutions_note (answers->resolutions, series, step, outcome->merge, changes);
  vc_outcome_set_changes (outcome, changes);
  g_hash_table_add (answers->taken, g_strdup (question->path));
  if (g_strcmp0 (id, vc_json_get_text (answers->said, "stopped")) == 0)
    answers->is_past_stop = TRUE;
  return TRUE;
}

gboolean
vc_answers_save (const VcAnswers *answers, GError **error)
{
  g_autoptr (json_t) stored = NULL;
  if (!vc_rebase_request_read (answers->folder, &stored, error))
    return FALSE;
  if (stored == NULL || json_equal (json_object_get (stored, "answers"), answers->said))
    return TRUE;
  json_object_set (stored, "answers", answers->said);
  return vc_rebase_request_write (answers->folder, stored, error);
}

void
vc_answers_forget_stop (const VcAnswers *answers)
{
  g_autoptr (json_t) stored = NULL;
  if (answers->is_past_stop && answers->resume == VC_RESUME_CONTINUE
      && vc_rebase_request_read (answers->folder, &stored, NULL)
      && json_object_del (json_object_get (stored, "answers"), "stopped") == 0)
    vc_rebase_request_write (answers->folder, stored, NULL);
}

void
vc_answers_remember (const VcAnswers *answers, VcBatch *batch, VcProgress *progress)
{
  vc_resolutions_save (answers->resolutions, batch, progress);
}

gboolean
vc_answers_rescue (const VcAnswers *answers, VcProgress *progress, GError **error)
{
  return answers->resume == VC_RESUME_NONE
         || vc_rebase_folder_rescue (answers->folder, answers->taken, progress, error);
}
