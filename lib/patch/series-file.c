#include "patch/series-file.h"

#include "base/between.h"
#include "base/error.h"
#include "base/order.h"

#include <string.h>

static void
free_entry (gpointer entry)
{
  g_free (((VcSeriesLine *) entry)->name);
  g_free (entry);
}

static gboolean
read_option (VcSeriesLine *entry, const char *word)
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
read_line (GPtrArray *entries, VcSeriesLine blank, const char *line, const char *name,
           GError **error)
{
  g_auto (GStrv) words = g_strsplit_set (line, " \t\r\n", -1);
  VcSeriesLine *entry = NULL;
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
vc_series_file_parse (GBytes *text, const char *name, GError **error)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  VcSeriesLine blank = { .strip = -1 };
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

/* Where the comments right above the line at @start begin. None is before @floor. */
static gsize
comments_start (const char *data, gsize floor, gsize start)
{
  while (start > floor)
    {
      gsize above = start - 1;
      while (above > floor && data[above - 1] != '\n')
        above--;
      if (data[above + strspn (data + above, " \t")] != '#')
        break;
      start = above;
    }
  return start;
}

/* The VcSpan of each of @entries with its comments. Those at the very top are about the whole file,
 * unless other entries have comments too. */
static GArray *
spans_of (const GPtrArray *entries, const char *data)
{
  GArray *spans = g_array_new (FALSE, FALSE, sizeof (VcSpan));
  gboolean has_comments = FALSE;
  for (guint i = entries->len; i-- > 0;)
    {
      VcSpan span = ((const VcSeriesLine *) entries->pdata[i])->span;
      gsize floor = i > 0 ? ((const VcSeriesLine *) entries->pdata[i - 1])->span.end : 0;
      gsize start = comments_start (data, floor, span.start);
      if (start > 0 || has_comments)
        {
          has_comments |= start < span.start;
          span.start = start;
        }
      g_array_prepend_val (spans, span);
    }
  return spans;
}

/* The position of the first of @entries that names @patch and is not @taken; else their number. */
static guint
find_entry (const GPtrArray *entries, const char *folder, const char *patch, GHashTable *taken)
{
  for (guint i = 0; i < entries->len; i++)
    {
      const VcSeriesLine *entry = entries->pdata[i];
      g_autofree char *path = g_canonicalize_filename (entry->name, folder);
      if (strcmp (path, patch) == 0 && g_hash_table_add (taken, (gpointer) entry))
        return i;
    }
  return entries->len;
}

GBytes *
vc_series_file_arrange (GBytes *text, const char *path, const GPtrArray *paths, GError **error)
{
  g_autoptr (GPtrArray) old = vc_series_file_parse (text, path, error);
  if (old == NULL)
    return NULL;
  gsize size;
  const char *data = vc_text_of (text, &size);
  const char *line_end = vc_text_line_end (text);
  gboolean is_unended = size > 0 && data[size - 1] != '\n' && data[size - 1] != '\r';
  g_autoptr (GString) longer = g_string_new_len (data, (gssize) size);
  g_string_append (longer, is_unended ? line_end : "");

  g_autofree char *folder = g_path_get_dirname (path);
  g_autoptr (GHashTable) taken = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) listed = g_array_new (FALSE, FALSE, sizeof (guint));
  guint count = old->len;
  for (guint i = 0; i < paths->len; i++)
    {
      guint position = find_entry (old, folder, paths->pdata[i], taken);
      if (position == old->len)
        {
          g_autofree char *name = vc_path_between (folder, paths->pdata[i]);
          g_string_append_printf (longer, "%s%s", name, line_end);
          position = count++;
        }
      g_array_append_val (listed, position);
    }

  g_autoptr (GBytes) whole = g_bytes_new_static (longer->str, longer->len);
  g_autoptr (GPtrArray) entries = vc_series_file_parse (whole, path, error);
  if (entries == NULL)
    return NULL;
  g_autoptr (GArray) spans = spans_of (entries, longer->str);
  /* Comments at the end of the file are not about a line that is added after them. */
  for (guint i = old->len; i < entries->len; i++)
    g_array_index (spans, VcSpan, i) = ((const VcSeriesLine *) entries->pdata[i])->span;
  g_autoptr (GArray) order = vc_order_complete (listed, count);
  g_autoptr (VcEdits) edits = vc_edits_new ();
  if (!vc_order_spans (longer->str, spans, order, edits) && count == old->len)
    return g_bytes_ref (text);
  g_autoptr (GBytes) copy = g_bytes_new (longer->str, longer->len);
  return vc_edits_apply (edits, copy, error);
}
