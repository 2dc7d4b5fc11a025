#include "package/steps/kinds.h"

#include "base/text.h"

#include <string.h>

static gboolean
ends_with_lines (const char *data, gsize size, const char *lines)
{
  gsize length = strlen (lines);
  while (size > 0 && g_ascii_isspace (data[size - 1]))
    size--;
  while (length > 0 && g_ascii_isspace (lines[length - 1]))
    length--;
  for (; length > 0 && (*lines == '\n' || *lines == '\r'); length--)
    lines++;
  return length > 0 && size >= length && memcmp (data + size - length, lines, length) == 0
         && (size == length || data[size - length - 1] == '\n');
}

static gboolean
run (G_GNUC_UNUSED const VcStepScope *scope, const VcStep *step, VcOverlay *overlay,
     G_GNUC_UNUSED VcFit *fit, GError **error)
{
  gsize start, size;
  g_autoptr (GBytes) content = vc_step_read_subject (step, overlay, error);
  if (content == NULL || !vc_text_start (content, step->subject, &start, error))
    return FALSE;
  const char *data = vc_text_of (content, &size);
  g_autofree char *text = vc_text_for (content, vc_node_text (step->node, "text"));
  if (ends_with_lines (data + start, size - start, text))
    return TRUE;

  GString *result = g_string_new_len (data, (gssize) size);
  if (size > start && data[size - 1] != '\n')
    g_string_append (result, vc_text_line_end (content));
  g_string_append (result, text);
  if (!g_str_has_suffix (text, "\n"))
    g_string_append (result, vc_text_line_end (content));
  return vc_overlay_write (overlay, step->subject, g_string_free_to_bytes (result), error);
}

const VcStepClass vc_append_step = { run, NULL };
