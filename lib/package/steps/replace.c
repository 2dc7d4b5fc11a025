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

/* Where `new` is a part of `old`, it is also found in a line that upstream merely reworded. It
 * counts only if nothing but the end of an item is where the rest of `old` was. */
static gboolean
stands_alone (const Search *search, const char *at)
{
  const char *inner = strstr (search->old, search->new);
  const char *after = at + strlen (search->new);
  return inner == NULL
         || ((inner == search->old || at == search->data
              || strchr ("\"',;([{ \t\n", at[-1]) != NULL)
             && (inner[strlen (search->new)] == '\0' || after == search->end
                 || strchr ("\"',;)]}\r\n", *after) != NULL));
}

/* Is a word, or a number, cut in two before @at? */
static gboolean
splits_word (const Search *search, const char *at)
{
  return at > search->data && at < search->end
         && ((g_ascii_isalpha (at[-1]) && g_ascii_isalpha (*at))
             || (g_ascii_isdigit (at[-1]) && g_ascii_isdigit (*at)));
}

/* Could the `new` at @at have come from `old`? Not if it is only a piece of another word, unless
 * the two texts are alike at that end. */
static gboolean
is_whole (const Search *search, const char *at)
{
  gsize length = strlen (search->new);
  return (*search->new == *search->old || !splits_word (search, at))
         && (search->new[length - 1] == search->old[strlen (search->old) - 1]
             || !splits_word (search, at + length));
}

static guint
count_done (const Search *search)
{
  guint done = 0;
  for (const char *at = search->data; (at = find (search, at, search->new)) != NULL;
       at += strlen (search->new))
    done += is_whole (search, at) && stands_alone (search, at);
  return done;
}

static gboolean
run (const VcStepScope *scope, const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcFit *fit,
     GError **error)
{
  g_autoptr (GBytes) content = vc_step_read_subject (step, overlay, error);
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

  gsize start;
  if (pending && (step->count == 0 || found == step->count))
    return vc_overlay_write (overlay, step->subject,
                             g_string_free_to_bytes (g_steal_pointer (&result)), error);
  if (pending)
    {
      vc_error_set (error, VC_ERROR_CONFLICT, "%s has \"%s\" %u time%s, but the step's count is %u",
                    step->subject, old, found, found == 1 ? "" : "s", step->count);
      vc_error_hint (error, "make `old` longer, or set `count`");
      return FALSE;
    }
  if (found > 0 || (*new == '\0' ? scope->proven : count_done (&search) >= MAX (step->count, 1)))
    return TRUE;
  return vc_text_start (content, step->subject, &start, error)
         && vc_fail (error, VC_ERROR_CONFLICT,
                     "%s does not have \"%s\"\nhint: `old` must match exactly, spaces included",
                     step->subject, old);
}

const VcStepClass vc_replace_step = { run, NULL };
