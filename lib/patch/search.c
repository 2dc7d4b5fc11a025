#include "patch/search.h"

#include "base/text.h"

#include <string.h>

#define BLOCK 128

VcHaystack
vc_haystack_of (GBytes *data)
{
  VcHaystack haystack = { 0 };
  haystack.text = vc_text_of (data, &haystack.size);
  return haystack;
}

void
vc_haystack_clear (VcHaystack *haystack)
{
  g_clear_pointer (&haystack->present, g_hash_table_unref);
}

gboolean
vc_haystack_is_spent (const VcHaystack *haystack)
{
  return haystack->scanned > VC_MAX_SEARCH_PASSES * haystack->size + VC_SEARCH_ALLOWANCE;
}

VcHunkLine
vc_haystack_read (const VcHaystack *haystack, VcLinePlace *place)
{
  const char *text = haystack->text + place->offset;
  const char *end = memchr (text, '\n', haystack->size - place->offset);
  gsize size = end != NULL ? (gsize) (end - text) : haystack->size - place->offset;
  *place = (VcLinePlace){ place->line + 1, place->offset + size + (end != NULL) };
  return (VcHunkLine){ text, (guint) MIN (size, G_MAXUINT), ' ', end == NULL };
}

/* In a form that compilers turn into vector instructions. */
static guint8
count_newlines (const char *block)
{
  guint8 count = 0;
  for (int i = 0; i < BLOCK; i++)
    count += block[i] == '\n';
  return count;
}

VcLinePlace
vc_haystack_seek (const VcHaystack *haystack, VcLinePlace from, gint64 line)
{
  /* Blocks stop inside a line, short of the goal; the steps after them put that right. */
  for (; line - from.line > BLOCK && haystack->size - from.offset > BLOCK; from.offset += BLOCK)
    from.line += count_newlines (haystack->text + from.offset);
  while (from.line < line && from.offset < haystack->size)
    vc_haystack_read (haystack, &from);
  for (; from.line > line && from.offset > 0; from.line--)
    for (from.offset--; from.offset > 0 && haystack->text[from.offset - 1] != '\n';)
      from.offset--;
  return from;
}

gboolean
vc_line_has_cr (const VcHunkLine *line)
{
  return !line->unended && line->size > 0 && line->text[line->size - 1] == '\r';
}

gboolean
vc_line_equal (const VcHunkLine *a, const VcHunkLine *b, gboolean loose)
{
  guint size = a->size - (loose && vc_line_has_cr (a));
  return size == b->size - (loose && vc_line_has_cr (b)) && a->unended == b->unended
         && memcmp (a->text, b->text, size) == 0;
}

/* FNV-1a, the same for either line end. */
static gsize
hash_line (const VcHunkLine *line)
{
  guint64 hash = G_GUINT64_CONSTANT (14695981039346656037);
  for (guint i = 0, size = line->size - (guint) vc_line_has_cr (line); i < size; i++)
    hash = (hash ^ (guchar) line->text[i]) * G_GUINT64_CONSTANT (1099511628211);
  return (gsize) hash;
}

#define LINE_KEY(hash) GSIZE_TO_POINTER (hash)
#define PAIR_KEY(first, second) GSIZE_TO_POINTER ((first) *31 + (second) + 1)

static gboolean
note_if_wanted (VcHaystack *haystack, GHashTable *wanted, gpointer key)
{
  if (!g_hash_table_contains (wanted, key))
    return FALSE;
  g_hash_table_add (haystack->present, key);
  return TRUE;
}

/* Notes in one pass which lines of the hunks the file has, and which pairs of lines. A hunk that is
 * not in the file can then be ruled out without a search, which matters when there are
 * thousands. */
static void
survey (VcHaystack *haystack)
{
  g_autoptr (GHashTable) wanted = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < haystack->hunks->len; i++)
    {
      const GArray *lines = ((const VcHunk *) haystack->hunks->pdata[i])->lines;
      gsize last[2] = { 0, 0 };
      for (guint k = 0; k < lines->len; k++)
        {
          const VcHunkLine *line = &g_array_index (lines, VcHunkLine, k);
          gsize hash = hash_line (line);
          g_hash_table_add (wanted, LINE_KEY (hash));
          for (VcSide side = VC_OLD; side <= VC_NEW; side++)
            if (VC_LINE_IS_ON (line, side))
              {
                g_hash_table_add (wanted, PAIR_KEY (last[side], hash));
                last[side] = hash;
              }
        }
    }

  haystack->present = g_hash_table_new (NULL, NULL);
  gsize last[2] = { 0, 0 };
  for (VcLinePlace place = { 0, 0 }; place.offset < haystack->size;)
    {
      VcHunkLine line = vc_haystack_read (haystack, &place);
      gsize hash = hash_line (&line);
      if ((hash != last[0] || hash != last[1])
          && note_if_wanted (haystack, wanted, LINE_KEY (hash)))
        note_if_wanted (haystack, wanted, PAIR_KEY (last[0], hash));
      last[1] = last[0];
      last[0] = hash;
    }
}

static gboolean
may_hold (VcHaystack *haystack, const VcNeedle *needle)
{
  if (haystack->present == NULL && haystack->scanned > 4 * haystack->size)
    survey (haystack);
  gsize last = 0;
  for (guint i = 0; haystack->present != NULL && i < needle->count; i++)
    {
      gsize hash = hash_line (&needle->lines[i]);
      if (!g_hash_table_contains (haystack->present,
                                  i == 0 ? LINE_KEY (hash) : PAIR_KEY (last, hash)))
        return FALSE;
      last = hash;
    }
  return TRUE;
}

static gboolean
matches_at (const VcHaystack *haystack, const VcNeedle *needle, VcLinePlace place)
{
  if (needle->at_start && place.offset > 0)
    return FALSE;
  for (guint i = 0; i < needle->count; i++)
    {
      if (place.offset == haystack->size)
        return FALSE;
      VcHunkLine line = vc_haystack_read (haystack, &place);
      if (!vc_line_equal (&line, &needle->lines[i], needle->loose))
        return FALSE;
    }
  return !needle->at_end || place.offset == haystack->size;
}

/* Knuth, Morris and Pratt: how many lines match after @line, if @matched did before it. */
static guint
extend (const VcNeedle *needle, const guint *borders, guint matched, const VcHunkLine *line)
{
  for (;; matched = borders[matched - 1])
    {
      if (matched < needle->count && vc_line_equal (line, &needle->lines[matched], needle->loose))
        return matched + 1;
      if (matched == 0)
        return 0;
    }
}

/* Moves @place on, but not past @last, while the needle's most telling line is too far ahead for a
 * match to start. Looking for bytes is many times as fast as comparing lines. */
static VcLinePlace
skip_ahead (const VcHaystack *haystack, const VcNeedle *needle, VcLinePlace place, VcLinePlace last)
{
  const VcHunkLine *key = needle->lines;
  for (const VcHunkLine *line = key; line < needle->lines + needle->count; line++)
    if ((line->sign != ' ') == (key->sign != ' ') ? line->size > key->size : line->sign != ' ')
      key = line;
  const char *found = memmem (haystack->text + place.offset, last.offset - place.offset, key->text,
                              key->size - (guint) vc_line_has_cr (key));
  if (found == NULL)
    return last;
  VcLinePlace near = place;
  for (; haystack->text + near.offset + BLOCK < found; near.offset += BLOCK)
    near.line += count_newlines (haystack->text + near.offset);
  while (near.offset > place.offset && haystack->text[near.offset - 1] != '\n')
    near.offset--;
  return vc_haystack_seek (haystack, near, MAX (place.line, near.line - (key - needle->lines)));
}

static VcMatch
scan (VcHaystack *haystack, const VcNeedle *needle, const VcSearchRange *range, gboolean *whole)
{
  g_autofree guint *borders = g_new0 (guint, needle->count);
  for (guint i = 1; i < needle->count; i++)
    borders[i] = extend (needle, borders, borders[i - 1], &needle->lines[i]);

  VcLinePlace first = range->line - range->radius <= range->floor.line
                          ? range->floor
                          : vc_haystack_seek (haystack, range->near, range->line - range->radius);
  VcMatch best = { .distance = range->radius, .rival = -1 };
  VcLinePlace last = vc_haystack_seek (
      haystack, first, MAX (first.line, range->line + range->radius + needle->count));
  VcLinePlace place = skip_ahead (haystack, needle, first, last);
  for (guint matched = 0;
       place.offset < haystack->size && place.line - needle->count < range->line + best.distance;)
    {
      VcHunkLine line = vc_haystack_read (haystack, &place);
      matched = extend (needle, borders, matched, &line);
      gint64 start = place.line - needle->count;
      gint64 distance = ABS (start - range->line);
      if (matched == needle->count && distance <= best.distance
          && (!needle->at_end || place.offset == haystack->size))
        best = (VcMatch){ TRUE, place, distance,
                          best.found && distance == best.distance ? best.place.line - needle->count
                                                                  : -1 };
    }
  haystack->scanned += place.offset - first.offset;
  *whole = best.found
           || (range->line - range->radius <= range->floor.line && place.offset == haystack->size);
  if (best.found)
    best.place = vc_haystack_seek (haystack, best.place, best.place.line - needle->count);
  return best;
}

VcMatch
vc_haystack_find (VcHaystack *haystack, const VcNeedle *needle, const VcSearchRange *range,
                  gboolean *whole)
{
  *whole = TRUE;
  if (range->radius > 0 && needle->count > 0 && !needle->at_start)
    return may_hold (haystack, needle) && !vc_haystack_is_spent (haystack)
               ? scan (haystack, needle, range, whole)
               : (VcMatch){ .rival = -1 };

  /* There is just one place to look at. */
  gint64 line = needle->at_start ? 0 : range->line;
  VcLinePlace place
      = vc_haystack_seek (haystack, line == 0 ? (VcLinePlace){ 0, 0 } : range->near, line);
  gboolean found
      = place.line == line && line >= range->floor.line && matches_at (haystack, needle, place);
  *whole = found || needle->count == 0 || needle->at_start;
  return (VcMatch){ found, place, ABS (line - range->line), -1 };
}
