#include "tree/folder.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "store/lock.h"
#include "tree/cursor.h"
#include "tree/output.h"
#include "tree/overlay.h"
#include "tree/stage.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct
{
  VcTree tree;
  char *path;
  int fd;
} Folder;

static gboolean
folder_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  const Folder *folder = (Folder *) tree;
  if (!vc_path_is_valid (path))
    return TRUE;
  g_auto (VcCursor) cursor = VC_CURSOR (folder->fd);
  int parent = vc_cursor_parent (&cursor, path, FALSE);
  struct stat status;
  if (parent < 0 || fstatat (parent, vc_path_name (path), &status, AT_SYMLINK_NOFOLLOW) != 0)
    return vc_errno_is_absent () || vc_fail_errno (error, "cannot read %s/%s", folder->path, path);

  VcMode mode = vc_mode_of (&status);
  GBytes *data = NULL;
  if (mode == VC_MODE_OTHER)
    return TRUE;
  if (mode == VC_MODE_LINK)
    data = vc_read_link (parent, path, error);
  else
    {
      VC_AUTO_FD int fd = vc_open_file (parent, path, error);
      data = fd >= 0 ? vc_read_fd (fd, path, error) : NULL;
    }
  *file = data != NULL ? vc_file_new (mode, data) : NULL;
  return data != NULL;
}

/* Lists the folder @name in @parent, whose path in the tree is @path. */
static gboolean
list_at (const Folder *folder, int parent, const char *name, const char *path, GPtrArray *paths,
         GError **error)
{
  VC_AUTO_FD int fd = openat (parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  g_autoptr (GPtrArray) children = fd >= 0 ? vc_read_children (fd) : NULL;
  if (children == NULL)
    return vc_errno_is_absent () || vc_fail_errno (error, "cannot list %s/%s", folder->path, path);

  for (guint i = 0; i < children->len; i++)
    {
      const VcChild *child = children->pdata[i];
      g_autofree char *below = vc_path_join (path, child->name);
      if (child->name[0] == '.' && vc_path_is_reserved (below))
        continue;
      if (child->type == S_IFREG || child->type == S_IFLNK)
        g_ptr_array_add (paths, g_steal_pointer (&below));
      else if (child->type == S_IFDIR && !list_at (folder, fd, child->name, below, paths, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
folder_list (VcTree *tree, const char *path, GPtrArray *paths, GError **error)
{
  const Folder *folder = (Folder *) tree;
  if (*path != '\0' && !vc_path_is_valid (path))
    return TRUE;
  g_auto (VcCursor) cursor = VC_CURSOR (folder->fd);
  int fd = vc_cursor_enter (&cursor, path);
  if (fd < 0)
    return vc_errno_is_absent () || vc_fail_errno (error, "cannot list %s/%s", folder->path, path);
  return list_at (folder, fd, ".", path, paths, error);
}

static void
folder_clear (VcTree *tree)
{
  Folder *folder = (Folder *) tree;
  vc_close (&folder->fd);
  g_free (folder->path);
}

VcTree *
vc_folder_tree_new (const char *path, GError **error)
{
  static const VcTreeClass class = { .read = folder_read,
                                     .list = folder_list,
                                     .clear = folder_clear };
  int fd = vc_open_root (path, error);
  if (fd < 0)
    return NULL;
  Folder *folder = vc_tree_alloc (&class, sizeof (Folder));
  folder->path = g_strdup (path);
  folder->fd = fd;
  return &folder->tree;
}

/* New files are staged under their change's number, which takes no folders. */
static gboolean
stage_change (const VcStage *stage, const VcChange *change, guint index, gint64 time,
              GError **error)
{
  g_autofree char *name = g_strdup_printf ("%u", index);
  VcOutput output = { VC_CURSOR (vc_stage_fd (stage)), time };
  gsize size;
  const void *data = g_bytes_get_data (change->after->data, &size);
  VcEntry entry = { .path = name, .mode = change->after->mode, .size = size };
  if (vc_output_write (&output, &entry, data, error))
    return TRUE;
  vc_error_within (error, "%s", change->path);
  return FALSE;
}

/* Describes the file that @change is to find, in @entry. NULL if it is to find none. */
static const VcEntry *
expect (const VcChange *change, VcEntry *entry)
{
  if (change->before == NULL)
    return NULL;
  *entry = vc_entry_of (change->path, change->before);
  return entry;
}

static gboolean
move_changes (VcStage *stage, const GPtrArray *changes, GError **error)
{
  VcEntry entry;
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      if (change->after == NULL
          && !vc_stage_remove (stage, change->path, expect (change, &entry), error))
        return FALSE;
    }
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      g_autofree char *name = g_strdup_printf ("%u", i);
      if (change->after != NULL
          && !vc_stage_place (stage, name, change->path, expect (change, &entry), error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_folder_change_locked (const char *path, const GPtrArray *changes, gint64 time, GError **error)
{
  if (changes->len == 0)
    return TRUE;
  g_autofree char *staging = g_build_filename (path, VC_STAGING_NAME, NULL);
  g_autoptr (VcStage) stage = vc_stage_new (path, staging, error);
  if (stage == NULL)
    return FALSE;
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      if (change->after != NULL && !stage_change (stage, change, i, time, error))
        return FALSE;
    }
  if (move_changes (stage, changes, error))
    return TRUE;
  vc_stage_undo (stage);
  return FALSE;
}

gboolean
vc_folder_change (const char *path, const GPtrArray *changes, GError **error)
{
  if (changes->len == 0)
    return TRUE;
  g_autofree char *lock_path = g_build_filename (path, VC_LOCK_NAME, NULL);
  g_autoptr (VcLock) lock = vc_lock_take (lock_path, NULL, error);
  return lock != NULL && vc_folder_change_locked (path, changes, g_get_real_time (), error);
}
