/* Shows a person what a hunk expected and what the file has. */
#include "patch/lines.h"
#include "patch/locate.h"

#include <string.h>

/* Limits on the search for a similar place: how many lines to look up and down, and how many of the
 * hunk's first lines to compare. */
#define REACH 4000
#define SAMPLE 64
#define SHOWN_WIDTH 100

/* Each line that the file and the hunk share is a vote for where the hunk starts. Longer lines have
 * more weight. */
static VcLinePlace
find_likeness (const VcLocator *locator, const GArray *wanted, gint64 expected)
{
  const VcHaystack *haystack = locator->haystack;
  VcLinePlace centre = vc_haystack_seek (haystack, locator->floor, expected);
  VcLinePlace first = vc_haystack_seek (haystack, centre, centre.line - REACH);
  g_autofree guint64 *votes = g_new0 (guint64, 2 * REACH);
  for (VcLinePlace place = first;
       place.offset < haystack->size && place.line < first.line + 2 * REACH;)
    {
      guint index = (guint) (place.line - first.line);
      VcHunkLine line = vc_haystack_read (haystack, &place);
      for (guint i = 0; i < MIN (wanted->len, SAMPLE) && i <= index; i++)
        {
          const VcHunkLine *other = &g_array_index (wanted, VcHunkLine, i);
          if (ABS ((gint64) line.size - other->size) <= 1 && vc_line_equal (&line, other, TRUE))
            votes[index - i] += MIN (line.size, 20) + 1;
        }
    }
  gint64 middle = centre.line - first.line;
  gint64 best = middle;
  for (gint64 i = 0; i < 2 * REACH; i++)
    if (votes[i] > votes[best]
        || (votes[i] == votes[best] && ABS (i - middle) < ABS (best - middle)))
      best = i;
  return vc_haystack_seek (haystack, centre, first.line + best);
}

/* The line with its white space gone, or fit for a terminal. */
static char *
render (const VcHunkLine *line, gboolean squeezed)
{
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < line->size && text->len < SHOWN_WIDTH; i++)
    if (!g_ascii_isspace (line->text[i]))
      g_string_append_c (text, g_ascii_iscntrl (line->text[i]) ? '?' : line->text[i]);
    else if (!squeezed && line->text[i] != '\r')
      g_string_append_c (text, line->text[i] == '\t' ? '\t' : ' ');
  if (!squeezed && text->len == 0)
    g_string_append (text, "(an empty line)");
  return g_utf8_make_valid (text->str, (gssize) text->len);
}

static const char *
name_hidden_difference (const VcHunkLine *wanted, const VcHunkLine *found)
{
  g_autofree char *a = render (wanted, TRUE);
  g_autofree char *b = render (found, TRUE);
  if (strcmp (a, b) != 0)
    return NULL;
  if (wanted->unended != found->unended)
    return "only one of them ends with a newline";
  if (vc_line_equal (wanted, found, TRUE))
    return "their line ends differ: CRLF and LF";
  return strlen (a) < SHOWN_WIDTH ? "they differ in white space" : "they differ further on";
}

static gboolean
show_difference (GString *out, const VcLocator *locator, const VcHunk *hunk, const VcSpot *spot,
                 const char *path, guint *line)
{
  g_autoptr (GArray) lines = vc_hunk_side (hunk, locator->from);
  VcLinePlace place = find_likeness (locator, lines, spot->expected);
  *line = (guint) place.line + 1;
  for (guint i = 0; i < lines->len; i++)
    {
      const VcHunkLine *wanted = &g_array_index (lines, VcHunkLine, i);
      gboolean ended = place.offset == locator->haystack->size;
      VcHunkLine found = ended ? *wanted : vc_haystack_read (locator->haystack, &place);
      if (!ended && vc_line_equal (wanted, &found, spot->loose))
        continue;

      g_autofree char *left = render (wanted, FALSE);
      g_autofree char *right = ended ? g_strdup ("(the end of the file)") : render (&found, FALSE);
      const char *hidden = ended ? NULL : name_hidden_difference (wanted, &found);
      *line = (guint) MAX (place.line, 1);
      g_string_append_printf (out, "\n  expected  %s\n  found     %s      %s:%u", left, right, path,
                              *line);
      if (hidden != NULL)
        g_string_append_printf (out, "\n  %s", hidden);
      if (i >= lines->len - hunk->padded)
        g_string_append (out,
                         "\n  the patch ends before that line, which the hunk's header counts");
      return TRUE;
    }
  return FALSE;
}

char *
vc_locator_explain (const VcLocator *locator, const VcHunk *hunk, const VcSpot *spot,
                    const char *path, guint *line)
{
  GString *out = g_string_new (NULL);
  if (vc_haystack_is_spent (locator->haystack))
    g_string_append_printf (out, "\n  the search stopped at its limit of %d passes over the file",
                            VC_MAX_SEARCH_PASSES);
  else if (hunk->count[locator->from] == 0)
    g_string_append (out, "\n  it has no context, and the file has no such line");
  else if (!show_difference (out, locator, hunk, spot, path, line))
    g_string_append_printf (out, "\n  its lines are at %s:%u, but %s", path, *line,
                            *line <= locator->floor.line ? "the hunk before it goes below them"
                            : spot->trail < spot->lead || spot->trail == 0
                                ? "its context says that it belongs at the end of the file"
                                : "its context says that it belongs at the start of the file");

  VcLocator lenient = *locator;
  lenient.fuzz = VC_USUAL_CONTEXT - 1;
  if (locator->rules->fuzzy && locator->fuzz < lenient.fuzz)
    {
      VcSpot fuzzy = vc_locator_find (&lenient, hunk);
      if (fuzzy.kind == VC_SPOT_TODO)
        g_string_append_printf (out, "\n  with fuzz %u it would fit at line %" G_GINT64_FORMAT,
                                fuzzy.fuzz, MAX (fuzzy.line, 0) + 1);
    }
  return g_string_free (out, FALSE);
}
