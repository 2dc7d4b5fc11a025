#include "git/export.h"

#include "base/error.h"
#include "base/path.h"
#include "git/diff.h"
#include "git/repo.h"

typedef enum
{
  NO_FILES,
  FILES_AT_HAND,
  ALL_FILES,
} Files;

typedef struct
{
  VcGitRepo *repo;
  GHashTable *seen;
  GPtrArray *shallow;
} Objects;

static Objects
objects_for (VcGitRepo *repo)
{
  return (Objects){ repo, g_hash_table_new_full (vc_oid_hash, vc_oid_equal, g_free, NULL),
                    g_ptr_array_new_null_terminated (0, g_free, TRUE) };
}

static void
objects_clear (Objects *objects)
{
  g_hash_table_unref (objects->seen);
  g_ptr_array_unref (objects->shallow);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Objects, objects_clear)

/* Gives FALSE if it is listed already. */
static gboolean
add (Objects *objects, const git_oid *id)
{
  return !g_hash_table_contains (objects->seen, id)
         && g_hash_table_add (objects->seen, g_memdup2 (id, sizeof *id));
}

static gboolean
add_blob (Objects *objects, const git_oid *id, const char *name, Files files, GError **error)
{
  VcGitRepo *repo = objects->repo;
  if (files == NO_FILES || g_hash_table_contains (objects->seen, id))
    return TRUE;
  if (vc_git_store_has (repo->store, id) || vc_git_cache_use_object (repo->cache, id))
    return add (objects, id);
  g_autoptr (GBytes) data
      = files == ALL_FILES ? vc_git_read (repo, id, GIT_OBJECT_BLOB, name, error) : NULL;
  return files != ALL_FILES || (data != NULL && add (objects, id));
}

static gboolean
add_folder (Objects *objects, const git_oid *id, Files files, guint depth, GError **error)
{
  if (!add (objects, id))
    return TRUE;
  if (depth >= VC_MAX_PATH_DEPTH)
    return vc_fail (error, VC_ERROR_REFUSED, "%s: folders are nested more than %d deep",
                    objects->repo->name, VC_MAX_PATH_DEPTH);
  g_autoptr (VcGitFolder) folder = vc_git_folder (objects->repo, id, error);
  for (guint i = 0; folder != NULL && i < folder->count; i++)
    {
      const VcGitEntry *entry = &folder->entries[i];
      if (entry->mode == GIT_FILEMODE_TREE
              ? !add_folder (objects, &entry->id, files, depth + 1, error)
              : vc_git_entry_is_blob (entry)
                    && !add_blob (objects, &entry->id, entry->name, files, error))
        return FALSE;
    }
  return folder != NULL;
}

static gboolean
add_commit (Objects *objects, const VcGitNode *node, Files files, GError **error)
{
  add (objects, &node->id);
  return add_folder (objects, &node->tree, files, 0, error);
}

static gboolean
add_change (Objects *objects, const VcGitNode *node, GError **error)
{
  VcGitRepo *repo = objects->repo;
  VcCommitId commit = vc_oid_text (&node->id);
  g_autoptr (GArray) blobs = g_array_new (FALSE, FALSE, sizeof (git_oid));
  if (!vc_git_diff_commit (&(VcGitDiff){ repo, NULL, vc_git_collect_blobs, blobs }, node, error))
    return FALSE;
  g_autoptr (GArray) wanted = g_array_copy (blobs);
  if (!vc_git_fetch_blobs (repo, wanted, &commit, VC_GIT_PARENT, error)
      || !add_commit (objects, node, NO_FILES, error)
      || (node->parent_count > 0
          && !add_commit (objects, vc_git_node (repo, node->parents, NULL), NO_FILES, error)))
    return FALSE;
  for (guint i = 0; i < blobs->len; i++)
    add_blob (objects, &g_array_index (blobs, git_oid, i), NULL, FILES_AT_HAND, NULL);
  return TRUE;
}

static void
cut_at (Objects *objects, const VcGitNode *node)
{
  g_ptr_array_add (objects->shallow, g_strdup (vc_oid_text (&node->id).text));
}

static gboolean
add_history (Objects *objects, const VcGitNode *tip, Files files, GError **error)
{
  g_autoptr (GPtrArray) nodes = g_ptr_array_new ();
  if (add (objects, &tip->id))
    g_ptr_array_add (nodes, (gpointer) tip);
  for (guint i = 0; i < nodes->len; i++)
    {
      const VcGitNode *node = nodes->pdata[i];
      gboolean whole = TRUE;
      if (!add_commit (objects, node, files, error))
        return FALSE;
      for (guint k = 0; k < node->parent_count; k++)
        whole = whole && vc_git_store_has (objects->repo->store, &node->parents[k]);
      if (!whole)
        cut_at (objects, node);
      for (guint k = 0; whole && k < node->parent_count; k++)
        {
          const VcGitNode *parent = vc_git_node (objects->repo, &node->parents[k], error);
          if (parent == NULL)
            return FALSE;
          if (add (objects, &parent->id))
            g_ptr_array_add (nodes, (gpointer) parent);
        }
    }
  return TRUE;
}

static gboolean
add_depth (Objects *objects, const VcGitNode *node, VcGitDepth depth, GError **error)
{
  switch (depth)
    {
    case VC_GIT_PARENT:
      return add_change (objects, node, error);
    case VC_GIT_HISTORY:
      return add_history (objects, node, FILES_AT_HAND, error);
    case VC_GIT_CLONE:
      return add_history (objects, node, ALL_FILES, error);
    default:
      return add_commit (objects, node, depth == VC_GIT_COMMIT ? ALL_FILES : NO_FILES, error);
    }
}

/* With @cuts, each commit goes without its parents. */
static gboolean
add_wanted (Objects *objects, const GArray *wants, VcGitDepth depth, gboolean cuts, GError **error)
{
  for (guint i = 0; i < wants->len; i++)
    {
      git_oid id = vc_oid_of (&g_array_index (wants, VcCommitId, i)), tag = id;
      for (; vc_git_follow_tag (objects->repo, &id); tag = id)
        add (objects, &tag);
      g_autoptr (GError) fault = NULL;
      const VcGitNode *node = vc_git_node (objects->repo, &id, &fault);
      /* A few repositories tag a file, such as a maintainer's key. */
      if (node == NULL && fault->code == VC_ERROR_INVALID && wants->len > 1)
        {
          if (!add_folder (objects, &id, ALL_FILES, 0, NULL))
            add (objects, &id);
          continue;
        }
      if (node == NULL)
        g_propagate_error (error, g_steal_pointer (&fault));
      else if (cuts && !g_hash_table_contains (objects->seen, &id))
        cut_at (objects, node);
      if (node == NULL || !add_depth (objects, node, depth, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
list_objects (Objects *objects, const GArray *wants, VcGitDepth depth, GError **error)
{
  g_autoptr (GError) fault = NULL;
  if (add_wanted (objects, wants, depth, FALSE, &fault))
    return TRUE;
  if (depth != VC_GIT_CLONE || fault->code != VC_ERROR_MISSING)
    {
      g_propagate_error (error, g_steal_pointer (&fault));
      return FALSE;
    }
  objects_clear (objects);
  *objects = objects_for (objects->repo);
  return add_wanted (objects, wants, VC_GIT_COMMIT, TRUE, error);
}

gboolean
vc_git_export (VcGitRepo *repo, const GArray *wants, VcGitDepth depth, VcGitExport *export,
               GError **error)
{
  VC_GIT_LOCKED (repo);
  const VcCommitId *first = (const VcCommitId *) wants->data;
  g_auto (Objects) objects = objects_for (repo);
  gboolean fetched = depth == VC_GIT_CLONE ? vc_git_fetch_clone (repo, wants, error)
                                           : vc_git_fetch (repo, first, depth, error);
  if (!fetched || !list_objects (&objects, wants, depth, error))
    return FALSE;
  export->shallow = objects.shallow->len > 0 ? g_strdupv ((GStrv) objects.shallow->pdata) : NULL;
  /* The server's own pack need not be written and indexed again. */
  git_oid id = vc_oid_of (first);
  export->folder
      = g_strdup (vc_git_cache_find_pack (repo->cache, &id, depth, objects.seen, &export->pack));
  return export->folder != NULL
         || ((export->folder = vc_cache_scratch (repo->settings->cache, error)) != NULL
             && vc_git_pack_build (repo->store, objects.seen, export->folder, &export->pack,
                                   error));
}

void
vc_git_export_clear (VcGitExport *export)
{
  g_clear_pointer (&export->folder, g_free);
  g_clear_pointer (&export->shallow, g_strfreev);
}
