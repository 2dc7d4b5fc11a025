/* Whether an upstream has taken a change, and kept it. */
#include "package/steps/backport.h"

#include "base/error.h"
#include "base/text.h"
#include "git/object.h"
#include "git/tree.h"
#include "merge/lines.h"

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
part_of (gpointer *changes, guint count)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  Part part = { .changes = g_ptr_array_new (), .paths = g_new0 (char *, count + 1) };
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
weighs_alike (VcGitRepo *repo, const VcCommit *commit, const Part *part, gboolean *alike,
              GError **error)
{
  guint8 key[sizeof part->key + sizeof commit->id];
  memcpy (key, &part->key, sizeof part->key);
  memcpy (key + sizeof part->key, &commit->id, sizeof commit->id);
  const gint64 *weight = vc_git_recall (repo, key, sizeof key);
  if (weight == NULL)
    {
      g_autoptr (GPtrArray) changes = vc_git_changes (repo, &commit->id, part->paths, NULL, error);
      if (changes == NULL)
        return FALSE;
      gint64 own = vc_changes_weight (changes);
      weight = vc_git_remember (repo, key, sizeof key, g_memdup2 (&own, sizeof own));
    }
  *alike = ABS (*weight) == ABS (part->weight);
  return TRUE;
}

typedef enum
{
  UNRELATED,
  MAKES,
  UNDOES,
} Effect;

static gboolean
has_id (const GPtrArray *changes, gboolean reverse, VcDigest id)
{
  VcDigest own = vc_changes_id (changes, reverse);
  return vc_digest_equal (&own, &id);
}

/* What @commit does to the change @whole, by patch id. The cheapest tests come first. */
static gboolean
compare (VcGitRepo *repo, const VcCommit *commit, const Part *first, const Part *whole,
         Effect *effect, GError **error)
{
  gboolean alike = whole->changes->len > 0;
  *effect = UNRELATED;
  if ((alike && !weighs_alike (repo, commit, first, &alike, error))
      || (alike && !weighs_alike (repo, commit, whole, &alike, error)))
    return FALSE;
  if (!alike)
    return TRUE;
  g_autoptr (GPtrArray) changes = vc_git_changes (repo, &commit->id, whole->paths, NULL, error);
  if (changes == NULL)
    return FALSE;
  VcDigest id = vc_changes_id (changes, FALSE);
  *effect = has_id (whole->changes, FALSE, id)  ? MAKES
            : has_id (whole->changes, TRUE, id) ? UNDOES
                                                : UNRELATED;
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
follow (VcGitRepo *repo, const VcCommitId *commit, const GPtrArray *changes,
        const VcCommitId *since, const VcCommitId *target, gboolean *answer, GError **error)
{
  /* A commit with the same patch id has it for the first file too, and few others touch that. */
  g_auto (Part) first = part_of (changes->pdata, MIN (changes->len, 1));
  g_auto (Part) whole = part_of (changes->pdata, changes->len);
  g_autoptr (GPtrArray) paths = g_ptr_array_new ();
  if (*first.paths != NULL)
    g_ptr_array_add (paths, *first.paths);
  g_autoptr (GPtrArray) later
      = vc_git_search (repo, since, target, VC_WALK_NO_MERGES, paths,
                       (const char *const[]){ REVERTS, PICKED, NULL }, error);
  g_autoptr (GArray) makers = g_array_new (FALSE, FALSE, sizeof (VcCommitId));
  g_autoptr (GArray) undoers = g_array_new (FALSE, FALSE, sizeof (VcCommitId));
  g_array_append_vals (makers, commit, commit != NULL);
  for (guint i = 0; later != NULL && i < later->len; i++)
    {
      const VcCommit *next = later->pdata[i];
      Effect effect;
      if (names_one (next, PICKED, makers) || names_one (next, REVERTS, undoers))
        effect = MAKES;
      else if (names_one (next, REVERTS, makers) || names_one (next, PICKED, undoers))
        effect = UNDOES;
      else if (!compare (repo, next, &first, &whole, &effect, error))
        return FALSE;
      if (effect != UNRELATED)
        {
          *answer = effect == MAKES;
          g_array_append_val (*answer ? makers : undoers, next->id);
        }
    }
  return later != NULL;
}

gboolean
vc_upstream_has (VcGitRepo *repo, const VcCommitId *commit, const GPtrArray *changes,
                 const VcCommitId *since, const VcCommitId *target, gboolean *answer,
                 GError **error)
{
  *answer = FALSE;
  g_autoptr (GPtrArray) own = NULL;
  if (changes == NULL && (changes = own = vc_git_changes (repo, commit, NULL, NULL, error)) == NULL)
    return FALSE;
  /* With the target's history at hand, a commit that is not at hand is no part of it. */
  if (!vc_git_fetch (repo, target, VC_GIT_HISTORY, error))
    return FALSE;
  git_oid id = commit != NULL ? vc_oid_of (commit) : (git_oid){ 0 };
  if (commit != NULL && vc_git_node (repo, &id, NULL) != NULL)
    {
      since = commit;
      if (!vc_git_is_ancestor (repo, commit, target, answer, error))
        return FALSE;
    }
  return follow (repo, commit, changes, since, target, answer, error);
}

/* Times and the commit's parents rule out most pins at next to no cost. */
static gboolean
may_have (VcGitRepo *upstream, const char *revision, const VcCommit *commit, VcCommitId *id)
{
  g_autoptr (VcCommit) pin
      = vc_git_glance (upstream, revision, id) ? vc_git_commit (upstream, id, NULL) : NULL;
  return pin != NULL && pin->time >= commit->time
         && (commit->parent_count == 0 || strcmp (commit->parents->text, id->text) != 0);
}

/* How much more often than before a commit a line occurs after it, and in the pin. */
typedef struct
{
  gint64 after, pinned;
} Gain;

static void
count_lines (GHashTable *gains, const VcFile *file, Gain each)
{
  gsize size = 0;
  const char *at = file != NULL && vc_file_has_lines (file) ? vc_text_of (file->data, &size) : "";
  for (const char *end = at + size, *stop; at < end; at = stop + (stop < end))
    {
      stop = memchr (at, '\n', (gsize) (end - at));
      stop = stop != NULL ? stop : end;
      g_autofree char *line = g_strstrip (g_strndup (at, (gsize) (stop - at)));
      if (*line == '\0')
        continue;
      Gain *gain = g_hash_table_lookup (gains, line);
      if (gain == NULL)
        g_hash_table_insert (gains, g_steal_pointer (&line), gain = g_new0 (Gain, 1));
      gain->after += each.after;
      gain->pinned += each.pinned;
    }
}

static gboolean
is_added (G_GNUC_UNUSED gpointer line, gpointer gain, G_GNUC_UNUSED gpointer data)
{
  return ((const Gain *) gain)->after > 0;
}

static gboolean
is_lost (gpointer line, gpointer gain, gpointer data)
{
  return is_added (line, gain, data) && ((const Gain *) gain)->pinned <= 0;
}

/* Has @tree every line that @backport adds? @merged holds what merging it there changes, which may
 * be files under other names. A commit can be undone in passing, where history does not show it. */
static gboolean
keeps_added_lines (const VcBackport *backport, VcTree *tree, VcOverlay *merged, GError **error)
{
  g_autoptr (GHashTable) gains = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  g_autoptr (GHashTable) counted = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GPtrArray) touched = vc_overlay_changes (merged);
  for (guint i = 0; i < touched->len; i++)
    {
      const VcChange *change = touched->pdata[i];
      g_hash_table_add (counted, change->path);
      count_lines (gains, change->before, (Gain){ 0, 1 });
    }
  for (guint i = 0; i < backport->changes->len; i++)
    {
      const VcChange *change = backport->changes->pdata[i];
      g_autoptr (VcFile) pinned = NULL;
      if (!g_hash_table_contains (counted, change->path)
          && !vc_tree_read (tree, change->path, &pinned, error))
        return FALSE;
      count_lines (gains, pinned, (Gain){ 0, 1 });
      count_lines (gains, change->after, (Gain){ 1, 0 });
      count_lines (gains, change->before, (Gain){ -1, -1 });
    }
  return g_hash_table_find (gains, is_added, NULL) && !g_hash_table_find (gains, is_lost, NULL);
}

/* Would @backport put its lines into @pin a second time? If it does not merge there with changes,
 * the tree where it does is not the pin as upstream has it. */
static gboolean
would_repeat (const VcBackport *backport, VcGitRepo *upstream, const VcCommitId *pin,
              GError **error)
{
  g_autoptr (VcTree) tree = vc_git_tree_new_sparse (upstream, pin, FALSE, error);
  if (tree == NULL)
    return FALSE;
  for (guint i = 0; i < backport->changes->len; i++)
    vc_tree_want (tree, ((const VcChange *) backport->changes->pdata[i])->path);
  g_autoptr (VcOverlay) overlay = vc_overlay_new (tree);
  g_autoptr (VcMerge) merge = vc_merge (backport->base, backport->changes, overlay, "", "", error);
  return merge != NULL && merge->outcome != VC_MERGE_ALREADY && merge->outcome != VC_MERGE_CONFLICT
         && keeps_added_lines (backport, tree, overlay, error);
}

gboolean
vc_backport_is_in (const VcBackport *backport, VcGitRepo *upstream, const char *revision,
                   VcProgress *progress)
{
  g_autoptr (GError) fault = NULL;
  VcCommitId pin;
  gboolean there = FALSE;
  if (!may_have (upstream, revision, backport->commit, &pin))
    return FALSE;
  /* Content costs far less than history; but a mirror gives the pin's files only with that. */
  if (!would_repeat (backport, upstream, &pin, &fault) && fault == NULL)
    return FALSE;
  g_clear_error (&fault);
  if (vc_git_resolve (upstream, revision, &pin, &fault)
      && vc_upstream_has (upstream, &backport->commit->id, backport->changes, NULL, &pin, &there,
                          &fault)
      && there && would_repeat (backport, upstream, &pin, &fault))
    return TRUE;
  if (fault != NULL)
    vc_say (progress, VC_SAY_NOTICE, "it is not known whether %s has commit %.12s already: %s",
            revision, backport->commit->id.text, vc_error_summary (fault));
  return FALSE;
}
