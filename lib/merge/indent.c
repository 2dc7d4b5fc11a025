#include "merge/indent.h"

#include "merge/words.h"

#include <string.h>

enum
{
  TAB_WIDTH = 8,
  NEAR_LINES = 3, /* how far a line with words is looked for */
};

char *
vc_line_trimmed (const VcLines *lines, gsize index)
{
  gsize size;
  const char *text = vc_lines_at (lines, index, &size);
  return g_strstrip (g_strndup (text, size));
}

gboolean
vc_line_is_blank (const VcLines *lines, gsize index)
{
  g_autofree char *line = vc_line_trimmed (lines, index);
  return *line == '\0';
}

/* The column at which @text starts. *@length gets the bytes before that. */
static gint64
indentation (const char *text, gsize size, gsize *length)
{
  gint64 column = 0;
  for (*length = 0; *length < size && (text[*length] == ' ' || text[*length] == '\t'); ++*length)
    column += text[*length] == ' ' ? 1 : TAB_WIDTH - column % TAB_WIDTH;
  return column;
}

gint64
vc_line_column (const VcLines *lines, gsize index)
{
  gsize size, length;
  const char *text = vc_lines_at (lines, index, &size);
  return indentation (text, size, &length);
}

/* Sets *@now to upstream's version of the base's line @line. FALSE if it has none. */
static gboolean
find_in_upstream (const VcMerging *merging, gsize line, gsize *now)
{
  guint low = 0;
  for (guint high = merging->upstream->len; low < high;)
    {
      guint middle = low + (high - low) / 2;
      if (g_array_index (merging->upstream, VcLineChange, middle).before.start <= line)
        low = middle + 1;
      else
        high = middle;
    }
  *now = line;
  if (low == 0)
    return TRUE;
  const VcLineChange *change = &g_array_index (merging->upstream, VcLineChange, low - 1);
  *now = line + change->after.end - change->before.end;
  return line >= change->before.end
         || (vc_range_length (change->before) == 1 && vc_range_length (change->after) == 1);
}

/* A line of the base near a region, and what upstream has done to its indentation. */
typedef struct
{
  gboolean is_known;
  gint64 column, shift;
  gboolean has_tabs;
} Anchor;

/* If not, the line may have become a comment, and then its indentation says nothing. */
static gboolean
start_alike (const VcLines *before, gsize old, const VcLines *after, gsize new)
{
  g_autofree char *was = vc_line_trimmed (before, old);
  g_autofree char *is = vc_line_trimmed (after, new);
  return *is != '\0' && (*was == *is || vc_is_name_char (*is) || *is == '}');
}

static Anchor
anchor_of (const VcLines *before, gsize old, const VcLines *after, gsize new)
{
  gsize size, length;
  const char *text = vc_lines_at (after, new, &size);
  gint64 column = vc_line_column (before, old);
  gint64 shift = indentation (text, size, &length) - column;
  return (Anchor){ TRUE, column, shift, memchr (text, '\t', length) != NULL };
}

/* The first line that is indented, going from @line in the direction @way. */
static Anchor
find_anchor (const VcMerging *merging, gint64 line, int way)
{
  const VcLines *base = merging->lines[VC_MERGE_BASE];
  const VcLines *upstream = merging->lines[VC_MERGE_UPSTREAM];
  for (guint i = 0; i < NEAR_LINES && line >= 0 && line < (gint64) vc_lines_count (base);
       i++, line += way)
    {
      gsize now, size;
      if (vc_line_is_blank (base, (gsize) line) || *vc_lines_at (base, (gsize) line, &size) == '#')
        continue;
      if (!find_in_upstream (merging, (gsize) line, &now)
          || !start_alike (base, (gsize) line, upstream, now))
        break;
      return anchor_of (base, (gsize) line, upstream, now);
    }
  return (Anchor){ 0 };
}

static void
put_shifted (GString *out, const char *text, gsize size, const Anchor *anchor)
{
  gsize length;
  gint64 column = indentation (text, size, &length);
  gboolean stays = length == size || g_ascii_isspace (text[length]) || *text == '#';
  if (stays)
    length = 0;
  for (column = stays ? 0 : column + anchor->shift; column > 0;)
    {
      gboolean takes_tab = anchor->has_tabs && column >= TAB_WIDTH;
      g_string_append_c (out, takes_tab ? '\t' : ' ');
      column -= takes_tab ? TAB_WIDTH : 1;
    }
  g_string_append_len (out, text + length, (gssize) (size - length));
}

static GBytes *
shifted (const VcLines *lines, VcLineRange range, const Anchor *anchor)
{
  GString *out = g_string_new (NULL);
  for (gsize i = range.start; i < range.end; i++)
    {
      gsize size;
      const char *text = vc_lines_at (lines, i, &size);
      put_shifted (out, text, size, anchor);
    }
  return g_string_free_to_bytes (out);
}

GBytes *
vc_lines_indented_like (const VcLines *lines, VcLineRange range, const VcLines *before, gsize old,
                        const VcLines *after, gsize new)
{
  Anchor anchor = anchor_of (before, old, after, new);
  return anchor.shift != 0 ? shifted (lines, range, &anchor) : vc_lines_slice (lines, range);
}

GBytes *
vc_region_indented (const VcMerging *merging, const VcRegion *region)
{
  const VcLines *step = merging->lines[VC_MERGE_STEP];
  VcLineRange base = region->lines[VC_MERGE_BASE], ours = region->lines[VC_MERGE_STEP];
  gsize first = ours.start;
  while (first < ours.end && vc_line_is_blank (step, first))
    first++;
  if (first == ours.end)
    return NULL;

  /* The lines belong with a neighbour that stood at the same depth; first of all, the ones
   * replaced. */
  Anchor above = find_anchor (merging, (gint64) base.start - 1, -1);
  Anchor below = find_anchor (merging, (gint64) base.start, 1);
  gint64 column = vc_line_column (step, first);
  gboolean goes_below
      = below.is_known && (!above.is_known || below.column == column || above.column != column);
  const Anchor *anchor = goes_below ? &below : &above;
  return anchor->shift != 0 ? shifted (step, ours, anchor) : NULL;
}

gboolean
vc_region_shifts (const VcMerging *merging, const VcRegion *region)
{
  const VcLines *base = merging->lines[VC_MERGE_BASE], *step = merging->lines[VC_MERGE_STEP];
  VcLineRange old = region->lines[VC_MERGE_BASE], new = region->lines[VC_MERGE_STEP];
  return vc_range_length (old) == 1 && vc_range_length (new) == 1
         && !vc_line_is_blank (base, old.start)
         && vc_line_column (base, old.start) != vc_line_column (step, new.start);
}

gint64
vc_lines_least_column (const VcLines *lines, VcLineRange range)
{
  gint64 least = G_MAXINT;
  for (gsize i = range.start; i < range.end; i++)
    if (!vc_line_is_blank (lines, i))
      least = MIN (least, vc_line_column (lines, i));
  return least;
}

GBytes *
vc_region_shifted_along (const VcMerging *merging, guint index)
{
  if (index == 0 || index + 1 == merging->regions->len)
    return NULL;
  const VcRegion *region = &g_array_index (merging->regions, VcRegion, index);
  const VcRegion *above = region - 1, *below = region + 1;
  if (region->by_step || !vc_regions_touch (above, region) || !vc_regions_touch (region, below)
      || !vc_region_shifts (merging, above) || !vc_region_shifts (merging, below))
    return NULL;
  return vc_lines_indented_like (merging->lines[VC_MERGE_UPSTREAM],
                                 region->lines[VC_MERGE_UPSTREAM], merging->lines[VC_MERGE_BASE],
                                 below->lines[VC_MERGE_BASE].start, merging->lines[VC_MERGE_STEP],
                                 below->lines[VC_MERGE_STEP].start);
}
