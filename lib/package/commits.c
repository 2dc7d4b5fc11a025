#include "package/commits.h"

#include "base/error.h"
#include "package/dependencies.h"
#include "patch/apply.h"
#include "patch/select.h"
#include "tree/changes.h"

#include <string.h>

typedef struct
{
  GPtrArray *commits;
  VcCommitsForm form;
} Commits;

VcStepCommit *
vc_step_commit_new (const char *name, VcMessage *message, GPtrArray *changes)
{
  VcStepCommit *commit = g_new (VcStepCommit, 1);
  vc_message_complete (message, name);
  *commit = (VcStepCommit){ message, g_ptr_array_ref (changes), NULL, g_strdup (name) };
  return commit;
}

void
vc_step_commit_free (VcStepCommit *commit)
{
  vc_message_free (commit->message);
  g_ptr_array_unref (commit->changes);
  g_free (commit->name);
  g_free (commit);
}

/* @mail is the step's patch or a part of it; NULL for another kind of step. */
static VcMessage *
message_of (const VcStep *step, const VcPatch *mail, VcCommitsForm form)
{
  const char *why = vc_node_text (step->node, "why");
  if (step->backport != NULL)
    {
      VcMessage *message = vc_backport_message (step->backport);
      vc_message_add (message, why);
      return message;
    }
  VcSpan span = { 0 };
  if (mail != NULL && mail->files->len > 0)
    span = ((const VcFileDiff *) mail->files->pdata[0])->head;
  const char *text = mail != NULL ? vc_text_of (mail->text, NULL) : "";
  g_autofree char *head = g_strndup (text + span.start, span.end - span.start);
  VcMessage *message = vc_message_parse (head);
  /* The header may have the `why` already, since `save` puts it there. A mail keeps its author's
   * message as it is, except in an export. */
  gboolean has_why = why != NULL && strstr (head, why) != NULL;
  if (!has_why && (form == VC_COMMITS_FOR_EXPORT || message->author == NULL))
    vc_message_add (message, why);
  return message;
}

static void
add_commit (const Commits *all, VcStep *step, const VcPatch *mail, GPtrArray *changes)
{
  if (changes->len == 0)
    return;
  VcStepCommit *commit
      = vc_step_commit_new (step->name, message_of (step, mail, all->form), changes);
  commit->step = step;
  g_ptr_array_add (all->commits, commit);
}

static gboolean
add_mails (const VcSeries *series, VcStep *step, const GPtrArray *mails, const VcOutcome *outcome,
           GError **error)
{
  g_autoptr (VcOverlay) so_far = vc_overlay_new (vc_overlay_tree (series->result));
  for (guint i = 0; i < mails->len; i++)
    {
      const VcPatch *mail = mails->pdata[step->options.reverse ? mails->len - 1 - i : i];
      g_autoptr (VcOverlay) part = vc_overlay_new (vc_overlay_tree (so_far));
      VcVerdict verdict;
      if (!vc_patch_apply (mail, &step->options, part, &verdict, NULL, error))
        return FALSE;
      g_autoptr (GPtrArray) changes = vc_overlay_changes (part);
      add_commit (series->data, step, mail, changes);
      vc_overlay_fold (part, so_far);
    }
  g_autoptr (GPtrArray) all = vc_overlay_changes (so_far);
  return vc_changes_equal (all, outcome->changes)
         || vc_fail (error, VC_ERROR_CONFLICT, "one by one, the mails of %s give another result",
                     step->name);
}

static gboolean
add_step (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  if (!vc_series_insist (series, step, outcome, error))
    return FALSE;
  if (!outcome->kept || outcome->changes->len == 0)
    return TRUE;
  g_autoptr (GPtrArray) mails = step->patch != NULL ? vc_patch_split (step->patch) : NULL;
  if (mails != NULL && mails->len > 1)
    return add_mails (series, step, mails, outcome, error);
  add_commit (series->data, step, step->patch, outcome->changes);
  return TRUE;
}

/* The state of a source's tree while its `dependencies:` are turned into commits. */
typedef struct
{
  const VcSeries *series;
  GPtrArray *commits;
  VcOverlay *entries;   /* on the series' result: the entries that are done */
  VcOverlay *committed; /* on the same: what the commits so far give */

  guint count;        /* how many steps of the entry at hand are to run */
  VcMessage *message; /* of the last of those */
} Wiring;

/* Adds a commit from what is committed so far to @state, an overlay on the series' result. Takes
 * over @message. */
static gboolean
commit_state (const Wiring *wiring, VcOverlay *state, const char *name, VcMessage *message,
              GError **error)
{
  g_autoptr (VcMessage) owned = message;
  g_autoptr (GPtrArray) old = vc_overlay_changes (wiring->committed);
  g_autoptr (GPtrArray) new = vc_overlay_changes (state);
  g_autoptr (VcOverlay) part = vc_overlay_new (vc_overlay_tree (wiring->committed));
  if (!vc_changes_replay (old, TRUE, part, error) || !vc_changes_replay (new, FALSE, part, error))
    return FALSE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (part);
  vc_overlay_fold (part, wiring->committed);
  if (changes->len > 0)
    g_ptr_array_add (wiring->commits, vc_step_commit_new (name, g_steal_pointer (&owned), changes));
  return TRUE;
}

static gboolean
run_first_steps (VcSeries *series, gpointer data, GError **error)
{
  Wiring *wiring = data;
  const VcPackage *package = series->package;
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();
  for (guint i = 0; i < package->carried_count + wiring->count; i++)
    g_ptr_array_add (steps, package->steps->pdata[i]);
  if (wiring->count > 0 && wiring->message == NULL)
    {
      const VcStep *last = steps->pdata[steps->len - 1];
      wiring->message = message_of (last, last->patch, VC_COMMITS_FOR_EXPORT);
    }
  series->steps = steps;
  series->quiet = TRUE;
  gboolean ran = vc_series_run (series, error);
  series->steps = package->steps;
  return ran;
}

/* Carries out @entry with just its first @count steps, and commits that. */
static gboolean
commit_entry (Wiring *wiring, const VcDependency *entry, guint count, GError **error)
{
  g_autoptr (GPtrArray) done = vc_overlay_changes (wiring->entries);
  g_autoptr (VcOverlay) state = vc_overlay_new (vc_overlay_tree (wiring->series->result));
  vc_overlay_take (state, done);
  g_autoptr (VcDependencies) dependencies = vc_dependencies_new (wiring->series, state, error);
  wiring->count = count;
  gboolean changed = dependencies != NULL
                     && vc_dependencies_change (dependencies, entry->name,
                                                count > 0 ? run_first_steps : NULL, wiring, error);
  g_autoptr (VcMessage) message = g_steal_pointer (&wiring->message);
  if (!changed)
    return FALSE;
  const char *what = "change what the build downloads";
  if (count > 0)
    what = ((const VcRecipeStep *) entry->steps->pdata[count - 1])->name;
  g_autofree char *name = g_strdup_printf ("%s: %s", entry->name, what);
  if (message == NULL)
    message = vc_message_new (NULL, NULL);
  if (!commit_state (wiring, state, name, g_steal_pointer (&message), error))
    return FALSE;
  if (count == entry->steps->len)
    {
      vc_overlay_unref (wiring->entries);
      wiring->entries = g_steal_pointer (&state);
    }
  return TRUE;
}

static gboolean
commit_entries (Wiring *wiring, GError **error)
{
  const GPtrArray *entries = wiring->series->package->source->dependencies;
  for (guint i = 0; i < entries->len; i++)
    {
      const VcDependency *entry = entries->pdata[i];
      if (!vc_dependency_changes_tree (entry))
        continue;
      for (guint count = MIN (1, entry->steps->len); count <= entry->steps->len; count++)
        if (!commit_entry (wiring, entry, count, error))
          return FALSE;
    }
  return TRUE;
}

static gboolean
has_dependency_steps (const VcSource *source)
{
  g_autoptr (GPtrArray) steps = vc_source_all_steps (source);
  return steps->len > source->steps->len;
}

static gboolean
add_dependencies (const VcSeries *series, const Commits *all, GError **error)
{
  VcTree *tree = vc_overlay_tree (series->result);
  g_autoptr (VcOverlay) wired = vc_overlay_new (tree);
  if (!vc_dependencies_apply (series, wired, error))
    return FALSE;
  Wiring wiring = { series, all->commits, vc_overlay_new (tree), vc_overlay_new (tree), 0, NULL };
  gboolean apart
      = all->form == VC_COMMITS_FOR_EXPORT && has_dependency_steps (series->package->source);
  gboolean added
      = (!apart || commit_entries (&wiring, error))
        && commit_state (&wiring, wired, "dependencies",
                         vc_message_new (NULL, "Change what the build downloads."), error);
  vc_overlay_unref (wiring.entries);
  vc_overlay_unref (wiring.committed);
  return added;
}

GPtrArray *
vc_series_commits (VcSeries *series, VcCommitsForm form, GError **error)
{
  g_autoptr (GPtrArray) commits
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_step_commit_free);
  Commits all = { commits, form };
  series->handler = add_step;
  series->data = &all;
  gboolean is_source = vc_package_is_source (series->package);
  gboolean done
      = vc_series_run (series, error) && (!is_source || add_dependencies (series, &all, error));
  series->data = NULL;
  return done ? g_steal_pointer (&commits) : NULL;
}
