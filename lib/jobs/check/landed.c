#include "jobs/check/landed.h"

#include "base/error.h"
#include "base/path.h"
#include "git/object.h"
#include "git/tree.h"
#include "merge/lines.h"

#include <string.h>

/* A change, as the upstream repository has its files. */
typedef struct
{
  VcGitRepo *repo;
  const VcCommitId *commit; /* or NULL */
  const GPtrArray *changes;
  const char *folder;      /* that is the root of the paths in its merge */
  const VcCommitId *since; /* where a search for it starts; or NULL */
} Change;

/* How @changes, whose patch id is @id, merge at @commit. Partly there counts as a conflict. */
static gboolean
outcome_at (VcGitRepo *repo, const GPtrArray *changes, const VcDigest *id, const VcCommitId *commit,
            VcMergeOutcome *outcome, GError **error)
{
  /* --history asks again at every later commit. */
  g_autofree char *key = g_strconcat ("outcome ", vc_digest_hex (id).text, commit->text, NULL);
  const VcMergeOutcome *known = vc_git_recall (repo, key, strlen (key));
  if (known != NULL)
    {
      *outcome = *known;
      return TRUE;
    }
  g_autoptr (VcTree) tree = vc_git_tree_new_sparse (repo, commit, FALSE, error);
  if (tree == NULL)
    return FALSE;
  g_autoptr (VcTree) no_renames = vc_empty_tree_new ();
  g_autoptr (VcOverlay) overlay = vc_overlay_new (tree);
  g_autoptr (VcMerge) merge = vc_merge (no_renames, changes, overlay, "", "", error);
  if (merge == NULL)
    return FALSE;
  *outcome = merge->partly ? VC_MERGE_CONFLICT : merge->outcome;
  vc_git_remember (repo, key, strlen (key), g_memdup2 (outcome, sizeof *outcome));
  return TRUE;
}

/* A commit that undoes a change along with other work has neither the message nor the patch id of
 * a revert. So the files that now conflict are followed back to where their content last told. */
static gboolean
check_not_undone (const Change *change, const VcMerge *merge, const VcCommitId *target,
                  gboolean *answer, GError **error)
{
  g_autoptr (GHashTable) unclear = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < merge->conflicts->len; i++)
    g_hash_table_add (unclear, ((const VcConflict *) merge->conflicts->pdata[i])->source);
  g_autoptr (GPtrArray) part = g_ptr_array_new (), paths = g_ptr_array_new ();
  for (guint i = 0; i < change->changes->len; i++)
    {
      VcChange *file = change->changes->pdata[i];
      /* An added file applies again as soon as upstream renames it. */
      if (file->before == NULL
          || !g_hash_table_contains (unclear, vc_path_below (file->path, change->folder)))
        continue;
      g_ptr_array_add (part, file);
      g_ptr_array_add (paths, file->path);
    }
  if (part->len == 0)
    return TRUE;
  VcDigest id = vc_changes_id (part, FALSE);
  g_autoptr (GPtrArray) commits
      = vc_git_log (change->repo, change->since, target, VC_WALK_FIRST_PARENTS, paths, error);
  if (commits == NULL)
    return FALSE;
  VcMergeOutcome outcome = VC_MERGE_CONFLICT;
  const VcCommit *commit = NULL;
  for (guint i = commits->len; outcome == VC_MERGE_CONFLICT && i-- > 0;)
    {
      commit = commits->pdata[i];
      if (!outcome_at (change->repo, part, &id, &commit->id, &outcome, error))
        return FALSE;
    }
  /* That it applied there is no news if it only landed later, in another form. */
  gboolean undone = FALSE;
  if (outcome != VC_MERGE_CONFLICT && outcome != VC_MERGE_ALREADY
      && !vc_upstream_has (change->repo, change->commit, change->changes, change->since,
                           &commit->id, &undone, error))
    return FALSE;
  *answer = !undone;
  return TRUE;
}

/* Did @change, whose @merge into @target conflicts, land there and stay? */
static gboolean
is_kept (Change change, const VcMerge *merge, const VcCommitId *target, gboolean *answer,
         GError **error)
{
  if (!vc_upstream_has (change.repo, change.commit, change.changes, change.since, target, answer,
                        error))
    return FALSE;
  git_oid id = change.commit != NULL ? vc_oid_of (change.commit) : (git_oid){ 0 };
  if (change.commit != NULL && vc_git_node (change.repo, &id, NULL) != NULL)
    change.since = change.commit;
  return !*answer || check_not_undone (&change, merge, target, answer, error);
}

gboolean
vc_fix_landed (const VcBackport *fix, const VcTarget *target, gboolean *answer, GError **error)
{
  VcCommitId commit;
  g_autoptr (VcTree) tree = NULL;
  if (target->ref == NULL)
    tree = vc_tree_ref (target->tree);
  else if (!vc_target_commit (target, &commit, error)
           || (tree = vc_git_tree_new_sparse (fix->repo, &commit, FALSE, error)) == NULL)
    return FALSE;
  for (guint i = 0; i < fix->changes->len; i++)
    vc_tree_want (tree, ((const VcChange *) fix->changes->pdata[i])->path);
  g_autoptr (VcOverlay) overlay = vc_overlay_new (tree);
  g_autoptr (VcMerge) merge = vc_merge (fix->base, fix->changes, overlay, "", "", error);
  if (merge == NULL)
    return FALSE;

  /* Content decides where it can: a fix that applies is not there, whatever the history says. */
  gboolean empty = fix->changes->len == 0;
  *answer = !empty && merge->outcome == VC_MERGE_ALREADY;
  if (target->ref == NULL || strcmp (commit.text, fix->commit->id.text) == 0)
    {
      *answer = *answer || target->ref != NULL;
      return TRUE;
    }
  if (empty || merge->outcome == VC_MERGE_CONFLICT)
    return is_kept ((Change){ fix->repo, &fix->commit->id, fix->changes, "", NULL }, merge, &commit,
                    answer, error);
  /* A fix that undoes something also seems to be in the versions from before that. */
  gboolean earlier = FALSE;
  if (*answer && !vc_git_is_ancestor (fix->repo, &commit, &fix->commit->id, &earlier, error))
    return FALSE;
  *answer = *answer && !earlier;
  return TRUE;
}

static GPtrArray *
moved_below (const GPtrArray *changes, const char *folder)
{
  GPtrArray *moved = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      g_autofree char *path = vc_path_join (folder, change->path);
      g_ptr_array_add (moved, vc_change_new (path, change->before, change->after));
    }
  return moved;
}

gboolean
vc_candidate_landed (const VcCandidate *candidate, const GPtrArray *changes, const VcMerge *merge,
                     const VcTarget *target, gboolean *answer, GError **error)
{
  const VcBackport *backport = candidate->backport;
  *answer = FALSE;
  /* A patch that fails on an archive is no reason to go to a repository that nobody named. */
  if (target->ref == NULL
      || (backport == NULL && (changes == NULL || target->kind != VC_TARGET_REF)))
    return TRUE;
  VcCommitId commit, pinned;
  if (!vc_target_commit (target, &commit, error))
    return FALSE;
  VcPin *pin = target->pin;
  /* Where the pin's commit is not known, all of the history is searched. */
  gboolean bounded = vc_pin_commit (pin, &pinned, NULL);
  g_autoptr (GPtrArray) rooted
      = backport != NULL ? g_ptr_array_ref (backport->changes) : moved_below (changes, pin->folder);
  Change change = { pin->repo, backport != NULL ? &backport->commit->id : NULL, rooted,
                    backport != NULL ? "" : pin->folder, bounded ? &pinned : NULL };
  return is_kept (change, merge, &commit, answer, error);
}
