#include "merge/lines.h"

#include "base/text.h"
#include "git/libgit2.h"
#include "merge/fold.h"

#include <string.h>

enum
{
  BINARY_PROBE_BYTES = 8000, /* as in git */
};

static const char *
text_of (const VcFile *file, gsize *size)
{
  *size = 0;
  return file != NULL ? vc_text_of (file->data, size) : "";
}

gboolean
vc_file_has_lines (const VcFile *file)
{
  gsize size;
  const char *text = text_of (file, &size);
  return file == NULL
         || (file->mode != VC_MODE_LINK && !memchr (text, '\0', MIN (size, BINARY_PROBE_BYTES)));
}

static git_merge_file_input
input_of (GBytes *text)
{
  git_merge_file_input input = { .version = GIT_MERGE_FILE_INPUT_VERSION };
  input.ptr = vc_text_of (text, &input.size);
  return input;
}

/* Do the two sides of the first conflict in @result start alike? */
static gboolean
may_agree (const git_merge_file_result *result)
{
  const char *end = result->ptr + result->len;
  const char *base = memmem (result->ptr, result->len, "\n||||||| base", 13);
  const char *ours = base ? g_strrstr_len (result->ptr, base - result->ptr, "<<<<<<<") : NULL;
  const char *theirs = ours ? memmem (base, (gsize) (end - base), "\n=======", 8) : NULL;
  if (theirs == NULL)
    return TRUE;
  ours = memchr (ours, '\n', (gsize) (end - ours));
  theirs = memchr (theirs + 1, '\n', (gsize) (end - theirs - 1));
  return theirs == NULL || memcmp (ours, theirs, (gsize) MIN (base - ours, end - theirs)) == 0;
}

GBytes *
vc_lines_merge (const VcFile *base, const VcFile *ours, const VcFile *theirs,
                const char *ours_label, const char *theirs_label, gboolean *conflict,
                GError **error)
{
  vc_libgit2_init ();
  g_autoptr (GBytes) none = g_bytes_new_static ("", 0);
  g_auto (VcFolded) folded
      = vc_fold ((GBytes *[]){ base != NULL ? base->data : none, ours->data, theirs->data });
  git_merge_file_input inputs[]
      = { input_of (folded.texts[0]), input_of (folded.texts[1]), input_of (folded.texts[2]) };
  git_merge_file_options options = { .version = GIT_MERGE_FILE_OPTIONS_VERSION,
                                     .ancestor_label = "base",
                                     .our_label = ours_label,
                                     .their_label = theirs_label,
                                     .flags = GIT_MERGE_FILE_STYLE_DIFF3 };
  g_auto (git_merge_file_result) result = { 0 };
  if (git_merge_file (&result, &inputs[0], &inputs[1], &inputs[2], &options) != 0)
    {
      vc_libgit2_fail (error, "cannot merge");
      return NULL;
    }
  /* The diff3 style keeps as conflicts some regions that both sides have made the same. */
  g_auto (git_merge_file_result) plain = { 0 };
  options.flags = GIT_MERGE_FILE_DEFAULT;
  *conflict = !result.automergeable
              && (!may_agree (&result)
                  || git_merge_file (&plain, &inputs[0], &inputs[1], &inputs[2], &options) != 0
                  || !plain.automergeable);
  return plain.automergeable ? vc_unfold (&folded, plain.ptr, plain.len)
                             : vc_unfold (&folded, result.ptr, result.len);
}

static git_patch *
diff (const VcFile *before, const VcFile *after, guint context)
{
  vc_libgit2_init ();
  git_diff_options options;
  git_diff_options_init (&options, GIT_DIFF_OPTIONS_VERSION);
  options.flags = GIT_DIFF_FORCE_TEXT;
  options.context_lines = context;
  gsize old_size, new_size;
  const char *old = text_of (before, &old_size);
  const char *new = text_of (after, &new_size);
  git_patch *patch = NULL;
  git_patch_from_buffers (&patch, old, old_size, NULL, new, new_size, NULL, &options);
  return patch;
}

/* A hunk's header gives an empty range by the line before it. */
static VcLineRange
range_of (int start, int count)
{
  gsize first = (gsize) (count > 0 ? start - 1 : start);
  return (VcLineRange){ first, first + (gsize) count };
}

GArray *
vc_lines_compare (const VcFile *before, const VcFile *after, guint context)
{
  g_autoptr (git_patch) patch = diff (before, after, context);
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  GArray *changes = g_array_new (FALSE, FALSE, sizeof (VcLineChange));
  const git_diff_hunk *hunk;
  size_t count;
  for (size_t i = 0; patch != NULL && git_patch_get_hunk (&hunk, &count, patch, i) == 0; i++)
    {
      const git_diff_line *line;
      for (size_t k = 0; k < count && git_patch_get_line_in_hunk (&line, patch, i, k) == 0; k++)
        {
          vc_hasher_add (hasher, &line->origin, 1);
          vc_hasher_add (hasher, line->content, line->content_len);
        }
      VcLineChange change
          = { range_of (hunk->old_start, hunk->old_lines),
              range_of (hunk->new_start, hunk->new_lines), vc_hasher_finish (hasher) };
      g_array_append_val (changes, change);
    }
  return changes;
}

static void
hash_lines (const VcFile *before, const VcFile *after, VcHasher *hasher)
{
  g_autoptr (git_patch) patch = diff (before, after, 0);
  g_autoptr (GString) text = g_string_new (NULL);
  const git_diff_line *line;
  for (size_t i = 0; patch != NULL && i < git_patch_num_hunks (patch); i++)
    for (size_t k = 0; git_patch_get_line_in_hunk (&line, patch, i, k) == 0; k++)
      if (line->origin == GIT_DIFF_LINE_ADDITION || line->origin == GIT_DIFF_LINE_DELETION)
        {
          g_string_append_c (g_string_append_c (text, '\n'), line->origin);
          for (size_t c = 0; c < line->content_len; c++)
            if (!g_ascii_isspace (line->content[c]))
              g_string_append_c (text, line->content[c]);
        }
  vc_hasher_add (hasher, text->str, text->len + 1);
}

VcDigest
vc_changes_id (const GPtrArray *changes, gboolean reverse)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      const VcFile *before = reverse ? change->after : change->before;
      const VcFile *after = reverse ? change->before : change->after;
      guint modes[] = { before != NULL ? before->mode : 0, after != NULL ? after->mode : 0 };
      vc_hasher_add_text (hasher, change->path);
      vc_hasher_add (hasher, modes, modes[0] != modes[1] ? sizeof modes : 0);
      hash_lines (before, after, hasher);
    }
  return vc_hasher_finish (hasher);
}

static gint64
weigh (const VcFile *file)
{
  gsize size;
  const guchar *text = (const guchar *) text_of (file, &size);
  gint64 weight = 0;
  for (gsize i = 0; i < size; i++)
    weight += text[i] > ' ' ? text[i] : 0;
  return weight;
}

gint64
vc_changes_weight (const GPtrArray *changes)
{
  gint64 weight = 0;
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      weight += weigh (change->after) - weigh (change->before);
    }
  return weight;
}
