#include "patch/binary.h"

#include "base/error.h"
#include "base/text.h"
#include "patch/reader.h"

#include <string.h>
#include <zlib.h>

#define BYTES_PER_LINE 52
#define MOST_INFLATION 1032 /* of the deflate format */

/* A line starts with its number of bytes: "A" to "Z", then "a" to "z". */
static const char digits[]
    = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~";
#define COUNT_DIGIT 9

static char *
blob_id (GBytes *data, GChecksumType type)
{
  gsize size;
  const char *text = vc_text_of (data, &size);
  g_autoptr (GChecksum) sum = g_checksum_new (type);
  g_autofree char *header = g_strdup_printf ("blob %zu", size);
  g_checksum_update (sum, (const guchar *) header, (gssize) strlen (header) + 1);
  g_checksum_update (sum, (const guchar *) text, (gssize) size);
  return g_strdup (g_checksum_get_string (sum));
}

char *
vc_blob_id (GBytes *data)
{
  return blob_id (data, G_CHECKSUM_SHA1);
}

gboolean
vc_blob_is (GBytes *data, const char *id)
{
  if (id == NULL)
    return FALSE;
  g_autofree char *own = blob_id (data, strlen (id) > 40 ? G_CHECKSUM_SHA256 : G_CHECKSUM_SHA1);
  return g_str_has_prefix (own, id);
}

static int
digit_value (char c)
{
  const char *found = memchr (digits, c, sizeof digits - 1);
  return found != NULL ? (int) (found - digits) : -1;
}

static gboolean
decode_line (const VcReader *reader, GString *packed)
{
  int count = digit_value (*reader->text) - COUNT_DIGIT;
  if (count < 1 || count > BYTES_PER_LINE || reader->width != 1 + (gsize) (count + 3) / 4 * 5)
    return FALSE;
  for (const char *at = reader->text + 1; count > 0; count -= 4)
    {
      guint32 word = 0;
      for (int i = 0; i < 5; i++)
        {
          int value = digit_value (*at++);
          if (value < 0)
            return FALSE;
          word = word * 85 + (guint32) value;
        }
      word = GUINT32_TO_BE (word);
      g_string_append_len (packed, (const char *) &word, MIN (count, 4));
    }
  return TRUE;
}

/* Leaves @binary empty if no section starts here. */
static gboolean
read_section (VcReader *reader, VcBinary *binary)
{
  binary->delta = vc_reader_starts (reader, "delta ");
  g_autofree char *stated = vc_reader_after (reader, binary->delta ? "delta " : "literal ");
  if (stated == NULL)
    return TRUE;
  g_autoptr (GString) packed = g_string_new (NULL);
  /* Subversion leaves out the empty line after the last section. */
  for (vc_reader_advance (reader); reader->width > 0 && !vc_reader_starts (reader, "Index: ");
       vc_reader_advance (reader))
    if (!decode_line (reader, packed))
      return FALSE;
  if (reader->width == 0)
    vc_reader_advance (reader);

  guint64 size;
  if (!g_ascii_string_to_unsigned (
          stated, 10, 0, MIN (VC_MAX_PATCH_BYTES, packed->len * MOST_INFLATION), &size, NULL))
    return FALSE;
  guchar *data = g_malloc0 (size + 1);
  binary->data = g_bytes_new_take (data, size);
  uLongf got = size + 1;
  return uncompress (data, &got, (const guchar *) packed->str, packed->len) == Z_OK && got == size;
}

/* Subversion gives no ids, but the whole content of both sides. */
static void
fill_in_blob_ids (VcFileDiff *file)
{
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    if (file->blob[side] == NULL && file->binary[side].data != NULL && !file->binary[side].delta)
      file->blob[side] = vc_blob_id (file->binary[side].data);
}

gboolean
vc_read_binary (VcReader *reader, VcFileDiff *file, GError **error)
{
  file->forms |= VC_FORM_BINARY;
  vc_reader_advance (reader);
  if ((read_section (reader, &file->binary[VC_NEW]) && file->binary[VC_NEW].data != NULL
       && read_section (reader, &file->binary[VC_OLD])))
    {
      fill_in_blob_ids (file);
      return TRUE;
    }
  vc_reader_fail (reader, error, "the binary data is corrupt, or past the limit of 1 GiB");
  vc_error_hint (error, "make the patch again with `git diff --binary`");
  return FALSE;
}

/* Seven bits a byte, the lowest first. */
static guint64
read_size (const guchar **at, const guchar *end)
{
  guint64 size = 0;
  for (guint shift = 0; *at < end && shift < 57; shift += 7)
    {
      size |= (guint64) (**at & 0x7f) << shift;
      if (*(*at)++ < 0x80)
        break;
    }
  return size;
}

/* A number of which only the bytes marked in @present are stored. */
static gsize
read_sparse (const guchar **at, const guchar *end, guint present)
{
  gsize number = 0;
  for (guint shift = 0; present != 0 && *at < end; present >>= 1, shift += 8)
    if (present & 1)
      number |= (gsize) * (*at)++ << shift;
  return number;
}

GBytes *
vc_binary_apply (const VcBinary *binary, GBytes *base)
{
  if (!binary->delta)
    return g_bytes_ref (binary->data);
  gsize base_size;
  gsize delta_size;
  const char *source = vc_text_of (base, &base_size);
  const guchar *at = (const guchar *) vc_text_of (binary->data, &delta_size);
  const guchar *end = at + delta_size;
  if (read_size (&at, end) != base_size)
    return NULL;
  guint64 size = read_size (&at, end);

  g_autoptr (GString) out = g_string_new (NULL);
  while (at < end && out->len < size && size <= VC_MAX_PATCH_BYTES)
    {
      guint code = *at++;
      if (code >= 0x80)
        {
          gsize offset = read_sparse (&at, end, code & 0xf);
          gsize length = read_sparse (&at, end, code >> 4 & 7);
          length = length != 0 ? length : 0x10000;
          if (offset + length > base_size)
            return NULL;
          g_string_append_len (out, source + offset, (gssize) length);
        }
      else if (code == 0 || code > (gsize) (end - at))
        return NULL;
      else
        {
          g_string_append_len (out, (const char *) at, code);
          at += code;
        }
    }
  return at == end && out->len == size ? g_string_free_to_bytes (g_steal_pointer (&out)) : NULL;
}

void
vc_binary_write (GString *out, const char *data, gsize size)
{
  uLongf length = compressBound (size);
  g_autofree guchar *packed = g_malloc0 (length + 3);
  if (compress (packed, &length, (const guchar *) data, size) != Z_OK)
    g_error ("out of memory");

  g_string_append_printf (out, "literal %zu\n", size);
  for (gsize start = 0; start < length; start += BYTES_PER_LINE)
    {
      gsize count = MIN (BYTES_PER_LINE, length - start);
      g_string_append_c (out, digits[COUNT_DIGIT + count]);
      for (gsize i = 0; i < count; i += 4)
        {
          guint32 word;
          char group[5];
          memcpy (&word, packed + start + i, sizeof word);
          word = GUINT32_FROM_BE (word);
          for (int place = 4; place >= 0; place--, word /= 85)
            group[place] = digits[word % 85];
          g_string_append_len (out, group, sizeof group);
        }
      g_string_append_c (out, '\n');
    }
  g_string_append_c (out, '\n');
}
