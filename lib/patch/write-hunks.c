#include "patch/write-hunks.h"

#include "patch/lines.h"

enum
{
  MAX_HEADING_BYTES = 80, /* as in git */
};

/* An empty range is written as the line before it. A length of one is left out. */
static void
put_range (GString *out, char sign, VcLineRange range)
{
  gsize length = vc_range_length (range);
  g_string_append_printf (out, " %c%zu", sign, length > 0 ? range.start + 1 : range.start);
  if (length != 1)
    g_string_append_printf (out, ",%zu", length);
}

/* The last line in @range that looks like the start of a function, or NULL. */
static char *
find_heading (const VcLines *lines, VcLineRange range)
{
  for (gsize i = range.end; i-- > range.start;)
    {
      gsize size;
      const char *text = vc_lines_at (lines, i, &size), *end;
      if (!g_ascii_isalpha (*text) && *text != '_' && *text != '$')
        continue;
      g_utf8_validate_len (text, MIN (size, MAX_HEADING_BYTES), &end);
      return g_strchomp (g_strndup (text, (gsize) (end - text)));
    }
  return NULL;
}

static void
put_lines (GString *out, char sign, const VcLines *lines, VcLineRange range)
{
  for (gsize i = range.start; i < range.end; i++)
    {
      g_string_append_c (out, sign);
      vc_lines_append (lines, (VcLineRange){ i, i + 1 }, out);
      if (out->str[out->len - 1] != '\n')
        g_string_append (out, "\n\\ No newline at end of file\n");
    }
}

void
vc_hunks_write (GString *out, const VcFile *before, const VcFile *after, guint context)
{
  g_autoptr (VcLines) old = vc_lines_new (before);
  g_autoptr (VcLines) new = vc_lines_new (after);
  g_autoptr (GArray) hunks = vc_lines_compare (before, after, context);
  g_autoptr (GArray) changes = vc_lines_compare (before, after, 0);
  g_autofree char *heading = NULL;
  gsize searched = 0;
  guint next_change = 0;
  for (guint i = 0; i < hunks->len; i++)
    {
      const VcLineChange *hunk = &g_array_index (hunks, VcLineChange, i);
      char *nearer = find_heading (old, (VcLineRange){ searched, hunk->before.start });
      searched = hunk->before.start;
      if (nearer != NULL)
        {
          g_free (heading);
          heading = nearer;
        }
      g_string_append (out, "@@");
      put_range (out, '-', hunk->before);
      put_range (out, '+', hunk->after);
      g_string_append (out, " @@");
      if (heading != NULL)
        g_string_append_printf (out, " %s", heading);
      g_string_append_c (out, '\n');

      gsize done = hunk->before.start;
      for (; next_change < changes->len; next_change++)
        {
          const VcLineChange *change = &g_array_index (changes, VcLineChange, next_change);
          if (change->before.end > hunk->before.end)
            break;
          put_lines (out, ' ', old, (VcLineRange){ done, change->before.start });
          put_lines (out, '-', old, change->before);
          put_lines (out, '+', new, change->after);
          done = change->before.end;
        }
      put_lines (out, ' ', old, (VcLineRange){ done, hunk->before.end });
    }
}
