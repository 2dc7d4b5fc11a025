#include "base/file.h"

#include "base/error.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

void
vc_close (int *fd)
{
  int cause = errno;
  if (*fd >= 0)
    close (*fd);
  *fd = -1;
  errno = cause;
}

gssize
vc_read_some (int fd, void *buffer, gsize size)
{
  gssize got;
  do
    got = read (fd, buffer, size);
  while (got < 0 && errno == EINTR);
  return got;
}

static gboolean
put_all (int fd, const char *data, gsize size, gboolean is_socket)
{
  for (gsize done = 0; done < size;)
    {
      gssize wrote = is_socket ? send (fd, data + done, size - done, MSG_NOSIGNAL)
                               : write (fd, data + done, size - done);
      if (wrote < 0 && errno != EINTR)
        return FALSE;
      done += (gsize) MAX (wrote, 0);
    }
  return TRUE;
}

gboolean
vc_write_all (int fd, const void *data, gsize size)
{
  return put_all (fd, data, size, FALSE);
}

gboolean
vc_send_all (int socket, const void *data, gsize size)
{
  return put_all (socket, data, size, TRUE);
}

gboolean
vc_check_read_size (const char *path, guint64 size, GError **error)
{
  return size <= VC_MAX_READ_BYTES
         || vc_fail (error, VC_ERROR_REFUSED,
                     "%s is past the limit of %u GiB for a file that is read into memory", path,
                     (guint) (VC_MAX_READ_BYTES >> 30));
}

GBytes *
vc_read_fd (int fd, const char *name, GError **error)
{
  struct stat status;
  gsize room = fstat (fd, &status) == 0 && status.st_size > 0 ? (gsize) status.st_size + 1 : 4096;
  if (!vc_check_read_size (name, room - 1, error))
    return NULL;
  g_autofree char *data = g_malloc (room);
  gsize size = 0;
  gssize got;
  while ((got = vc_read_some (fd, data + size, room - size)) > 0)
    {
      size += (gsize) got;
      if (size == room && size >= VC_MAX_STREAM_BYTES)
        return vc_fail_null (error, VC_ERROR_REFUSED,
                             "%s is past the limit of %d MiB for a pipe or a device", name,
                             VC_MAX_STREAM_BYTES >> 20);
      if (size == room)
        data = g_realloc (data, room *= 2);
    }
  if (got < 0)
    return vc_fail_errno_null (error, "cannot read %s", name);
  data[size] = '\0';
  return g_bytes_new_take (g_steal_pointer (&data), size);
}

GBytes *
vc_read_file (const char *path, GError **error)
{
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_CLOEXEC);
  GBytes *bytes
      = fd >= 0 ? vc_read_fd (fd, path, error) : vc_fail_errno_null (error, "cannot read %s", path);
  if (bytes == NULL && error != NULL && (*error)->code == VC_ERROR_SYSTEM
      && (errno == ENOENT || errno == ENOTDIR || errno == EISDIR))
    (*error)->code = VC_ERROR_INVALID;
  return bytes;
}

gboolean
vc_write_file (const char *path, const void *data, gsize size, GError **error)
{
  g_autofree char *resolved = realpath (path, NULL);
  const char *target = resolved != NULL ? resolved : path;
  g_autofree char *folder = g_path_get_dirname (target);
  if (!vc_make_folders (folder, error))
    return FALSE;

  g_autofree char *draft = g_strconcat (target, ".vendorctl-XXXXXX", NULL);
  int fd = g_mkstemp_full (draft, O_WRONLY | O_CLOEXEC, 0666);
  if (fd < 0)
    return vc_fail_errno (error, "cannot write %s", path);
  struct stat old;
  gboolean written = vc_write_all (fd, data, size)
                     && (stat (target, &old) != 0 || fchmod (fd, old.st_mode & 0777) == 0);
  if (close (fd) == 0 && written && rename (draft, target) == 0)
    return TRUE;
  vc_error_set_errno (error, "cannot write %s", path);
  unlink (draft);
  return FALSE;
}

gboolean
vc_make_folders (const char *path, GError **error)
{
  return g_mkdir_with_parents (path, 0777) == 0
         || vc_fail_errno (error, "cannot make the folder %s", path);
}

static gboolean
remove_at (int parent, const char *name)
{
  if (unlinkat (parent, name, 0) == 0 || errno == ENOENT)
    return TRUE;
  if (errno != EISDIR && errno != EPERM)
    return FALSE;

  VC_AUTO_FD int fd = openat (parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (fd >= 0)
    (void) fchmod (fd, 0700);
  return (fd >= 0 && vc_empty_folder (fd) && unlinkat (parent, name, AT_REMOVEDIR) == 0)
         || errno == ENOENT;
}

gboolean
vc_empty_folder (int fd)
{
  int own = openat (fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  DIR *folder = own >= 0 ? fdopendir (own) : NULL;
  if (folder == NULL)
    {
      vc_close (&own);
      return FALSE;
    }
  gboolean emptied = TRUE;
  for (const struct dirent *entry; emptied && (entry = readdir (folder)) != NULL;)
    if (strcmp (entry->d_name, ".") != 0 && strcmp (entry->d_name, "..") != 0)
      emptied = remove_at (fd, entry->d_name);
  int cause = errno;
  closedir (folder);
  errno = cause;
  return emptied;
}

gboolean
vc_remove_all (const char *path, GError **error)
{
  return remove_at (AT_FDCWD, path) || vc_fail_errno (error, "cannot remove %s", path);
}

char *
vc_real_path (const char *path)
{
  char *real = realpath (path, NULL);
  if (real != NULL)
    return real;
  g_autofree char *absolute = g_canonicalize_filename (path, NULL);
  g_autofree char *folder = g_path_get_dirname (absolute);
  g_autofree char *name = g_path_get_basename (absolute);
  g_autofree char *real_folder = vc_real_path (folder);
  return g_build_filename (real_folder, name, NULL);
}
