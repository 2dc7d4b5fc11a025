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
  const VcFormat *format;
  struct archive *archive; /* NULL for a single compressed file */
  locale_t utf8;           /* only for a format that recodes names */
  GError *cause;           /* why the stream failed */
  const char *doubt;

  /* The stream's latest block, and how many bytes it has given in all. */
  const guint8 *block;
  gsize block_size;
  guint64 given;
  gboolean block_is_due; /* it has not been passed on yet */

  guint count; /* of the entries so far */
  gboolean lacks_deb_data;
  char *name;
  const char *link; /* what is left to read of a symlink's target */
};

static gssize
next_block (VcUnpacker *unpacker)
{
  if (unpacker->cause != NULL)
    return -1;
  const void *block = NULL;
  gssize size = vc_stream_next (unpacker->stream, &block, &unpacker->cause);
  unpacker->block = block;
  unpacker->block_size = (gsize) MAX (size, 0);
  unpacker->given += unpacker->block_size;
  return size;
}

static la_ssize_t
feed (G_GNUC_UNUSED struct archive *archive, void *data, const void **block)
{
  VcUnpacker *unpacker = data;
  gssize size = unpacker->block_is_due ? (gssize) unpacker->block_size : next_block (unpacker);
  unpacker->block_is_due = FALSE;
  *block = unpacker->block;
  return size;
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
says (const char *message, const char *pattern)
{
  return message != NULL
         && g_regex_match_simple (pattern, message, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* libarchive has no codes that tell what it cannot read from what is damaged. */
static gboolean
fail (const VcUnpacker *unpacker, GError **error)
{
  if (unpacker->cause != NULL)
    {
      g_propagate_error (error, g_error_copy (unpacker->cause));
      return FALSE;
    }
  const char *message = archive_error_string (unpacker->archive);
  if (says (message, "encrypt|passphrase"))
    vc_error_set (error, VC_ERROR_REFUSED, "the archive is encrypted");
  else if (says (message, "compression method|codec|unsupported|not supported"))
    vc_error_set (error, VC_ERROR_REFUSED,
                  "the archive uses a compression method that cannot be read (%s)", message);
  else
    return vc_archive_damaged (message, error);
  vc_error_hint (error, "pin another download of this release, or pack its files again");
  return FALSE;
}

static gboolean
open_archive (VcUnpacker *unpacker, GError **error)
{
  const VcFormat *format = unpacker->format;
  unpacker->archive = archive_read_new ();
  /* Only a zip's central directory has symlinks and executable bits. */
  if (format->id == VC_FORMAT_ZIP)
    archive_read_support_format_zip_seekable (unpacker->archive);
  else if (format->code == 0
           || archive_read_support_format_by_code (unpacker->archive, format->code) != ARCHIVE_OK)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s archives cannot be read", format->name);
      vc_error_hint (error, "pin another download of this release, or pack its files again");
      return FALSE;
    }
  if (format->seeks)
    archive_read_set_seek_callback (unpacker->archive, seek);
  if (format->recodes && (unpacker->utf8 = newlocale (LC_CTYPE_MASK, "C.UTF-8", NULL)) == NULL)
    return vc_fail_errno (error, "%s files need the C.UTF-8 locale", format->name);
  unpacker->block_is_due = TRUE;
  return archive_read_open (unpacker->archive, unpacker, NULL, feed, NULL) == ARCHIVE_OK
         || fail (unpacker, error);
}

VcUnpacker *
vc_unpacker_new (int fd, VcStream *stream, const char *name, GError **error)
{
  if (stream == NULL)
    return NULL;
  g_autoptr (VcUnpacker) unpacker = g_new0 (VcUnpacker, 1);
  unpacker->fd = fd;
  unpacker->stream = stream;
  if (next_block (unpacker) < 0)
    {
      fail (unpacker, error);
      return NULL;
    }
  gboolean compressed = vc_stream_is_compressed (stream);
  unpacker->format = vc_format_of (unpacker->block, unpacker->block_size, compressed);
  if (unpacker->format->id != VC_FORMAT_NONE)
    return open_archive (unpacker, error) ? g_steal_pointer (&unpacker) : NULL;
  if (compressed && name != NULL && (unpacker->name = vc_bare_file_name (name)) != NULL)
    return g_steal_pointer (&unpacker);

  vc_error_set (error, VC_ERROR_INVALID,
                "this is not a zip or tar archive, nor another kind that vendorctl-apply(1) lists");
  vc_error_hint (error, "a single file is pinned with `file:`");
  return NULL;
}

void
vc_unpacker_free (VcUnpacker *unpacker)
{
  if (unpacker->archive != NULL)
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
  return unpacker->format->id == VC_FORMAT_ZIP;
}

const VcFormat *
vc_unpacker_format (const VcUnpacker *unpacker)
{
  return unpacker->format;
}

const char *
vc_unpacker_doubt (const VcUnpacker *unpacker)
{
  return unpacker->doubt;
}

static gssize
read_bare (gpointer source, void *buffer, gsize size, GError **error)
{
  VcUnpacker *unpacker = source;
  if (unpacker->block_size == 0 && next_block (unpacker) < 0)
    {
      fail (unpacker, error);
      return -1;
    }
  size = MIN (size, unpacker->block_size);
  if (size == 0)
    return 0;
  memcpy (buffer, unpacker->block, size);
  unpacker->block += size;
  unpacker->block_size -= size;
  return (gssize) size;
}

/* A single compressed file does not state its size, so it is decompressed once to count. */
static gboolean
next_bare (VcUnpacker *unpacker, VcHeader *header, GError **error)
{
  if (unpacker->count++ > 0)
    return TRUE;
  g_autoptr (VcStream) counted = vc_stream_again (unpacker->stream, error);
  if (counted == NULL)
    return FALSE;
  guint64 size = 0;
  const void *block;
  for (gssize got = 1; got > 0 && size <= VC_MAX_TREE_BYTES; size += (guint64) got)
    if ((got = vc_stream_next (counted, &block, error)) < 0)
      return FALSE;
  header->file = (VcIncoming){ unpacker->name, VC_MODE_FILE, size, read_bare, unpacker };
  return TRUE;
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
  if (got == 0 && unpacker->format->id == VC_FORMAT_TAR)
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
  VcFormatId format = unpacker->format->id;
  if (format == VC_FORMAT_ZIP)
    name = stored_zip_name (unpacker, name);

  mode_t mode = archive_entry_mode (entry);
  /* ar holds only plain files, and need not say so. */
  if (format == VC_FORMAT_AR)
    mode = S_IFREG | (mode & ~(mode_t) S_IFMT);
  header->must_be_new = format == VC_FORMAT_AR;
  header->position = (guint64) archive_read_header_position (unpacker->archive);
  header->target = archive_entry_hardlink (entry);
  header->file = (VcIncoming){ name, (mode & S_IXUSR) ? VC_MODE_EXEC : VC_MODE_FILE,
                               (guint64) archive_entry_size (entry), read_data, unpacker };
  if (format == VC_FORMAT_CPIO && archive_entry_nlink (entry) > 1)
    {
      header->may_come_later = TRUE;
      header->brings_content = header->file.size > 0;
    }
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

/* Does the stream's latest block hold a tar header at or after @start? */
static gboolean
has_tar_header (const VcUnpacker *unpacker, guint64 start)
{
  guint64 first = unpacker->given - unpacker->block_size;
  guint64 at
      = (MAX (start, first) + VC_TAR_BLOCK_BYTES - 1) / VC_TAR_BLOCK_BYTES * VC_TAR_BLOCK_BYTES;
  for (; at + VC_TAR_BLOCK_BYTES <= unpacker->given; at += VC_TAR_BLOCK_BYTES)
    if (unpacker->block[at - first] != '\0' && vc_is_tar_header (unpacker->block + (at - first)))
      return TRUE;
  return FALSE;
}

/* The same for anything but padding. The next archive of an initramfs may be compressed. */
static gboolean
has_data (const VcUnpacker *unpacker, guint64 start)
{
  guint64 first = unpacker->given - unpacker->block_size;
  for (guint64 at = MAX (start, first); at < unpacker->given; at++)
    if (unpacker->block[at - first] != '\0')
      return TRUE;
  return FALSE;
}

static gboolean
check_nothing_follows (const VcUnpacker *unpacker, guint64 end, GError **error)
{
  VcFormatId format = unpacker->format->id;
  if (!(format == VC_FORMAT_TAR && has_tar_header (unpacker, end))
      && !(format == VC_FORMAT_CPIO && has_data (unpacker, end)))
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED, "more entries follow the %s archive's end marker",
                unpacker->format->name);
  vc_error_hint (error, "it may be several archives that were joined; pin each of them, or pack "
                        "the files that are meant again");
  return FALSE;
}

/* An archive's own end comes before the checksum of its compression. */
static gboolean
read_rest (VcUnpacker *unpacker, guint64 end, GError **error)
{
  do
    {
      if (!check_nothing_follows (unpacker, end, error))
        return FALSE;
      if (unpacker->given - end > VC_MAX_READ_BYTES)
        return vc_archive_damaged ("gigabytes follow its end marker", error);
    }
  while (next_block (unpacker) > 0);
  return unpacker->cause == NULL || fail (unpacker, error);
}

/* Some programs write no end marker, and tar takes that. So it is refused only where nothing else
 * shows that the file is as long as it was written. */
static gboolean
lacks_end_marker (VcUnpacker *unpacker, GError **error)
{
  unpacker->doubt
      = "the tar has no end marker, so it may have been cut off before it was compressed";
  if (vc_stream_proves_its_end (unpacker->stream))
    return TRUE;
  vc_archive_damaged ("the tar has no end marker", error);
  vc_error_hint (error, "fetch it again and compare its hash with the one that upstream "
                        "publishes, or pin another download of this release");
  return FALSE;
}

static gboolean
check_whole (VcUnpacker *unpacker, GError **error)
{
  if (unpacker->format->seeks)
    return TRUE;
  guint64 end = (guint64) archive_filter_bytes (unpacker->archive, 0);
  guint64 last_header = (guint64) archive_read_header_position (unpacker->archive);
  if (!read_rest (unpacker, end, error))
    return FALSE;
  if (unpacker->format->id == VC_FORMAT_TAR && end <= last_header)
    return lacks_end_marker (unpacker, error);
  /* ar has no end marker, and libarchive takes half a header for the end. */
  if (unpacker->format->id == VC_FORMAT_AR && unpacker->given > end)
    return vc_archive_damaged ("it ends inside a header", error);
  return !unpacker->lacks_deb_data || vc_archive_damaged ("the package has no data.tar", error);
}

static gboolean
next_entry (VcUnpacker *unpacker, VcHeader *header, GError **error)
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

/* The tables of symbols and of long names are entries too, but no files. */
static gboolean
next_ar_file (VcUnpacker *unpacker, VcHeader *header, GError **error)
{
  static const char *const tables[]
      = { "/", "//", "/SYM64/", "__.SYMDEF", "__.SYMDEF SORTED", NULL };
  do
    {
      if (!next_entry (unpacker, header, error))
        return FALSE;
      if (header->file.path == NULL)
        return TRUE;
    }
  while (g_strv_contains (tables, header->file.path));

  if (unpacker->count++ == 0)
    unpacker->lacks_deb_data = strcmp (header->file.path, "debian-binary") == 0;
  if (g_str_has_prefix (header->file.path, "data.tar"))
    unpacker->lacks_deb_data = FALSE;
  return TRUE;
}

gboolean
vc_unpacker_next (VcUnpacker *unpacker, VcHeader *header, GError **error)
{
  *header = (VcHeader){ 0 };
  if (unpacker->format->id == VC_FORMAT_NONE)
    return next_bare (unpacker, header, error);
  if (unpacker->format->id == VC_FORMAT_AR)
    return next_ar_file (unpacker, header, error);
  return next_entry (unpacker, header, error);
}
