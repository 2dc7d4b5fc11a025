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

static gboolean
run (const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcOutcome *outcome, GError **error)
{
  g_autoptr (GBytes) content = vc_edit_read (step, overlay, error);
  if (content == NULL)
    return FALSE;
  gsize size;
  const char *data = vc_text_of (content, &size);
  const char *written = vc_node_text (step->node, "old");
  /* A file with mixed line ends may hold the lines just as they are written. */
  gboolean as_written = *written != '\n' && strchr (written, '\n') != NULL
                        && memmem (data, size, written, strlen (written)) != NULL;
  g_autofree char *old = as_written ? g_strdup (written) : vc_text_for (content, written);
  g_autofree char *new = as_written ? g_strdup (vc_node_text (step->node, "new"))
                                    : vc_text_for (content, vc_node_text (step->node, "new"));
  if (*old == '\0' || strcmp (old, new) == 0)
    return vc_fail (error, VC_ERROR_INVALID, "replace: `old` is empty, or the same as `new`");

  const Search search = { data, data + size, old, new };
  g_autoptr (GString) result = g_string_sized_new (size);
  guint found = 0;
  gboolean pending = FALSE;
  const char *kept = data;
  for (const char *at = data; (at = find (&search, at, old)) != NULL; at += strlen (old))
    {
      pending = pending || !is_inside_new (&search, at);
      g_string_append (g_string_append_len (result, kept, at - kept), new);
      kept = at + strlen (old);
      found++;
    }
  g_string_append_len (result, kept, search.end - kept);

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
  gboolean has_new = find (&search, data, new) != NULL;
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
  const char *at = vc_text_of (file->data, &size), *end = at + size;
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
  if (step->written->count == 0 || vc_edit_hit_its_lines (file, change->after, 1))
    return NULL;
  return g_strdup_printf ("%s has its `old` text, but not on the lines that it was written for",
                          change->path);
}

const VcStepClass vc_replace_step = { .run = run, .find_doubt = find_doubt };
