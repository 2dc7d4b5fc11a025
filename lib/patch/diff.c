#include "patch/diff.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "patch/appliers.h"
#include "patch/binary.h"
#include "patch/diffstat.h"
#include "patch/prove.h"
#include "patch/reader.h"
#include "patch/write-hunks.h"
#include "tree/rename.h"

#include <string.h>

#define SHORT_ID 12

typedef struct
{
  GString *out;
  const VcPatchOptions *options;
  const VcApplierRules *rules;
} Writer;

/* One diff. The paths start at the options' `dir`; a file is NULL where there is none. */
typedef struct
{
  const char *path[2];
  const VcFile *file[2];
} Pair;

static gsize
size_of (const VcFile *file)
{
  return file != NULL ? g_bytes_get_size (file->data) : 0;
}

static const char *
text_of (const VcFile *file)
{
  return file != NULL ? vc_text_of (file->data, NULL) : "";
}

static gboolean
holds (const VcFile *file, const char *bytes, gsize size)
{
  return memmem (text_of (file), size_of (file), bytes, size) != NULL;
}

static gboolean
is_link (const VcFile *file)
{
  return file != NULL && file->mode == VC_MODE_LINK;
}

static gboolean
is_unended (const VcFile *file)
{
  return size_of (file) > 0 && text_of (file)[size_of (file) - 1] != '\n';
}

static gboolean
content_differs (const Pair *pair)
{
  return size_of (pair->file[VC_OLD]) != size_of (pair->file[VC_NEW])
         || memcmp (text_of (pair->file[VC_OLD]), text_of (pair->file[VC_NEW]),
                    size_of (pair->file[VC_OLD]))
                != 0;
}

static gboolean
is_binary (const Pair *pair)
{
  return holds (pair->file[VC_OLD], "", 1) || holds (pair->file[VC_NEW], "", 1);
}

static gboolean
is_plain (char c)
{
  return g_ascii_isprint (c) && c != '"' && c != '\\';
}

static gboolean
needs_quotes (const char *path)
{
  for (const char *at = path; *at != '\0'; at++)
    if (!is_plain (*at))
      return TRUE;
  return *path == ' ' || g_str_has_suffix (path, " ");
}

/* @path under @depth made-up folders. Where no tab can follow a name, a space needs quotes. */
static void
put_name (const Writer *writer, const char *path, VcSide side, guint depth, gboolean guard_spaces)
{
  gboolean quoted = needs_quotes (path) || (guard_spaces && strchr (path, ' ') != NULL);
  g_string_append (writer->out, quoted ? "\"" : "");
  for (guint i = 0; i < depth; i++)
    g_string_append (writer->out, side == VC_OLD ? "a/" : "b/");
  for (const char *at = path; *at != '\0'; at++)
    if (is_plain (*at))
      g_string_append_c (writer->out, *at);
    else
      g_string_append_printf (writer->out, "\\%03o", (guchar) *at);
  g_string_append (writer->out, quoted ? "\"" : "");
}

static void
put_index (const Writer *writer, const Pair *pair, int length)
{
  g_string_append (writer->out, "index ");
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    {
      g_autofree char *id
          = pair->file[side] != NULL ? vc_blob_id (pair->file[side]->data) : g_strnfill (40, '0');
      g_string_append_printf (writer->out, "%.*s%s", length, id, side == VC_OLD ? ".." : "");
    }
  if (pair->file[VC_OLD] != NULL && pair->file[VC_NEW] != NULL
      && pair->file[VC_OLD]->mode == pair->file[VC_NEW]->mode)
    g_string_append_printf (writer->out, " %o", pair->file[VC_OLD]->mode);
  g_string_append_c (writer->out, '\n');
}

static void
put_header (const Writer *writer, const Pair *pair)
{
  GString *out = writer->out;
  const VcFile *old = pair->file[VC_OLD];
  const VcFile *new = pair->file[VC_NEW];
  guint strip = writer->options->strip;
  g_string_append (out, "diff --git");
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    {
      g_string_append_c (out, ' ');
      put_name (writer, pair->path[side], side, strip, !writer->rules->normalises);
    }
  g_string_append_c (out, '\n');

  if (old == NULL)
    g_string_append_printf (out, "new file mode %o\n", new->mode);
  else if (new == NULL)
    g_string_append_printf (out, "deleted file mode %o\n", old->mode);
  else if (old->mode != new->mode)
    g_string_append_printf (out, "old mode %o\nnew mode %o\n", old->mode, new->mode);
  for (VcSide side = VC_OLD; side <= VC_NEW && pair->path[VC_OLD] != pair->path[VC_NEW]; side++)
    {
      g_string_append (out, side == VC_OLD ? "rename from " : "rename to ");
      put_name (writer, pair->path[side], side, MAX (strip, 1) - 1, TRUE);
      g_string_append_c (out, '\n');
    }
}

static void
put_names (const Writer *writer, const Pair *pair)
{
  for (VcSide side = VC_OLD; side <= VC_NEW; side++)
    {
      gboolean spaced = pair->file[side] != NULL && strchr (pair->path[side], ' ') != NULL;
      g_string_append (writer->out, side == VC_OLD ? "--- " : "+++ ");
      if (pair->file[side] != NULL)
        put_name (writer, pair->path[side], side, writer->options->strip, FALSE);
      else
        g_string_append (writer->out, "/dev/null");
      g_string_append (writer->out, spaced ? "\t\n" : "\n");
    }
}

static void
put_diff (const Writer *writer, const Pair *pair)
{
  gboolean differs = content_differs (pair);
  gboolean binary = differs && is_binary (pair);
  if (!writer->options->plain)
    {
      put_header (writer, pair);
      if (differs || pair->file[VC_OLD] == NULL || pair->file[VC_NEW] == NULL
          || is_link (pair->file[VC_OLD]))
        put_index (writer, pair, binary ? 40 : SHORT_ID);
    }
  if (binary)
    {
      g_string_append (writer->out, "GIT binary patch\n");
      vc_binary_write (writer->out, text_of (pair->file[VC_NEW]), size_of (pair->file[VC_NEW]));
      vc_binary_write (writer->out, text_of (pair->file[VC_OLD]), size_of (pair->file[VC_OLD]));
    }
  else if (differs)
    {
      put_names (writer, pair);
      vc_hunks_write (writer->out, pair->file[VC_OLD], pair->file[VC_NEW],
                      vc_context_needed (pair->file[VC_OLD], pair->file[VC_NEW]));
    }
}

static void
put_step (const Writer *writer, const char *path, const VcFile *old, const VcFile *new)
{
  put_diff (writer, &(Pair){ { path, path }, { old, new } });
}

/* Bazel skips a diff with no hunk. So an empty file is created or deleted in two diffs, by way of a
 * file with one line. */
static void
put_for_bazel (const Writer *writer, const char *path, const VcFile *old, const VcFile *new)
{
  const VcFile *only = old == NULL ? new : new == NULL ? old : NULL;
  if (only == NULL || size_of (only) > 0)
    {
      put_step (writer, path, old, new);
      return;
    }
  g_autoptr (VcFile) between = vc_file_new (only->mode, g_bytes_new_static ("x\n", 2));
  put_step (writer, path, old, between);
  put_step (writer, path, between, new);
}

/* What an applier that rewrites whole files would do to this one. */
static const char *
damage_to (const VcFile *file)
{
  if (holds (file, "\r\n", 2))
    return "it would turn CRLF into LF";
  if (!g_utf8_validate_len (text_of (file), size_of (file), NULL))
    return "it would damage text that is not UTF-8";
  return is_unended (file) ? "it would add a newline to the last line; give the file one" : NULL;
}

/* Does it say more than which lines of a text file change? */
static gboolean
needs_git_header (const Pair *pair)
{
  const VcFile *old = pair->file[VC_OLD];
  const VcFile *new = pair->file[VC_NEW];
  VcMode kept = old != NULL ? old->mode : VC_MODE_FILE;
  return !content_differs (pair) || is_binary (pair) || is_link (old)
         || (new != NULL &&kept != new->mode);
}

static gboolean
check_pair (const Writer *writer, const Pair *pair, GError **error)
{
  const VcApplierRules *rules = writer->rules;
  if (writer->options->plain && needs_git_header (pair))
    return vc_refuse_git_diff (pair->path[VC_NEW], error);
  guint forms = 0;
  if (is_binary (pair) && (rules->normalises || content_differs (pair)))
    forms |= VC_FORM_BINARY;
  if (is_link (pair->file[VC_OLD]) || is_link (pair->file[VC_NEW]))
    forms |= VC_FORM_SYMLINK;
  if (needs_quotes (pair->path[VC_NEW]))
    forms |= VC_FORM_QUOTED;
  const char *form = vc_applier_unknown_form (rules, forms);
  const char *damage = rules->normalises ? damage_to (pair->file[VC_NEW]) : NULL;
  if (form != NULL)
    return vc_fail (error, VC_ERROR_REFUSED, "%s cannot patch %s: it does not know %s", rules->name,
                    pair->path[VC_NEW], form);
  return damage == NULL
         || vc_fail (error, VC_ERROR_REFUSED, "%s cannot patch %s: %s", rules->name,
                     pair->path[VC_NEW], damage);
}

static gboolean
put_pair (const Writer *writer, const Pair *pair, GError **error)
{
  const char *path = pair->path[VC_NEW];
  const VcFile *old = pair->file[VC_OLD];
  const VcFile *new = pair->file[VC_NEW];
  gboolean both = old != NULL && new != NULL;
  if (!check_pair (writer, pair, error))
    return FALSE;
  if (writer->rules->normalises)
    {
      /* Bazel stumbles over a "\ No newline" inside a hunk, and needs `---` for a name with
       * spaces. */
      gboolean afresh
          = both && (is_unended (old) || (!content_differs (pair) && strchr (path, ' ')));
      if (afresh)
        put_for_bazel (writer, path, old, NULL);
      put_for_bazel (writer, path, afresh ? NULL : old, new);
    }
  else if (both && is_link (old) != is_link (new))
    {
      put_step (writer, path, old, NULL);
      put_step (writer, path, NULL, new);
    }
  else
    put_diff (writer, pair);
  return TRUE;
}

/* Only git can replace a file by a folder of the same name in one patch, or the other way round. */
static gboolean
check_places (const Writer *writer, const GPtrArray *changes, GError **error)
{
  const char *dir = writer->options->dir != NULL ? writer->options->dir : "";
  gboolean swaps
      = writer->options->applier == VC_APPLIER_OWN || vc_applier_is_git (writer->options->applier);
  g_autoptr (GHashTable) paths = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < changes->len; i++)
    {
      char *path = ((const VcChange *) changes->pdata[i])->path;
      const char *below = vc_path_below (path, dir);
      if (below == NULL || *below == '\0')
        return vc_fail (error, VC_ERROR_REFUSED, "%s lies outside the patch's folder %s", path,
                        dir);
      g_hash_table_add (paths, path);
      for (const char *slash = path; !swaps && (slash = strchr (slash, '/')) != NULL; slash++)
        {
          g_autofree char *above = g_strndup (path, (gsize) (slash - path));
          if (g_hash_table_contains (paths, above))
            return vc_fail (error, VC_ERROR_REFUSED,
                            "%s cannot patch %s: it turns from a file into a folder, or back",
                            writer->rules->name, above);
        }
    }
  return TRUE;
}

/* Maps each change that adds a renamed file to the one that deletes it, and that one to NULL. */
static GHashTable *
pair_renames (const Writer *writer, const GPtrArray *changes)
{
  GHashTable *partners = g_hash_table_new (NULL, NULL);
  gboolean can_rename = !writer->rules->normalises && !writer->options->plain;
  g_autoptr (GHashTable) renames = can_rename ? vc_renames_among (changes) : NULL;
  for (guint i = 0; renames != NULL && i < changes->len; i++)
    {
      VcChange *gone = changes->pdata[i];
      VcChange *made = g_hash_table_lookup (renames, gone->path);
      if (made != NULL && !is_link (gone->before) && !is_link (made->after))
        {
          g_hash_table_insert (partners, made, gone);
          g_hash_table_insert (partners, gone, NULL);
        }
    }
  return partners;
}

static gboolean
put_changes (const Writer *writer, const GPtrArray *changes, GError **error)
{
  if (!check_places (writer, changes, error))
    return FALSE;
  const char *dir = writer->options->dir != NULL ? writer->options->dir : "";
  VcSide from = writer->options->reverse ? VC_NEW : VC_OLD;
  g_autoptr (GHashTable) partners = pair_renames (writer, changes);
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      const VcChange *source = g_hash_table_contains (partners, change)
                                   ? g_hash_table_lookup (partners, change)
                                   : change;
      if (source == NULL)
        continue;
      Pair pair;
      pair.path[from] = vc_path_below (source->path, dir);
      pair.file[from] = source->before;
      pair.path[VC_OTHER_SIDE (from)] = vc_path_below (change->path, dir);
      pair.file[VC_OTHER_SIDE (from)] = change->after;
      if (!put_pair (writer, &pair, error))
        return FALSE;
    }
  return TRUE;
}

/* A preamble may have a diffstat that lists more than the new diffs change. A signature then shows
 * that the patch is whole. */
static void
sign_if_short (GString *out)
{
  g_autoptr (GBytes) text = g_bytes_new_static (out->str, out->len);
  g_autoptr (VcPatch) patch = vc_patch_parse (text, "", NULL);
  if (patch != NULL && patch->looks_cut)
    g_string_append (out, "-- \nvendorctl\n");
}

static GBytes *
finish (GString *start, const GPtrArray *changes, const VcPatchOptions *options, GError **error)
{
  g_autoptr (GString) out = start;
  if (changes->len == 0)
    g_string_truncate (out, 0);
  gboolean may_have_diffstat = strstr (out->str, " | ") != NULL;
  if (!put_changes (&(Writer){ out, options, vc_applier_rules (options->applier) }, changes, error))
    return NULL;
  if (may_have_diffstat)
    sign_if_short (out);
  g_autoptr (GBytes) text = g_string_free_to_bytes (g_steal_pointer (&out));
  if (changes->len > 0 && !vc_patch_prove (text, changes, options, error))
    return NULL;
  return g_steal_pointer (&text);
}

gboolean
vc_line_looks_like_diff (const char *line)
{
  static const char *const starts[]
      = { "--- ", "+++ ", "*** ", "@@", "diff -", "Index:", "Prereq:", "Binary files " };
  const char *text = line + strspn (line, " \tX");
  gsize range = strspn (text, "0123456789,");
  gboolean risky = range > 0 && text[range] >= 'a' && text[range] <= 'd';
  for (gsize i = 0; i < G_N_ELEMENTS (starts); i++)
    risky |= g_str_has_prefix (text, starts[i]);
  return risky;
}

/* A line that looks like a part of a diff is marked as a comment. */
static void
put_preamble (GString *out, const char *preamble)
{
  for (VcReader line = vc_reader_start ("", preamble, strlen (preamble)); !vc_reader_done (&line);
       vc_reader_advance (&line))
    g_string_append_printf (out, "%s%.*s\n", vc_line_looks_like_diff (line.text) ? "# " : "",
                            (int) line.width, line.text);
  if (out->len > 0 && !g_str_has_suffix (out->str, "\n\n"))
    g_string_append_c (out, '\n');
}

GBytes *
vc_diff_write (const GPtrArray *changes, const char *preamble, const VcPatchOptions *options,
               GError **error)
{
  GString *out = g_string_new (NULL);
  put_preamble (out, preamble != NULL ? preamble : "");
  return finish (out, changes, options, error);
}

/* If @head, which is that of @old, has a diffstat, makes it tell of @changes. One that tells of
 * the same numbers of lines stays as it was written. */
static void
renew_diffstat (GString *head, const VcPatch *old, const GPtrArray *changes,
                const VcPatchOptions *options)
{
  VcSpan place = vc_diffstat_find (head->str, head->len);
  g_autoptr (GBytes) text = place.end > 0 ? vc_diff_write (changes, NULL, options, NULL) : NULL;
  g_autoptr (VcPatch) new = text != NULL ? vc_patch_parse (text, "", NULL) : NULL;
  if (new == NULL)
    return;
  g_autofree char *before = vc_diffstat_of (old, options->strip);
  g_autofree char *after = vc_diffstat_of (new, options->strip);
  if (strcmp (before, after) == 0)
    return;
  g_string_erase (head, (gssize) place.start, (gssize) (place.end - place.start));
  g_string_insert (head, (gssize) place.start, after);
}

GBytes *
vc_diff_refresh (const GPtrArray *changes, const VcPatch *patch, const VcPatchOptions *options,
                 GError **error)
{
  const char *text = g_bytes_get_data (patch->text, NULL);
  VcSpan span = ((const VcFileDiff *) patch->files->pdata[0])->head;
  GString *head = g_string_new_len (text + span.start, (gssize) (span.end - span.start));
  renew_diffstat (head, patch, changes, options);
  return finish (head, changes, options, error);
}
