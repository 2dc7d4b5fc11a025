#include "patch/series-file.h"

#include "base/error.h"

#include <string.h>

static void
free_entry (gpointer entry)
{
  g_free (((VcSeriesEntry *) entry)->name);
  g_free (entry);
}

static gboolean
read_option (VcSeriesEntry *entry, const char *word)
{
  guint64 strip;
  if (strcmp (word, "-R") == 0)
    entry->reverse = TRUE;
  else if (strcmp (word, "-pab") == 0)
    entry->strip = 1;
  else if (g_str_has_prefix (word, "-p")
           && g_ascii_string_to_unsigned (word + 2, 10, 0, G_MAXINT, &strip, NULL))
    entry->strip = (int) strip;
  else
    return FALSE;
  return TRUE;
}

static gboolean
read_line (GPtrArray *entries, VcSeriesEntry blank, const char *line, const char *name,
           GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (line, " \t\r\n", -1);
  VcSeriesEntry *entry = NULL;
  for (char **word = words; *word != NULL && **word != '#'; word++)
    {
      if (**word == '\0')
        continue;
      if (entry == NULL)
        {
          entry = g_memdup2 (&blank, sizeof blank);
          entry->name = g_strdup (*word);
          g_ptr_array_add (entries, entry);
        }
      else if (!read_option (entry, *word))
        {
          vc_error_set_at (error, VC_ERROR_INVALID, name, blank.line,
                           "\"%s\" follows the patch's name", *word);
          vc_error_hint (error, "a line holds one name without spaces, then perhaps -pN and -R");
          return FALSE;
        }
    }
  return TRUE;
}

GPtrArray *
vc_series_parse (GBytes *text, const char *name, GError **error)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  VcSeriesEntry blank = { .strip = -1 };
  if (!vc_text_start (text, name, &blank.span.end, error))
    return NULL;
  if (memchr (data, '\0', size) != NULL)
    return vc_fail_null (error, VC_ERROR_INVALID, "%s is not a series file: it is not text", name);

  g_autoptr (GPtrArray) entries = g_ptr_array_new_with_free_func (free_entry);
  while (blank.span.end < size)
    {
      gsize start = blank.span.end;
      gsize end = start;
      while (end < size && data[end] != '\n' && data[end] != '\r')
        end++;
      end += end + 1 < size && data[end] == '\r' && data[end + 1] == '\n';
      blank.span = (VcSpan){ start, MIN (end + 1, size) };
      blank.line++;
      g_autofree char *line = g_strndup (data + start, blank.span.end - start);
      if (!read_line (entries, blank, line, name, error))
        return NULL;
    }
  return g_steal_pointer (&entries);
}
