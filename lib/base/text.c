#include "base/text.h"

#include "base/error.h"

#include <pthread.h>
#include <string.h>

const char *
vc_text_of (GBytes *bytes, gsize *size)
{
  const char *data = g_bytes_get_data (bytes, size);
  return data != NULL ? data : "";
}

gboolean
vc_text_start (GBytes *bytes, const char *name, gsize *start, GError **error)
{
  gsize size;
  const char *text = vc_text_of (bytes, &size);
  gboolean marked
      = size >= 2 && (memcmp (text, "\xff\xfe", 2) == 0 || memcmp (text, "\xfe\xff", 2) == 0);
  gboolean spaced = size >= 4 && ((!text[0] && !text[2]) || (!text[1] && !text[3]));
  if (marked || spaced)
    {
      vc_error_set_at (error, VC_ERROR_INVALID, name, 0, "the encoding is UTF-16 or UTF-32");
      vc_error_hint (error, "save it as UTF-8");
      return FALSE;
    }
  *start = size >= 3 && memcmp (text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
  return TRUE;
}

const char *
vc_text_line_end (GBytes *bytes)
{
  return vc_text_line_end_at (bytes, 0);
}

const char *
vc_text_line_end_at (GBytes *bytes, gsize offset)
{
  gsize size;
  const char *text = vc_text_of (bytes, &size);
  offset = MIN (offset, size);
  const char *end = memchr (text + offset, '\n', size - offset);
  while (end == NULL && offset > 0)
    if (text[--offset] == '\n')
      end = text + offset;
  return end != NULL && end > text && end[-1] == '\r' ? "\r\n" : "\n";
}

char *
vc_text_for (GBytes *bytes, gsize offset, const char *text)
{
  GString *fitted = g_string_new (text);
  if (strchr (text, '\n') != NULL && strchr (text, '\r') == NULL)
    g_string_replace (fitted, "\n", vc_text_line_end_at (bytes, offset), 0);
  return g_string_free (fitted, FALSE);
}

guint
vc_text_line_at (GBytes *bytes, gsize offset)
{
  gsize size;
  const char *at = vc_text_of (bytes, &size);
  const char *end = at + MIN (offset, size);
  guint line = 1;
  for (; (at = memchr (at, '\n', (gsize) (end - at))) != NULL; at++)
    line++;
  return line;
}

char *
vc_text_printable (const char *text, const char *kept)
{
  GString *shown = g_string_new (NULL);
  for (; *text != '\0'; text++)
    if (g_ascii_iscntrl (*text) && strchr (kept, *text) == NULL)
      g_string_append_printf (shown, "\\x%02x", (guint) *text);
    else
      g_string_append_c (shown, *text);
  return g_string_free (shown, FALSE);
}

gboolean
vc_text_is_hex (const char *text, gsize length)
{
  return strspn (text, "0123456789abcdefABCDEF") == length && text[length] == '\0';
}

/* Levenshtein distance, ignoring letter case. */
static gsize
distance (const char *a, const char *b)
{
  gsize length = strlen (b);
  g_autofree gsize *row = g_new (gsize, length + 1);
  for (gsize j = 0; j <= length; j++)
    row[j] = j;
  for (; *a != '\0'; a++)
    {
      gsize diagonal = row[0]++;
      for (gsize j = 1; j <= length; j++)
        {
          gsize swap = diagonal + (g_ascii_tolower (*a) != g_ascii_tolower (b[j - 1]));
          diagonal = row[j];
          row[j] = MIN (swap, MIN (row[j], row[j - 1]) + 1);
        }
    }
  return row[length];
}

const char *
vc_text_nearest (const char *word, const char *const *words)
{
  const char *nearest = NULL;
  gsize length = strlen (word);
  const char *holder = NULL;
  gsize best = (length > 3 ? MAX (2, length / 3) : 1) + 1;
  for (; length < 256 && *words != NULL; words++)
    {
      gsize cost = distance (word, *words);
      if (cost < best)
        {
          best = cost;
          nearest = *words;
        }
      if (length > 3 && strstr (*words, word) != NULL
          && (holder == NULL || strlen (*words) < strlen (holder)))
        holder = *words;
    }
  return nearest != NULL ? nearest : holder;
}

typedef struct
{
  VcSpan span;
  char *text;
} Edit;

struct VcEdits
{
  GArray *list;
};

VcEdits *
vc_edits_new (void)
{
  VcEdits *edits = g_new (VcEdits, 1);
  edits->list = g_array_new (FALSE, FALSE, sizeof (Edit));
  return edits;
}

void
vc_edits_free (VcEdits *edits)
{
  for (guint i = 0; i < edits->list->len; i++)
    g_free (g_array_index (edits->list, Edit, i).text);
  g_array_unref (edits->list);
  g_free (edits);
}

void
vc_edits_replace (VcEdits *edits, VcSpan span, const char *text)
{
  Edit edit = { span, g_strdup (text) };
  g_array_append_val (edits->list, edit);
}

static int
compare_edits (gconstpointer a, gconstpointer b)
{
  VcSpan left = ((const Edit *) a)->span;
  VcSpan right = ((const Edit *) b)->span;
  if (left.start != right.start)
    return left.start < right.start ? -1 : 1;
  return (left.end > right.end) - (left.end < right.end);
}

void
vc_edits_list_spans (const VcEdits *edits, GArray *spans)
{
  for (guint i = 0; i < edits->list->len; i++)
    g_array_append_val (spans, g_array_index (edits->list, Edit, i).span);
}

VcSpan
vc_edits_follow (const VcEdits *edits, VcSpan span)
{
  VcSpan whole = span;
  gssize before = 0, within = 0; /* the growth of the text */
  for (guint i = 0; i < edits->list->len; i++)
    {
      const Edit *edit = &g_array_index (edits->list, Edit, i);
      if (edit->span.start > span.end)
        continue;
      gssize growth = (gssize) strlen (edit->text) - (gssize) (edit->span.end - edit->span.start);
      if (edit->span.end < span.start)
        before += growth;
      else
        {
          within += growth;
          whole = (VcSpan){ MIN (whole.start, edit->span.start), MAX (whole.end, edit->span.end) };
        }
    }
  return (VcSpan){ (gsize) ((gssize) whole.start + before),
                   (gsize) ((gssize) whole.end + before + within) };
}

void
vc_edits_merge (VcEdits *edits, const VcEdits *more)
{
  guint count = edits->list->len;
  for (guint i = 0; i < more->list->len; i++)
    {
      const Edit *edit = &g_array_index (more->list, Edit, i);
      gboolean is_there = FALSE;
      for (guint j = 0; j < count && !is_there; j++)
        {
          const Edit *other = &g_array_index (edits->list, Edit, j);
          is_there = compare_edits (edit, other) == 0 && strcmp (edit->text, other->text) == 0;
        }
      if (!is_there)
        vc_edits_replace (edits, edit->span, edit->text);
    }
}

GBytes *
vc_edits_apply (VcEdits *edits, GBytes *text, GError **error)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  g_autoptr (GString) result = g_string_sized_new (size);
  gsize done = 0;

  g_array_sort (edits->list, compare_edits); /* stable */
  for (guint i = 0; i < edits->list->len; i++)
    {
      const Edit *edit = &g_array_index (edits->list, Edit, i);
      if (i > 0 && edit->span.start < edit->span.end && compare_edits (edit, edit - 1) == 0
          && strcmp (edit->text, edit[-1].text) == 0)
        continue;
      if (edit->span.start < done || edit->span.end > size)
        return vc_fail_null (error, VC_ERROR_CONFLICT, "two edits overlap at line %u",
                             vc_text_line_at (text, edit->span.start));
      g_string_append_len (result, data + done, (gssize) (edit->span.start - done));
      g_string_append (result, edit->text);
      done = edit->span.end;
    }
  g_string_append_len (result, data + done, (gssize) (size - done));
  return g_string_free_to_bytes (g_steal_pointer (&result));
}

static gboolean
is_name_character (char c)
{
  return g_ascii_isalnum (c) || c == '_' || c == '-';
}

guint
vc_text_count_words (GBytes *text, const char *words)
{
  gsize size, length = strlen (words);
  const char *data = vc_text_of (text, &size), *end = data + size;
  guint count = 0;
  for (const char *at = data;
       length > 0 && (at = memmem (at, (gsize) (end - at), words, length)) != NULL; at += length)
    {
      gboolean joins_left = at > data && g_ascii_isalnum (*at) && is_name_character (at[-1]);
      gboolean joins_right
          = at + length < end && g_ascii_isalnum (at[length - 1]) && is_name_character (at[length]);
      count += !joins_left && !joins_right;
    }
  return count;
}

const char *
vc_text_intern (const char *text)
{
  /* GLib has a lock of its own, but TSan cannot see that one. */
  static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
  pthread_mutex_lock (&lock);
  const char *lasting = g_intern_string (text);
  pthread_mutex_unlock (&lock);
  return lasting;
}

gboolean
vc_text_contains (GBytes *text, const char *part)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  return memmem (data, size, part, strlen (part)) != NULL;
}

gboolean
vc_text_gains_words (GBytes *before, GBytes *after, const char *words)
{
  guint old_count = before != NULL ? vc_text_count_words (before, words) : 0;
  return vc_text_count_words (after, words) > old_count;
}
