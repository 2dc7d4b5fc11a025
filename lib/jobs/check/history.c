#include "jobs/check/history.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

/* One of a trial's groups, whose verdicts turn together. */
typedef struct
{
  const VcJudge *model;
  VcPin *moving; /* whose history is followed: the group's own, or one that holds a `fixed_by` */
  const VcTarget *at; /* the commit of that which is being visited */
  const GPtrArray *results;
  VcVerdict *verdicts; /* for each candidate, at the last commit */
  int first;
  GPtrArray *paths; /* in the repository */
  GHashTable *watched;
} Group;

static void
watch (Group *group, const char *folder, const GPtrArray *paths)
{
  for (guint i = 0; i < paths->len; i++)
    {
      char *path = vc_path_join (folder, paths->pdata[i]);
      if (g_hash_table_contains (group->watched, path))
        g_free (path);
      else
        {
          g_hash_table_add (group->watched, path);
          g_ptr_array_add (group->paths, path);
        }
    }
}

/* The source or dependency that holds the `fixed_by` of the candidate at @index, or NULL. */
static const char *
fixer_of (const VcTrial *trial, int index)
{
  const VcStep *step = ((const VcCandidate *) trial->candidates->pdata[index])->step;
  if (step == NULL || step->fixed_by == NULL)
    return NULL;
  return step->fixed_by_in != NULL ? step->fixed_by_in : trial->pin->scope.name;
}

/* A fix turns the verdict too, wherever in its repository it is. */
static void
watch_fix (Group *group, int index)
{
  const VcTrial *trial = group->model->trial;
  const VcBackport *fix = trial->fixes->pdata[index];
  if (fix == NULL || strcmp (fixer_of (trial, index), group->moving->scope.name) != 0)
    return;
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  for (guint i = 0; i < fix->changes->len; i++)
    g_ptr_array_add (paths, ((const VcChange *) fix->changes->pdata[i])->path);
  watch (group, "", paths);
}

static int
class_of (VcVerdict verdict)
{
  return vc_verdict_applies (verdict) ? 0 : verdict == VC_VERDICT_UPSTREAMED ? 1 : 2;
}

static const VcTarget *
find_other (const char *name, gpointer data, GError **error)
{
  const Group *group = data;
  const VcOthers *others = group->model->others;
  return strcmp (name, group->moving->scope.name) == 0 ? group->at
                                                       : others->find (name, others->data, error);
}

/* Judges the group at @id, and notes each turn unless @commit is NULL. */
static gboolean
visit (Group *group, const VcCommitId *id, const VcCommit *commit, GError **error)
{
  VcTrial *trial = group->model->trial;
  g_autoptr (VcTarget) target = vc_target_at (group->moving, id, NULL, error);
  if ((group->at = target) == NULL)
    return FALSE;
  gboolean own = group->moving == trial->pin;
  VcTarget judged = own ? *target : *group->model->target;
  g_autoptr (VcTree) start = judged.tree
      = own ? vc_trial_start (trial, judged.tree, error) : vc_tree_ref (judged.tree);
  if (start == NULL)
    return FALSE;
  const VcOthers others = { find_other, group };
  g_autoptr (VcJudge) judge = vc_judge_new (trial, &judged, &others);
  for (int index = group->first; index >= 0; index = trial->links[index].after)
    {
      g_autoptr (VcAttempt) attempt = vc_judge_candidate (judge, index, error);
      if (attempt == NULL)
        return FALSE;
      VcVerdict now = attempt->result->verdict;
      VcVerdict *before = &group->verdicts[index];
      if (commit != NULL && class_of (now) != class_of (*before))
        vc_citations_add (((VcStepResult *) group->results->pdata[index])->history, id->text,
                          commit->subject, now);
      *before = now;
      if (own)
        {
          watch (group, trial->pin->folder, attempt->result->files);
          watch (group, trial->pin->folder,
                 ((VcCandidate *) trial->candidates->pdata[index])->paths);
        }
      watch_fix (group, index);
      vc_judge_settle (judge, index, attempt);
    }
  return TRUE;
}

static gboolean
follow (Group *group, VcCommitId since, const VcCommitId *until, GError **error)
{
  if (!visit (group, &since, NULL, error))
    return FALSE;
  /* A rename gives a new file to watch, and the rest of the way is then listed again. */
  for (guint watched = 0; watched < group->paths->len;)
    {
      watched = group->paths->len;
      g_autoptr (GPtrArray) commits = vc_git_log (group->moving->repo, &since, until,
                                                  VC_WALK_FIRST_PARENTS, group->paths, error);
      if (commits == NULL)
        return FALSE;
      for (guint i = 0; i < commits->len && watched == group->paths->len; i++)
        {
          const VcCommit *commit = commits->pdata[i];
          since = commit->id;
          if (!visit (group, &commit->id, commit, error))
            return FALSE;
        }
    }
  return TRUE;
}

/* Has the group that starts at @first a `fixed_by` in @name? */
static gboolean
is_fixed_in (const VcTrial *trial, int first, const char *name)
{
  for (int index = first; index >= 0; index = trial->links[index].after)
    if (g_strcmp0 (fixer_of (trial, index), name) == 0)
      return TRUE;
  return FALSE;
}

/* Adds the turns on the way from @target's pin to @target. */
static gboolean
trace (const VcJudge *judge, const VcTarget *target, const GPtrArray *results, GError **error)
{
  VcPin *pin = target->pin;
  if (target->kind == VC_TARGET_PIN && g_strcmp0 (target->ref, pin->scope.upstream_ref) == 0)
    return TRUE;
  if (target->ref == NULL)
    {
      if (target->kind == VC_TARGET_PIN)
        return TRUE;
      vc_error_set (error, VC_ERROR_INVALID, "%s has no history", target->label);
      vc_error_hint (error, "--history needs a ref or a commit as the target");
      return FALSE;
    }
  VcCommitId pinned, tip, base;
  if (!vc_pin_commit (pin, &pinned, error) || !vc_target_commit (target, &tip, error)
      || !vc_git_merge_base (pin->repo, &pinned, &tip, &base, error))
    return FALSE;

  g_autofree VcVerdict *verdicts = g_new0 (VcVerdict, results->len);
  for (guint first = 0; first < results->len; first++)
    {
      if (judge->trial->links[first].before >= 0
          || (target != judge->target && !is_fixed_in (judge->trial, (int) first, pin->scope.name)))
        continue;
      g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
      g_autoptr (GHashTable) watched = g_hash_table_new (g_str_hash, g_str_equal);
      if (!follow (&(Group){ judge, pin, NULL, results, verdicts, (int) first, paths, watched },
                   base, &tip, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_history_trace (const VcJudge *judge, const GPtrArray *results, GError **error)
{
  if (!trace (judge, judge->target, results, error))
    return FALSE;
  g_autoptr (GHashTable) traced = g_hash_table_new (g_str_hash, g_str_equal);
  g_hash_table_add (traced, (gpointer) judge->trial->pin->scope.name);
  for (guint i = 0; i < results->len; i++)
    {
      const char *fixer = fixer_of (judge->trial, (int) i);
      if (fixer == NULL || !g_hash_table_add (traced, (gpointer) fixer))
        continue;
      const VcTarget *other = judge->others->find (fixer, judge->others->data, error);
      if (other == NULL || !trace (judge, other, results, error))
        return FALSE;
    }
  return TRUE;
}
