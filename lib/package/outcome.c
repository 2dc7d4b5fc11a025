#include "package/outcome.h"

#include "git/history.h"

VcOutcome *
vc_outcome_new (void)
{
  VcOutcome *outcome = g_rc_box_new0 (VcOutcome);
  outcome->changes = g_ptr_array_new ();
  outcome->files = g_ptr_array_new_with_free_func (g_free);
  outcome->needs = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_commit_free);
  return outcome;
}

VcOutcome *
vc_outcome_ref (VcOutcome *outcome)
{
  return g_rc_box_acquire (outcome);
}

static void
clear_outcome (gpointer data)
{
  VcOutcome *outcome = data;
  g_ptr_array_unref (outcome->changes);
  g_clear_pointer (&outcome->merge, vc_merge_free);
  g_clear_error (&outcome->problem);
  g_free (outcome->message);
  g_ptr_array_unref (outcome->files);
  g_free (outcome->renamed);
  g_ptr_array_unref (outcome->needs);
}

void
vc_outcome_unref (VcOutcome *outcome)
{
  g_rc_box_release_full (outcome, clear_outcome);
}

void
vc_outcome_swap (VcOutcome *a, VcOutcome *b)
{
  VcOutcome held = *a;
  *a = *b;
  *b = held;
}

void
vc_outcome_set (VcOutcome *outcome, VcVerdict verdict, char *message)
{
  outcome->verdict = verdict;
  outcome->kept = vc_verdict_applies (verdict) || verdict == VC_VERDICT_REVIEW;
  outcome->complete = !vc_verdict_fails (verdict);
  g_free (outcome->message);
  outcome->message = message;
}

void
vc_outcome_set_changes (VcOutcome *outcome, GPtrArray *changes)
{
  g_ptr_array_ref (changes);
  g_ptr_array_unref (outcome->changes);
  outcome->changes = changes;
}

/* The message for @merge. A report shows the conflicting lines itself, so this has only the rest.
 * NULL if there is nothing more to say. */
static char *
explain (const VcMerge *merge)
{
  GString *text = g_string_new (merge->partly ? "some of its hunks are there already" : NULL);
  if (merge->partly && merge->conflicts->len == 0 && merge->doubts->len == 0)
    g_string_append (text, ", and `vendorctl rebase` keeps the others");
  for (guint i = 0; merge->conflicts->len == 0 && i < merge->doubts->len; i++)
    {
      const VcDoubt *doubt = merge->doubts->pdata[i];
      g_string_append_printf (text, "%s%s", text->len > 0 ? "\n" : "", doubt->path);
      if (doubt->line > 0)
        g_string_append_printf (text, ":%u", doubt->line);
      g_string_append_printf (text, ": %s; %s", doubt->rule, doubt->why);
    }
  for (guint i = 0; i < merge->conflicts->len; i++)
    {
      const VcMergedFile *file = merge->conflicts->pdata[i];
      if (vc_merged_file_line (file) == 0)
        g_string_append_printf (text, "%s%s %s", text->len > 0 ? "\n" : "", file->path,
                                file->problem);
    }
  return g_string_free (text, text->len == 0);
}

void
vc_outcome_follow_merge (VcOutcome *outcome)
{
  const VcMerge *merge = outcome->merge;
  VcVerdict verdict = merge->verdict;
  if (verdict == VC_VERDICT_REVIEW && merge->changes->len == 0)
    verdict = VC_VERDICT_PROBABLY;
  else if (verdict != VC_VERDICT_REVIEW && merge->partly && merge->conflicts->len == 0)
    verdict = VC_VERDICT_PARTLY;
  vc_outcome_set (outcome, verdict, explain (merge));
  vc_outcome_set_changes (outcome, merge->changes);
  outcome->complete = merge->conflicts->len == 0 && merge->doubts->len == 0;

  const GPtrArray *named = merge->conflicts->len > 0 ? merge->conflicts : merge->files;
  g_ptr_array_set_size (outcome->files, 0);
  for (guint i = 0; i < named->len; i++)
    g_ptr_array_add (outcome->files, g_strdup (((const VcMergedFile *) named->pdata[i])->path));
}

const GPtrArray *
vc_outcome_conflicts (const VcOutcome *outcome)
{
  static const GPtrArray none = { 0 };
  gboolean shown = outcome->merge != NULL && vc_verdict_fails (outcome->verdict)
                   && outcome->verdict != VC_VERDICT_BLOCKED;
  return shown ? outcome->merge->conflicts : &none;
}

const GPtrArray *
vc_outcome_doubts (const VcOutcome *outcome)
{
  static const GPtrArray none = { 0 };
  return outcome->merge != NULL && vc_verdict_fails (outcome->verdict) ? outcome->merge->doubts
                                                                       : &none;
}

void
vc_outcome_shrink (VcOutcome *outcome)
{
  g_ptr_array_unref (outcome->changes);
  outcome->changes = g_ptr_array_new ();
  if (vc_outcome_conflicts (outcome)->len == 0)
    g_clear_pointer (&outcome->merge, vc_merge_free);
}
