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

gboolean
vc_reader_at_indented_diff (const VcReader *reader)
{
  /* GNU patch takes an X for indentation too. */
  return reader->width > 0 && strchr (" \tX", *reader->text) != NULL
         && (vc_reader_holds (reader, "@@ -") || vc_reader_holds (reader, "diff --git ")
             || vc_reader_holds (reader, " ****"))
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
  if (vc_reader_starts (reader, "\033[")
      && (vc_reader_holds (reader, "mdiff -") || vc_reader_holds (reader, "m@@ -")))
    return refuse (reader, "this diff holds colour codes", "make it again with --no-color", error);
  if (vc_reader_holds (reader, "\r@@ -"))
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
