/* The `append` step. */
#include "package/steps/kinds.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

/* Do the @size bytes at @data end with @lines, whatever their line ends, and whatever blank lines
 * stand around them? */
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
  if (length == 0)
    return FALSE;
  while (length > 0 && size > 0 && data[size - 1] == lines[length - 1])
    {
      gboolean at_line_end = data[size - 1] == '\n';
      size--;
      length--;
      size -= at_line_end && size > 0 && data[size - 1] == '\r';
      length -= at_line_end && length > 0 && lines[length - 1] == '\r';
    }
  return length == 0 && (size == 0 || data[size - 1] == '\n');
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcOutcome *outcome, GError **error)
{
  gsize start, size;
  g_autoptr (GBytes) content = vc_edit_step_read (step, overlay, error);
  if (content == NULL || !vc_text_start (content, step->subject, &start, error))
    return FALSE;
  const char *data = vc_text_of (content, &size);
  g_autofree char *text = vc_text_for (content, size, vc_node_text (step->node, "text"));
  if (ends_with_lines (data + start, size - start, text))
    {
      vc_error_set (error, VC_ERROR_LOOKS_DONE, "%s ends with the lines to append already",
                    step->subject);
      vc_error_hint (error,
                     "if they are this step's, take it out; to add them once more, use a patch");
      return FALSE;
    }

  const char *line_end = vc_text_line_end_at (content, size);
  GString *result = g_string_new_len (data, (gssize) size);
  if (size > start && data[size - 1] != '\n')
    g_string_append (result, line_end);
  g_string_append (result, text);
  if (!g_str_has_suffix (text, "\n"))
    g_string_append (result, line_end);
  return vc_overlay_write (overlay, step->subject, g_string_free_to_bytes (result), error);
}

/* Is every line of @lines either blank or one of @own? At least one must not be blank. */
static gboolean
are_among (const GPtrArray *lines, char *const *own)
{
  gboolean any = FALSE;
  for (guint i = 0; i < lines->len; i++)
    {
      const char *line = g_strstrip (lines->pdata[i]);
      if (*line != '\0' && !g_strv_contains ((const char *const *) own, line))
        return FALSE;
      any = any || *line != '\0';
    }
  return any;
}

/* Has upstream added some of @text to @file? It has if it added a block of lines that are all in
 * @text, or if all of @text is now near the end. */
static gboolean
has_added_its_lines (const VcMergedFile *file, const char *text)
{
  const VcFile *upstream = file->versions[VC_MERGE_UPSTREAM];
  g_auto (GStrv) own = g_strsplit (text, "\n", -1);
  for (char **line = own; *line != NULL; line++)
    g_strstrip (*line);
  g_autoptr (VcLines) lines = vc_lines_new (upstream);
  g_autoptr (GArray) hunks = vc_lines_compare (file->versions[VC_MERGE_BASE], upstream, 0);
  for (guint i = 0; i < hunks->len; i++)
    {
      g_autoptr (GPtrArray) added
          = vc_lines_texts (lines, g_array_index (hunks, VcLineChange, i).after);
      if (are_among (added, own))
        return TRUE;
    }
  if (file->regions == NULL)
    return FALSE;

  const VcRegion *last = &g_array_index (file->regions, VcRegion, file->regions->len - 1);
  g_autoptr (VcFile) end
      = vc_file_new (VC_MODE_FILE, vc_lines_slice (lines, last->lines[VC_MERGE_UPSTREAM]));
  g_autofree char *wanted = g_strstrip (vc_text_for (end->data, 0, text));
  return vc_text_count_words (end->data, wanted) > 0;
}

static char *
find_doubt (const VcStep *step, const VcMergedFile *file, const VcChange *change)
{
  if (!has_added_its_lines (file, vc_node_text (step->node, "text")))
    return NULL;
  return g_strdup_printf (
      "upstream has added some of the same lines to %s, which it would add again", change->path);
}

const VcStepClass vc_append_step = { .run = run, .find_doubt = find_doubt };
