#include "patch/mime.h"

#include "base/error.h"
#include "patch/mail.h"

#include <string.h>

#define ENCODING "Content-Transfer-Encoding:"
#define MAX_BOUNDARY 70

static gboolean
is_declared (const VcReader *reader, gsize length)
{
  for (int quotes = 0; quotes < 2; quotes++)
    {
      g_autofree char *words = g_strdup_printf ("boundary=%.*s%.*s%.*s", quotes, "\"", (int) length,
                                                reader->text + 2, quotes, "\"");
      if (memmem (reader->start, (gsize) (reader->text - reader->start), words, strlen (words)))
        return TRUE;
    }
  return FALSE;
}

gboolean
vc_reader_at_boundary (const VcReader *reader)
{
  if (!vc_reader_starts (reader, "--") || reader->width < 5 || reader->width > MAX_BOUNDARY + 4)
    return FALSE;
  return (vc_reader_ends (reader, "--") && is_declared (reader, reader->width - 4))
         || is_declared (reader, reader->width - 2);
}

static gboolean
at_encoding (const VcReader *reader)
{
  return reader->width > strlen (ENCODING) && g_ascii_toupper (*reader->text) == 'C'
         && g_ascii_strncasecmp (reader->text, ENCODING, strlen (ENCODING)) == 0;
}

static gboolean
ends_part (const VcReader *reader)
{
  if (vc_reader_done (reader) || at_encoding (reader) || vc_reader_at_envelope (reader))
    return TRUE;
  VcReader next = vc_reader_next (reader);
  return vc_reader_starts (&next, "Content-") && vc_reader_at_boundary (reader);
}

/* Both of these read to the end of the part. */
static gboolean
has_escaped_diff (VcReader *reader)
{
  for (gboolean in_diff = FALSE; !ends_part (reader); vc_reader_advance (reader))
    {
      in_diff = (in_diff || vc_reader_at_sign_of_diff (reader)) && !vc_reader_at_signature (reader);
      if (!in_diff || memchr (reader->text, '=', reader->width) == NULL)
        continue;
      g_autofree char *line = vc_reader_after (reader, "");
      if (g_regex_match_simple ("=([0-9A-F]{2}|$)", line, G_REGEX_RAW, 0))
        return TRUE;
    }
  return FALSE;
}

static gboolean
has_base64_diff (VcReader *reader)
{
  g_autoptr (GString) code = g_string_new (NULL);
  for (; !ends_part (reader); vc_reader_advance (reader))
    {
      g_autofree char *line = vc_reader_after (reader, "");
      if (line[strspn (line, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/=")] == '\0')
        g_string_append (code, line);
    }
  gsize size;
  g_autofree guchar *plain = g_base64_decode (code->str, &size);
  return memmem (plain, size, "\n@@ -", 5) != NULL || memmem (plain, size, "diff -", 6) != NULL
         || memmem (plain, size, "\n********", 9) != NULL;
}

gboolean
vc_mime_check (VcReader reader, GError **error)
{
  while (!vc_reader_done (&reader))
    {
      VcReader header = reader;
      vc_reader_advance (&reader);
      if (!at_encoding (&header))
        continue;
      g_autofree char *name = g_strstrip (g_ascii_strdown (
          header.text + strlen (ENCODING), (gssize) (header.width - strlen (ENCODING))));
      if ((strcmp (name, "quoted-printable") == 0 && has_escaped_diff (&reader))
          || (strcmp (name, "base64") == 0 && has_base64_diff (&reader)))
        {
          vc_reader_fail (&header, error, "the diff in this mail is encoded as %s", name);
          vc_error_hint (error, "`git mailinfo message plain.patch <MAIL` decodes it; if it is "
                                "decoded already, delete this line");
          return FALSE;
        }
    }
  return TRUE;
}
