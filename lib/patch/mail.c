/* git writes a mail as headers, the message, a `---` line, notes, a diffstat, the diffs and a
 * signature. It does not escape the message, so only the diffstat shows where the diffs start. */
#include "patch/mail.h"

#include "base/error.h"

#include <string.h>

/* What has been seen of a mail so far. */
typedef struct
{
  gboolean enveloped; /* a program wrote it, so it is known to be one commit */
  gboolean is_cover;  /* its subject numbers it 0 of a series */
  gboolean ruled;     /* a `---` line has come since the last diffstat */
  gboolean summed;    /* it has the last line of a diffstat, wherever that stands */
  gboolean reheaded;  /* a diff is followed by the headers of another patch */
  guint first_diff;   /* its line, or 0 */
  guint diffstats;    /* those that a diff follows */
  VcReader diffstat;  /* one that no diff has followed yet; else its line is 0 */
  const char *signature;
} Scan;

gboolean
vc_reader_at_envelope (const VcReader *reader)
{
  return vc_reader_starts (reader, "# HG changeset patch")
         || (vc_reader_starts (reader, "From ")
             && vc_reader_matches (reader, "^From \\S+ +\\w{3} \\w{3} +\\d+ \\d+:\\d+:\\d+ "));
}

static gboolean
at_mail_header (const VcReader *reader)
{
  return vc_reader_starts (reader, "From: ") || vc_reader_starts (reader, "Subject: ");
}

gboolean
vc_reader_at_mail (const VcReader *reader)
{
  return vc_reader_at_envelope (reader) || at_mail_header (reader);
}

gboolean
vc_reader_at_patch_header (const VcReader *reader)
{
  return at_mail_header (reader) || vc_reader_starts (reader, "Description: ")
         || (vc_reader_starts (reader, "commit ")
             && vc_reader_matches (reader, "^commit [0-9a-f]{40,}( \\(.*)?$"));
}

gboolean
vc_reader_at_signature (const VcReader *reader)
{
  if (reader->width != 2 || !vc_reader_starts (reader, "--"))
    return FALSE;
  /* In a hunk, the same line removes a dash. */
  VcReader next = vc_reader_next (reader);
  return next.width > 0 && strchr (" \t+-@\\", *next.text) == NULL
         && !vc_reader_starts (&next, "diff -");
}

static gboolean
at_rule (const VcReader *reader)
{
  return reader->width == 3 && vc_reader_starts (reader, "---");
}

gboolean
vc_reader_at_diffstat_sum (const VcReader *reader)
{
  return reader->width > 2 && *reader->text == ' ' && g_ascii_isdigit (reader->text[1])
         && memmem (reader->text, reader->width, " changed", 8) != NULL
         && vc_reader_matches (reader, "^ \\d+ files? changed(,|$)");
}

/* A `---` line with " src/log.c | 2 +-" right below it. */
static gboolean
at_ruled_diffstat (const VcReader *reader)
{
  if (!at_rule (reader))
    return FALSE;
  VcReader next = vc_reader_next (reader);
  return vc_reader_matches (&next, VC_DIFFSTAT_ROW);
}

gboolean
vc_reader_at_sign_of_diff (const VcReader *reader)
{
  return vc_reader_starts (reader, "diff --git ") || vc_reader_starts (reader, "@@ -")
         || (reader->width == 15 && vc_reader_starts (reader, "***************"));
}

static gboolean
leads_to_diff (const VcReader *diffstat)
{
  VcReader next = vc_reader_next (diffstat);
  vc_reader_skip_context (&next);
  return vc_reader_starts (&next, "diff -") || vc_reader_starts (&next, "Index: ")
         || vc_reader_at_names (&next);
}

static void
note_line (Scan *scan, const VcReader *line)
{
  gboolean sum = vc_reader_at_diffstat_sum (line);
  if (at_ruled_diffstat (line) || (sum && scan->ruled))
    scan->diffstat = *line;
  scan->summed |= sum;
  scan->ruled |= at_rule (line);
  if (scan->first_diff == 0 && vc_reader_starts (line, "Subject: "))
    scan->is_cover |= vc_reader_matches (line, "^Subject: \\[[^]]*\\b0+/\\d+\\]");
  if (scan->first_diff > 0 && vc_reader_at_signature (line))
    scan->signature = line->text;
}

gboolean
vc_mail_refuse (const VcReader *reader, guint line, GError **error)
{
  vc_error_set_at (error, VC_ERROR_INVALID, reader->name, line,
                   "this diff may only be quoted in the commit message, since the mail's own may "
                   "start at line %u",
                   reader->line);
  vc_error_hint (error, "if it is quoted, delete or indent it; if it is to be applied, delete the "
                        "text between the diffs");
  return FALSE;
}

/* Has the mail ended before @line, which is not its first? */
static gboolean
has_ended (Scan *scan, const VcReader *line)
{
  if (vc_reader_done (line) || vc_reader_at_envelope (line))
    return TRUE;
  if (scan->first_diff == 0 || !vc_reader_at_patch_header (line))
    return FALSE;
  scan->reheaded = TRUE;
  return !scan->enveloped || scan->diffstats > 0 || scan->signature != NULL;
}

gboolean
vc_mail_read (const VcReader *reader, VcMail *mail, GError **error)
{
  gboolean may_be_quoted = mail->unfinished;
  *mail = (VcMail){ .body = *reader };
  Scan scan = { .enveloped = vc_reader_at_envelope (reader) };
  gboolean marked = FALSE;
  VcReader line = vc_reader_next (reader);
  for (; !has_ended (&scan, &line); vc_reader_advance (&line))
    {
      note_line (&scan, &line);
      if (!vc_reader_at_sign_of_diff (&line))
        continue;
      if (scan.diffstat.line > 0)
        {
          /* What follows a whole mail is another patch in the same file. */
          if (scan.diffstats > 0 && scan.signature != NULL && !may_be_quoted)
            break;
          mail->quotes = scan.first_diff > 0;
          if (mail->quotes
              && (!scan.enveloped || scan.diffstats > 0 || scan.signature != NULL || scan.reheaded))
            return vc_mail_refuse (&line, scan.first_diff, error);
          if (scan.enveloped)
            mail->body = scan.diffstat;
          marked = leads_to_diff (&scan.diffstat);
          scan.diffstats++;
          scan.diffstat.line = 0;
          scan.ruled = FALSE;
        }
      if (scan.first_diff == 0)
        scan.first_diff = line.line;
    }

  mail->end = line.text;
  mail->summed = scan.summed;
  mail->unfinished = scan.first_diff == 0 && !scan.summed && !scan.ruled;
  /* A cover letter has the diffstat of the whole series, and may compare two versions of it. */
  if (scan.enveloped && scan.is_cover && scan.summed && scan.diffstats == 0)
    {
      mail->body = line;
      mail->quotes = scan.first_diff > 0;
    }
  else if (scan.enveloped && !marked)
    mail->unmarked_until = scan.signature != NULL ? scan.signature : mail->end;
  return TRUE;
}

gboolean
vc_mail_refuse_trailing (const VcReader *reader, guint line, GError **error)
{
  vc_error_set_at (error, VC_ERROR_INVALID, reader->name, line,
                   "this diff may only be quoted in the commit message, since the mail has no "
                   "diffstat and its text goes on at line %u",
                   reader->line);
  vc_error_hint (error, "if it is to be applied, delete the text after it");
  return FALSE;
}
