/* Finds the diffs in a patch's text. */
#include "patch/patch.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "patch/binary.h"
#include "patch/mail.h"

#include <string.h>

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
at_binary_note (const VcReader *reader)
{
  return vc_reader_starts (reader, "Binary files ") && vc_reader_ends (reader, " differ");
}

static gboolean
at_diff (const VcReader *reader)
{
  return vc_reader_starts (reader, "diff --git ") || vc_reader_at_names (reader)
         || at_context_names (reader) || at_binary_note (reader) || vc_reader_at_svn_notice (reader)
         || vc_reader_at_svn_properties (reader);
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
  if (vc_reader_done (reader))
    return FALSE;
  VcReader next = *reader;
  while (!vc_reader_done (&next) && next.width == 0)
    vc_reader_advance (&next);
  return vc_reader_done (&next) || at_diff (&next) || is_lead_in (&next)
         || vc_reader_at_signature (&next) || vc_reader_at_mail (&next)
         || vc_reader_starts (&next, "Only in ");
}

static void
read_binary_note (VcReader *reader, VcFileDiff *file)
{
  g_autofree char *names = vc_reader_after (reader, "Binary files ");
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

/* Text between diffs is passed over, unless it holds a change that would be lost. */
static gboolean
check_stray_line (const VcReader *reader, GError **error)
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

static gboolean
enter_mail (Walk *walk, GError **error)
{
  if (!vc_mail_read (walk->reader, &walk->mail, error))
    return FALSE;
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

/* Does @file start from the very content that the diff before it gives? Then that is no quote. */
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
  if (!read_file_diff (reader, file, error))
    return FALSE;
  if (walk->doubted.line > 0 && !builds_on_last (walk->patch, file))
    return vc_mail_refuse (&walk->doubted, walk->first_in_mail, error);
  walk->doubted.line = 0;
  walk->after_diff = reader->line;
  walk->parted = may_hide_parting (file, reader);
  if (!does_something (file))
    return TRUE;
  walk->quoted = FALSE;
  if (walk->first_in_mail == 0)
    walk->first_in_mail = file->line;
  g_ptr_array_add (walk->patch->files, g_steal_pointer (&file));
  return TRUE;
}

static gboolean
pass_line (Walk *walk, GError **error)
{
  VcReader *reader = walk->reader;
  if (!check_stray_line (reader, error))
    return FALSE;
  if (vc_reader_starts (reader, "From ") || vc_reader_starts (reader, "commit "))
    begin_commit (walk);
  gboolean is_text = !is_lead_in (reader);
  walk->parted |= is_text && !vc_reader_starts (reader, " ");
  vc_reader_advance (reader);
  if (is_text)
    extend_head (walk);
  return TRUE;
}

static gboolean
read_diffs (VcPatch *patch, VcReader *reader, const char *text, GError **error)
{
  Walk walk = { patch, reader, text, .mail.end = text, .in_head = TRUE };
  while (!vc_reader_done (reader))
    {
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
  return TRUE;
}

static void
refuse_without_diff (const char *name, const char *text, gsize size, GError **error)
{
  g_autofree char *head = g_ascii_strdown (text, (gssize) MIN (size, 1000));
  const char *hint = "a patch is what `diff -u` or `git diff` prints";
  if (strstr (head, "<html") != NULL || strstr (head, "<!doctype") != NULL)
    hint = "it is a web page; download the raw patch instead";
  else if (memchr (text, '\0', size) != NULL)
    hint = "it is not text; if it is compressed, unpack it first";
  else if (memchr (text, '\n', size) == NULL && memchr (text, '\r', size) != NULL)
    hint = "its lines end in CR alone; save it with LF line ends";
  else if (memmem (text, size, " @@ -", 5) != NULL || memmem (text, size, "\t@@ -", 5) != NULL)
    hint = "its lines are indented; take the indentation away";
  else if (memmem (text, size, "\033[", 2) != NULL)
    hint = "it holds colour codes; make it again with --no-color";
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
  VcReader reader = vc_reader_start (name, data + start, size - start);
  gboolean blank = is_blank (reader);
  if (!read_diffs (patch, &reader, data, error))
    return NULL;
  if (patch->files->len > 0 || blank)
    return g_steal_pointer (&patch);
  refuse_without_diff (name, data, size, error);
  return NULL;
}

char *
vc_file_diff_path (const VcFileDiff *file, VcSide side, const VcPatchOptions *options,
                   GError **error)
{
  const char *name = file->name[side];
  for (guint i = 0; name != NULL && i < options->strip; i++)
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
