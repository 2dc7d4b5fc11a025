#include "tree/output.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum
{
  STREAM_BUFFER_BYTES = 256 * 1024
};

#define TIMES(time)                                                                                \
  ((const struct timespec[]){ { 0, UTIME_OMIT }, { (time) / 1000000, (time) % 1000000 * 1000 } })

static gboolean
fail_to_write (const VcEntry *entry, GError **error)
{
  if (errno == EEXIST)
    return vc_fail (error, VC_ERROR_REFUSED,
                    "cannot write %s: this file system takes it for another of the tree's paths",
                    entry->path);
  return vc_fail_errno (error, "cannot write %s", entry->path);
}

static int
create (VcOutput *output, const VcEntry *entry)
{
  int parent = vc_cursor_parent (&output->cursor, entry->path, TRUE);
  if (parent < 0)
    return -1;
  return openat (parent, vc_path_name (entry->path), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
                 entry->mode == VC_MODE_EXEC ? 0777 : 0666);
}

static gboolean
finish (const VcOutput *output, VcEntry *entry, int *fd)
{
  struct stat status;
  if (futimens (*fd, TIMES (output->time)) != 0 || fstat (*fd, &status) != 0)
    return FALSE;
  entry->seen = vc_seen_of (&status);
  int closing = *fd;
  *fd = -1;
  return close (closing) == 0; /* network file systems report a full disk here */
}

static gboolean
write_link (VcOutput *output, const VcEntry *entry, const void *data, GError **error)
{
  g_autofree char *target = g_strndup (data, entry->size);
  if (entry->size == 0 || strlen (target) != entry->size)
    return vc_fail (error, VC_ERROR_REFUSED, "the symlink %s has no valid target", entry->path);
  const char *name = vc_path_name (entry->path);
  int parent = vc_cursor_parent (&output->cursor, entry->path, TRUE);
  return (parent >= 0 && symlinkat (target, parent, name) == 0
          && utimensat (parent, name, TIMES (output->time), AT_SYMLINK_NOFOLLOW) == 0)
         || fail_to_write (entry, error);
}

gboolean
vc_output_write (VcOutput *output, VcEntry *entry, const void *data, GError **error)
{
  entry->digest = vc_digest_of (data, entry->size);
  if (output->cursor.root < 0)
    return TRUE;
  if (entry->mode == VC_MODE_LINK)
    return write_link (output, entry, data, error);
  VC_AUTO_FD int fd = create (output, entry);
  return (fd >= 0 && vc_write_all (fd, data, entry->size) && finish (output, entry, &fd))
         || fail_to_write (entry, error);
}

static gboolean
fail_on_size (const VcIncoming *incoming, GError **error)
{
  return vc_fail (error, VC_ERROR_REFUSED, "%s does not have the size that is stated for it",
                  incoming->path);
}

gboolean
vc_output_stream (VcOutput *output, VcEntry *entry, const VcIncoming *incoming, GError **error)
{
  if (entry->mode == VC_MODE_LINK)
    return vc_fail (error, VC_ERROR_REFUSED, "the symlink %s has no valid target", entry->path);
  gboolean to_disk = output->cursor.root >= 0;
  VC_AUTO_FD int fd = to_disk ? create (output, entry) : -1;
  if (to_disk && fd < 0)
    return fail_to_write (entry, error);

  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  g_autofree char *buffer = g_malloc (STREAM_BUFFER_BYTES);
  guint64 done = 0;
  for (gssize got = 1; got > 0 && done <= entry->size; done += (guint64) got)
    {
      got = incoming->read (incoming->source, buffer, STREAM_BUFFER_BYTES, error);
      if (got < 0)
        return FALSE;
      vc_hasher_add (hasher, buffer, (gsize) got);
      if (to_disk && !vc_write_all (fd, buffer, (gsize) got))
        return fail_to_write (entry, error);
    }
  if (done != entry->size)
    return fail_on_size (incoming, error);
  entry->digest = vc_hasher_finish (hasher);
  return !to_disk || finish (output, entry, &fd) || fail_to_write (entry, error);
}

gboolean
vc_incoming_read (const VcIncoming *incoming, void *buffer, GError **error)
{
  /* Reading on to the end lets the source check its checksum. */
  char beyond;
  guint64 done = 0;
  for (gssize got = 1; got > 0 && done <= incoming->size; done += (guint64) got)
    {
      gsize left = incoming->size - done;
      got = incoming->read (incoming->source, left > 0 ? (char *) buffer + done : &beyond,
                            MAX (left, 1), error);
      if (got < 0)
        return FALSE;
    }
  return done == incoming->size || fail_on_size (incoming, error);
}

GBytes *
vc_incoming_bytes (const VcIncoming *incoming, GError **error)
{
  if (!vc_check_read_size (incoming->path, incoming->size, error))
    return NULL;
  g_autofree char *data = g_malloc (incoming->size + 1);
  if (!vc_incoming_read (incoming, data, error))
    return NULL;
  data[incoming->size] = '\0';
  return g_bytes_new_take (g_steal_pointer (&data), incoming->size);
}
