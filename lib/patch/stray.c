#include "patch/stray.h"

#include "base/error.h"

#include <string.h>

/* "3,4c3" followed by "< old" or "> new". */
static gboolean
at_normal_hunk (const VcReader *reader)
{
  if (reader->width < 3 || reader->width > 50 || !g_ascii_isdigit (*reader->text))
    return FALSE;
  g_autofree char *line = vc_reader_after (reader, "");
  VcReader next = vc_reader_next (reader);
  return line[strspn (line, "0123456789,acd")] == '\0' && strpbrk (line, "acd") != NULL
         && (vc_reader_starts (&next, "<") || vc_reader_starts (&next, ">"));
}

static gboolean
check_headless_hunk (const VcReader *reader, GError **error)
{
  if (vc_reader_starts (reader, "@@ -")
      || (vc_reader_starts (reader, "*** ") && vc_reader_ends (reader, " ****") && reader->width > 9
          && g_ascii_isdigit (reader->text[4])))
    {
      vc_reader_fail (reader, error, "this hunk has no file header");
      vc_error_hint (
          error,
          "the two lines that name its file, or the hunk before it, must come right above it");
      return FALSE;
    }
  if (vc_reader_starts (reader, "diff --cc ") || vc_reader_starts (reader, "diff --combined "))
    {
      vc_reader_fail (reader, error,
                      "this is the combined diff of a merge, which cannot be applied");
      vc_error_hint (error, "make a diff against one parent");
      return FALSE;
    }
  if (at_normal_hunk (reader))
    {
      vc_reader_fail (reader, error, "this hunk has neither a file header nor context");
      vc_error_hint (error, "make the patch with `diff -u` or `git diff`");
      return FALSE;
    }
  return TRUE;
}

static gboolean
holds (const VcReader *reader, const char *words)
{
  return memmem (reader->text, reader->size, words, strlen (words)) != NULL;
}

gboolean
vc_reader_at_indented_diff (const VcReader *reader)
{
  /* GNU patch takes an X for indentation too. */
  return reader->width > 0 && strchr (" \tX", *reader->text) != NULL
         && (holds (reader, "@@ -") || holds (reader, "diff --git ") || holds (reader, " ****"))
         && vc_reader_matches (reader, "^[ \tX]+(@@ -[\\d,]+ \\+[\\d,]+ @@|diff --git \\S+ \\S"
                                       "|\\*\\*\\* \\d+,\\d+ \\*\\*\\*\\*$)");
}

/* NULs that only fill up a file are no text at all. */
static gboolean
is_not_text (const VcReader *reader)
{
  if (memchr (reader->text, '\0', reader->size) == NULL)
    return FALSE;
  for (gsize i = 0; i < reader->width; i++)
    if (reader->text[i] != '\0')
      return TRUE;
  return FALSE;
}

/* What diff and Bazaar print in place of a change that they cannot write. */
static gboolean
at_unwritten_change (const VcReader *reader)
{
  return (vc_reader_starts (reader, "File") || vc_reader_starts (reader, "Symbolic links ")
          || vc_reader_starts (reader, "=== renamed "))
         && vc_reader_matches (reader, "^((Files|Symbolic links) \\S+ and \\S+ differ$"
                                       "|File .+ is a .+ while file .+ is a |=== renamed \\w+ ')");
}

static gboolean
refuse (const VcReader *reader, const char *problem, const char *hint, GError **error)
{
  vc_reader_fail (reader, error, "%s", problem);
  vc_error_hint (error, "%s", hint);
  return FALSE;
}

gboolean
vc_check_stray_line (const VcReader *reader, gboolean in_message, GError **error)
{
  if (!check_headless_hunk (reader, error))
    return FALSE;
  if (is_not_text (reader))
    return refuse (reader, "this part of the patch is not text, and may hold a diff",
                   "if it is UTF-16, save it as UTF-8; if it is compressed, unpack it first",
                   error);
  if (vc_reader_starts (reader, "\033[") && (holds (reader, "mdiff -") || holds (reader, "m@@ -")))
    return refuse (reader, "this diff holds colour codes", "make it again with --no-color", error);
  if (holds (reader, "\r@@ -"))
    return refuse (reader, "the lines of this diff end in CR alone", "save it with LF line ends",
                   error);
  if (in_message)
    return TRUE;
  if (vc_reader_at_indented_diff (reader))
    return refuse (reader, "this diff is indented, and is in no commit message",
                   "take the indentation away, or delete the diff if it is not meant", error);
  if (at_unwritten_change (reader))
    return refuse (reader, "this line names a change that the patch does not hold",
                   "make the patch with `git diff --binary`, or delete the line", error);
  return TRUE;
}

static guint
count_changed_lines (const VcFileDiff *file)
{
  guint count = 0;
  for (guint i = 0; i < file->hunks->len; i++)
    {
      const GArray *lines = ((const VcHunk *) file->hunks->pdata[i])->lines;
      for (guint k = 0; k < lines->len; k++)
        count += g_array_index (lines, VcHunkLine, k).sign != ' ';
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
      count += count_changed_lines (file);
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
    if (at.text >= at.start + last->head.start && holds (&at, " | ")
        && vc_reader_matches (&at, VC_DIFFSTAT_ROW))
      row = at;
  /* A name in quotes is not written as it is. */
  if (row.line == 0 || holds (&row, "\""))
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
