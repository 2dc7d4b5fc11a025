#include "git/tree.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "git/diff.h"
#include "git/submodule.h"

#include <pthread.h>
#include <string.h>

enum
{
  /* After this many requests for single files, one for all of them is cheaper. */
  MOST_SMALL_FETCHES = 12,
  LARGEST_LFS_POINTER = 1024,
};

/* A commit at its place in the tree: the outermost one, or a submodule's. */
typedef struct
{
  char *path;
  VcGitRepo *repo;
  VcCommitId commit;
  git_oid root;
} Mount;

typedef struct
{
  VcTree tree;
  const Mount *top;

  pthread_mutex_t mutex;
  GHashTable *mounts; /* by path */
  gboolean submodules_due;
  VcSubmoduleChoice choice;
  GPtrArray *wanted; /* patterns that have not been fetched yet */
  guint fetches;
} GitTree;

static gboolean
is_lfs_pointer (GBytes *data)
{
  gsize size;
  const char *text = vc_text_of (data, &size);
  return size < LARGEST_LFS_POINTER
         && (g_str_has_prefix (text, "version https://git-lfs.github.com/spec/")
             || g_str_has_prefix (text, "version https://hawser.github.com/spec/"))
         && strstr (text, "\noid ") != NULL;
}

/* Sets *@file to NULL if @entry is no blob. */
static gboolean
read_entry (VcGitRepo *repo, const VcGitEntry *entry, const char *path, VcFile **file,
            GError **error)
{
  if (!vc_git_entry_is_blob (entry))
    return TRUE;
  g_autoptr (GBytes) data = vc_git_read (repo, &entry->id, GIT_OBJECT_BLOB, path, error);
  if (data == NULL)
    return FALSE;
  if (is_lfs_pointer (data))
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s: %s is a Git LFS pointer, not the file itself",
                    vc_git_name (repo), path);
      vc_error_hint (error, "leave it out with `exclude:`, or pin an archive that holds the file");
      return FALSE;
    }
  *file = vc_file_new ((VcMode) entry->mode, g_steal_pointer (&data));
  return TRUE;
}

static void
free_mount (gpointer data)
{
  Mount *mount = data;
  vc_git_unref (mount->repo);
  g_free (mount->path);
  g_free (mount);
}

static gboolean
add_mount (GitTree *tree, const char *path, VcGitRepo *repo, const VcCommitId *commit,
           VcGitDepth depth, GError **error)
{
  const VcGitNode *node = vc_git_fetch_node (repo, commit, depth, error);
  if (node == NULL)
    return FALSE;
  Mount *mount = g_new (Mount, 1);
  *mount = (Mount){ g_strdup (path), vc_git_ref (repo), *commit, node->tree };
  g_hash_table_replace (tree->mounts, mount->path, mount);
  if (*path == '\0')
    tree->top = mount;
  return TRUE;
}

static gboolean
mount_submodules (GitTree *tree, VcGitDepth depth, GError **error)
{
  g_autoptr (GPtrArray) inner
      = vc_git_submodules (tree->top->repo, NULL, &tree->top->commit, &tree->choice, depth, error);
  for (guint i = 0; inner != NULL && i < inner->len; i++)
    {
      const VcSubmodule *submodule = inner->pdata[i];
      if (!add_mount (tree, submodule->path, submodule->repo, &submodule->commit, depth, error))
        return FALSE;
    }
  tree->submodules_due = inner == NULL;
  return inner != NULL;
}

/* Sets *@mount to NULL if the submodule at @path is no part of the tree. */
static gboolean
find_submodule (GitTree *tree, const char *path, const Mount **mount, GError **error)
{
  pthread_mutex_lock (&tree->mutex);
  gboolean mounted = !tree->submodules_due || mount_submodules (tree, VC_GIT_NAMES, error);
  *mount = g_hash_table_lookup (tree->mounts, path);
  pthread_mutex_unlock (&tree->mutex);
  return mounted;
}

/* Finds what is at @path, and in which mount. A mount counts as a folder. Where there is nothing,
 * the mode is GIT_FILEMODE_UNREADABLE. */
static gboolean
locate (GitTree *tree, const char *path, const Mount **mount, VcGitEntry *found, GError **error)
{
  *mount = tree->top;
  *found = (VcGitEntry){ .mode = GIT_FILEMODE_TREE, .id = (*mount)->root };
  g_autoptr (GString) walked = g_string_new (NULL);
  while (path[walked->len] != '\0')
    {
      if (found->mode != GIT_FILEMODE_TREE)
        {
          *found = (VcGitEntry){ 0 };
          break;
        }
      g_autoptr (VcGitFolder) folder
          = vc_git_safe_folder ((*mount)->repo, &found->id, walked->str, error);
      if (folder == NULL)
        return FALSE;
      gsize name = walked->len + (walked->len > 0);
      g_string_append_len (walked, path + walked->len,
                           (gssize) (name - walked->len + strcspn (path + name, "/")));
      const VcGitEntry *entry = vc_git_folder_find (folder, walked->str + name);
      *found = entry != NULL ? (VcGitEntry){ NULL, entry->mode, entry->id } : (VcGitEntry){ 0 };
      const Mount *inner = NULL;
      if (found->mode == GIT_FILEMODE_COMMIT && !find_submodule (tree, walked->str, &inner, error))
        return FALSE;
      if (inner != NULL)
        {
          *mount = inner;
          *found = (VcGitEntry){ .mode = GIT_FILEMODE_TREE, .id = inner->root };
        }
    }
  return TRUE;
}

/* Gets the blob @id at @path, and with it all that is wanted, here and in the base. */
static gboolean
fetch_wanted (GitTree *tree, const Mount *mount, const char *path, const git_oid *id,
              GError **error)
{
  pthread_mutex_lock (&tree->mutex);
  gboolean all = ++tree->fetches > MOST_SMALL_FETCHES;
  g_ptr_array_add (tree->wanted, vc_glob_escape (path));
  g_ptr_array_add (tree->wanted, NULL);
  g_auto (GStrv) patterns = (GStrv) g_ptr_array_steal (tree->wanted, NULL);
  pthread_mutex_unlock (&tree->mutex);

  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (git_oid));
  g_array_append_vals (ids, id, 1);
  VcGitDiff diff = { mount->repo, all ? NULL : patterns, vc_git_collect_blobs, ids };
  const VcGitNode *base = all ? NULL : vc_git_base_node (mount->repo);
  if (base != NULL)
    vc_git_diff (&diff, mount->path, NULL, &base->tree, NULL);
  return vc_git_diff (&diff, mount->path, NULL, &mount->root, error)
         && vc_git_fetch_blobs (mount->repo, ids, &mount->commit, VC_GIT_COMMIT, error);
}

static gboolean
git_read (VcTree *base, const char *path, VcFile **file, GError **error)
{
  GitTree *tree = (GitTree *) base;
  const Mount *mount;
  VcGitEntry entry;
  g_autoptr (GError) fault = NULL;
  if (vc_path_is_reserved (path))
    return TRUE;
  if (!locate (tree, path, &mount, &entry, error))
    return FALSE;
  if (read_entry (mount->repo, &entry, path, file, &fault))
    return TRUE;
  if (fault->code == VC_ERROR_MISSING)
    return fetch_wanted (tree, mount, path, &entry.id, error)
           && read_entry (mount->repo, &entry, path, file, error);
  g_propagate_error (error, g_steal_pointer (&fault));
  return FALSE;
}

typedef struct
{
  GitTree *tree;
  GPtrArray *paths; /* NULL to count only */
  guint count;
  GPtrArray *left_out; /* if set, gets the paths of the submodules that are no part of the tree */
} Listing;

static gboolean
list_entry (const char *path, G_GNUC_UNUSED const VcGitEntry *before, const VcGitEntry *entry,
            gpointer data, GError **error)
{
  Listing *listing = data;
  if (entry->mode == GIT_FILEMODE_COMMIT)
    {
      const Mount *inner;
      if (!find_submodule (listing->tree, path, &inner, error))
        return FALSE;
      if (inner == NULL && listing->left_out != NULL)
        g_ptr_array_add (listing->left_out, g_strdup (path));
      return inner == NULL
             || vc_git_diff (&(VcGitDiff){ inner->repo, NULL, list_entry, listing }, path, NULL,
                             &inner->root, error);
    }
  if (listing->paths != NULL && !vc_path_is_reserved (path))
    g_ptr_array_add (listing->paths, g_strdup (path));
  return ++listing->count <= VC_MAX_TREE_FILES
         || vc_fail (error, VC_ERROR_REFUSED, "the commit is past the limit of %d files",
                     VC_MAX_TREE_FILES);
}

static gboolean
git_list (VcTree *base, const char *folder, GPtrArray *paths, GError **error)
{
  GitTree *tree = (GitTree *) base;
  const Mount *mount;
  VcGitEntry entry;
  if (!locate (tree, folder, &mount, &entry, error))
    return FALSE;
  /* Counting first refuses a tree that is past the limit before it takes any memory. */
  Listing listings[] = { { .tree = tree }, { .tree = tree, .paths = paths } };
  for (gsize i = 0; entry.mode == GIT_FILEMODE_TREE && i < G_N_ELEMENTS (listings); i++)
    if (!vc_git_diff (&(VcGitDiff){ mount->repo, NULL, list_entry, &listings[i] }, folder, NULL,
                      &entry.id, error))
      return FALSE;
  return TRUE;
}

static gboolean
git_list_hollows (VcTree *base, VcHollow kind, GPtrArray *paths, GError **error)
{
  GitTree *tree = (GitTree *) base;
  Listing listing = { .tree = tree, .left_out = paths };
  return kind != VC_HOLLOW_SUBMODULE
         || vc_git_diff (&(VcGitDiff){ tree->top->repo, NULL, list_entry, &listing }, "", NULL,
                         &tree->top->root, error);
}

static void
git_want (VcTree *base, const char *pattern)
{
  GitTree *tree = (GitTree *) base;
  pthread_mutex_lock (&tree->mutex);
  g_ptr_array_add (tree->wanted, g_strdup (pattern));
  pthread_mutex_unlock (&tree->mutex);
}

static void
git_clear (VcTree *base)
{
  GitTree *tree = (GitTree *) base;
  g_hash_table_unref (tree->mounts);
  g_ptr_array_unref (tree->wanted);
  g_strfreev (tree->choice.paths);
  pthread_mutex_destroy (&tree->mutex);
}

static VcTree *
new_tree (VcGitRepo *repo, const VcCommitId *commit, const VcSubmoduleChoice *submodules,
          VcGitDepth depth, GError **error)
{
  static const VcTreeClass class = { .read = git_read,
                                     .list = git_list,
                                     .want = git_want,
                                     .clear = git_clear,
                                     .list_hollows = git_list_hollows };
  g_autoptr (VcTree) base = vc_tree_alloc (&class, sizeof (GitTree));
  GitTree *tree = (GitTree *) base;
  tree->mounts = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_mount);
  tree->wanted = g_ptr_array_new_with_free_func (g_free);
  pthread_mutex_init (&tree->mutex, NULL);

  tree->submodules_due = submodules != NULL;
  if (submodules != NULL)
    tree->choice = (VcSubmoduleChoice){ g_strdupv (submodules->paths), submodules->top_only };
  if (!add_mount (tree, "", repo, commit, depth, error)
      || (submodules && depth == VC_GIT_COMMIT && !mount_submodules (tree, depth, error)))
    return NULL;
  return g_steal_pointer (&base);
}

VcTree *
vc_git_tree_new (VcGitRepo *repo, const VcCommitId *commit, const VcSubmoduleChoice *submodules,
                 GError **error)
{
  return new_tree (repo, commit, submodules, VC_GIT_COMMIT, error);
}

VcTree *
vc_git_tree_new_sparse (VcGitRepo *repo, const VcCommitId *commit,
                        const VcSubmoduleChoice *submodules, GError **error)
{
  return new_tree (repo, commit, submodules, VC_GIT_NAMES, error);
}

VcTree *
vc_git_parent_tree_new (VcGitRepo *repo, const VcCommitId *commit, GError **error)
{
  const VcGitNode *node = vc_git_fetch_node (repo, commit, VC_GIT_PARENT, error);
  if (node == NULL || node->parent_count == 0)
    return node != NULL ? vc_empty_tree_new () : NULL;
  VcCommitId parent = vc_oid_text (&node->parents[0]);
  return vc_git_node (repo, &node->parents[0], error) != NULL
             ? vc_git_tree_new_sparse (repo, &parent, NULL, error)
             : NULL;
}

typedef struct
{
  VcGitRepo *repo;
  GPtrArray *changes;
  char **submodule;
} Changes;

static gboolean
add_change (const char *path, const VcGitEntry *before, const VcGitEntry *after, gpointer data,
            GError **error)
{
  const Changes *found = data;
  g_autoptr (VcFile) old = NULL;
  g_autoptr (VcFile) new = NULL;
  if (vc_path_is_reserved (path))
    return TRUE;
  if (!read_entry (found->repo, before, path, &old, error)
      || !read_entry (found->repo, after, path, &new, error))
    return FALSE;
  if (old != NULL || new != NULL)
    g_ptr_array_add (found->changes, vc_change_new (path, old, new));
  if (((before && !old) || (after && !new)) && found->submodule && *found->submodule == NULL)
    *found->submodule = g_strdup (path);
  return TRUE;
}

static int
compare_changes (gconstpointer a, gconstpointer b)
{
  return strcmp ((*(VcChange *const *) a)->path, (*(VcChange *const *) b)->path);
}

GPtrArray *
vc_git_changes (VcGitRepo *repo, const VcCommitId *commit, char *const *patterns, char **submodule,
                GError **error)
{
  const VcGitNode *node = vc_git_fetch_node (repo, commit, VC_GIT_PARENT, error);
  g_autoptr (GArray) ids = g_array_new (FALSE, FALSE, sizeof (git_oid));
  g_autoptr (GPtrArray) changes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  Changes found = { repo, changes, submodule };
  if (node == NULL
      || !vc_git_diff_commit (&(VcGitDiff){ repo, patterns, vc_git_collect_blobs, ids }, node,
                              error)
      || !vc_git_fetch_blobs (repo, ids, commit, VC_GIT_PARENT, error)
      || !vc_git_diff_commit (&(VcGitDiff){ repo, patterns, add_change, &found }, node, error))
    return NULL;
  g_ptr_array_sort (changes, compare_changes);
  return g_steal_pointer (&changes);
}

typedef struct
{
  VcGitRepo *repo;
  char *found;
  gboolean (*is_sought) (GBytes *data);
} LfsSearch;

static gboolean
names_lfs (GBytes *data)
{
  gsize size;
  return strstr (vc_text_of (data, &size), "filter=lfs") != NULL;
}

static gboolean
look_at_file (const char *path, G_GNUC_UNUSED const VcGitEntry *before, const VcGitEntry *entry,
              gpointer data, G_GNUC_UNUSED GError **error)
{
  LfsSearch *search = data;
  if (search->found != NULL || !vc_git_entry_is_blob (entry))
    return TRUE;
  g_autoptr (GBytes) content = vc_git_read (search->repo, &entry->id, GIT_OBJECT_BLOB, path, NULL);
  if (content != NULL && search->is_sought (content))
    search->found = g_strdup (path);
  return TRUE;
}

static char *
find_file (LfsSearch search, const VcGitNode *node, char *const *patterns)
{
  vc_git_diff (&(VcGitDiff){ search.repo, patterns, look_at_file, &search }, "", NULL, &node->tree,
               NULL);
  return search.found;
}

char *
vc_git_find_lfs_file (VcGitRepo *repo, const VcCommitId *commit)
{
  git_oid id = vc_oid_of (commit);
  const VcGitNode *node = vc_git_tagged_node (repo, &id, NULL);
  if (node == NULL)
    return NULL;
  g_autofree char *rules = find_file ((LfsSearch){ repo, NULL, names_lfs }, node,
                                      (char *[]){ "**/.gitattributes", NULL });
  return rules != NULL ? find_file ((LfsSearch){ repo, NULL, is_lfs_pointer }, node, NULL) : NULL;
}
