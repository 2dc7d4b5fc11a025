#include "patch/reader.h"

#include "base/error.h"

#include <string.h>

static void
measure (VcReader *reader)
{
  const char *newline = memchr (reader->text, '\n', (gsize) (reader->end - reader->text));
  reader->size = (gsize) ((newline != NULL ? newline : reader->end) - reader->text);
  reader->width = reader->size;
  while (reader->width > 0 && g_ascii_isspace (reader->text[reader->width - 1]))
    reader->width--;
}

VcReader
vc_reader_start (const char *name, const char *text, gsize size)
{
  VcReader reader = { .name = name, .start = text, .text = text, .end = text + size, .line = 1 };
  measure (&reader);
  return reader;
}

void
vc_reader_advance (VcReader *reader)
{
  reader->text += MIN (reader->size + 1, (gsize) (reader->end - reader->text));
  reader->line++;
  measure (reader);
}

VcReader
vc_reader_next (const VcReader *reader)
{
  VcReader next = *reader;
  vc_reader_advance (&next);
  return next;
}

void
vc_reader_skip_context (VcReader *reader)
{
  while (!vc_reader_done (reader)
         && (reader->width == 0 || *reader->text == ' ' || *reader->text == '\t'))
    vc_reader_advance (reader);
}

gboolean
vc_reader_done (const VcReader *reader)
{
  return reader->text == reader->end;
}

gboolean
vc_reader_starts (const VcReader *reader, const char *prefix)
{
  gsize length = strlen (prefix);
  return reader->size >= length && memcmp (reader->text, prefix, length) == 0;
}

gboolean
vc_reader_ends (const VcReader *reader, const char *suffix)
{
  gsize length = strlen (suffix);
  return reader->width >= length
         && memcmp (reader->text + reader->width - length, suffix, length) == 0;
}

gboolean
vc_reader_holds (const VcReader *reader, const char *words)
{
  return memmem (reader->text, reader->size, words, strlen (words)) != NULL;
}

gboolean
vc_reader_matches (const VcReader *reader, const char *pattern)
{
  g_autofree char *line = g_strndup (reader->text, MIN (reader->width, 1000));
  return g_regex_match_simple (pattern, line, G_REGEX_RAW, 0);
}

char *
vc_reader_after (const VcReader *reader, const char *prefix)
{
  if (!vc_reader_starts (reader, prefix))
    return NULL;
  gsize length = MIN (strlen (prefix), reader->width);
  return g_strndup (reader->text + length, reader->width - length);
}

gboolean
vc_reader_at_names (const VcReader *reader)
{
  gboolean minus = vc_reader_starts (reader, "--- ");
  if (!minus && !vc_reader_starts (reader, "+++ "))
    return FALSE;
  VcReader next = vc_reader_next (reader);
  if (minus && vc_reader_starts (&next, "+++ "))
    return TRUE;
  if (!minus && vc_reader_starts (&next, "--- "))
    vc_reader_advance (&next);
  return vc_reader_starts (&next, "@@ -");
}

gboolean
vc_reader_fail (const VcReader *reader, GError **error, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return vc_fail_at (error, VC_ERROR_INVALID, reader->name, reader->line, "%s", message);
}
