/* Changes to whole calls, and the comments around them. */
#include "cmake/edit.h"

#include <string.h>

static gsize
line_start (const VcCmakeFile *file, gsize at)
{
  while (at > 0 && file->text[at - 1] != '\n')
    at--;
  /* A byte order mark stays first. */
  if (at == 0)
    vc_text_start (file->bytes, file->path, &at, NULL);
  return at;
}

/* Where the line's "\n" or "\r\n" starts, or the end of the text. */
static gsize
line_end (const VcCmakeFile *file, gsize at)
{
  gsize size = g_bytes_get_size (file->bytes);
  while (at < size && file->text[at] != '\n' && file->text[at] != '\r')
    at++;
  return at;
}

static gsize
skip_blanks (const VcCmakeFile *file, gsize at)
{
  gsize size = g_bytes_get_size (file->bytes);
  while (at < size && (file->text[at] == ' ' || file->text[at] == '\t'))
    at++;
  return at;
}

static gboolean
is_in_argument (const VcCmakeFile *file, gsize at)
{
  for (const VcCmakeCall *call = file->calls; call < file->calls + file->count; call++)
    for (guint i = 0; at < call->span.end && at > call->span.start && i < call->count; i++)
      if (at >= call->arguments[i].span.start && at < call->arguments[i].span.end)
        return TRUE;
  return FALSE;
}

VcSpan
vc_cmake_comment_after (const VcCmakeFile *file, gsize offset)
{
  gsize end = line_end (file, offset), at = offset;
  while (at < end && (file->text[at] != '#' || is_in_argument (file, at)))
    at++;
  /* A line with a bracket comment may open or close one of several lines. */
  if (memchr (file->text + at, '[', end - at) != NULL
      || memchr (file->text + at, ']', end - at) != NULL)
    at = end;
  return (VcSpan){ at, end };
}

VcSpan
vc_cmake_comment_above (const VcCmakeFile *file, gsize offset)
{
  gsize start = line_start (file, offset);
  if (start == 0 || file->text[start - 1] != '\n')
    return (VcSpan){ 0, 0 };
  gsize above = skip_blanks (file, line_start (file, start - 1));
  VcSpan comment = vc_cmake_comment_after (file, above);
  return comment.start == above ? comment : (VcSpan){ 0, 0 };
}

/* Where @call starts, with its indentation and the comment lines right above it. A comment at the
 * top of the file is about the file. */
static gsize
start_with_comment (const VcCmakeFile *file, const VcCmakeCall *call)
{
  gsize own = line_start (file, call->span.start), start = own;
  for (VcSpan above = vc_cmake_comment_above (file, start); above.end > above.start;
       above = vc_cmake_comment_above (file, start))
    start = line_start (file, above.start);
  return start == line_start (file, 0) ? own : start;
}

static char *
indentation_of (const VcCmakeFile *file, const VcCmakeCall *call)
{
  gsize start = line_start (file, call->span.start);
  return g_strndup (file->text + start, skip_blanks (file, start) - start);
}

/* One level of indentation: that of the first indented call. */
static char *
indentation_unit (const VcCmakeFile *file)
{
  for (guint i = 0; i < file->count; i++)
    {
      g_autofree char *unit = indentation_of (file, &file->calls[i]);
      if (*unit != '\0')
        return g_steal_pointer (&unit);
    }
  return g_strdup ("  ");
}

static char *
indent_like (const VcCmakeFile *file, const VcCmakeCall *call, const char *lines)
{
  g_autofree char *base = indentation_of (file, call);
  g_autofree char *unit = indentation_unit (file);
  g_auto (GStrv) each = g_strsplit (lines, "\n", -1);
  GString *text = g_string_new (NULL);
  for (char **line = each; *line != NULL; line++)
    {
      if (line > each)
        g_string_append (text, vc_text_line_end_at (file->bytes, call->span.start));
      g_string_append (text, base);
      const char *rest = *line;
      for (; g_str_has_prefix (rest, "  "); rest += 2)
        g_string_append (text, unit);
      g_string_append (text, rest);
    }
  return g_string_free (text, FALSE);
}

void
vc_cmake_insert_above (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call,
                       const char *lines)
{
  gsize at = start_with_comment (file, call);
  g_autofree char *indented = indent_like (file, call, lines);
  g_autofree char *text
      = g_strconcat (indented, vc_text_line_end_at (file->bytes, call->span.start), NULL);
  vc_edits_replace (edits, (VcSpan){ at, at }, text);
}

void
vc_cmake_insert_below (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call,
                       const char *lines)
{
  gsize at = line_end (file, call->span.end);
  g_autofree char *indented = indent_like (file, call, lines);
  g_autofree char *text
      = g_strconcat (vc_text_line_end_at (file->bytes, call->span.start), indented, NULL);
  vc_edits_replace (edits, (VcSpan){ at, at }, text);
}

void
vc_cmake_remove_calls (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *first,
                       const VcCmakeCall *last, gboolean comment)
{
  gsize size = g_bytes_get_size (file->bytes), end = line_end (file, last->span.end);
  end += end < size && file->text[end] == '\r';
  end += end < size && file->text[end] == '\n';
  gsize start = comment ? start_with_comment (file, first) : line_start (file, first->span.start);
  vc_edits_replace (edits, (VcSpan){ start, end }, "");
}
