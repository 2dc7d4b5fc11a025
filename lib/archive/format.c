#include "archive/format.h"

#include "archive/libarchive.h"
#include "base/text.h"

#include <string.h>

enum
{
  TAR_CHECKSUM_AT = 148,
  TAR_CHECKSUM_BYTES = 8,
  ISO_MAGIC_AT = 32769,
};

gboolean
vc_is_tar_header (const guint8 *block)
{
  char stated[TAR_CHECKSUM_BYTES + 1] = { 0 };
  memcpy (stated, block + TAR_CHECKSUM_AT, TAR_CHECKSUM_BYTES);
  gint64 checksum = g_ascii_strtoll (stated, NULL, 8);
  /* Some old programs added the bytes up as signed numbers. */
  gint64 sum = 0, signed_sum = 0;
  for (gsize i = 0; i < VC_TAR_BLOCK_BYTES; i++)
    {
      gboolean in_checksum = i >= TAR_CHECKSUM_AT && i < TAR_CHECKSUM_AT + TAR_CHECKSUM_BYTES;
      guint8 byte = in_checksum ? ' ' : block[i];
      sum += byte;
      signed_sum += (gint8) byte;
    }
  return checksum != 0 && (checksum == sum || checksum == signed_sum);
}

static gboolean
has_magic (const VcFormat *format, const char *start, gsize size, gsize offset)
{
  gsize length = strlen (format->magic);
  return size >= offset + length && memcmp (start + offset, format->magic, length) == 0;
}

const VcFormat *
vc_format_of (const void *start, gsize size, gboolean compressed)
{
  static const VcFormat none = { .id = VC_FORMAT_NONE };
  static const VcFormat tar = { VC_FORMAT_TAR, "tar", NULL, ARCHIVE_FORMAT_TAR, FALSE, FALSE };
  static const VcFormat iso = { VC_FORMAT_ISO, "iso", "CD001", ARCHIVE_FORMAT_ISO9660, TRUE, TRUE };
  static const VcFormat others[] = {
    { VC_FORMAT_ZIP, "zip", "PK\3\4", ARCHIVE_FORMAT_ZIP, TRUE, TRUE },
    { VC_FORMAT_7Z, "7z", "7z\xbc\xaf\x27\x1c", ARCHIVE_FORMAT_7ZIP, TRUE, TRUE },
    { VC_FORMAT_AR, "ar", "!<arch>\n", ARCHIVE_FORMAT_AR, FALSE, FALSE },
    { VC_FORMAT_CPIO, "cpio", "070701", ARCHIVE_FORMAT_CPIO, FALSE, FALSE },
    { VC_FORMAT_CPIO, "cpio", "070702", ARCHIVE_FORMAT_CPIO, FALSE, FALSE },
    { VC_FORMAT_CPIO, "cpio", "070707", ARCHIVE_FORMAT_CPIO, FALSE, FALSE },
    { VC_FORMAT_CPIO, "cpio", "\xc7\x71", ARCHIVE_FORMAT_CPIO, FALSE, FALSE },
    { VC_FORMAT_CPIO, "cpio", "\x71\xc7", ARCHIVE_FORMAT_CPIO, FALSE, FALSE },
    { VC_FORMAT_CAB, "cab", "MSCF", ARCHIVE_FORMAT_CAB, TRUE, TRUE },
    { VC_FORMAT_XAR, "xar", "xar!", ARCHIVE_FORMAT_XAR, TRUE, TRUE },
    { VC_FORMAT_RAR, "RAR", "Rar!\x1a\x07", 0, TRUE, TRUE },
  };
  /* A tar starts with a file's name, which could look like any magic number. */
  if (size >= VC_TAR_BLOCK_BYTES && vc_is_tar_header (start))
    return &tar;
  for (const VcFormat *format = others; format < others + G_N_ELEMENTS (others); format++)
    if (has_magic (format, start, size, 0) && !(compressed && format->seeks))
      return format;
  return !compressed && has_magic (&iso, start, size, ISO_MAGIC_AT) ? &iso : &none;
}

char *
vc_bare_file_name (const char *name)
{
  g_autoptr (GRegex) bare
      = g_regex_new ("^(.+)(?<!\\.tar|\\.cpio)\\.(gz|xz|bz2|zst|lz|lzma|lz4|z)$",
                     G_REGEX_CASELESS | VC_REGEX_BYTES, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  return g_regex_match (bare, name, 0, &found) ? g_match_info_fetch (found, 1) : NULL;
}
