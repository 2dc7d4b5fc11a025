#include "patch/diffstat.h"

#include "patch/mail.h"

#include <string.h>

enum
{
  MOST_MARKS = 40, /* the + and - of one row */
};

static gboolean
at_row (const VcReader *reader)
{
  return vc_reader_holds (reader, " | ") && vc_reader_matches (reader, VC_DIFFSTAT_ROW);
}

static guint
count_lines (const VcFileDiff *file, char sign)
{
  guint count = 0;
  for (guint i = 0; i < file->hunks->len; i++)
    {
      const GArray *lines = ((const VcHunk *) file->hunks->pdata[i])->lines;
      for (guint k = 0; k < lines->len; k++)
        count += g_array_index (lines, VcHunkLine, k).sign == sign;
    }
  return count;
}

/* Do the diffs of @commit change @lines lines of a file whose name ends with @ending? */
static gboolean
has_change (const VcPatch *patch, guint commit, const char *ending, guint64 lines)
{
  gboolean found = FALSE;
  guint64 count = 0;
  for (guint i = 0; i < patch->files->len; i++)
    {
      const VcFileDiff *file = patch->files->pdata[i];
      const char *name = file->name[file->name[VC_NEW] != NULL ? VC_NEW : VC_OLD];
      if (file->commit != commit || name == NULL || !g_str_has_suffix (name, ending))
        continue;
      found = TRUE;
      count += count_lines (file, '+') + count_lines (file, '-');
    }
  return found && count >= lines;
}

char *
vc_diffstat_unmet (const VcPatch *patch, guint *line)
{
  const VcFileDiff *last = patch->files->pdata[patch->files->len - 1];
  VcReader row = { 0 };
  for (VcReader at = vc_reader_start ("", g_bytes_get_data (patch->text, NULL), last->head.end);
       !vc_reader_done (&at); vc_reader_advance (&at))
    if (at.text >= at.start + last->head.start && at_row (&at))
      row = at;
  /* A name in quotes is not written as it is. */
  if (row.line == 0 || vc_reader_holds (&row, "\""))
    return NULL;

  g_autofree char *name = vc_reader_after (&row, " ");
  char *bar = g_strrstr (name, " | ");
  guint64 lines = g_ascii_strtoull (bar + strlen (" | "), NULL, 10);
  *bar = '\0';
  g_strchomp (name);
  /* Long names lose their start, and a rename is written as "{old => new}". */
  g_autofree char *ending = g_strdup (name);
  const char *start = ending + strspn (ending, ".");
  if (g_str_has_suffix (ending, "}"))
    *strrchr (ending, '}') = '\0';
  for (const char *at = start; *at != '\0'; at++)
    if (*at == '/' || *at == ' ')
      start = at + 1;
  *line = row.line;
  return has_change (patch, last->commit, start, lines) ? NULL : g_steal_pointer (&name);
}

VcSpan
vc_diffstat_find (const char *text, gsize size)
{
  VcSpan found = { 0 };
  for (VcReader line = vc_reader_start ("", text, size); !vc_reader_done (&line);)
    {
      const char *start = line.text;
      while (at_row (&line))
        vc_reader_advance (&line);
      if (line.text == start)
        vc_reader_advance (&line);
      else if (vc_reader_at_diffstat_sum (&line))
        {
          do
            vc_reader_advance (&line);
          while (vc_reader_matches (&line, "^ ((create|delete) mode|mode change|rename|copy) "));
          found = (VcSpan){ (gsize) (start - text), (gsize) (line.text - text) };
        }
    }
  return found;
}

/* A name with unusual bytes is put in quotes, as git does. */
static char *
shown_path (const VcFileDiff *file, VcSide side, guint strip)
{
  g_autofree char *path = vc_file_diff_path (file, side, &(VcPatchOptions){ .strip = strip }, NULL);
  if (path == NULL)
    return NULL;
  g_autofree char *escaped = g_strescape (path, NULL);
  return strcmp (escaped, path) == 0 ? g_steal_pointer (&path)
                                     : g_strconcat ("\"", escaped, "\"", NULL);
}

static char *
shown_name (const VcFileDiff *file, guint strip)
{
  g_autofree char *old = shown_path (file, VC_OLD, strip);
  g_autofree char *new = shown_path (file, VC_NEW, strip);
  if (old != NULL && new != NULL && (file->kind == VC_DIFF_RENAME || file->kind == VC_DIFF_COPY))
    return g_strconcat (old, " => ", new, NULL);
  return g_strdup (new != NULL ? new : old != NULL ? old : "");
}

typedef struct
{
  char *name;
  guint added, removed;
  gboolean binary;
} Row;

static void
row_clear (gpointer data)
{
  g_free (((Row *) data)->name);
}

/* Adds @count of @mark. If the @largest row has too many, all rows shrink alike. */
static void
put_marks (GString *out, char mark, guint count, guint largest)
{
  if (count > 0 && largest > MOST_MARKS)
    count = MAX ((guint64) count * MOST_MARKS / largest, 1);
  while (count-- > 0)
    g_string_append_c (out, mark);
}

static void
put_rows (GString *out, const GArray *rows)
{
  int name_width = 0;
  guint largest = 0;
  for (guint i = 0; i < rows->len; i++)
    {
      const Row *row = &g_array_index (rows, Row, i);
      name_width = MAX (name_width, (int) strlen (row->name));
      largest = MAX (largest, row->added + row->removed);
    }
  int count_width = g_snprintf (NULL, 0, "%u", largest);
  for (guint i = 0; i < rows->len; i++)
    {
      const Row *row = &g_array_index (rows, Row, i);
      guint count = row->added + row->removed;
      g_string_append_printf (out, " %-*s | ", name_width, row->name);
      if (row->binary)
        g_string_append (out, "Bin");
      else
        g_string_append_printf (out, "%*u%s", count_width, count, count > 0 ? " " : "");
      put_marks (out, '+', row->added, largest);
      put_marks (out, '-', row->removed, largest);
      g_string_append_c (out, '\n');
    }
}

static const char *
plural (guint count)
{
  return count == 1 ? "" : "s";
}

char *
vc_diffstat_of (const VcPatch *patch, guint strip)
{
  g_autoptr (GArray) rows = g_array_new (FALSE, FALSE, sizeof (Row));
  g_array_set_clear_func (rows, row_clear);
  guint added = 0, removed = 0;
  for (guint i = 0; i < patch->files->len; i++)
    {
      const VcFileDiff *file = patch->files->pdata[i];
      Row row = { shown_name (file, strip), count_lines (file, '+'), count_lines (file, '-'),
                  (file->forms & VC_FORM_BINARY) != 0 };
      g_array_append_val (rows, row);
      added += row.added;
      removed += row.removed;
    }
  GString *out = g_string_new (NULL);
  put_rows (out, rows);
  g_string_append_printf (out, " %u file%s changed", rows->len, plural (rows->len));
  if (added > 0 || removed == 0)
    g_string_append_printf (out, ", %u insertion%s(+)", added, plural (added));
  if (removed > 0 || added == 0)
    g_string_append_printf (out, ", %u deletion%s(-)", removed, plural (removed));
  return g_string_free (g_string_append_c (out, '\n'), FALSE);
}
