/* The `replace` step. */
#include "package/steps/kinds.h"

#include "base/error.h"
#include "base/text.h"

#include <string.h>

typedef struct
{
  const char *data, *end;
  const char *old, *new;
} Search;

static const char *
find (const Search *search, const char *from, const char *text)
{
  return memmem (from, (gsize) (search->end - from), text, strlen (text));
}

/* Is the `old` at @at a part of a `new` that holds it? */
static gboolean
is_inside_new (const Search *search, const char *at)
{
  gsize length = strlen (search->new);
  for (const char *inner = search->new; (inner = strstr (inner, search->old)) != NULL; inner++)
    {
      gssize before = inner - search->new;
      if (at - search->data >= before && (gsize) (search->end - at + before) >= length
          && memcmp (at - before, search->new, length) == 0)
        return TRUE;
    }
  return FALSE;
}

/* The text in which @old is looked for: the content of @file with each CRLF as LF. If @old has
 * carriage returns itself, the content is unchanged. */
static GBytes *
searched_text (const VcFile *file, const char *old)
{
  gsize size;
  const char *data = vc_text_of (file->data, &size);
  if (strchr (old, '\r') != NULL || memchr (data, '\r', size) == NULL)
    return g_bytes_ref (file->data);
  g_autoptr (VcFile) plain = vc_file_with_line_end (file, "\n");
  return g_bytes_ref (plain->data);
}

/* Maps a position in the searched text back to the file. The @length bytes at @plain start at the
 * offset @from of @data; returns the offset at which they end there. */
static gsize
end_in_file (const char *data, gsize from, const char *plain, gsize length)
{
  for (gsize i = 0; i < length; i++)
    from += data[from] == plain[i] ? 1 : 2;
  return from;
}

static VcFile *
file_of (const char *text)
{
  return vc_file_new (VC_MODE_FILE, g_bytes_new (text, strlen (text)));
}

/* For each line of @new, the number of the line of @old that it keeps or takes the place of. */
static GArray *
match_lines (const char *old, const char *new)
{
  g_autofree char *old_lines = g_strconcat (old, "\n", NULL);
  g_autofree char *new_lines = g_strconcat (new, "\n", NULL);
  g_autoptr (VcFile) before = file_of (old_lines);
  g_autoptr (VcFile) after = file_of (new_lines);
  g_autoptr (GArray) changes = vc_lines_compare (before, after, 0);
  g_autoptr (VcLines) lines = vc_lines_new (after);
  GArray *models = g_array_new (FALSE, FALSE, sizeof (gsize));
  gsize next = 0;
  for (guint i = 0; i < changes->len; i++)
    {
      const VcLineChange *change = &g_array_index (changes, VcLineChange, i);
      for (; models->len < change->after.start; next++)
        g_array_append_val (models, next);
      for (; models->len < change->after.end; next++)
        g_array_append_val (models, (gsize){ MIN (next, MAX (change->before.end, 1) - 1) });
      next = change->before.end;
    }
  for (; models->len < vc_lines_count (lines); next++)
    g_array_append_val (models, next);
  return models;
}

/* Appends the `new` text for the `old` at @offset of @content. Each new line gets the line end of
 * the old line that it keeps or replaces. */
static void
append_new (GString *result, const Search *search, GBytes *content, gsize offset)
{
  gboolean spells_out_ends
      = strchr (search->new, '\r') != NULL
        || (strchr (search->old, '\r') != NULL && strchr (search->old, '\n') != NULL);
  if (spells_out_ends || strchr (search->new, '\n') == NULL)
    {
      g_string_append (result, search->new);
      return;
    }

  gsize size;
  const char *data = vc_text_of (content, &size);
  g_autoptr (GPtrArray) ends = g_ptr_array_new ();
  gboolean mixed = FALSE;
  for (const char *line = search->old; line != NULL; line = strchr (line, '\n'))
    {
      if (ends->len > 0)
        {
          line++;
          offset = (gsize) ((const char *) memchr (data + offset, '\n', size - offset) - data) + 1;
        }
      /* The line after an `old` that ends in a newline is no part of it. */
      if (*line == '\0')
        break;
      const char *end = vc_text_line_end_at (content, offset);
      g_ptr_array_add (ends, (char *) end);
      mixed |= strcmp (end, ends->pdata[0]) != 0;
    }

  g_autoptr (GArray) models = mixed ? match_lines (search->old, search->new) : NULL;
  guint line = 0;
  for (const char *at = search->new; *at != '\0'; at++)
    if (*at == '\n')
      {
        gsize model = mixed ? g_array_index (models, gsize, line++) : 0;
        g_string_append (result, ends->pdata[MIN (model, ends->len - 1)]);
      }
    else
      g_string_append_c (result, *at);
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcOutcome *outcome, GError **error)
{
  g_autoptr (GBytes) content = vc_edit_step_read (step, overlay, error);
  if (content == NULL)
    return FALSE;
  const char *old = vc_node_text (step->node, "old");
  const char *new = vc_node_text (step->node, "new");
  if (*old == '\0' || strcmp (old, new) == 0)
    return vc_fail (error, VC_ERROR_INVALID, "replace: `old` is empty, or the same as `new`");

  gsize size, plain_size;
  const char *data = vc_text_of (content, &size);
  g_autoptr (GBytes) searched = searched_text (&(VcFile){ VC_MODE_FILE, content }, old);
  const char *plain = vc_text_of (searched, &plain_size);
  const Search search = { plain, plain + plain_size, old, new };
  g_autoptr (GString) result = g_string_sized_new (size);
  guint found = 0;
  gboolean pending = FALSE;
  gsize kept = 0;
  for (const char *from = plain, *at; (at = find (&search, from, old)) != NULL;
       from = at + strlen (old))
    {
      pending = pending || !is_inside_new (&search, at);
      gsize start = end_in_file (data, kept, from, (gsize) (at - from));
      g_string_append_len (result, data + kept, (gssize) (start - kept));
      append_new (result, &search, content, start);
      kept = end_in_file (data, start, old, strlen (old));
      found++;
    }
  g_string_append_len (result, data + kept, (gssize) (size - kept));

  guint count = step->written->count;
  if (pending && (count == 0 || found == count))
    return vc_overlay_write (overlay, step->subject,
                             g_string_free_to_bytes (g_steal_pointer (&result)), error);
  if (pending)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "%s has \"%s\" %u time%s, but the step's count is %u",
                    step->subject, old, found, found == 1 ? "" : "s", count);
      vc_error_hint (error, "make `old` longer, or set `count`");
      return FALSE;
    }

  gsize start;
  if (!vc_text_start (content, step->subject, &start, error))
    return FALSE;
  gboolean has_new = find (&search, plain, new) != NULL;
  vc_error_set (error, has_new ? VC_ERROR_LOOKS_DONE : VC_ERROR_CONFLICT,
                "%s does not have \"%s\"%s", step->subject, old,
                found > 0 ? ", other than inside the new text" : "");
  vc_error_hint (error, "`old` must match exactly, spaces included");
  if (has_new && *new != '\0')
    vc_error_hint (error, "the file has \"%s\"; if that is this change, take the step out", new);
  return FALSE;
}

/* How often @file has @text, which is not empty. */
static guint
count_text (const VcFile *file, const char *text)
{
  gsize size;
  g_autoptr (GBytes) searched = searched_text (file, text);
  const char *at = vc_text_of (searched, &size), *end = at + size;
  guint count = 0;
  for (; (at = memmem (at, (gsize) (end - at), text, strlen (text))) != NULL; at += strlen (text))
    count++;
  return count;
}

/* Would the step replace the `old` inside a `new` that upstream has written? */
static gboolean
would_replace_twice (const VcStep *step, const VcMergedFile *file)
{
  const char *new = vc_node_text (step->node, "new");
  return strstr (new, vc_node_text (step->node, "old")) != NULL
         && count_text (file->versions[VC_MERGE_UPSTREAM], new)
                > count_text (file->versions[VC_MERGE_BASE], new);
}

static char *
find_doubt (const VcStep *step, const VcMergedFile *file, const VcChange *change)
{
  if (would_replace_twice (step, file))
    return g_strdup_printf ("%s has its `new` text in some places, which it would change again",
                            change->path);
  /* With `count: all`, the step is meant for new places too. */
  if (step->written->count == 0 || vc_edit_step_hit_its_lines (file, change->after, 1))
    return NULL;
  return g_strdup_printf ("%s has its `old` text, but not on the lines that it was written for",
                          change->path);
}

const VcStepClass vc_replace_step = { .run = run, .find_doubt = find_doubt };
