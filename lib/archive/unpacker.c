#include "archive/unpacker.h"

#include "archive/decompress.h"
#include "archive/libarchive.h"
#include "base/error.h"
#include "base/file.h"

#include <locale.h>
#include <string.h>
#include <unistd.h>

enum
{
  ZIP_HEADER_BYTES = 30,
  ZIP_HEADER_SEARCH_BYTES = 8192,
};

struct VcUnpacker
{
  int fd;
  VcStream *stream;
  struct archive *archive;
  locale_t utf8; /* only for a zip */
  GError *cause; /* why the stream failed */
  char *name;
  const char *link; /* what is left to read of a symlink's target */
};

static la_ssize_t
feed (G_GNUC_UNUSED struct archive *archive, void *data, const void **block)
{
  VcUnpacker *unpacker = data;
  if (unpacker->cause != NULL)
    return -1;
  return vc_stream_next (unpacker->stream, block, &unpacker->cause);
}

static la_int64_t
seek (G_GNUC_UNUSED struct archive *archive, void *data, la_int64_t offset, int whence)
{
  VcUnpacker *unpacker = data;
  struct stat status;
  if (whence == SEEK_CUR)
    offset += vc_stream_tell (unpacker->stream);
  else if (whence == SEEK_END)
    offset += fstat (unpacker->fd, &status) == 0 ? status.st_size : 0;
  vc_stream_seek (unpacker->stream, offset);
  return offset;
}

static gboolean
fail (const VcUnpacker *unpacker, GError **error)
{
  if (unpacker->cause == NULL)
    return vc_archive_damaged (archive_error_string (unpacker->archive), error);
  g_propagate_error (error, g_error_copy (unpacker->cause));
  return FALSE;
}

VcUnpacker *
vc_unpacker_new (int fd, VcStream *stream, GError **error)
{
  if (stream == NULL)
    return NULL;
  g_autoptr (VcUnpacker) unpacker = g_new0 (VcUnpacker, 1);
  unpacker->fd = fd;
  unpacker->stream = stream;
  unpacker->archive = archive_read_new ();

  char start[4];
  gboolean is_zip = pread (fd, start, 4, 0) == 4 && memcmp (start, "PK\3\4", 4) == 0;
  if (is_zip)
    {
      /* Only the central directory has symlinks and executable bits. */
      archive_read_support_format_zip_seekable (unpacker->archive);
      archive_read_set_seek_callback (unpacker->archive, seek);
      if ((unpacker->utf8 = newlocale (LC_CTYPE_MASK, "C.UTF-8", NULL)) == NULL)
        return vc_fail_errno_null (error, "zip files need the C.UTF-8 locale");
    }
  else
    archive_read_support_format_tar (unpacker->archive);

  if (archive_read_open (unpacker->archive, unpacker, NULL, feed, NULL) == ARCHIVE_OK)
    return g_steal_pointer (&unpacker);
  if (is_zip || unpacker->cause != NULL)
    fail (unpacker, error);
  else
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "this is not a zip or tar archive (plain, gzip, xz, bzip2 or zstd)");
      vc_error_hint (error, "a single file is pinned with `file:`");
    }
  return NULL;
}

void
vc_unpacker_free (VcUnpacker *unpacker)
{
  archive_read_free (unpacker->archive);
  vc_stream_free (unpacker->stream);
  if (unpacker->utf8 != NULL)
    freelocale (unpacker->utf8);
  g_clear_error (&unpacker->cause);
  g_free (unpacker->name);
  g_free (unpacker);
}

gboolean
vc_unpacker_can_skip (const VcUnpacker *unpacker)
{
  return unpacker->utf8 != NULL;
}

static gssize
read_data (gpointer source, void *buffer, gsize size, GError **error)
{
  VcUnpacker *unpacker = source;
  if (unpacker->link != NULL)
    {
      size = MIN (size, strlen (unpacker->link));
      memcpy (buffer, unpacker->link, size);
      unpacker->link += size;
      return (gssize) size;
    }
  gssize got = archive_read_data (unpacker->archive, buffer, size);
  /* libarchive 3.6 stops once where a sparse file's last hole starts, even with nothing to give. */
  if (got == 0)
    got = archive_read_data (unpacker->archive, buffer, size);
  if (got < 0)
    fail (unpacker, error);
  return MAX (got, -1);
}

/* libarchive composes the accents in a zip's names, so they are taken from the entry's header,
 * which ends where the unpacker is. */
static const char *
stored_zip_name (VcUnpacker *unpacker, const char *name)
{
  guint8 before[ZIP_HEADER_SEARCH_BYTES];
  gint64 end = archive_filter_bytes (unpacker->archive, 0);
  gssize size = MIN (end, (gint64) sizeof before);
  if (g_str_is_ascii (name) || pread (unpacker->fd, before, (gsize) size, end - size) != size)
    return name;
  for (gssize at = size - ZIP_HEADER_BYTES; at >= 0; at--)
    {
      gssize length = before[at + 26] | before[at + 27] << 8;
      if (memcmp (before + at, "PK\3\4", 4) != 0 || at + ZIP_HEADER_BYTES + length > size)
        continue;
      g_free (unpacker->name);
      unpacker->name = g_strndup ((char *) before + at + ZIP_HEADER_BYTES, (gsize) length);
      g_autofree char *composed = g_utf8_validate (unpacker->name, -1, NULL)
                                      ? g_utf8_normalize (unpacker->name, -1, G_NORMALIZE_NFC)
                                      : NULL;
      return g_strcmp0 (composed, name) == 0 ? unpacker->name : name;
    }
  return name;
}

static gboolean
describe (VcUnpacker *unpacker, struct archive_entry *entry, VcHeader *header, GError **error)
{
  const char *name = archive_entry_pathname (entry);
  if (name == NULL)
    return vc_archive_damaged ("an entry has no readable name", error);
  if (unpacker->utf8 != NULL)
    name = stored_zip_name (unpacker, name);

  mode_t mode = archive_entry_mode (entry);
  header->position = (guint64) archive_read_header_position (unpacker->archive);
  header->target = archive_entry_hardlink (entry);
  header->file = (VcIncoming){ name, (mode & S_IXUSR) ? VC_MODE_EXEC : VC_MODE_FILE,
                               (guint64) archive_entry_size (entry), read_data, unpacker };
  unpacker->link = NULL;
  if (header->target != NULL)
    header->kind = VC_MEMBER_HARD_LINK;
  else if (S_ISDIR (mode))
    header->kind = VC_MEMBER_FOLDER;
  else if (S_ISLNK (mode))
    {
      unpacker->link = archive_entry_symlink (entry) != NULL ? archive_entry_symlink (entry) : "";
      header->file.mode = VC_MODE_LINK;
      header->file.size = strlen (unpacker->link);
    }
  else if (!S_ISREG (mode))
    header->kind = VC_MEMBER_SPECIAL;
  return TRUE;
}

/* A tar's own end marker comes before the checksum of its compression. */
static gboolean
check_whole (VcUnpacker *unpacker, GError **error)
{
  if (unpacker->utf8 != NULL)
    return TRUE;
  if (!vc_stream_is_compressed (unpacker->stream))
    return archive_filter_bytes (unpacker->archive, 0)
               > archive_read_header_position (unpacker->archive)
           || vc_archive_damaged ("the tar has no end marker", error);

  const void *block;
  gssize got;
  for (guint64 padding = 0; (got = feed (NULL, unpacker, &block)) > 0;)
    if ((padding += (guint64) got) > VC_MAX_READ_BYTES)
      return vc_archive_damaged ("gigabytes follow the tar's end marker", error);
  return got == 0 || fail (unpacker, error);
}

gboolean
vc_unpacker_next (VcUnpacker *unpacker, VcHeader *header, GError **error)
{
  /* In the C locale libarchive cannot convert a tar's names, and so leaves their bytes alone,
   * with a warning. A zip's names would be lost there. */
  locale_t outer = uselocale (unpacker->utf8);
  struct archive_entry *entry;
  int status = archive_read_next_header (unpacker->archive, &entry);
  const char *warning = status == ARCHIVE_WARN ? archive_error_string (unpacker->archive) : NULL;

  *header = (VcHeader){ 0 };
  gboolean fine;
  if (status == ARCHIVE_OK || (warning != NULL && strstr (warning, "be converted") != NULL))
    fine = describe (unpacker, entry, header, error);
  else
    fine = status == ARCHIVE_EOF ? check_whole (unpacker, error) : fail (unpacker, error);
  uselocale (outer);
  return fine;
}
