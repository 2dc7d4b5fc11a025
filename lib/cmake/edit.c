#include "cmake/edit.h"

#include <string.h>

static gsize
blanks_before (const char *text, gsize at)
{
  while (at > 0 && (text[at - 1] == ' ' || text[at - 1] == '\t'))
    at--;
  return at;
}

/* Inside a call, where the closing parenthesis stops every search. */
static gsize
blanks_after (const char *text, gsize at)
{
  return at + strspn (text + at, " \t");
}

static gboolean
starts_line (const char *text, gsize at)
{
  return text[blanks_before (text, at) - 1] == '\n';
}

/* The end of the line, if only blanks and a comment lie between @at and there; else 0. */
static gsize
rest_of_line (const char *text, gsize at)
{
  at = blanks_after (text, at);
  if (text[at] == '#' && (text[at + 1] != '[' || text[at + 2 + strspn (text + at + 2, "=")] != '['))
    at += strcspn (text + at, "\r\n");
  return text[at] == '\r' || text[at] == '\n' ? at : 0;
}

/* A newline, and the indentation of the line that @argument starts. */
static char *
new_line_like (const VcCmakeFile *file, const VcCmakeArgument *argument, const char *more)
{
  gsize start = blanks_before (file->text, argument->span.start);
  return g_strdup_printf ("\n%.*s%s", (int) (argument->span.start - start), file->text + start,
                          more);
}

/* New lines end as the one that they are put into. */
static void
put (VcEdits *edits, const VcCmakeFile *file, VcSpan span, const char *text)
{
  g_autofree char *fitted = vc_text_for (file->bytes, span.start, text);
  vc_edits_replace (edits, span, fitted);
}

/* What parts a new @item from the argument at @last: a blank or a new line. */
static char *
separator_after (const VcCmakeFile *file, const VcCmakeCall *call, guint last, const char *item)
{
  const VcCmakeArgument *arguments = call->arguments;
  gboolean open_ended = starts_line (file->text, call->span.end - 1);
  guint first = last;
  while (first > 0 && !starts_line (file->text, arguments[first].span.start))
    first--;
  if (!starts_line (file->text, arguments[first].span.start))
    {
      if (!open_ended)
        return g_strdup (" ");
      VcCmakeArgument close = { .span.start = call->span.end - 1 };
      return new_line_like (file, &close, "  ");
    }

  /* A line of several values is filled further. A new keyword lines up with the last one. */
  gboolean is_keyword
      = strchr (item, ' ') != NULL && vc_cmake_is_capitals (item, strcspn (item, " "));
  if (!is_keyword && first < last
      && (last - first > 1 || !open_ended || !vc_cmake_is_keyword (file, &arguments[first])))
    return g_strdup (" ");
  for (guint i = first + 1; is_keyword && i-- > 0;)
    if (vc_cmake_is_keyword (file, &arguments[i])
        && starts_line (file->text, arguments[i].span.start))
      return new_line_like (file, &arguments[i], "");
  return new_line_like (file, &arguments[first], "");
}

void
vc_cmake_insert (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call, guint index,
                 const char *const *items)
{
  if (items[0] == NULL)
    return;
  g_autofree char *separator
      = index > 0 ? separator_after (file, call, index - 1, items[0]) : g_strdup (" ");
  g_autofree char *joined = g_strjoinv (separator, (char **) items);
  g_autofree char *text = index > 0 ? g_strconcat (separator, joined, NULL)
                                    : g_strconcat (joined, call->count > 0 ? " " : "", NULL);
  gsize at = index > 0         ? call->arguments[index - 1].span.end
             : call->count > 0 ? call->arguments[0].span.start
                               : call->span.end - 1;
  if (separator[0] != ' ')
    at = MAX (at, rest_of_line (file->text, at));
  put (edits, file, (VcSpan){ at, at }, text);
}

/* @span, a run of arguments, with the space that would be left over without it. */
static VcSpan
with_its_space (const char *text, VcSpan span)
{
  gsize before = blanks_before (text, span.start);
  gsize after = blanks_after (text, span.end);
  if (text[before - 1] != '\n')
    {
      gboolean first = text[before - 1] == '(' && text[after] != '#';
      gboolean glued = after == span.end && strchr ("\r\n)", text[after]) == NULL;
      return first ? (VcSpan){ span.start, after } : glued ? span : (VcSpan){ before, span.end };
    }
  if (text[after] == '\r' || text[after] == '\n')
    return (VcSpan){ before, after + strcspn (text + after, "\n") + 1 };
  if (text[after] != ')')
    return (VcSpan){ span.start, after };

  /* The parenthesis moves up, unless that would put it in a comment. */
  gsize above = before - 1 - (text[before - 2] == '\r');
  for (gsize at = above; at > 0 && text[at - 1] != '\n'; at--)
    if (text[at - 1] == '#')
      return span;
  return (VcSpan){ above, span.end };
}

void
vc_cmake_remove (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call,
                 const gboolean *gone)
{
  gsize done = 0;
  for (guint i = 0; i < call->count; i++)
    {
      if (!gone[i])
        continue;
      VcSpan run = call->arguments[i].span;
      gboolean whole_lines = starts_line (file->text, run.start);
      for (; i + 1 < call->count && gone[i + 1]; run.end = call->arguments[++i].span.end)
        if (run.end + strspn (file->text + run.end, whole_lines ? " \t\r\n" : " \t")
            < call->arguments[i + 1].span.start)
          break;
      run = with_its_space (file->text, run);
      vc_edits_replace (edits, (VcSpan){ MAX (run.start, done), run.end }, "");
      done = run.end;
    }
}

void
vc_cmake_replace (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call, guint first,
                  guint last, const char *const *items)
{
  const VcCmakeArgument *model = &call->arguments[last];
  g_autofree char *separator = starts_line (file->text, model->span.start)
                                   ? new_line_like (file, model, "")
                                   : g_strdup (" ");
  g_autofree char *text = g_strjoinv (separator, (char **) items);
  put (edits, file, call->arguments[first].span, text);

  g_autofree gboolean *gone = g_new0 (gboolean, call->count);
  for (guint i = first + 1; i <= last; i++)
    gone[i] = TRUE;
  vc_cmake_remove (edits, file, call, gone);
}
