#include "tree/cursor.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

#define FOLDER_FLAGS (O_RDONLY | O_DIRECTORY | O_CLOEXEC)

static int
last_fd (const VcCursor *cursor)
{
  return cursor->fds->len > 0 ? g_array_index (cursor->fds, int, cursor->fds->len - 1)
                              : cursor->root;
}

static void
go_up (VcCursor *cursor)
{
  close (last_fd (cursor));
  g_array_set_size (cursor->fds, cursor->fds->len - 1);
  g_string_truncate (cursor->folder, cursor->folder->len - 1);
  g_string_truncate (cursor->folder,
                     (gsize) (vc_path_name (cursor->folder->str) - cursor->folder->str));
}

void
vc_cursor_clear (VcCursor *cursor)
{
  if (cursor->fds == NULL)
    return;
  int cause = errno;
  while (cursor->fds->len > 0)
    go_up (cursor);
  g_array_unref (cursor->fds);
  g_string_free (cursor->folder, TRUE);
  *cursor = VC_CURSOR (cursor->root);
  errno = cause;
}

static int
open_child (int parent, const char *name, gboolean create)
{
  if (strcmp (name, "..") == 0)
    {
      errno = EINVAL;
      return -1;
    }
  int fd = openat (parent, name, FOLDER_FLAGS | O_NOFOLLOW);
  if (fd < 0 && errno == ENOENT && create && (mkdirat (parent, name, 0777) == 0 || errno == EEXIST))
    fd = openat (parent, name, FOLDER_FLAGS | O_NOFOLLOW);
  return fd;
}

static int
enter (VcCursor *cursor, const char *path, gsize length, gboolean create)
{
  if (length == 0)
    return cursor->root;
  if (cursor->fds == NULL)
    {
      cursor->folder = g_string_new (NULL);
      cursor->fds = g_array_new (FALSE, FALSE, sizeof (int));
    }
  GString *folder = cursor->folder;
  while (folder->len > 0
         && (folder->len - 1 > length || memcmp (folder->str, path, folder->len - 1) != 0
             || (folder->len - 1 < length && path[folder->len - 1] != '/')))
    go_up (cursor);

  while (folder->len < length)
    {
      gsize start = folder->len;
      g_string_append_len (folder, path + start, (gssize) strcspn (path + start, "/"));
      int child = open_child (last_fd (cursor), folder->str + start, create);
      if (child < 0)
        {
          g_string_truncate (folder, start);
          return -1;
        }
      g_string_append_c (folder, '/');
      g_array_append_val (cursor->fds, child);
    }
  return last_fd (cursor);
}

int
vc_cursor_enter (VcCursor *cursor, const char *folder)
{
  return enter (cursor, folder, strlen (folder), FALSE);
}

int
vc_cursor_parent (VcCursor *cursor, const char *path, gboolean create)
{
  const char *name = vc_path_name (path);
  return enter (cursor, path, name > path ? (gsize) (name - path - 1) : 0, create);
}

gboolean
vc_errno_is_absent (void)
{
  return errno == ENOENT || errno == ENOTDIR || errno == ELOOP || errno == ENAMETOOLONG;
}

int
vc_open_root (const char *path, GError **error)
{
  int fd = open (path, FOLDER_FLAGS);
  if (fd < 0 && vc_errno_is_absent ())
    vc_error_set (error, VC_ERROR_INVALID, "%s is not a folder", path);
  else if (fd < 0)
    vc_error_set_errno (error, "cannot open the folder %s", path);
  return fd;
}

GPtrArray *
vc_read_children (int fd)
{
  int own = openat (fd, ".", FOLDER_FLAGS);
  DIR *folder = own >= 0 ? fdopendir (own) : NULL;
  if (folder == NULL)
    {
      vc_close (&own);
      return NULL;
    }

  g_autoptr (GPtrArray) children = g_ptr_array_new_with_free_func (g_free);
  for (const struct dirent *entry; errno = 0, (entry = readdir (folder)) != NULL;)
    {
      const char *name = entry->d_name;
      struct stat status = { .st_mode = DTTOIF (entry->d_type) };
      if (strcmp (name, ".") == 0 || strcmp (name, "..") == 0
          || (entry->d_type == DT_UNKNOWN && fstatat (fd, name, &status, AT_SYMLINK_NOFOLLOW) != 0))
        continue;
      gsize size = strlen (name) + 1;
      VcChild *child = g_malloc (sizeof (VcChild) + size);
      child->type = status.st_mode & S_IFMT;
      memcpy (child->name, name, size);
      g_ptr_array_add (children, child);
    }
  int cause = errno;
  closedir (folder);
  errno = cause;
  return cause == 0 ? g_steal_pointer (&children) : NULL;
}

VcMode
vc_mode_of (const struct stat *status)
{
  if (S_ISREG (status->st_mode))
    return (status->st_mode & S_IXUSR) ? VC_MODE_EXEC : VC_MODE_FILE;
  return S_ISLNK (status->st_mode) ? VC_MODE_LINK : VC_MODE_OTHER;
}

GBytes *
vc_read_link (int parent, const char *path, GError **error)
{
  char target[PATH_MAX];
  gssize size = readlinkat (parent, vc_path_name (path), target, sizeof target);
  if (size < 0)
    return vc_fail_errno_null (error, "cannot read %s", path);
  return g_bytes_new (target, (gsize) size);
}

int
vc_open_file (int parent, const char *path, GError **error)
{
  int fd = openat (parent, vc_path_name (path), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  if (fd < 0)
    vc_error_set_errno (error, "cannot read %s", path);
  return fd;
}

void
vc_cursor_prune (VcCursor *cursor, const char *path)
{
  g_autofree char *folder = g_strdup (path);
  for (char *slash; (slash = strrchr (folder, '/')) != NULL;)
    {
      *slash = '\0';
      int parent = vc_cursor_parent (cursor, folder, FALSE);
      if (unlinkat (parent, vc_path_name (folder), AT_REMOVEDIR) != 0)
        return;
      vc_cursor_clear (cursor);
    }
}
