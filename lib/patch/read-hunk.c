/* The hunks of unified and context diffs. Both become VcHunks. */
#include "base/error.h"
#include "patch/mime.h"

#include <string.h>

/* Editors and mailers trim blank lines from the end of a text; a diff has three of context. */
#define MOST_PADDING 3

/* Ends the error for a hunk whose header counts other lines than it has. Gives FALSE. */
static gboolean
hint_at_recount (GError **error)
{
  vc_error_hint (error, "make the patch again, or correct the counts in the hunk's header");
  return FALSE;
}

static VcHunk *
hunk_new (const VcReader *reader)
{
  VcHunk *hunk = g_new0 (VcHunk, 1);
  hunk->line = reader->line;
  hunk->lines = g_array_new (FALSE, FALSE, sizeof (VcHunkLine));
  return hunk;
}

void
vc_hunk_free (VcHunk *hunk)
{
  g_array_unref (hunk->lines);
  g_free (hunk);
}

static const char *
name_of (const VcFileDiff *file)
{
  const char *name = file->name[file->name[VC_NEW] != NULL ? VC_NEW : VC_OLD];
  return name != NULL ? name : "/dev/null";
}

static gboolean
skip (const char **at, const VcReader *reader, const char *word)
{
  gsize length = strlen (word);
  if ((gsize) (reader->text + reader->size - *at) < length || memcmp (*at, word, length) != 0)
    return FALSE;
  *at += length;
  return TRUE;
}

static gboolean
read_number (const char **at, const VcReader *reader, guint *number)
{
  const char *start = *at;
  guint64 value = 0;
  for (; *at < reader->text + reader->size && g_ascii_isdigit (**at); (*at)++)
    if ((value = value * 10 + (guint) (**at - '0')) > G_MAXINT)
      return FALSE;
  *number = (guint) value;
  return *at > start;
}

/* Reads @lead, a number, and perhaps a comma and another; without them *@second stays. */
static gboolean
read_range (const char **at, const VcReader *reader, const char *lead, guint *first, guint *second)
{
  while (skip (at, reader, " "))
    ;
  return skip (at, reader, lead) && read_number (at, reader, first)
         && (!skip (at, reader, ",") || read_number (at, reader, second));
}

/* Adds the reader's line, less @indent bytes, and steps past it and any "\ No newline". */
static void
take_line (VcReader *reader, const VcFileDiff *file, char sign, gsize indent, GArray *lines)
{
  gsize size = reader->size;
  if ((file->forms & VC_FORM_CRLF) != 0 && size > 0 && reader->text[size - 1] == '\r')
    size--;
  indent = MIN (indent, size);
  VcHunkLine line = { reader->text + indent, (guint) (size - indent), sign, FALSE };
  vc_reader_advance (reader);
  if (vc_reader_starts (reader, "\\"))
    {
      line.unended = TRUE;
      vc_reader_advance (reader);
    }
  g_array_append_val (lines, line);
}

static gboolean
is_empty (const VcReader *reader)
{
  return reader->size == 0 || (reader->size == 1 && *reader->text == '\r');
}

/* Checks what both forms share, and hands @hunk over to @file unless it changes nothing. */
static gboolean
keep_hunk (const VcReader *reader, VcFileDiff *file, VcHunk **hunk, GError **error)
{
  gboolean changes = FALSE;
  gboolean ended[2] = { FALSE, FALSE };
  for (guint i = 0; i < (*hunk)->lines->len; i++)
    {
      const VcHunkLine *line = &g_array_index ((*hunk)->lines, VcHunkLine, i);
      changes |= line->sign != ' ';
      if (line->unended && i + 1 < (*hunk)->lines->len)
        file->forms |= VC_FORM_INNER_MARK;
      for (VcSide side = VC_OLD; side <= VC_NEW; side++)
        if (VC_LINE_IS_ON (line, side))
          {
            if (ended[side])
              return vc_fail_at (error, VC_ERROR_INVALID, reader->name, (*hunk)->line,
                                 "a hunk of %s goes on after \"\\ No newline at end of file\"",
                                 name_of (file));
            ended[side] = line->unended;
          }
    }
  if (!changes && (*hunk)->padded > 0)
    return vc_reader_fail (reader, error, "the patch is truncated inside a hunk of %s",
                           name_of (file));
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    if ((*hunk)->count[side] > 0 && (*hunk)->start[side] > 0)
      (*hunk)->start[side]--;
  if (changes)
    g_ptr_array_add (file->hunks, g_steal_pointer (hunk));
  return TRUE;
}

static gboolean
read_unified_body (VcReader *reader, VcFileDiff *file, VcHunk *hunk, GError **error)
{
  guint old = hunk->count[VC_OLD];
  guint new = hunk->count[VC_NEW];
  while ((old > 0 || new > 0) && !vc_reader_done (reader))
    {
      /* Context may have lost its space where that was trailing, or stood before a tab. */
      gboolean spaceless = is_empty (reader) || *reader->text == '\t';
      char sign = spaceless ? ' ' : *reader->text;
      if ((sign != ' ' && sign != '-' && sign != '+') || (sign != '+' && old == 0)
          || (sign != '-' && new == 0))
        {
          vc_reader_fail (reader, error,
                          "the hunk of %s at line %u is malformed: its header counts %u more "
                          "old and %u more new lines, and this is not one of them",
                          name_of (file), hunk->line, old, new);
          return hint_at_recount (error);
        }
      if (*reader->text == '\t')
        file->forms |= VC_FORM_SLOPPY;
      old -= sign != '+';
      new -= sign != '-';
      take_line (reader, file, sign, !spaceless, hunk->lines);
    }
  if (old != new || old > MOST_PADDING)
    {
      vc_error_set_at (error, VC_ERROR_INVALID, reader->name, hunk->line,
                       "the patch is truncated: this hunk of %s lacks %u old and %u new lines "
                       "of those that its header counts",
                       name_of (file), old, new);
      return hint_at_recount (error);
    }
  for (; hunk->padded < old; hunk->padded++)
    {
      g_array_append_val (hunk->lines, ((VcHunkLine){ "", 0, ' ', FALSE }));
      file->forms |= VC_FORM_SLOPPY;
    }
  return TRUE;
}

/* The "-- " before a mail's signature, or the "---" before a list of files. */
static gboolean
is_rule (const VcReader *reader)
{
  gsize dashes = 0;
  while (dashes < reader->width && reader->text[dashes] == '-')
    dashes++;
  return dashes >= 2 && dashes == reader->width;
}

/* Steps over blank lines and spare context to the next hunk, if there is one. Other tools drop
 * changed lines that they meet here. */
static gboolean
find_next_hunk (VcReader *reader, VcFileDiff *file, guint last, GError **error)
{
  VcReader next = *reader;
  vc_reader_skip_context (&next);
  if (vc_reader_starts (&next, "@@ "))
    {
      if (next.line > reader->line)
        file->forms |= VC_FORM_GAP;
      *reader = next;
    }
  else if (last > 0 && (vc_reader_starts (&next, "+") || vc_reader_starts (&next, "-"))
           && !vc_reader_at_names (&next) && !is_rule (&next) && !vc_reader_at_boundary (&next))
    {
      vc_reader_fail (&next, error,
                      "the hunk of %s at line %u has more lines than its header counts, so "
                      "this change would be lost",
                      name_of (file), last);
      return hint_at_recount (error);
    }
  return TRUE;
}

gboolean
vc_read_unified_hunks (VcReader *reader, VcFileDiff *file, GError **error)
{
  for (guint last = 0;;)
    {
      if (!find_next_hunk (reader, file, last, error))
        return FALSE;
      if (!vc_reader_starts (reader, "@@ "))
        return last > 0
               || vc_reader_fail (reader, error, "no hunk follows the header of %s",
                                  name_of (file));

      g_autoptr (VcHunk) hunk = hunk_new (reader);
      const char *at = reader->text + 2;
      hunk->count[VC_OLD] = hunk->count[VC_NEW] = 1;
      if (!read_range (&at, reader, "-", &hunk->start[VC_OLD], &hunk->count[VC_OLD])
          || !read_range (&at, reader, "+", &hunk->start[VC_NEW], &hunk->count[VC_NEW])
          || !(skip (&at, reader, " @") || skip (&at, reader, "@")))
        {
          vc_reader_fail (reader, error, "a hunk header of %s is malformed", name_of (file));
          vc_error_hint (error, "its form is @@ -LINE,COUNT +LINE,COUNT @@");
          return FALSE;
        }
      if (skip (&at, reader, "@ ") && at < reader->text + reader->width)
        hunk->heading
            = (VcHunkLine){ .text = at, .size = (guint) (reader->text + reader->width - at) };
      last = reader->line;
      vc_reader_advance (reader);
      if (!read_unified_body (reader, file, hunk, error) || !keep_hunk (reader, file, &hunk, error))
        return FALSE;
    }
}

/* One half of a context hunk: its range, then its lines unless it has no changes. Changed lines
 * get the sign of their side. */
static gboolean
read_context_half (VcReader *reader, const VcFileDiff *file, VcHunk *hunk, VcSide side,
                   GArray *lines)
{
  const char *at = reader->text;
  guint last = G_MAXUINT;
  if (!read_range (&at, reader, side == VC_OLD ? "*** " : "--- ", &hunk->start[side], &last))
    return FALSE;
  gboolean single = last == G_MAXUINT;
  hunk->count[side] = single ? 1 : last + 1 - hunk->start[side];
  vc_reader_advance (reader);

  char sign = side == VC_OLD ? '-' : '+';
  while (!vc_reader_done (reader))
    {
      char mark = is_empty (reader) ? ' ' : *reader->text;
      gboolean room = lines->len < hunk->count[side];
      if ((reader->width > 1 && reader->text[1] != ' ' && reader->text[1] != '\t')
          || (mark != sign && mark != '!' && (mark != ' ' || !room)))
        break;
      take_line (reader, file, mark == ' ' ? ' ' : sign, 2, lines);
    }
  guint changed = 0;
  for (guint i = 0; i < lines->len; i++)
    changed += g_array_index (lines, VcHunkLine, i).sign != ' ';
  if (changed == 0)
    g_array_set_size (lines, 0);
  return TRUE;
}

/* Weaves the halves together. Fails if they do not have the same context, or the right counts. */
static gboolean
join_halves (VcHunk *hunk, GArray *const *halves)
{
  guint at[2] = { 0, 0 };
  guint count[2] = { 0, 0 };
  for (;;)
    {
      const VcHunkLine *next[2] = { NULL, NULL };
      for (VcSide side = VC_OLD; side <= VC_NEW; side++)
        if (at[side] < halves[side]->len)
          next[side] = &g_array_index (halves[side], VcHunkLine, at[side]);
      const VcHunkLine *line = next[VC_OLD];
      if (line == NULL || (line->sign == ' ' && next[VC_NEW] != NULL && next[VC_NEW]->sign != ' '))
        line = next[VC_NEW];
      if (line == NULL)
        break;
      g_array_append_vals (hunk->lines, line, 1);
      for (VcSide side = VC_OLD; side <= VC_NEW; side++)
        if (VC_LINE_IS_ON (line, side))
          {
            if (next[side] == NULL && halves[side]->len > 0)
              return FALSE;
            at[side] += next[side] != NULL;
            count[side]++;
          }
    }
  /* A range of one number also stands for no lines. */
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    if (count[side] == 0 && hunk->count[side] == 1)
      hunk->count[side] = 0;
  return hunk->lines->len > 0 && memcmp (count, hunk->count, sizeof count) == 0;
}

gboolean
vc_read_context_hunks (VcReader *reader, VcFileDiff *file, GError **error)
{
  file->forms |= VC_FORM_CONTEXT;
  while (vc_reader_starts (reader, "********"))
    {
      g_autoptr (VcHunk) hunk = hunk_new (reader);
      g_autoptr (GArray) old = g_array_new (FALSE, FALSE, sizeof (VcHunkLine));
      g_autoptr (GArray) new = g_array_new (FALSE, FALSE, sizeof (VcHunkLine));
      vc_reader_advance (reader);
      if (!read_context_half (reader, file, hunk, VC_OLD, old)
          || !read_context_half (reader, file, hunk, VC_NEW, new)
          || !join_halves (hunk, (GArray *[]){ old, new }))
        {
          vc_error_set_at (error, VC_ERROR_INVALID, reader->name, hunk->line,
                           "this hunk of %s is malformed: its lines are not those that its "
                           "ranges count",
                           name_of (file));
          return hint_at_recount (error);
        }
      if (!keep_hunk (reader, file, &hunk, error))
        return FALSE;
    }
  return TRUE;
}
