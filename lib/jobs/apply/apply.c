#include "jobs/apply/apply.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/setting.h"
#include "jobs/apply/renewal.h"
#include "jobs/apply/status.h"
#include "package/prefetch.h"
#include "package/worktree/repository.h"
#include "package/worktree/sources.h"

#include <stdlib.h>
#include <string.h>

typedef struct
{
  VcRenewal renewal;
  gboolean current;
  GError *error;
} Job;

typedef struct
{
  const VcContext *context;
  const VcRecipe *recipe;
  const VcApplyOptions *options;
  gint64 time;
  Job *jobs; /* one for each source */
  guint count;
  gboolean prepares_inner; /* it is the turn of the sources that lie inside others */
} Run;

static gboolean
time_for_new_pins (gint64 *time, GError **error)
{
  const char *epoch = vc_setting ("SOURCE_DATE_EPOCH", NULL);
  *time = g_get_real_time ();
  if (epoch == NULL)
    return TRUE;
  if (!g_ascii_string_to_signed (epoch, 10, 0, G_MAXINT64 / G_USEC_PER_SEC, time, NULL))
    return vc_fail (error, VC_ERROR_INVALID, "SOURCE_DATE_EPOCH is \"%s\", not a number of seconds",
                    epoch);
  *time *= G_USEC_PER_SEC;
  return TRUE;
}

static gboolean
open_job (gsize index, gpointer data, GError **error)
{
  const Run *run = data;
  Job *job = &run->jobs[index];
  const VcSource *source = run->recipe->sources->pdata[index];
  const VcApplyOptions *options = run->options;
  job->renewal = (VcRenewal){ .options = options, .time = run->time };
  job->renewal.worktree
      = vc_worktree_of_source (run->context, source, options->output, options->in_place, error);
  if (job->renewal.worktree == NULL)
    return FALSE;
  if (options->in_place)
    vc_worktree_accept_origin (job->renewal.worktree);
  const char *override = job->renewal.worktree->package->pin->stand_in;
  if (override != NULL)
    vc_say (run->context->progress, VC_SAY_NOTICE,
            "%s: --source puts %s in place of the pin; it is not verified", source->name, override);
  const char *root = job->renewal.worktree->root;
  if (options->in_place && vc_repository_is_ours (root))
    return vc_fail (error, VC_ERROR_REFUSED,
                    "--in-place is not for %s, which `apply --git` has made", root);
  return (!options->git || vc_repository_check_room (root, error))
         && vc_renewal_check (&job->renewal, &job->current, error)
         && (job->current || vc_repository_check_saved (root, options->force, error));
}

static gboolean
is_inner (const Job *job)
{
  const VcSource *source = job->renewal.worktree->package->source;
  return source->outermost != source->into;
}

/* Will the outer tree's plan remove every file in the folder of @inner? The folder then counts as
 * not existing. */
static gboolean
is_cleared_away (const Run *run, VcWorktree *inner)
{
  if (inner->stamp != NULL || !inner->exists || !vc_worktree_scan (inner, FALSE, NULL))
    return FALSE;
  for (const Job *job = run->jobs; job < run->jobs + run->count; job++)
    {
      const char *folder = vc_path_below (inner->root, job->renewal.worktree->root);
      const GPtrArray *removed = is_inner (job) ? NULL : job->renewal.plan.removed;
      if (folder == NULL || removed == NULL)
        continue;
      guint count = 0;
      for (guint i = 0; i < removed->len; i++)
        count += vc_path_below (removed->pdata[i], folder) != NULL;
      return count > 0 && count == inner->disk.files->entries->len;
    }
  return FALSE;
}

/* Goes on after a failure, so that one run names them all. */
static gboolean
prepare_job (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Run *run = data;
  Job *job = &run->jobs[index];
  if (job->current || is_inner (job) != run->prepares_inner)
    return TRUE;
  VcWorktree *worktree = job->renewal.worktree;
  if (run->prepares_inner && is_cleared_away (run, worktree))
    {
      worktree->exists = FALSE;
      vc_scan_clear (&worktree->disk);
    }
  vc_renewal_prepare (&job->renewal, &job->error);
  return TRUE;
}

static gboolean
finish_job (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  Job *job = &((const Run *) data)->jobs[index];
  if (!job->current)
    vc_renewal_finish (&job->renewal);
  return TRUE;
}

/* Not even --force may delete the recipe, or a file of its steps. */
static gboolean
check_inputs_survive (const Run *run, const Job *job, GError **error)
{
  const GPtrArray *removed = job->renewal.plan.removed;
  if (removed == NULL || removed->len == 0)
    return TRUE;
  g_autofree char *root = vc_recipe_absolute (job->renewal.worktree->root);
  g_autoptr (GPtrArray) inputs = vc_apply_inputs (run->context, run->recipe);
  for (guint i = 0; i < inputs->len; i++)
    {
      const char *path = vc_path_below (inputs->pdata[i], root);
      if (path != NULL
          && bsearch (&path, removed->pdata, removed->len, sizeof path, vc_path_compare) != NULL)
        {
          vc_error_set (error, VC_ERROR_REFUSED, "%s/%s would be deleted, but the recipe needs it",
                        job->renewal.worktree->root, path);
          vc_error_hint (error, "move it out of the tree, or list it under `ignore`");
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
prepare_all (Run *run, GError **error)
{
  g_autoptr (GPtrArray) packages = g_ptr_array_new ();
  g_autoptr (GPtrArray) pinned = g_ptr_array_new ();
  for (Job *job = run->jobs; job < run->jobs + run->count; job++)
    {
      VcWorktree *worktree = job->renewal.worktree;
      if (job->current)
        continue;
      if (!vc_worktree_refresh (worktree, error))
        return FALSE;
      g_ptr_array_add (packages, worktree->package);
      if (vc_renewal_needs_pin (&job->renewal))
        g_ptr_array_add (pinned, worktree->package);
    }
  if (!vc_prefetch (run->context, packages, pinned, VC_FETCH_CALLER_VERIFIES, error))
    return FALSE;

  vc_parallel (run->count, run->context->jobs, prepare_job, run, NULL);
  run->prepares_inner = TRUE;
  gboolean fine = vc_parallel (run->count, run->context->jobs, prepare_job, run, NULL);
  for (Job *job = run->jobs; job < run->jobs + run->count; job++)
    {
      fine = job->error == NULL && check_inputs_survive (run, job, &job->error) && fine;
      vc_error_collect (error, g_steal_pointer (&job->error));
    }
  return fine;
}

/* A tree comes before those that lie inside it. */
static int
compare_roots (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(VcRenewal *const *) a)->worktree->root,
                 (*(VcRenewal *const *) b)->worktree->root);
}

static gboolean
commit_all (Run *run, GError **error)
{
  g_autoptr (GPtrArray) renewals = g_ptr_array_new ();
  for (guint i = 0; i < run->count; i++)
    if (!run->jobs[i].current)
      g_ptr_array_add (renewals, &run->jobs[i].renewal);
  g_ptr_array_sort (renewals, compare_roots);
  for (guint i = 0; i < renewals->len; i++)
    if (!vc_renewal_commit (renewals->pdata[i], error))
      {
        for (guint j = i + 1; j-- > 0;)
          vc_stage_undo (((VcRenewal *) renewals->pdata[j])->stage);
        return FALSE;
      }
  return vc_parallel (run->count, run->context->jobs, finish_job, run, NULL);
}

static void
free_applied (gpointer data)
{
  VcApplied *applied = data;
  g_free (applied->name);
  g_free (applied->root);
  g_free (applied->set_aside);
  g_free (applied);
}

static VcApplied *
describe (const Job *job)
{
  const VcWorktree *worktree = job->renewal.worktree;
  const VcPlan *plan = &job->renewal.plan;
  VcApplied *applied = g_new0 (VcApplied, 1);
  applied->name = g_strdup (worktree->package->name);
  applied->root = g_strdup (worktree->root);
  applied->set_aside = g_strdup (job->renewal.set_aside);
  if (job->current)
    return applied;
  applied->written = worktree->exists ? plan->placed->len : worktree->result_files->entries->len;
  applied->removed = worktree->exists ? plan->removed->len : 0;
  if (!worktree->exists)
    applied->as = VC_APPLIED_CREATED;
  else if (applied->written + applied->removed > 0)
    applied->as = VC_APPLIED_UPDATED;
  else if (worktree->stamp == NULL)
    applied->as = VC_APPLIED_ADOPTED;
  return applied;
}

static GPtrArray *
run_jobs (Run *run, VcTurn **turn, GError **error)
{
  if (!vc_parallel (run->count, run->context->jobs, open_job, run, error))
    return NULL;
  g_autoptr (GPtrArray) worktrees = g_ptr_array_new ();
  for (guint i = 0; i < run->count; i++)
    if (!run->jobs[i].current)
      g_ptr_array_add (worktrees, run->jobs[i].renewal.worktree);

  gboolean writes = !run->options->dry_run;
  if (worktrees->len > 0
      && ((writes && (*turn = vc_turn_take (worktrees, run->context->progress, error)) == NULL)
          || !prepare_all (run, error) || (writes && !commit_all (run, error))))
    return NULL;

  /* A clone of a committed tree is current, but git has kept none of its empty folders. */
  for (const Job *job = run->jobs; writes && job < run->jobs + run->count; job++)
    if (job->current)
      vc_worktree_keep_folders (job->renewal.worktree, job->renewal.worktree->stamp);

  GPtrArray *results = g_ptr_array_new_with_free_func (free_applied);
  for (guint i = 0; i < run->count; i++)
    g_ptr_array_add (results, describe (&run->jobs[i]));
  return results;
}

static void
notice_abandoned (const Run *run)
{
  g_autoptr (GPtrArray) inner = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < run->count; i++)
    vc_worktree_list_inner (run->jobs[i].renewal.worktree, inner);
  g_autoptr (GPtrArray) roots = vc_abandoned_trees (run->recipe, run->options->output, inner);
  for (guint i = 0; i < roots->len; i++)
    vc_say (run->context->progress, VC_SAY_NOTICE, "%s: " VC_ABANDONED_TEXT,
            (const char *) roots->pdata[i]);
}

/* The tree is opened again, since the job's result may lie in a staging folder that has gone. */
static gboolean
update_repository (const Run *run, const Job *job, GError **error)
{
  const VcApplyOptions *options = run->options;
  const VcWorktree *applied = job->renewal.worktree;
  if (options->dry_run)
    return TRUE;
  if (!options->git
      && (!vc_repository_is_ours (applied->root)
          || (!options->force && vc_repository_fits_stamp (applied))))
    return TRUE;
  g_autoptr (VcWorktree) worktree = vc_worktree_of_source (run->context, applied->package->source,
                                                           options->output, FALSE, error);
  if (worktree != NULL && vc_worktree_lock (worktree, error)
      && vc_repository_update (worktree, options->force, error))
    return TRUE;
  vc_error_hint (error, "the files of %s are in place, but its repository is not up to date",
                 applied->root);
  return FALSE;
}

GPtrArray *
vc_apply (const VcContext *context, const VcRecipe *recipe, const VcApplyOptions *options,
          GError **error)
{
  g_autofree Job *jobs = g_new0 (Job, recipe->sources->len);
  Run run = { context, recipe, options, 0, jobs, recipe->sources->len, FALSE };
  if ((options->in_place && !vc_check_in_place (recipe, error))
      || !time_for_new_pins (&run.time, error))
    return NULL;
  g_autoptr (VcTurn) turn = NULL;
  GPtrArray *results = run_jobs (&run, &turn, error);
  if (results != NULL && !options->in_place)
    notice_abandoned (&run);
  /* After a failure, the staging folders go first. */
  if (results != NULL)
    g_clear_pointer (&turn, vc_turn_end);
  for (guint i = 0; results != NULL && i < run.count; i++)
    if (!update_repository (&run, &jobs[i], error))
      g_clear_pointer (&results, g_ptr_array_unref);
  for (guint i = 0; i < run.count; i++)
    vc_renewal_clear (&jobs[i].renewal);
  return results;
}

static void
add_step_files (GPtrArray *inputs, const GPtrArray *steps)
{
  for (guint i = 0; i < steps->len; i++)
    {
      const VcRecipeStep *step = steps->pdata[i];
      if ((step->kind == VC_STEP_PATCH || step->kind == VC_STEP_COPY) && !step->pinned)
        g_ptr_array_add (inputs, step->subject);
    }
}

GPtrArray *
vc_apply_inputs (const VcContext *context, const VcRecipe *recipe)
{
  GPtrArray *inputs = g_ptr_array_new ();
  g_ptr_array_extend (inputs, recipe->files, NULL, NULL);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      if (g_hash_table_contains (context->sources, source->name))
        g_ptr_array_add (inputs, g_hash_table_lookup (context->sources, source->name));
      g_autoptr (GPtrArray) steps = vc_source_all_steps (source);
      add_step_files (inputs, steps);
    }
  return inputs;
}
