#include "merge/patch-id.h"

#include "base/text.h"
#include "patch/lines.h"

static void
append_without_spaces (const VcLines *lines, VcLineRange range, char sign, GString *out)
{
  for (gsize line = range.start; line < range.end; line++)
    {
      g_autoptr (GBytes) bytes = vc_lines_slice (lines, (VcLineRange){ line, line + 1 });
      gsize size;
      const char *text = vc_text_of (bytes, &size);
      g_string_append_c (g_string_append_c (out, '\n'), sign);
      for (gsize i = 0; i < size; i++)
        if (!g_ascii_isspace (text[i]))
          g_string_append_c (out, text[i]);
    }
}

static void
hash_lines (const VcFile *before, const VcFile *after, VcHasher *hasher)
{
  g_autoptr (GArray) hunks = vc_lines_compare (before, after, 0);
  g_autoptr (VcLines) old = vc_lines_new (before);
  g_autoptr (VcLines) new = vc_lines_new (after);
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < hunks->len; i++)
    {
      append_without_spaces (old, g_array_index (hunks, VcLineChange, i).before, '-', text);
      append_without_spaces (new, g_array_index (hunks, VcLineChange, i).after, '+', text);
    }
  vc_hasher_add (hasher, text->str, text->len + 1);
}

VcDigest
vc_changes_id (const GPtrArray *changes, gboolean reverse)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      const VcFile *before = reverse ? change->after : change->before;
      const VcFile *after = reverse ? change->before : change->after;
      guint modes[] = { before != NULL ? before->mode : 0, after != NULL ? after->mode : 0 };
      vc_hasher_add_text (hasher, change->path);
      vc_hasher_add (hasher, modes, modes[0] != modes[1] ? sizeof modes : 0);
      hash_lines (before, after, hasher);
    }
  return vc_hasher_finish (hasher);
}

static gint64
weigh (const VcFile *file)
{
  if (file == NULL)
    return 0;
  gsize size;
  const guchar *text = (const guchar *) vc_text_of (file->data, &size);
  gint64 weight = 0;
  for (gsize i = 0; i < size; i++)
    weight += text[i] > ' ' ? text[i] : 0;
  return weight;
}

gint64
vc_changes_weight (const GPtrArray *changes)
{
  gint64 weight = 0;
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      weight += weigh (change->after) - weigh (change->before);
    }
  return weight;
}
