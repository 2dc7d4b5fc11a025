#include "pin/landed.h"

#include "git/object.h"
#include "merge/patch-id.h"

#include <string.h>

#define REVERTS "This reverts commit "
#define PICKED "(cherry picked from commit "

/* A change, or a part of it. */
typedef struct
{
  GPtrArray *changes; /* which it borrows */
  GStrv paths;
  VcDigest key; /* of the paths */
  gint64 weight;
} Part;

static void
part_clear (Part *part)
{
  g_ptr_array_unref (part->changes);
  g_strfreev (part->paths);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Part, part_clear)

static Part
part_of (const VcHistory *history, gpointer *changes, guint count)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  Part part = { .changes = g_ptr_array_new (), .paths = g_new0 (char *, count + 1) };
  vc_hasher_add_text (hasher, history->folder);
  for (guint i = 0; i < count; i++)
    {
      g_ptr_array_add (part.changes, changes[i]);
      part.paths[i] = g_strdup (((const VcChange *) changes[i])->path);
      vc_hasher_add_text (hasher, part.paths[i]);
    }
  part.key = vc_hasher_finish (hasher);
  part.weight = vc_changes_weight (part.changes);
  return part;
}

/* Do @commit's changes to the files of @part weigh as much as it does, either way round? */
static gboolean
weighs_alike (const VcHistory *history, const VcCommit *commit, const Part *part, gboolean *alike,
              GError **error)
{
  guint8 key[sizeof part->key + sizeof commit->id];
  memcpy (key, &part->key, sizeof part->key);
  memcpy (key + sizeof part->key, &commit->id, sizeof commit->id);
  const gint64 *weight = vc_git_recall (history->repo, key, sizeof key);
  if (weight == NULL)
    {
      g_autoptr (GPtrArray) changes
          = vc_history_changes (history, &commit->id, part->paths, NULL, error);
      if (changes == NULL)
        return FALSE;
      gint64 own = vc_changes_weight (changes);
      weight = vc_git_remember (history->repo, key, sizeof key, g_memdup2 (&own, sizeof own));
    }
  *alike = ABS (*weight) == ABS (part->weight);
  return TRUE;
}

typedef enum
{
  UNRELATED,
  MAKES,
  UNDOES,
} Bearing;

static gboolean
has_id (const GPtrArray *changes, gboolean reverse, VcDigest id)
{
  VcDigest own = vc_changes_id (changes, reverse);
  return vc_digest_equal (&own, &id);
}

/* What @commit does to the change @whole, by patch id. The cheapest tests come first. */
static gboolean
compare (const VcHistory *history, const VcCommit *commit, const Part *first, const Part *whole,
         Bearing *bearing, GError **error)
{
  gboolean alike = whole->changes->len > 0;
  *bearing = UNRELATED;
  if ((alike && !weighs_alike (history, commit, first, &alike, error))
      || (alike && !weighs_alike (history, commit, whole, &alike, error)))
    return FALSE;
  if (!alike)
    return TRUE;
  g_autoptr (GPtrArray) changes
      = vc_history_changes (history, &commit->id, whole->paths, NULL, error);
  if (changes == NULL)
    return FALSE;
  VcDigest id = vc_changes_id (changes, FALSE);
  if (has_id (whole->changes, FALSE, id))
    *bearing = MAKES;
  else if (has_id (whole->changes, TRUE, id))
    *bearing = UNDOES;
  return TRUE;
}

/* Does @commit's message follow @phrase with the id, perhaps short, of one of @commits? */
static gboolean
names_one (const VcCommit *commit, const char *phrase, const GArray *commits)
{
  for (const char *id = commit->message; (id = strstr (id, phrase)) != NULL;)
    {
      id += strlen (phrase);
      gsize length = strspn (id, "0123456789abcdef");
      for (guint i = 0; length >= 7 && i < commits->len; i++)
        if (strncmp (g_array_index (commits, VcCommitId, i).text, id, length) == 0)
          return TRUE;
    }
  return FALSE;
}

/* Plays @since..@target through. *@answer starts as whether the change is there at first. */
static gboolean
follow (const VcHistory *history, const VcCommitId *commit, const GPtrArray *changes,
        const VcCommitId *since, const VcCommitId *target, gboolean *answer, GError **error)
{
  /* A commit with the same patch id has it for the first file too, and few others touch that. */
  g_auto (Part) first = part_of (history, changes->pdata, MIN (changes->len, 1));
  g_auto (Part) whole = part_of (history, changes->pdata, changes->len);
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  if (*first.paths != NULL)
    g_ptr_array_add (paths, *first.paths);
  g_autoptr (GPtrArray) later
      = vc_history_search (history, since, target, VC_WALK_NO_MERGES, paths,
                           (const char *const[]){ REVERTS, PICKED, NULL }, error);
  g_autoptr (GArray) makers = g_array_new (FALSE, FALSE, sizeof (VcCommitId));
  g_autoptr (GArray) undoers = g_array_new (FALSE, FALSE, sizeof (VcCommitId));
  g_array_append_vals (makers, commit, commit != NULL);
  for (guint i = 0; later != NULL && i < later->len; i++)
    {
      const VcCommit *next = later->pdata[i];
      Bearing bearing;
      if (names_one (next, PICKED, makers) || names_one (next, REVERTS, undoers))
        bearing = MAKES;
      else if (names_one (next, REVERTS, makers) || names_one (next, PICKED, undoers))
        bearing = UNDOES;
      else if (!compare (history, next, &first, &whole, &bearing, error))
        return FALSE;
      if (bearing != UNRELATED)
        {
          *answer = bearing == MAKES;
          g_array_append_val (*answer ? makers : undoers, next->id);
        }
    }
  return later != NULL;
}

/* Where the search for @change starts. A commit that the repository has is a start of its own. */
static const VcCommitId *
start_of (const VcSoughtChange *change)
{
  if (change->commit == NULL)
    return change->since;
  git_oid id = vc_oid_of (change->commit);
  return vc_git_node (change->history.repo, &id, NULL) != NULL ? change->commit : change->since;
}

/* The answer of commits and their messages alone. */
static gboolean
is_recorded (const VcSoughtChange *change, const VcCommitId *target, gboolean *answer,
             GError **error)
{
  VcGitRepo *repo = change->history.repo;
  *answer = FALSE;
  /* With the target's history at hand, a commit that is not at hand is no part of it. */
  if (!vc_git_fetch (repo, target, VC_GIT_HISTORY, error))
    return FALSE;
  const VcCommitId *since = start_of (change);
  if (since != NULL && since == change->commit
      && !vc_git_is_ancestor (repo, since, target, answer, error))
    return FALSE;
  return follow (&change->history, change->commit, change->changes, since, target, answer, error);
}

/* How @changes, whose patch id is @id, merge at @commit. Partly there counts as a conflict. */
static gboolean
verdict_at (const VcHistory *history, const GPtrArray *changes, const VcDigest *id,
            const VcCommitId *commit, VcVerdict *verdict, GError **error)
{
  /* --history asks again at every later commit. */
  g_autofree char *key
      = g_strconcat ("verdict ", vc_digest_hex (id).text, commit->text, history->folder, NULL);
  const VcVerdict *known = vc_git_recall (history->repo, key, strlen (key));
  if (known != NULL)
    {
      *verdict = *known;
      return TRUE;
    }
  g_autoptr (VcTree) tree = vc_history_tree (history, commit, error);
  g_autoptr (VcTree) no_renames = vc_empty_tree_new ();
  g_autoptr (VcMerge) merge
      = tree != NULL ? vc_merge (no_renames, changes, tree, VC_RULES_SAFE, error) : NULL;
  if (merge == NULL)
    return FALSE;
  *verdict = merge->partly ? VC_VERDICT_CONFLICT : merge->verdict;
  vc_git_remember (history->repo, key, strlen (key), g_memdup2 (verdict, sizeof *verdict));
  return TRUE;
}

/* A commit that undoes a change along with other work has neither the message nor the patch id of
 * a revert. So the files that now conflict are followed back to where their content last told. */
static gboolean
was_undone (const VcSoughtChange *change, const VcMerge *merge, const VcCommitId *target,
            gboolean *answer, GError **error)
{
  *answer = FALSE;
  g_autoptr (GHashTable) unclear = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < merge->conflicts->len; i++)
    g_hash_table_add (unclear, ((const VcMergedFile *) merge->conflicts->pdata[i])->source);
  g_autoptr (GPtrArray) part = g_ptr_array_new ();
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  for (guint i = 0; i < change->changes->len; i++)
    {
      VcChange *file = change->changes->pdata[i];
      /* An added file applies again as soon as upstream renames it. */
      if (file->before == NULL || !g_hash_table_contains (unclear, file->path))
        continue;
      g_ptr_array_add (part, file);
      g_ptr_array_add (paths, file->path);
    }
  if (part->len == 0)
    return TRUE;

  VcDigest id = vc_changes_id (part, FALSE);
  g_autoptr (GPtrArray) commits = vc_history_search (&change->history, start_of (change), target,
                                                     VC_WALK_FIRST_PARENTS, paths, NULL, error);
  if (commits == NULL)
    return FALSE;
  for (guint i = commits->len; i-- > 0;)
    {
      const VcCommit *commit = commits->pdata[i];
      VcVerdict verdict;
      if (!verdict_at (&change->history, part, &id, &commit->id, &verdict, error))
        return FALSE;
      if (verdict == VC_VERDICT_UPSTREAMED)
        return TRUE;
      /* That it applied there is no news if it only landed later, in another form. */
      if (verdict != VC_VERDICT_CONFLICT)
        return is_recorded (change, &commit->id, answer, error);
    }
  return TRUE;
}

gboolean
vc_change_landed (const VcSoughtChange *change, const VcMerge *merge, const VcCommitId *target,
                  gboolean *answer, GError **error)
{
  gboolean undone = FALSE;
  if (!is_recorded (change, target, answer, error)
      || (*answer && merge != NULL && !was_undone (change, merge, target, &undone, error)))
    return FALSE;
  *answer = *answer && !undone;
  return TRUE;
}
