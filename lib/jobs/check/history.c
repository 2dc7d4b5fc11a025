#include "jobs/check/history.h"

#include "base/error.h"
#include "base/path.h"
#include "package/dependencies.h"
#include "pin/target.h"

#include <string.h>

/* The state while one group of steps (see package/groups.h) is run at each commit of one
 * repository. */
typedef struct
{
  const VcSeries *model; /* the series that `check` ran */
  const GPtrArray *rows; /* see vc_find_turning_points */
  const char *name;      /* whose history is followed: the package's own, or that of a fixer */
  VcPin *tip;            /* the version that @name has in @model */
  gboolean is_own;
  VcResolutions *resolutions;

  GPtrArray *steps;
  GPtrArray *paths; /* the repository's paths that matter; other commits are skipped */
  GHashTable *watched;

  VcVerdict *verdicts;    /* by the position of each step, at the last commit */
  const VcCommit *commit; /* that is being visited; NULL for the first */
} Trace;

static void
watch (const Trace *trace, const char *folder, const char *path)
{
  g_autofree char *rooted = vc_path_join (folder, path);
  if (g_hash_table_contains (trace->watched, rooted))
    return;
  g_hash_table_add (trace->watched, rooted);
  g_ptr_array_add (trace->paths, g_steal_pointer (&rooted));
}

static void
watch_all (const Trace *trace, const char *folder, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    watch (trace, folder, paths->pdata[i]);
}

/* The source or dependency that holds the `fixed_by` of @step, or NULL. */
static const char *
fixer_of (const VcPackage *package, const VcStep *step)
{
  if (step->written == NULL || step->written->fixed_by == NULL)
    return NULL;
  return step->written->fixed_by_in != NULL ? step->written->fixed_by_in : package->name;
}

/* Is the change from @before to @now worth reporting? All verdicts that apply count as the same,
 * and so do all that fail with no proposal. */
static gboolean
has_turned (VcVerdict before, VcVerdict now)
{
  if (vc_verdict_proposes (before) || vc_verdict_proposes (now))
    return before != now;
  return vc_verdict_applies (before) != vc_verdict_applies (now)
         || vc_verdict_fails (before) != vc_verdict_fails (now);
}

static gboolean
note_verdict (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  const Trace *trace = series->data;
  if (!vc_resolutions_recall (trace->resolutions, series, step, outcome, error))
    return FALSE;
  if (trace->commit != NULL && has_turned (trace->verdicts[step->position], outcome->verdict))
    vc_row_add_turning_point (trace->rows->pdata[step->position], trace->commit, outcome->verdict);
  trace->verdicts[step->position] = outcome->verdict;

  if (trace->is_own)
    {
      watch_all (trace, series->target->folder, outcome->files);
      watch_all (trace, series->target->folder, step->paths);
      const GPtrArray *doubts = vc_outcome_doubts (outcome);
      for (guint i = 0; i < doubts->len; i++)
        watch (trace, series->target->folder, ((const VcDoubt *) doubts->pdata[i])->path);
    }
  /* A fix turns the verdict too, wherever in its repository it is. */
  if (step->fix != NULL && g_strcmp0 (fixer_of (series->package, step), trace->name) == 0)
    for (guint i = 0; i < step->fix->changes->len; i++)
      watch (trace, "", ((const VcChange *) step->fix->changes->pdata[i])->path);
  return TRUE;
}

/* Runs the group's steps as if the followed repository stood at @id. */
static gboolean
visit (Trace *trace, const VcCommitId *id, GError **error)
{
  const VcSeries *model = trace->model;
  g_autoptr (VcPin) at = vc_target_open_commit (trace->tip, id, error);
  if (at == NULL)
    return FALSE;
  g_autoptr (GHashTable) fixers = g_hash_table_new (g_str_hash, g_str_equal);
  if (model->fixers != NULL)
    {
      GHashTableIter others;
      gpointer name, pin;
      for (g_hash_table_iter_init (&others, model->fixers);
           g_hash_table_iter_next (&others, &name, &pin);)
        g_hash_table_insert (fixers, name, strcmp (name, trace->name) == 0 ? at : pin);
    }
  g_auto (VcSeries) series = { .package = model->package,
                               .target = trace->is_own ? at : model->target,
                               .steps = trace->steps,
                               .handler = note_verdict,
                               .data = trace,
                               .fixers = fixers };
  return vc_series_run (&series, error);
}

static gboolean
follow (Trace *trace, VcCommitId since, const VcCommitId *until, GError **error)
{
  trace->commit = NULL;
  if (!visit (trace, &since, error))
    return FALSE;
  /* A rename adds a path to watch. The remaining commits are then listed again. */
  for (guint watched = 0; watched < trace->paths->len;)
    {
      watched = trace->paths->len;
      g_autoptr (GPtrArray) commits = vc_git_search (
          trace->tip->repo, &since, until, VC_WALK_FIRST_PARENTS, trace->paths, NULL, error);
      if (commits == NULL)
        return FALSE;
      for (guint i = 0; i < commits->len && watched == trace->paths->len; i++)
        {
          trace->commit = commits->pdata[i];
          since = trace->commit->id;
          if (!visit (trace, &since, error))
            return FALSE;
        }
    }
  return TRUE;
}

/* Follows the group that starts with @first, unless this repository has no bearing on it. */
static gboolean
follow_group (Trace *trace, VcStep *first, const VcCommitId *since, const VcCommitId *until,
              GError **error)
{
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();
  gboolean has_bearing = trace->is_own;
  for (VcStep *step = first; step != NULL; step = step->later)
    {
      if (trace->rows->pdata[step->position] == NULL)
        continue;
      g_ptr_array_add (steps, step);
      has_bearing
          = has_bearing || g_strcmp0 (fixer_of (trace->model->package, step), trace->name) == 0;
    }
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GHashTable) watched = g_hash_table_new (g_str_hash, g_str_equal);
  trace->steps = steps;
  trace->paths = paths;
  trace->watched = watched;
  return steps->len == 0 || !has_bearing || follow (trace, *since, until, error);
}

/* Adds the turns on the way from @pin to @tip, which are versions of @name. */
static gboolean
trace_between (const VcSeries *series, VcResolutions *resolutions, const GPtrArray *rows,
               const char *name, VcPin *pin, VcPin *tip, GError **error)
{
  gboolean has_history = tip->upstream_git != NULL && tip->upstream_ref != NULL;
  if (!vc_pin_is_target (tip)
      && (!has_history || g_strcmp0 (tip->upstream_ref, pin->upstream_ref) == 0))
    return TRUE;
  if (!has_history)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s has no history", tip->label);
      vc_error_hint (error, "--history needs a ref or a commit as the target");
      return FALSE;
    }
  VcCommitId pinned, until, since;
  if (!vc_pin_commit (pin, &pinned, error) || !vc_pin_commit (tip, &until, error)
      || !vc_git_merge_base (tip->repo, &pinned, &until, &since, error))
    return FALSE;

  g_autofree VcVerdict *verdicts = g_new0 (VcVerdict, rows->len);
  Trace trace = { series,
                  rows,
                  name,
                  tip,
                  .is_own = tip == series->target,
                  .resolutions = resolutions,
                  .verdicts = verdicts };
  for (guint i = 0; i < series->package->steps->len; i++)
    {
      VcStep *step = series->package->steps->pdata[i];
      if (step->earlier == NULL && !follow_group (&trace, step, &since, &until, error))
        return FALSE;
    }
  return TRUE;
}

/* The pin of @package in the recipe, even where its parent's target declares another. */
static VcPin *
recipe_pin (const VcPackage *package, GError **error)
{
  if (!package->parent_moved)
    return package->pin;
  const GPtrArray *originals = vc_package_children (package->parent, package->name, error);
  return originals != NULL ? ((const VcPackage *) originals->pdata[0])->pin : NULL;
}

gboolean
vc_find_turning_points (const VcSeries *series, VcResolutions *resolutions, const GPtrArray *rows,
                        GError **error)
{
  const VcPackage *package = series->package;
  VcPin *pin = recipe_pin (package, error);
  if (pin == NULL
      || !trace_between (series, resolutions, rows, package->name, pin, series->target, error))
    return FALSE;

  g_autoptr (GHashTable) traced = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_add (traced, package->name);
  for (guint i = 0; i < series->steps->len; i++)
    {
      const char *name = fixer_of (package, series->steps->pdata[i]);
      if (name == NULL || !g_hash_table_add (traced, (char *) name))
        continue;
      VcPin *fixer = g_hash_table_lookup (series->fixers, name);
      if (fixer != NULL && vc_pin_is_target (fixer)
          && !trace_between (series, resolutions, rows, name, fixer->replaces, fixer, error))
        return FALSE;
    }
  return TRUE;
}
