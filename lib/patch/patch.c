/* Finds the diffs in a patch's text. */
#include "patch/patch.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "patch/binary.h"
#include "patch/diffstat.h"
#include "patch/mail.h"
#include "patch/mime.h"
#include "patch/stray.h"

#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static void
file_diff_free (VcFileDiff *file)
{
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    {
      g_free (file->name[side]);
      g_free (file->blob[side]);
      g_clear_pointer (&file->binary[side].data, g_bytes_unref);
    }
  g_ptr_array_unref (file->hunks);
  g_free (file);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcFileDiff, file_diff_free)

void
vc_patch_free (VcPatch *patch)
{
  g_free (patch->name);
  g_bytes_unref (patch->text);
  g_ptr_array_unref (patch->files);
  g_ptr_array_unref (patch->notices);
  g_free (patch);
}

static gboolean
at_context_names (const VcReader *reader)
{
  if (!vc_reader_starts (reader, "*** "))
    return FALSE;
  VcReader second = vc_reader_next (reader);
  VcReader third = vc_reader_next (&second);
  return vc_reader_starts (&second, "--- ") && vc_reader_starts (&third, "********");
}

static gboolean
at_mercurial_binary_note (const VcReader *reader)
{
  return vc_reader_starts (reader, "Binary file ") && vc_reader_ends (reader, " has changed")
         && reader->width > strlen ("Binary file  has changed");
}

static gboolean
at_binary_note (const VcReader *reader)
{
  return (vc_reader_starts (reader, "Binary files ") && vc_reader_ends (reader, " differ"))
         || at_mercurial_binary_note (reader);
}

static gboolean
at_diff (const VcReader *reader)
{
  /* Where lines end in CR alone, a whole diff looks like the first line of one. */
  if (vc_reader_starts (reader, "diff --git "))
    return memmem (reader->text, reader->size, "\r@@ -", 5) == NULL;
  return vc_reader_at_names (reader) || at_context_names (reader) || at_binary_note (reader)
         || vc_reader_at_svn_notice (reader) || vc_reader_at_svn_properties (reader);
}

/* Lines that diff programs put above a file's names. */
static gboolean
is_lead_in (const VcReader *reader)
{
  return vc_reader_starts (reader, "diff -") || vc_reader_starts (reader, "Index: ")
         || vc_reader_starts (reader, "index ")
         || vc_reader_starts (reader, "=============================================");
}

/* After a header: does what follows show that it has no hunks? If the text just stops, they may
 * have been cut off. */
static gboolean
has_no_hunks (const VcReader *reader)
{
  VcReader next = *reader;
  while (!vc_reader_done (&next) && next.width == 0)
    vc_reader_advance (&next);
  return vc_reader_at_boundary (&next) || at_diff (&next) || is_lead_in (&next)
         || vc_reader_at_signature (&next) || vc_reader_at_mail (&next)
         || vc_reader_starts (&next, "Only in ");
}

static void
read_binary_note (VcReader *reader, VcFileDiff *file)
{
  g_autofree char *names = vc_reader_after (reader, "Binary files ");
  if (names == NULL)
    {
      g_autofree char *name = vc_reader_after (reader, "Binary file ");
      name[strlen (name) - MIN (strlen (name), strlen (" has changed"))] = '\0';
      names = g_strdup_printf ("a/%s and b/%s differ", name, name);
    }
  char *divide = strstr (names, " and ");
  char *end = g_strrstr (names, " differ");
  if (file->name[VC_OLD] == NULL && divide != NULL && end != NULL && divide + 5 <= end)
    {
      file->name[VC_OLD] = g_strndup (names, (gsize) (divide - names));
      file->name[VC_NEW] = g_strndup (divide + 5, (gsize) (end - divide - 5));
    }
  file->forms |= VC_FORM_BINARY;
  vc_reader_advance (reader);
}

static gboolean
is_empty_on (const VcFileDiff *file, VcSide side)
{
  for (guint i = 0; i < file->hunks->len; i++)
    if (((const VcHunk *) file->hunks->pdata[i])->count[side] > 0)
      return FALSE;
  return TRUE;
}

static gboolean
read_text_diff (VcReader *reader, VcFileDiff *file, GError **error)
{
  gboolean context = at_context_names (reader);
  gboolean epoch[2];
  vc_read_names (reader, file, epoch);
  if (!context && has_no_hunks (reader))
    return TRUE;
  if (!(context ? vc_read_context_hunks : vc_read_unified_hunks) (reader, file, error))
    return FALSE;

  /* A file that has old lines is not new, whatever its header says. */
  if (file->kind == VC_DIFF_CREATE && !is_empty_on (file, VC_OLD))
    file->kind = VC_DIFF_CHANGE;
  if (file->kind != VC_DIFF_CHANGE || file->hunks->len == 0)
    return TRUE;
  if ((file->name[VC_OLD] == NULL || epoch[VC_OLD]) && is_empty_on (file, VC_OLD))
    file->kind = VC_DIFF_CREATE;
  else if ((file->name[VC_NEW] == NULL || epoch[VC_NEW]) && is_empty_on (file, VC_NEW))
    file->kind = VC_DIFF_DELETE;
  return TRUE;
}

/* Does this git header promise new content? */
static gboolean
lacks_content (const VcFileDiff *file)
{
  if (file->blob[VC_OLD] == NULL || file->blob[VC_NEW] == NULL || file->kind == VC_DIFF_DELETE)
    return FALSE;
  g_autoptr (GBytes) empty = g_bytes_new (NULL, 0);
  return file->kind == VC_DIFF_CREATE ? !vc_blob_is (empty, file->blob[VC_NEW])
                                      : strcmp (file->blob[VC_OLD], file->blob[VC_NEW]) != 0;
}

/* A git header that is a whole diff, such as a rename, may be followed by a plain diff. */
static gboolean
names_are_anothers (const VcReader *reader, const VcFileDiff *file)
{
  gboolean whole = file->kind == VC_DIFF_CREATE || file->kind == VC_DIFF_DELETE
                       ? file->blob[VC_OLD] != NULL
                       : file->kind != VC_DIFF_CHANGE || file->mode[VC_OLD] != file->mode[VC_NEW];
  if (!whole || lacks_content (file) || file->name[VC_OLD] == NULL)
    return FALSE;
  VcReader ahead = *reader;
  VcFileDiff next = { .forms = file->forms };
  vc_read_names (&ahead, &next, (gboolean[2]){ 0 });
  gboolean differ = FALSE;
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    {
      g_autofree char *name = next.name[side];
      differ |= name != NULL && strcmp (vc_path_name (name), vc_path_name (file->name[side])) != 0;
    }
  return differ;
}

static gboolean
read_file_diff (VcReader *reader, VcFileDiff *file, GError **error)
{
  VcReader start = *reader;
  if (vc_reader_at_svn_notice (reader))
    return vc_read_svn_notice (reader, file, error);
  if (vc_reader_starts (reader, "diff --git ") && !vc_read_git_header (reader, file, error))
    return FALSE;

  if (vc_reader_at_names (reader) || at_context_names (reader))
    {
      if (!names_are_anothers (reader, file) && !read_text_diff (reader, file, error))
        return FALSE;
    }
  else if (vc_reader_starts (reader, "GIT binary patch"))
    {
      if (!vc_read_binary (reader, file, error))
        return FALSE;
    }
  else if (at_binary_note (reader))
    read_binary_note (reader, file);
  else if (lacks_content (file) && !has_no_hunks (reader))
    {
      vc_reader_fail (
          &start, error,
          "the header of this diff says that the file's content changes, but no hunk follows");
      vc_error_hint (error, "the patch may be truncated; make it again");
      return FALSE;
    }

  if (file->kind == VC_DIFF_COPY)
    file->forms |= VC_FORM_COPY;
  if (file->mode[VC_OLD] == VC_MODE_LINK || file->mode[VC_NEW] == VC_MODE_LINK)
    file->forms |= VC_FORM_SYMLINK;
  return vc_read_svn_properties (reader, file, error);
}

static gboolean
does_something (const VcFileDiff *file)
{
  return file->kind != VC_DIFF_CHANGE || file->hunks->len > 0 || (file->forms & VC_FORM_BINARY) != 0
         || file->mode[VC_OLD] != file->mode[VC_NEW];
}

/* In a preamble, two such lines may be just words. */
static gboolean
at_names_without_body (const VcReader *reader)
{
  if (!vc_reader_at_names (reader))
    return FALSE;
  VcReader next = vc_reader_next (reader);
  if (vc_reader_starts (&next, "+++ "))
    vc_reader_advance (&next);
  vc_reader_skip_context (&next);
  return !vc_reader_done (&next) && !vc_reader_at_svn_properties (&next)
         && (strchr ("@+-", *next.text) == NULL
             || (next.line > reader->line + 2 && vc_reader_at_names (&next)));
}

/* Where the walk through a patch's text stands. */
typedef struct
{
  VcPatch *patch;
  VcReader *reader;
  const char *text; /* the start of the patch */
  guint commit;
  guint after_diff; /* the line after the last diff; 0 in the preamble */
  VcMail mail;
  guint first_in_mail; /* the line of the mail's first diff, or 0 */
  gboolean parted;     /* text has come since the last diff */
  VcReader doubted;    /* where the message may have ended since then; else its line is 0 */
  gboolean quoted;     /* a quoted diff has come since then */
  VcSpan head;         /* of the last mail */
  gboolean in_head;    /* that mail has had no diff yet */
  gboolean in_message; /* a commit's headers have come since the last diff */
  gboolean has_words;  /* some line so far is neither indented nor a part of a diff */
  gboolean summed;     /* a diffstat has come since those headers */
  guint unsummed;      /* the line of the first diff since then, if no diffstat was before it */
  VcReader trailing;   /* text after the last diff of a mail with no diffstat; else its line is 0 */
  gboolean closed;     /* text has come since the last diff, so the patch does not stop there */
} Walk;

/* A mail with no diff, such as a cover letter, stays with the head of the next. */
static void
begin_commit (Walk *walk)
{
  walk->commit++;
  if (!walk->in_head)
    walk->head.start = (gsize) (walk->reader->text - walk->text);
  walk->in_head = TRUE;
}

static void
extend_head (Walk *walk)
{
  if (walk->in_head)
    walk->head.end = (gsize) (walk->reader->text - walk->text);
}

static void
begin_message (Walk *walk)
{
  walk->in_message = TRUE;
  walk->summed = FALSE;
  walk->unsummed = 0;
}

static gboolean
leave_mail (const Walk *walk, GError **error)
{
  return walk->trailing.line == 0
         || vc_mail_refuse_trailing (&walk->trailing, walk->first_in_mail, error);
}

static gboolean
enter_mail (Walk *walk, GError **error)
{
  if (!leave_mail (walk, error) || !vc_mail_read (walk->reader, &walk->mail, error))
    return FALSE;
  begin_message (walk);
  begin_commit (walk);
  walk->first_in_mail = 0;
  walk->doubted.line = 0;
  walk->quoted |= walk->mail.quotes;
  *walk->reader = walk->mail.body;
  extend_head (walk);
  return TRUE;
}

/* Could the mail's own diffs start here, so that those before are a part of its message? */
static gboolean
may_end_message (const Walk *walk)
{
  const VcReader *reader = walk->reader;
  return walk->first_in_mail > 0 && walk->parted && walk->mail.unmarked_until != NULL
         && reader->text < walk->mail.unmarked_until
         && (vc_reader_starts (reader, "diff --git ") || vc_reader_starts (reader, "diff -r "));
}

/* Does @file start from exactly the content that the diff before it produces? If so, that diff was
 * not just quoted. */
static gboolean
builds_on_last (const VcPatch *patch, const VcFileDiff *file)
{
  const VcFileDiff *last = patch->files->pdata[patch->files->len - 1];
  return file->kind != VC_DIFF_CREATE && file->blob[VC_OLD] != NULL
         && g_strcmp0 (file->blob[VC_OLD], last->blob[VC_NEW]) == 0;
}

/* git trims a message, so a quoted hunk may take the empty line after it for its own context. */
static gboolean
may_hide_parting (const VcFileDiff *file, const VcReader *after)
{
  return file->hunks->len > 0 && file->blob[VC_OLD] == NULL && after->text[-2] == '\n';
}

static void
add_notice (VcPatch *patch, guint line, const char *text)
{
  g_ptr_array_add (patch->notices, g_strdup_printf ("%s:%u: %s", patch->name, line, text));
}

/* Does @file, the next diff of @patch, have VC_FORM_TOP_NAMES? */
static gboolean
has_top_names (const VcPatch *patch, const VcFileDiff *file)
{
  const VcFileDiff *last
      = patch->files->len > 0 ? patch->files->pdata[patch->files->len - 1] : NULL;
  if (last != NULL && (last->forms & VC_FORM_TOP_NAMES) != 0)
    return TRUE;
  const char *old = file->name[VC_OLD], *new = file->name[VC_NEW];
  return (file->forms & VC_FORM_GIT) == 0 && new != NULL &&strchr (new, '/') == NULL
         && (old == NULL || strchr (old, '/') == NULL);
}

static gboolean
take_diff (Walk *walk, GError **error)
{
  VcReader *reader = walk->reader;
  g_autoptr (VcFileDiff) file = g_new0 (VcFileDiff, 1);
  file->line = reader->line;
  file->commit = walk->commit;
  file->head = walk->head;
  walk->in_head = FALSE;
  file->hunks = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_hunk_free);
  if (reader->line == walk->after_diff && vc_reader_at_names (reader))
    file->forms |= VC_FORM_JOINED;
  if (walk->quoted)
    file->forms |= VC_FORM_AFTER_QUOTE;
  if (walk->summed && walk->unsummed > 0)
    return vc_mail_refuse (reader, walk->unsummed, error);
  if (!read_file_diff (reader, file, error))
    return FALSE;
  if (walk->doubted.line > 0 && !builds_on_last (walk->patch, file))
    return vc_mail_refuse (&walk->doubted, walk->first_in_mail, error);
  walk->doubted.line = 0;
  walk->after_diff = reader->line;
  walk->parted = may_hide_parting (file, reader);
  walk->in_message = walk->closed = FALSE;
  walk->trailing.line = 0;
  if (file->hunks->len == 0 && (file->forms & VC_FORM_BINARY) == 0 && lacks_content (file))
    add_notice (walk->patch, file->line,
                "the `index` line says that the file's content changes, but no hunk follows; if "
                "that is meant, delete the line");
  if (!does_something (file))
    return TRUE;
  if (!walk->summed && walk->unsummed == 0)
    walk->unsummed = file->line;
  walk->quoted = FALSE;
  if (walk->first_in_mail == 0)
    walk->first_in_mail = file->line;
  if (has_top_names (walk->patch, file))
    file->forms |= VC_FORM_TOP_NAMES;
  g_ptr_array_add (walk->patch->files, g_steal_pointer (&file));
  return TRUE;
}

/* Notes what a line outside the diffs says about those around it. */
static void
note_text (Walk *walk)
{
  const VcReader *reader = walk->reader;
  if (vc_reader_at_patch_header (reader))
    begin_message (walk);
  /* git may put these comparisons with an earlier version below a mail's diffs. */
  if (vc_reader_starts (reader, "Interdiff") || vc_reader_starts (reader, "Range-diff"))
    walk->in_message = TRUE;
  walk->summed |= vc_reader_at_diffstat_sum (reader);
  if (reader->width == 0 || g_ascii_isspace (*reader->text) || is_lead_in (reader))
    return;
  walk->has_words = walk->closed = TRUE;
  const VcMail *mail = &walk->mail;
  if (walk->first_in_mail > 0 && walk->trailing.line == 0 && !mail->summed && !walk->in_message
      && mail->unmarked_until != NULL && reader->text < mail->unmarked_until
      && g_ascii_isalpha (*reader->text) && !vc_reader_starts (reader, "Only in "))
    walk->trailing = *reader;
}

static gboolean
pass_line (Walk *walk, GError **error)
{
  VcReader *reader = walk->reader;
  gboolean in_preamble = walk->after_diff == 0 && walk->has_words;
  if (!vc_check_stray_line (reader, walk->in_message || in_preamble, error))
    return FALSE;
  if (in_preamble && !walk->in_message && walk->patch->notices->len == 0
      && vc_reader_at_indented_diff (reader))
    add_notice (walk->patch, reader->line,
                "this indented diff counts as a part of the description, and is not applied");
  note_text (walk);
  if (vc_reader_starts (reader, "From ") || vc_reader_starts (reader, "commit "))
    begin_commit (walk);
  gboolean is_text = !is_lead_in (reader);
  walk->parted |= is_text && !vc_reader_starts (reader, " ");
  vc_reader_advance (reader);
  if (is_text)
    extend_head (walk);
  return TRUE;
}

/* People also trim a mail on purpose and leave its diffstat, so this is no error. */
static void
notice_cut (VcPatch *patch)
{
  guint line;
  g_autofree char *name = vc_diffstat_unmet (patch, &line);
  if (name == NULL)
    return;
  g_autofree char *text
      = g_strdup_printf ("the patch may be cut off, since it ends without all that its diffstat "
                         "lists for %s; if that is meant, correct the diffstat",
                         name);
  add_notice (patch, line, text);
  patch->looks_cut = TRUE;
}

/* Each of several patches that were joined may start with one. */
static void
skip_byte_order_mark (VcReader *reader)
{
  if (!vc_reader_starts (reader, BYTE_ORDER_MARK))
    return;
  reader->text += strlen (BYTE_ORDER_MARK);
  reader->size -= strlen (BYTE_ORDER_MARK);
  reader->width -= strlen (BYTE_ORDER_MARK);
}

/* Sets *@has_header if the text has a diff, even one that changes nothing. */
static gboolean
read_diffs (VcPatch *patch, VcReader *reader, const char *text, gboolean *has_header,
            GError **error)
{
  Walk walk = { patch, reader, text, .mail.end = text, .in_head = TRUE };
  while (!vc_reader_done (reader))
    {
      skip_byte_order_mark (reader);
      if (may_end_message (&walk))
        walk.doubted = *reader;
      gboolean fine;
      if (reader->text >= walk.mail.end && vc_reader_at_mail (reader))
        fine = enter_mail (&walk, error);
      else if (at_diff (reader) && (walk.after_diff > 0 || !at_names_without_body (reader)))
        fine = take_diff (&walk, error);
      else
        fine = pass_line (&walk, error);
      if (!fine)
        return FALSE;
    }
  if (patch->files->len > 0 && !walk.closed)
    notice_cut (patch);
  if (walk.after_diff > 0 && walk.in_head && walk.in_message)
    patch->last_words = walk.head;
  *has_header = walk.after_diff > 0;
  return leave_mail (&walk, error);
}

static void
refuse_without_diff (const char *name, const char *text, gsize size, GError **error)
{
  g_autofree char *head = g_ascii_strdown (text, (gssize) MIN (size, 1000));
  const char *hint = "a patch is what `diff -u` or `git diff` prints";
  if (strstr (head, "<html") != NULL || strstr (head, "<!doctype") != NULL)
    hint = "it is a web page; download the raw patch instead";
  else if (memmem (text, size, " @@ -", 5) != NULL || memmem (text, size, "\t@@ -", 5) != NULL)
    hint = "its lines are indented; take the indentation away";
  vc_error_set (error, VC_ERROR_INVALID, "%s holds no diff that changes a file", name);
  vc_error_hint (error, "%s", hint);
}

static gboolean
is_blank (VcReader reader)
{
  while (!vc_reader_done (&reader) && reader.width == 0)
    vc_reader_advance (&reader);
  return vc_reader_done (&reader);
}

VcPatch *
vc_patch_parse (GBytes *text, const char *name, GError **error)
{
  gsize size;
  gsize start;
  const char *data = vc_text_of (text, &size);
  if (size > VC_MAX_PATCH_BYTES)
    return vc_fail_null (error, VC_ERROR_REFUSED, "%s is larger than the limit of 1 GiB", name);
  if (!vc_text_start (text, name, &start, error))
    return NULL;

  g_autoptr (VcPatch) patch = g_new0 (VcPatch, 1);
  patch->name = g_strdup (name);
  patch->text = g_bytes_ref (text);
  patch->files = g_ptr_array_new_with_free_func ((GDestroyNotify) file_diff_free);
  patch->notices = g_ptr_array_new_with_free_func (g_free);
  VcReader reader = vc_reader_start (name, data + start, size - start);
  gboolean blank = is_blank (reader);
  gboolean has_header = FALSE;
  if (!vc_mime_check (reader, error) || !read_diffs (patch, &reader, data, &has_header, error))
    return NULL;
  if (has_header || blank)
    return g_steal_pointer (&patch);
  refuse_without_diff (name, data, size, error);
  return NULL;
}

gboolean
vc_patch_has_git_diff (const VcPatch *patch)
{
  for (guint i = 0; i < patch->files->len; i++)
    if ((((const VcFileDiff *) patch->files->pdata[i])->forms & VC_FORM_GIT) != 0)
      return TRUE;
  return FALSE;
}

char *
vc_file_diff_path (const VcFileDiff *file, VcSide side, const VcPatchOptions *options,
                   GError **error)
{
  const char *name = file->name[side];
  gboolean keeps_all
      = options->applier == VC_APPLIER_PLAIN_GIT && (file->forms & VC_FORM_TOP_NAMES) != 0;
  for (guint i = 0; name != NULL && !keeps_all && i < options->strip; i++)
    if ((name = strchr (name, '/')) != NULL)
      name += strspn (name, "/");
  g_autofree char *path = name != NULL ? vc_path_clean (name, error) : NULL;
  return path != NULL && *path != '\0' ? vc_path_join (options->dir, path) : NULL;
}

void
vc_patch_paths (const VcPatch *patch, const VcPatchOptions *options, GPtrArray *paths)
{
  for (guint i = 0; i < patch->files->len; i++)
    {
      char *old = vc_file_diff_path (patch->files->pdata[i], VC_OLD, options, NULL);
      char *new = vc_file_diff_path (patch->files->pdata[i], VC_NEW, options, NULL);
      if (g_strcmp0 (old, new) == 0)
        g_clear_pointer (&old, g_free);
      if (old != NULL)
        g_ptr_array_add (paths, old);
      if (new != NULL)
        g_ptr_array_add (paths, new);
    }
}
