#include "git/archive-formats.h"

#include "git/inflate.h"

#include <string.h>
#include <zlib.h>

enum
{
  RECORD = 512,
  BLOCK = 20 * RECORD,
};

static gboolean
put (VcPacker *packer, const void *bytes, gsize size, GError **error)
{
  packer->written += size;
  return packer->sink->write (bytes, size, packer->sink->data, error);
}

static gboolean
pad (VcPacker *packer, gsize least, gsize unit, GError **error)
{
  static const char zeros[BLOCK + 2 * RECORD];
  return put (packer, zeros, least + (unit - (packer->written + least) % unit) % unit, error);
}

/* POSIX's ustar. */
typedef struct
{
  char name[100], mode[8], user_id[8], group_id[8], size[12], time[12], checksum[8], kind;
  char link[100], magic[6], version[2], user[32], group[32], major[8], minor[8], prefix[155];
  char rest[12];
} Header;

static gboolean
put_entry (VcPacker *packer, Header *header, guint mode, const char *data, gsize size,
           GError **error)
{
  g_snprintf (header->mode, sizeof header->mode, "%07o", mode);
  g_snprintf (header->size, sizeof header->size, "%011zo", size);
  g_snprintf (header->time, sizeof header->time, "%011" G_GINT64_MODIFIER "o",
              packer->commit->time);
  char *const zeroed[] = { header->user_id, header->group_id, header->major, header->minor };
  for (gsize i = 0; i < G_N_ELEMENTS (zeroed); i++)
    g_strlcpy (zeroed[i], "0000000", sizeof header->major);
  g_strlcpy (header->magic, "ustar", sizeof header->magic);
  memset (header->version, '0', sizeof header->version);
  g_strlcpy (header->user, "root", sizeof header->user);
  g_strlcpy (header->group, "root", sizeof header->group);
  memset (header->checksum, ' ', sizeof header->checksum);
  guint sum = 0;
  for (gsize i = 0; i < sizeof *header; i++)
    sum += ((const guchar *) header)[i];
  g_snprintf (header->checksum, sizeof header->checksum, "%07o", sum);
  return put (packer, header, sizeof *header, error) && put (packer, data, size, error)
         && pad (packer, 0, RECORD, error);
}

/* A line of a pax header starts with its own length. */
static void
add_pax_line (GString *lines, const char *key, const char *value)
{
  gsize rest = strlen (" =\n") + strlen (key) + strlen (value), digits = 1;
  for (gsize power = 10; rest + digits >= power; power *= 10)
    digits++;
  g_string_append_printf (lines, "%zu %s=%s\n", rest + digits, key, value);
}

gboolean
vc_tar_begin (VcPacker *packer, GError **error)
{
  g_autoptr (GString) lines = g_string_new (NULL);
  add_pax_line (lines, "comment", vc_oid_text (&packer->commit->id).text);
  return put_entry (packer, &(Header){ .name = "pax_global_header", .kind = 'g' }, 0666, lines->str,
                    lines->len, error);
}

/* Gives FALSE if @path does not fit, not even when it is split at a slash. */
static gboolean
set_path (Header *header, const char *path)
{
  gsize length = strlen (path), split = 0;
  if (length > sizeof header->name)
    {
      split = MIN (length - g_str_has_suffix (path, "/"), sizeof header->prefix) - 1;
      while (split > 0 && path[split] != '/')
        split--;
      if (split == 0 || length - split - 1 > sizeof header->name)
        return FALSE;
      memcpy (header->prefix, path, split++);
    }
  memcpy (header->name, path + split, length - split);
  return TRUE;
}

gboolean
vc_tar_add (VcPacker *packer, const VcMember *member, GError **error)
{
  const VcCommitId id = vc_oid_text (&member->entry->id);
  Header header = { .kind = g_str_has_suffix (member->path, "/") ? '5' : '0' };
  g_autoptr (GString) lines = g_string_new (NULL);
  if (!set_path (&header, member->path))
    {
      g_snprintf (header.name, sizeof header.name, "%s.data", id.text);
      add_pax_line (lines, "path", member->path);
    }
  gboolean is_link = member->entry->mode == GIT_FILEMODE_LINK;
  if (is_link)
    header.kind = '2';
  if (is_link && member->size <= sizeof header.link)
    memcpy (header.link, member->data, member->size);
  else if (is_link)
    {
      g_snprintf (header.link, sizeof header.link, "see %s.paxheader", id.text);
      add_pax_line (lines, "linkpath", member->data);
    }

  Header pax = { .kind = 'x' };
  g_snprintf (pax.name, sizeof pax.name, "%s.paxheader", id.text);
  guint mode = member->entry->mode == GIT_FILEMODE_BLOB ? 0664 : 0775;
  return (lines->len == 0 || put_entry (packer, &pax, 0666, lines->str, lines->len, error))
         && put_entry (packer, &header, is_link ? 0777 : mode, member->data,
                       is_link ? 0 : member->size, error);
}

gboolean
vc_tar_end (VcPacker *packer, GError **error)
{
  return pad (packer, (gsize) 2 * RECORD, BLOCK, error);
}

static void
add_number (GString *out, guint size, guint64 number)
{
  for (; size > 0; size--, number >>= 8)
    g_string_append_c (out, (char) (number & 0xff));
}

/* NULL unless that makes it smaller. */
static GBytes *
deflate_all (const char *data, gsize size)
{
  g_autofree guint8 *packed = g_malloc (size + 1);
  z_stream stream = { .next_in = (Bytef *) data,
                      .avail_in = (uInt) size,
                      .next_out = packed,
                      .avail_out = (uInt) size + 1 };
  if (deflateInit2 (&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, -MAX_WBITS, 8, Z_DEFAULT_STRATEGY)
      != Z_OK)
    return NULL;
  gboolean is_smaller = deflate (&stream, Z_FINISH) == Z_STREAM_END && stream.total_out < size;
  deflateEnd (&stream);
  return is_smaller ? g_bytes_new_take (g_steal_pointer (&packed), stream.total_out) : NULL;
}

static guint32
dos_time (const VcPacker *packer)
{
  g_autoptr (GDateTime) utc = g_date_time_new_from_unix_utc (packer->commit->time);
  g_autoptr (GDateTime) time
      = utc != NULL ? g_date_time_to_timezone (utc, packer->form->zone) : NULL;
  if (time == NULL)
    return 0;
  int date = (g_date_time_get_year (time) - 1980) * 512 + g_date_time_get_month (time) * 32
             + g_date_time_get_day_of_month (time);
  int clock = g_date_time_get_hour (time) * 2048 + g_date_time_get_minute (time) * 32
              + g_date_time_get_second (time) / 2;
  return (guint32) date << 16 | (guint32) clock;
}

/* See PKWARE's APPNOTE.TXT. These fields are the same before the data and in the directory. */
static GString *
shared_fields (const VcPacker *packer, const VcMember *member, GBytes *packed)
{
  gboolean is_utf8 = !g_str_is_ascii (member->path) && g_utf8_validate (member->path, -1, NULL);
  GString *out = g_string_new (NULL);
  add_number (out, 2, 10); /* the version that it takes */
  add_number (out, 2, is_utf8 ? 1 << 11 : 0);
  add_number (out, 2, packed != NULL ? Z_DEFLATED : 0);
  add_number (out, 4, dos_time (packer));
  add_number (out, 4, vc_crc32 ((const guint8 *) member->data, member->size));
  add_number (out, 4, packed != NULL ? g_bytes_get_size (packed) : member->size);
  add_number (out, 4, member->size);
  add_number (out, 2, strlen (member->path));
  add_number (out, 2, 9); /* the size of the field with the time */
  return out;
}

static void
add_name_and_time (GString *out, const VcPacker *packer, const char *path)
{
  g_string_append_len (g_string_append (out, path), "UT\5\0\1", 5);
  add_number (out, 4, (guint64) packer->commit->time);
}

gboolean
vc_zip_add (VcPacker *packer, const VcMember *member, GError **error)
{
  enum
  {
    MADE_ON_UNIX = 0x0317,
    DOS_FOLDER = 16,
  };
  git_filemode_t mode = member->entry->mode;
  gboolean is_link = mode == GIT_FILEMODE_LINK;
  gboolean has_mode = is_link || mode == GIT_FILEMODE_BLOB_EXECUTABLE;
  guint64 attributes = g_str_has_suffix (member->path, "/") ? DOS_FOLDER : 0;
  if (has_mode)
    attributes = (guint64) (is_link ? mode | 0777 : mode) << 16;
  g_autoptr (GBytes) packed = is_link ? NULL : deflate_all (member->data, member->size);
  g_autoptr (GString) header = shared_fields (packer, member, packed);

  GString *directory = g_string_append (packer->directory, "PK\1\2");
  add_number (directory, 2, has_mode ? MADE_ON_UNIX : 0);
  g_string_append_len (directory, header->str, (gssize) header->len);
  add_number (directory, 4, 0); /* no comment, and the first disk */
  add_number (directory, 2, member->is_text);
  add_number (directory, 4, attributes);
  add_number (directory, 4, packer->written);
  add_name_and_time (directory, packer, member->path);
  packer->count++;

  add_name_and_time (g_string_prepend (header, "PK\3\4"), packer, member->path);
  gsize size = member->size;
  const void *data = packed != NULL ? g_bytes_get_data (packed, &size) : member->data;
  return put (packer, header->str, header->len, error) && put (packer, data, size, error);
}

gboolean
vc_zip_end (VcPacker *packer, GError **error)
{
  GString *out = packer->directory;
  gsize size = out->len;
  add_number (g_string_append (out, "PK\5\6"), 4, 0); /* there is one disk */
  add_number (out, 2, packer->count);
  add_number (out, 2, packer->count);
  add_number (out, 4, size);
  add_number (out, 4, packer->written);
  add_number (out, 2, GIT_OID_HEXSZ);
  g_string_append (out, vc_oid_text (&packer->commit->id).text);
  return put (packer, out->str, out->len, error);
}
