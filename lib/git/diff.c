#include "git/diff.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

/* A name whose entries differ. A side that lacks it has the mode GIT_FILEMODE_UNREADABLE. */
typedef struct
{
  VcGitEntry before, after;
} Pair;

/* The Pairs of two folders, with their names in the same allocation. */
typedef struct
{
  guint count;
  Pair pairs[];
} Difference;

typedef struct
{
  const VcGitDiff *diff;
  GString *path;
  guint visited;
} Walk;

static Difference *
pack_pairs (const GArray *pairs, gsize name_bytes)
{
  gsize size = sizeof (Difference) + pairs->len * sizeof (Pair);
  Difference *difference = g_malloc (size + name_bytes);
  char *names = (char *) difference + size;
  difference->count = pairs->len;
  for (guint i = 0; i < pairs->len; i++)
    {
      Pair *pair = &difference->pairs[i];
      *pair = g_array_index (pairs, Pair, i);
      const char *name = pair->after.name;
      pair->before.name = pair->after.name = names;
      names = g_stpcpy (names, name) + 1;
    }
  return difference;
}

static Difference *
compare (const VcGitFolder *before, const VcGitFolder *after)
{
  g_autoptr (GArray) pairs = g_array_new (FALSE, FALSE, sizeof (Pair));
  gsize name_bytes = 0;
  guint old_count = before != NULL ? before->count : 0;
  guint new_count = after != NULL ? after->count : 0;
  for (guint i = 0, k = 0; i < old_count || k < new_count;)
    {
      int order = i == old_count   ? 1
                  : k == new_count ? -1
                                   : strcmp (before->entries[i].name, after->entries[k].name);
      Pair pair = { 0 };
      if (order <= 0)
        pair.before = before->entries[i++];
      pair.after = order >= 0 ? after->entries[k++] : (VcGitEntry){ .name = pair.before.name };
      if (pair.before.mode == pair.after.mode
          && memcmp (&pair.before.id, &pair.after.id, sizeof (git_oid)) == 0)
        continue;
      g_array_append_val (pairs, pair);
      name_bytes += strlen (pair.after.name) + 1;
    }
  return pack_pairs (pairs, name_bytes);
}

static Difference *
read_difference (Walk *walk, const git_oid *before_id, const git_oid *after_id, GError **error)
{
  g_autoptr (VcGitFolder) before = NULL;
  g_autoptr (VcGitFolder) after = NULL;
  VcGitRepo *repo = walk->diff->repo;
  if ((after_id && (after = vc_git_safe_folder (repo, after_id, walk->path->str, error)) == NULL)
      || (before_id && (before = vc_git_folder (repo, before_id, error)) == NULL))
    return NULL;
  return compare (before, after);
}

/* Histories are walked again and again, and a difference is far smaller than its folders. */
static const Difference *
recall_difference (Walk *walk, const git_oid *before, const git_oid *after, GError **error)
{
  git_oid key[] = { *before, *after };
  const Difference *known = vc_git_recall (walk->diff->repo, key, sizeof key);
  if (known != NULL)
    return known;
  Difference *difference = read_difference (walk, before, after, error);
  return difference ? vc_git_remember (walk->diff->repo, key, sizeof key, difference) : NULL;
}

static gboolean
may_match_below (const char *pattern, const char *folder)
{
  gsize plain = strcspn (pattern, "*?[\\");
  if (pattern[plain] != '\0')
    return strncmp (pattern, folder, MIN (plain, strlen (folder))) == 0;
  return vc_path_below (pattern, folder) != NULL;
}

static gboolean
is_wanted (const Walk *walk, gboolean is_folder)
{
  const char *path = walk->path->str;
  char *const *pattern = walk->diff->patterns;
  for (; pattern != NULL && *pattern != NULL; pattern++)
    if (vc_path_below (path, *pattern) != NULL
        || (is_folder ? may_match_below (*pattern, path) : vc_glob_match (*pattern, path)))
      return TRUE;
  return pattern == NULL;
}

static const git_oid *
as_folder (const VcGitEntry *entry)
{
  return entry->mode == GIT_FILEMODE_TREE ? &entry->id : NULL;
}

static const VcGitEntry *
as_leaf (const VcGitEntry *entry)
{
  return entry->mode != GIT_FILEMODE_TREE && entry->mode != GIT_FILEMODE_UNREADABLE ? entry : NULL;
}

static gboolean
walk_folders (Walk *walk, const git_oid *before, const git_oid *after, guint depth, GError **error)
{
  g_autofree Difference *own = NULL;
  const Difference *difference = before != NULL && after != NULL
                                     ? recall_difference (walk, before, after, error)
                                     : (own = read_difference (walk, before, after, error));
  if (difference == NULL)
    return FALSE;
  walk->visited += difference->count;
  if (depth >= VC_MAX_PATH_DEPTH || walk->visited > VC_MAX_GIT_ENTRIES)
    return vc_fail (error, VC_ERROR_REFUSED,
                    "%s: a commit is past the limit of %d files and folders, nested %d deep",
                    vc_git_name (walk->diff->repo), VC_MAX_GIT_ENTRIES, VC_MAX_PATH_DEPTH);

  gsize length = walk->path->len;
  for (const Pair *pair = difference->pairs; pair < difference->pairs + difference->count; pair++)
    {
      const VcGitEntry *old = &pair->before;
      const VcGitEntry *new = &pair->after;
      g_string_append (g_string_append (walk->path, length > 0 ? "/" : ""), new->name);
      if ((as_leaf (old) || as_leaf (new)) && is_wanted (walk, FALSE)
          && !walk->diff->visit (walk->path->str, as_leaf (old), as_leaf (new), walk->diff->data,
                                 error))
        return FALSE;
      if ((as_folder (old) || as_folder (new)) && is_wanted (walk, TRUE)
          && !walk_folders (walk, as_folder (old), as_folder (new), depth + 1, error))
        return FALSE;
      g_string_truncate (walk->path, length);
    }
  return TRUE;
}

gboolean
vc_git_diff (const VcGitDiff *diff, const char *path, const git_oid *before, const git_oid *after,
             GError **error)
{
  g_autoptr (GString) text = g_string_new (path);
  return walk_folders (&(Walk){ diff, text, 0 }, before, after, 0, error);
}

gboolean
vc_git_diff_commit (const VcGitDiff *diff, const VcGitNode *node, GError **error)
{
  if (node->parent_count == 0)
    return vc_git_diff (diff, "", NULL, &node->tree, error);
  const VcGitNode *parent = vc_git_node (diff->repo, &node->parents[0], error);
  return parent != NULL && vc_git_diff (diff, "", &parent->tree, &node->tree, error);
}

gboolean
vc_git_entry_is_blob (const VcGitEntry *entry)
{
  return entry != NULL && as_leaf (entry) != NULL && entry->mode != GIT_FILEMODE_COMMIT;
}

gboolean
vc_git_collect_blobs (G_GNUC_UNUSED const char *path, const VcGitEntry *before,
                      const VcGitEntry *after, gpointer ids, G_GNUC_UNUSED GError **error)
{
  if (vc_git_entry_is_blob (before))
    g_array_append_val (ids, before->id);
  if (vc_git_entry_is_blob (after))
    g_array_append_val (ids, after->id);
  return TRUE;
}
