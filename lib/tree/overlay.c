#include "tree/overlay.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

struct VcOverlay
{
  VcTree tree;
  VcTree *base;
  GTree *changes; /* path to VcChange, in byte order */
};

VcChange *
vc_change_new (const char *path, VcFile *before, VcFile *after)
{
  VcChange *change = g_new (VcChange, 1);
  *change = (VcChange){ g_strdup (path), vc_file_ref (before), vc_file_ref (after) };
  return change;
}

void
vc_change_free (VcChange *change)
{
  g_free (change->path);
  vc_file_unref (change->before);
  vc_file_unref (change->after);
  g_free (change);
}

static gboolean
overlay_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  VcOverlay *overlay = (VcOverlay *) tree;
  const VcChange *change = g_tree_lookup (overlay->changes, path);
  if (change == NULL)
    return vc_tree_read (overlay->base, path, file, error);
  *file = vc_file_ref (change->after);
  return TRUE;
}

static gboolean
overlay_list (VcTree *tree, const char *folder, GPtrArray *paths, GError **error)
{
  VcOverlay *overlay = (VcOverlay *) tree;
  guint first = paths->len;
  if (!overlay->base->class->list (overlay->base, folder, paths, error))
    return FALSE;
  for (guint i = paths->len; i-- > first;)
    if (g_tree_lookup (overlay->changes, paths->pdata[i]) != NULL)
      g_ptr_array_remove_index_fast (paths, i);

  g_autofree char *prefix = g_strconcat (folder, *folder != '\0' ? "/" : "", NULL);
  for (GTreeNode *node = g_tree_lower_bound (overlay->changes, prefix);
       node != NULL && g_str_has_prefix (g_tree_node_key (node), prefix);
       node = g_tree_node_next (node))
    if (((const VcChange *) g_tree_node_value (node))->after != NULL)
      g_ptr_array_add (paths, g_strdup (g_tree_node_key (node)));
  return TRUE;
}

static gboolean
overlay_list_hollows (VcTree *tree, VcHollow kind, GPtrArray *paths, GError **error)
{
  return vc_tree_add_hollows (((VcOverlay *) tree)->base, kind, paths, error);
}

static void
overlay_want (VcTree *tree, const char *pattern)
{
  vc_tree_want (((VcOverlay *) tree)->base, pattern);
}

static void
overlay_clear (VcTree *tree)
{
  VcOverlay *overlay = (VcOverlay *) tree;
  vc_tree_unref (overlay->base);
  g_tree_unref (overlay->changes);
}

static int
compare_paths (gconstpointer a, gconstpointer b, G_GNUC_UNUSED gpointer data)
{
  return strcmp (a, b);
}

VcOverlay *
vc_overlay_new (VcTree *base)
{
  static const VcTreeClass class = { .read = overlay_read,
                                     .list = overlay_list,
                                     .want = overlay_want,
                                     .clear = overlay_clear,
                                     .list_hollows = overlay_list_hollows };
  VcOverlay *overlay = vc_tree_alloc (&class, sizeof (VcOverlay));
  overlay->base = vc_tree_ref (base);
  overlay->changes = g_tree_new_full (compare_paths, NULL, NULL, (GDestroyNotify) vc_change_free);
  return overlay;
}

void
vc_overlay_unref (VcOverlay *overlay)
{
  vc_tree_unref (&overlay->tree);
}

VcTree *
vc_overlay_tree (VcOverlay *overlay)
{
  return &overlay->tree;
}

/* @before counts only if the path has no change yet. */
static void
record (VcOverlay *overlay, const char *path, VcFile *before, VcFile *after)
{
  const VcChange *earlier = g_tree_lookup (overlay->changes, path);
  VcChange *change = vc_change_new (path, earlier != NULL ? earlier->before : before, after);
  g_tree_replace (overlay->changes, change->path, change);
}

/* Can a new file be made at @path? */
static gboolean
check_room (VcOverlay *overlay, const char *path, GError **error)
{
  for (const char *slash = path; (slash = strchr (slash, '/')) != NULL; slash++)
    {
      g_autofree char *above = g_strndup (path, (gsize) (slash - path));
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (&overlay->tree, above, &file, error))
        return FALSE;
      if (file != NULL && file->mode == VC_MODE_LINK)
        return vc_fail (error, VC_ERROR_REFUSED,
                        "%s leads through the symlink %s, and symlinks are never followed", path,
                        above);
      if (file != NULL)
        return vc_fail (error, VC_ERROR_CONFLICT, "cannot make %s, because %s is a file", path,
                        above);
    }
  g_autoptr (GPtrArray) below = vc_tree_list (&overlay->tree, path, error);
  if (below == NULL)
    return FALSE;
  return below->len == 0
         || vc_fail (error, VC_ERROR_CONFLICT, "cannot make %s: a folder of that name exists",
                     path);
}

gboolean
vc_overlay_set (VcOverlay *overlay, const char *path, VcFile *file, GError **error)
{
  g_autofree char *clean = vc_path_clean (path, error);
  if (clean == NULL)
    return FALSE;
  if (!vc_path_is_valid (path))
    return vc_fail (error, VC_ERROR_REFUSED, "\"%s\" is unsafe to write: %s", path,
                    vc_path_is_reserved (clean) ? ".git and " VC_STAMP_NAME " are no part of a tree"
                                                : "it is not the path of a file");
  if (file != NULL && file->mode == VC_MODE_LINK)
    {
      gsize size;
      const void *target = g_bytes_get_data (file->data, &size);
      if (size == 0 || memchr (target, '\0', size) != NULL)
        return vc_fail (error, VC_ERROR_REFUSED, "the symlink %s has no valid target", path);
    }

  g_autoptr (VcFile) current = NULL;
  if (!vc_tree_read (&overlay->tree, path, &current, error)
      || (current == NULL && file != NULL && !check_room (overlay, path, error)))
    return FALSE;
  record (overlay, path, current, file);
  return TRUE;
}

gboolean
vc_overlay_write (VcOverlay *overlay, const char *path, GBytes *data, GError **error)
{
  g_autoptr (VcFile) file = vc_file_new (VC_MODE_FILE, data);
  g_autoptr (VcFile) current = NULL;
  if (!vc_tree_read (&overlay->tree, path, &current, error))
    return FALSE;
  if (current != NULL)
    file->mode = current->mode;
  return vc_overlay_set (overlay, path, file, error);
}

gboolean
vc_overlay_copy (VcOverlay *overlay, const char *folder, VcTree *files, GError **error)
{
  vc_tree_want (files, "**");
  g_autoptr (GPtrArray) paths = vc_tree_list (files, "", error);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      g_autofree char *path = vc_path_join (folder, paths->pdata[i]);
      if (!vc_tree_read (files, paths->pdata[i], &file, error)
          || !vc_overlay_set (overlay, path, file, error))
        return FALSE;
    }
  return paths != NULL;
}

GPtrArray *
vc_overlay_changes (VcOverlay *overlay)
{
  GPtrArray *changes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  for (GTreeNode *node = g_tree_node_first (overlay->changes); node != NULL;
       node = g_tree_node_next (node))
    {
      const VcChange *change = g_tree_node_value (node);
      if (!vc_file_equal (change->before, change->after))
        g_ptr_array_add (changes, vc_change_new (change->path, change->before, change->after));
    }
  return changes;
}

void
vc_overlay_fold (VcOverlay *upper, VcOverlay *lower)
{
  for (GTreeNode *node = g_tree_node_first (upper->changes); node != NULL;
       node = g_tree_node_next (node))
    {
      const VcChange *change = g_tree_node_value (node);
      record (lower, change->path, change->before, change->after);
    }
}

void
vc_overlay_take (VcOverlay *overlay, const GPtrArray *changes)
{
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      record (overlay, change->path, change->before, change->after);
    }
}
