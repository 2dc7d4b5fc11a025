/* One series runs through the commits. For each commit, it first tries the step that the commit
 * came from, and keeps that step if it gives the commit's files. Otherwise it writes the commit as
 * a patch, and runs that. */
#include "jobs/edit/commits.h"

#include "base/error.h"
#include "jobs/edit/copied.h"
#include "jobs/edit/match.h"
#include "jobs/edit/variants.h"
#include "merge/patch-id.h"
#include "package/dependencies.h"
#include "package/worktree/repository.h"
#include "tree/changes.h"

#include <string.h>

#define LONGEST_NAME 52

typedef struct
{
  const VcEdited *edited;
  VcPackage *package;
  VcOwner *owner;
  VcSaved *saved;
  const GPtrArray *commits, *expected; /* VcStepCommits: the user's, and what the steps give now */
  const GPtrArray *matches;            /* for each of the first, one of the second or NULL */

  VcSeries series;
  GPtrArray *order;   /* VcPlacedSteps */
  GPtrArray *running; /* for each of those, the VcStep that does its work */
  GPtrArray *made;    /* the VcSteps that were made here */
  GHashTable *placed; /* the package's VcSteps that are in @order */
  GHashTable *counts; /* a VcStep to the number of commits that it gives now */

  const GPtrArray *goal; /* the VcChanges that the step at hand must make */
  gboolean fits;
} Plan;

static void
free_placed (gpointer data)
{
  VcPlacedStep *placed = data;
  g_free (placed->name);
  g_free (placed->preamble);
  g_free (placed->path);
  g_free (placed);
}

static VcPlacedStep *
place (const Plan *plan, const VcStep *step, VcStep *running)
{
  VcPlacedStep *placed = g_new0 (VcPlacedStep, 1);
  placed->step = step;
  g_ptr_array_add (plan->order, placed);
  g_ptr_array_add (plan->running, running);
  g_hash_table_add (plan->placed, (gpointer) step);
  return placed;
}

static gboolean
keep_if_goal (VcSeries *series, G_GNUC_UNUSED VcStep *step, VcOutcome *outcome,
              G_GNUC_UNUSED GError **error)
{
  Plan *plan = series->data;
  plan->fits
      = !vc_verdict_fails (outcome->verdict)
        && (outcome->kept ? vc_changes_equal (outcome->changes, plan->goal) : plan->goal->len == 0);
  /* Stopping leaves the series as it was. */
  return plan->fits;
}

/* Does @step make exactly @changes? If so, it becomes part of the series. A step that cannot be
 * tried counts as not making them. */
static gboolean
gives (Plan *plan, VcStep *step, const GPtrArray *changes)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();
  g_ptr_array_add (steps, step);
  plan->series.steps = steps;
  plan->goal = changes;
  plan->fits = FALSE;
  vc_series_run (&plan->series, NULL);
  plan->series.steps = NULL;
  return plan->fits;
}

static gboolean
refuse (const VcStepCommit *commit, const char *fault, const char *hint, GError **error)
{
  g_autofree char *subject = vc_message_subject (commit->message);
  vc_error_set (error, VC_ERROR_REFUSED, "the commit %s \"%s\" %s", commit->name, subject, fault);
  vc_error_hint (error, "%s", hint);
  return FALSE;
}

/* A step that changes nothing has no commit, and stays behind the step before it. This places such
 * steps, from @position up to the next one that has a commit. */
static gboolean
keep_idle_steps (Plan *plan, guint position, GError **error)
{
  g_autoptr (GPtrArray) nothing = g_ptr_array_new ();
  for (; position < plan->package->steps->len; position++)
    {
      VcStep *step = plan->package->steps->pdata[position];
      if (g_hash_table_contains (plan->counts, step))
        break;
      if (!gives (plan, step, nothing))
        {
          vc_step_fail (step, error,
                        "%s has no commit, since it changed nothing; with these "
                        "commits it would fail or change files",
                        step->name);
          vc_error_hint (error, "take that step out, or commit its change");
          return FALSE;
        }
      place (plan, step, step);
    }
  return TRUE;
}

/* If the commits from @index on are all the commits of one step, with their messages unchanged,
 * returns how many they are; else 0. */
static guint
count_unchanged (const Plan *plan, guint index)
{
  const VcStepCommit *match = plan->matches->pdata[index];
  guint count = GPOINTER_TO_UINT (g_hash_table_lookup (plan->counts, match->step));
  guint first;
  g_ptr_array_find ((GPtrArray *) plan->expected, match, &first);
  if (index + count > plan->commits->len || first + count > plan->expected->len)
    return 0;
  for (guint i = 0; i < count; i++)
    {
      const VcStepCommit *new = plan->commits->pdata[index + i];
      const VcStepCommit *old = plan->expected->pdata[first + i];
      if (plan->matches->pdata[index + i] != old || old->step != match->step
          || !vc_message_equal (new->message, old->message))
        return 0;
    }
  return count;
}

/* For a step of several mails: does each of the @count commits from @index still make the change of
 * its mail? */
static gboolean
has_same_parts (const Plan *plan, guint index, guint count)
{
  for (guint i = index; count > 1 && i < index + count; i++)
    {
      const VcStepCommit *new = plan->commits->pdata[i], *old = plan->matches->pdata[i];
      const VcDigest one = vc_changes_id (new->changes, FALSE);
      const VcDigest other = vc_changes_id (old->changes, FALSE);
      if (!vc_digest_equal (&one, &other))
        return FALSE;
    }
  return TRUE;
}

/* The combined changes of the @count commits from @index. Fails if a commit starts from a file
 * other than the one that the steps so far give. */
static GPtrArray *
changes_of (const Plan *plan, guint index, guint count, GError **error)
{
  g_autoptr (VcOverlay) all = vc_overlay_new (vc_overlay_tree (plan->series.result));
  for (guint i = index; i < index + count; i++)
    {
      const VcStepCommit *commit = plan->commits->pdata[i];
      for (guint j = 0; j < commit->changes->len; j++)
        {
          const VcChange *change = commit->changes->pdata[j];
          g_autoptr (VcFile) file = NULL;
          if (!vc_tree_read (vc_overlay_tree (all), change->path, &file, error))
            return NULL;
          if (vc_file_equal (file, change->before))
            continue;
          g_autofree char *fault
              = g_strdup_printf ("changes %s after `dependencies:` has", change->path);
          refuse (commit, fault, "move it before the commit that changes what the build downloads",
                  error);
          return NULL;
        }
      if (!vc_changes_replay (commit->changes, FALSE, all, error))
        return NULL;
    }
  return vc_overlay_changes (all);
}

/* A name for a file, from the subject of @message. */
static char *
name_for (const VcMessage *message)
{
  g_autofree char *subject = vc_message_subject (message);
  g_autofree char *ascii = g_str_to_ascii (subject, "C");
  GString *name = g_string_new (NULL);
  for (const char *at = ascii; *at != '\0' && name->len < LONGEST_NAME; at++)
    if (g_ascii_isalnum (*at) || *at == '_')
      g_string_append_c (name, g_ascii_tolower (*at));
    else if (name->len > 0 && !g_str_has_suffix (name->str, "-"))
      g_string_append_c (name, '-');
  g_string_truncate (name, name->len - (g_str_has_suffix (name->str, "-") ? 1 : 0));
  return g_string_free (name->len > 0 ? name : g_string_append (name, "change"), FALSE);
}

/* Fails if the build would discard a change of @commit. Those of @match, which may be NULL, are in
 * the patch already, and are let be. */
static gboolean
check_reaches_build (const Plan *plan, const VcStepCommit *commit, const VcStepCommit *match,
                     GError **error)
{
  for (guint i = 0; i < commit->changes->len; i++)
    {
      const VcChange *change = commit->changes->pdata[i];
      gboolean is_old = FALSE;
      for (guint j = 0; match != NULL && j < match->changes->len && !is_old; j++)
        {
          const VcChange *old = match->changes->pdata[j];
          is_old
              = strcmp (old->path, change->path) == 0 && vc_file_equal (old->after, change->after);
        }
      if (!is_old && !vc_package_check_not_replaced (plan->package, change->path, error))
        {
          vc_error_within (error, "the commit %s", commit->name);
          return FALSE;
        }
    }
  return TRUE;
}

/* Runs the new @step, and fails unless it gives the files of @commit. Takes over @step, which is
 * NULL after an error. */
static gboolean
prove (Plan *plan, VcStep *step, const VcStepCommit *commit, GError **error)
{
  if (step == NULL)
    {
      vc_error_within (error, "the commit %s", commit->name);
      return FALSE;
    }
  g_ptr_array_add (plan->made, step);
  if (!vc_check_spares_copied_patches (plan->package, commit->changes, error))
    return FALSE;
  if (!vc_package_is_source (plan->package)
      && !vc_package_check_patchable (plan->package, commit->changes, error))
    return FALSE;
  return gives (plan, step, commit->changes)
         || refuse (commit, "cannot be written as a patch that gives its files",
                    "split it, or leave a file out of it", error);
}

static gboolean
add_new (Plan *plan, const VcStepCommit *commit, GError **error)
{
  g_autofree char *preamble = vc_message_mail (commit->message);
  g_autofree char *name = name_for (commit->message);
  VcStep *step
      = vc_step_of_changes (plan->package->context, name, commit->changes, preamble, error);
  if (!prove (plan, step, commit, error))
    return FALSE;
  VcPlacedStep *placed = place (plan, NULL, step);
  placed->name = g_steal_pointer (&name);
  placed->preamble = g_steal_pointer (&preamble);
  placed->changes = commit->changes;
  return TRUE;
}

/* With @keeps_words, the patch keeps the text before its diff as it is. */
static gboolean
rewrite (Plan *plan, const VcStepCommit *commit, const VcStepCommit *match, gboolean keeps_words,
         GError **error)
{
  const VcStep *step = match->step;
  if (vc_step_is_fixed (step))
    return refuse (commit, "changes a patch that the build itself carries",
                   "leave that commit as it was, and put your change in a later one", error);
  VcTree *tree = vc_overlay_tree (plan->series.result);
  g_autofree char *preamble = keeps_words ? NULL : vc_message_mail (commit->message);
  const VcRefresh refresh = { .base = tree,
                              .effect = match->changes,
                              .tree = tree,
                              .changes = commit->changes,
                              .preamble = preamble };
  VcStep *rewritten = vc_owner_rewrite (plan->owner, step, refresh, error);
  if (!prove (plan, rewritten, commit, error))
    return FALSE;
  VcPlacedStep *placed = place (plan, step, rewritten);
  placed->path = vc_owner_replace_step (plan->owner, plan->saved->source, plan->saved->dependency,
                                        rewritten, NULL, error);
  return placed->path != NULL;
}

/* Makes a step of the commits from *@index on that belong together, and moves past them. */
static gboolean
take_commits (Plan *plan, guint *index, GError **error)
{
  const VcStepCommit *commit = plan->commits->pdata[*index];
  const VcStepCommit *match = plan->matches->pdata[*index];
  VcStep *step = match != NULL ? match->step : NULL;
  if (step != NULL && g_hash_table_contains (plan->placed, step))
    step = NULL;
  guint count = step != NULL ? count_unchanged (plan, *index) : 0;
  g_autoptr (GPtrArray) changes = changes_of (plan, *index, MAX (count, 1), error);
  if (changes == NULL)
    return FALSE;
  if (count > 0 && has_same_parts (plan, *index, count) && gives (plan, step, changes))
    {
      place (plan, step, step);
      *index += count;
      return keep_idle_steps (plan, step->position + 1, error);
    }
  (*index)++;
  if (!check_reaches_build (plan, commit, match, error)
      || !vc_owner_keep_to_version (plan->owner, plan->edited->source, error))
    return FALSE;
  if (step == NULL)
    return add_new (plan, commit, error);
  gboolean keeps_words = count == 1 && step->patch != NULL && step->patch->last_words.end == 0;
  return rewrite (plan, commit, match, keeps_words, error)
         && keep_idle_steps (plan, step->position + 1, error);
}

/* Fails unless `dependencies:`, run after the new steps, makes exactly the changes of @commit. If
 * that is NULL, it must make none. */
static gboolean
check_dependencies (const Plan *plan, const VcStepCommit *commit, GError **error)
{
  VcTree *tree = vc_overlay_tree (plan->series.result);
  g_autoptr (VcOverlay) wired = vc_overlay_new (tree);
  if (!vc_package_check_room (plan->package, tree, error)
      || !vc_dependencies_apply (&plan->series, wired, error))
    return FALSE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (wired);
  if (commit != NULL ? vc_changes_equal (changes, commit->changes) : changes->len == 0)
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED,
                "the commit that changes what the build downloads is gone, or is not what "
                "`dependencies:` gives after the others");
  vc_error_hint (error, "leave it as it was, and after those that change its files; `vendorctl "
                        "edit --git --dependency NAME` gives that dependency's steps as commits");
  return FALSE;
}

static gboolean
run_commits (Plan *plan, GError **error)
{
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  if (!vc_worktree_series (plan->edited->worktree, &plan->series, error))
    return FALSE;
  plan->series.steps = none;
  plan->series.handler = keep_if_goal;
  plan->series.data = plan;
  plan->series.quiet = TRUE;
  if (!vc_series_run (&plan->series, error) || !keep_idle_steps (plan, 0, error))
    return FALSE;
  const VcStepCommit *wiring = NULL;
  for (guint i = 0; i < plan->commits->len;)
    {
      const VcStepCommit *match = plan->matches->pdata[i];
      if (match != NULL && match->step == NULL)
        wiring = plan->commits->pdata[i++];
      else if (!take_commits (plan, &i, error))
        return FALSE;
    }
  for (guint i = 0; i < plan->package->steps->len; i++)
    {
      const VcStep *step = plan->package->steps->pdata[i];
      if (g_hash_table_contains (plan->counts, step) && !g_hash_table_contains (plan->placed, step)
          && !keep_idle_steps (plan, i + 1, error))
        return FALSE;
    }
  return !vc_package_is_source (plan->package) || check_dependencies (plan, wiring, error);
}

static gboolean
drop (const Plan *plan, const VcStep *step, GError **error)
{
  g_ptr_array_add (plan->saved->dropped, g_strdup (step->name));
  if (!vc_owner_keep_to_version (plan->owner, plan->edited->source, error))
    return FALSE;
  if (step->written != NULL)
    return vc_owner_drop_step (plan->owner, plan->saved->source, plan->saved->dependency,
                               step->written, FALSE, error);
  if (step->is_owned)
    return vc_owner_drop_patch (plan->owner, step->carried, error);
  if (plan->package->source != NULL)
    return vc_owner_drop_carried (plan->owner, plan->package, step, error);
  return vc_fail (error, VC_ERROR_REFUSED, "%s comes from the registry, so its commit must stay",
                  step->name);
}

/* Notes whether the order of the steps has changed. Fails if that moves one of the build's own
 * patches, which always come first and in the build's order. */
static gboolean
check_moves (const Plan *plan, GError **error)
{
  guint latest = 0;
  gboolean past_fixed = FALSE;
  for (guint i = 0; i < plan->order->len; i++)
    {
      const VcStep *step = ((const VcPlacedStep *) plan->order->pdata[i])->step;
      gboolean is_fixed = step != NULL && vc_step_is_fixed (step);
      gboolean has_moved = step != NULL && step->position < latest;
      if (is_fixed && (past_fixed || has_moved))
        {
          vc_error_set (error, VC_ERROR_REFUSED,
                        "the build itself carries %s, so its commit cannot move", step->name);
          vc_error_hint (error, "put your commits after those of the build's patches");
          return FALSE;
        }
      past_fixed |= !is_fixed;
      plan->saved->reordered |= has_moved;
      if (step != NULL)
        latest = MAX (latest, step->position);
    }
  return TRUE;
}

static gboolean
write_steps (const Plan *plan, GError **error)
{
  for (guint i = 0; i < plan->package->steps->len; i++)
    {
      const VcStep *step = plan->package->steps->pdata[i];
      if (!g_hash_table_contains (plan->placed, step) && !drop (plan, step, error))
        return FALSE;
    }
  if (!check_moves (plan, error))
    return FALSE;
  gboolean only_moves = plan->made->len == 0 && plan->saved->dropped->len == 0;
  if (only_moves && !plan->saved->reordered)
    return TRUE;
  if (!vc_owner_arrange (plan->owner, plan->package, plan->order, error)
      || (plan->edited->source != NULL
          && !vc_check_variants_with (plan->edited, plan->running, only_moves, error)))
    return FALSE;
  for (guint i = 0; i < plan->order->len; i++)
    {
      const VcPlacedStep *placed = plan->order->pdata[i];
      if (placed->path != NULL)
        g_ptr_array_add (plan->saved->patches, g_strdup (placed->path));
    }
  vc_owner_name_heirs (plan->owner, plan->package->context->progress);
  return vc_owner_commit (plan->owner, error);
}

static gboolean
are_equal (const GPtrArray *commits, const GPtrArray *expected)
{
  for (guint i = 0; commits->len == expected->len && i < commits->len; i++)
    {
      const VcStepCommit *new = commits->pdata[i], *old = expected->pdata[i];
      if (!vc_message_equal (new->message, old->message)
          || !vc_changes_equal (new->changes, old->changes))
        return FALSE;
    }
  return commits->len == expected->len;
}

/* Fails if the steps have changed since the commits were made from them. Saving the commits would
 * undo those changes. */
static gboolean
check_steps_unchanged (const VcEdited *edited, const GPtrArray *commits, const GPtrArray *expected,
                       GError **error)
{
  const VcWorktree *worktree = edited->worktree;
  gboolean was_saved = edited->changes->len == 0 && are_equal (commits, expected);
  if (was_saved || vc_repository_was_made_of (worktree, expected))
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED,
                "the pin or the steps have changed since the commits in %s were made of them",
                worktree->root);
  vc_error_hint (error,
                 "`vendorctl %s --force` makes them again, and sets yours aside in a branch to "
                 "cherry-pick from",
                 worktree->kind == VC_WORKTREE_CHECKOUT ? "edit" : "apply");
  return FALSE;
}

gboolean
vc_commits_record (const VcEdited *edited, VcOwner *owner, VcSaved *saved, GError **error)
{
  g_autoptr (GPtrArray) commits = vc_repository_read (edited->worktree, error);
  g_autoptr (GPtrArray) expected
      = commits != NULL ? vc_repository_expected (edited->worktree, error) : NULL;
  if (expected == NULL || !check_steps_unchanged (edited, commits, expected, error)
      || !vc_owner_choose (owner, saved->dependency, FALSE, error))
    return FALSE;
  saved->commits = commits->len;

  g_autoptr (GPtrArray) matches = vc_commits_match (commits, expected);
  g_autoptr (GPtrArray) order = g_ptr_array_new_with_free_func (free_placed);
  g_autoptr (GPtrArray) running = g_ptr_array_new ();
  g_autoptr (GPtrArray) made = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_step_free);
  g_autoptr (GHashTable) placed = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) counts = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < expected->len; i++)
    {
      VcStep *step = ((const VcStepCommit *) expected->pdata[i])->step;
      guint count = GPOINTER_TO_UINT (g_hash_table_lookup (counts, step));
      g_hash_table_insert (counts, step, GUINT_TO_POINTER (count + 1));
    }
  Plan plan = { edited,  edited->worktree->package,
                owner,   saved,
                commits, expected,
                matches, .order = order,
                running, made,
                placed,  counts };
  gboolean done = run_commits (&plan, error) && write_steps (&plan, error);
  vc_series_clear (&plan.series);
  return done;
}

VcEdited *
vc_commits_choose (const GPtrArray *all, GError **error)
{
  VcEdited *any = NULL, *unsaved = NULL;
  for (guint i = 0; i < all->len; i++)
    {
      VcEdited *edited = all->pdata[i];
      const char *root = edited->worktree->root;
      if (!vc_repository_is_ours (root))
        continue;
      if (any == NULL || edited->changes->len > 0)
        any = edited;
      if (!vc_repository_is_unsaved (root))
        continue;
      if (unsaved != NULL)
        {
          vc_error_set (error, VC_ERROR_INVALID, "both %s and %s have commits to save",
                        unsaved->worktree->root, root);
          vc_error_hint (error, "choose with --only SOURCE or --dependency NAME");
          return NULL;
        }
      unsaved = edited;
    }
  if (any == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "no tree has a repository that vendorctl made");
      vc_error_hint (error, "`vendorctl apply --git` or `vendorctl edit --git` makes one");
    }
  return unsaved != NULL ? unsaved : any;
}
