/* Two changes on different lines can still spoil each other. This looks at where they meet. */
#include "merge/rules.h"

#include "base/text.h"
#include "merge/align.h"
#include "merge/words.h"

#include <string.h>

enum
{
  TAB_WIDTH = 8,
  NEAR_LINES = 3,    /* how far a line with words is looked for */
  VERY_ALIKE = 90,   /* percent */
  LEAST_TELLING = 8, /* bytes of words; a shorter line is like many others */
};

/* The line at @index without the white space at its ends. */
static char *
trimmed (const VcLines *lines, gsize index)
{
  gsize size;
  const char *text = vc_lines_at (lines, index, &size);
  return g_strstrip (g_strndup (text, size));
}

static gboolean
is_blank (const VcLines *lines, gsize index)
{
  g_autofree char *line = trimmed (lines, index);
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

static gint64
column_of (const VcLines *lines, gsize index)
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
  g_autofree char *was = trimmed (before, old);
  g_autofree char *is = trimmed (after, new);
  return *is != '\0' && (*was == *is || vc_is_name_char (*is) || *is == '}');
}

static Anchor
anchor_of (const VcLines *before, gsize old, const VcLines *after, gsize new)
{
  gsize size, length;
  const char *text = vc_lines_at (after, new, &size);
  gint64 column = column_of (before, old);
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
      if (is_blank (base, (gsize) line) || *vc_lines_at (base, (gsize) line, &size) == '#')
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
  while (first < ours.end && is_blank (step, first))
    first++;
  if (first == ours.end)
    return NULL;

  /* The lines belong with a neighbour that stood at the same depth; first of all, the ones
   * replaced. */
  Anchor above = find_anchor (merging, (gint64) base.start - 1, -1);
  Anchor below = find_anchor (merging, (gint64) base.start, 1);
  gint64 column = column_of (step, first);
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
  return vc_range_length (old) == 1 && vc_range_length (new) == 1 && !is_blank (base, old.start)
         && column_of (base, old.start) != column_of (step, new.start);
}

/* How a line leads into the next. */
typedef enum
{
  JOINT_NONE = 0,
  JOINT_COMMA = ',',
  JOINT_BACKSLASH = '\\',
  JOINT_OPERATOR = '+',
  JOINT_BODY = ':', /* the next line is the body of an `if` or the like that has no braces */
} Joint;

static gboolean
is_comment (const char *line)
{
  return g_str_has_prefix (line, "//") || g_str_has_prefix (line, "/*")
         || g_str_has_prefix (line, "* ") || g_str_has_prefix (line, "# ");
}

/* @line is trimmed, and not empty. */
static Joint
joint_of (const char *line)
{
  char last = line[strlen (line) - 1];
  if (last == '\\')
    return JOINT_BACKSLASH;
  if (is_comment (line))
    return JOINT_NONE;
  if (last == ',')
    return JOINT_COMMA;
  if (strchr ("(&|+?", last) != NULL)
    return JOINT_OPERATOR;
  gboolean leads = g_regex_match_simple ("^(} *)?(else$|(else )?(if|for|while) *\\(.*\\)$)", line,
                                         G_REGEX_RAW, 0);
  return leads ? JOINT_BODY : JOINT_NONE;
}

/* That of the last line before @end that is not blank. */
static Joint
joint_before (const VcLines *lines, gsize end)
{
  while (end > 0 && is_blank (lines, end - 1))
    end--;
  g_autofree char *line = end > 0 ? trimmed (lines, end - 1) : NULL;
  return line != NULL ? joint_of (line) : JOINT_NONE;
}

static char
separator (Joint joint)
{
  return (char) (joint == JOINT_COMMA || joint == JOINT_BACKSLASH ? joint : JOINT_NONE);
}

char
vc_text_separator (GBytes *text)
{
  g_autoptr (VcFile) file = vc_file_new (VC_MODE_FILE, g_bytes_ref (text));
  g_autoptr (VcLines) lines = vc_lines_new (file);
  return separator (joint_before (lines, vc_lines_count (lines)));
}

char
vc_region_separator (const VcMerging *merging, const VcRegion *region, VcMergeSide side)
{
  return separator (joint_before (merging->lines[side], region->lines[side].start));
}

static VcMergeSide
author_of (const VcRegion *region)
{
  return region->by_upstream ? VC_MERGE_UPSTREAM : VC_MERGE_STEP;
}

/* @below was written to follow a line that ended in one way. Does it still? */
static gboolean
breaks_joint (const VcMerging *merging, const VcRegion *above, const VcRegion *below)
{
  VcMergeSide upper = author_of (above), lower = author_of (below);
  if (above->by_upstream && above->by_step)
    return FALSE;
  return joint_before (merging->lines[upper], above->lines[upper].end)
         != joint_before (merging->lines[lower], below->lines[lower].start);
}

/* Is one of the step's new lines in @ours much like one of upstream's in @theirs, and more so than
 * like what upstream had there before? */
static gboolean
adds_the_like (const VcMerging *merging, const VcRegion *ours, const VcRegion *theirs)
{
  VcLineRange step = ours->lines[VC_MERGE_STEP], upstream = theirs->lines[VC_MERGE_UPSTREAM];
  if (vc_range_length (theirs->lines[VC_MERGE_BASE]) == vc_range_length (upstream))
    return FALSE;
  for (gsize i = step.start; i < step.end; i++)
    {
      gsize size;
      const char *text = vc_lines_at (merging->lines[VC_MERGE_STEP], i, &size);
      g_auto (VcWordBag) line = vc_word_bag_of (text, size);
      for (gsize j = upstream.start; line.weight >= LEAST_TELLING && j < upstream.end; j++)
        {
          text = vc_lines_at (merging->lines[VC_MERGE_UPSTREAM], j, &size);
          g_auto (VcWordBag) other = vc_word_bag_of (text, size);
          if (vc_word_bags_likeness (&line, &other) >= VERY_ALIKE)
            return TRUE;
        }
    }
  return FALSE;
}

/* Has upstream taken lines with words out of @region, and not just edited one? */
static gboolean
loses_lines (const VcMerging *merging, const VcRegion *region)
{
  if (region == NULL || region->by_step
      || (vc_range_length (region->lines[VC_MERGE_BASE]) == 1
          && vc_range_length (region->lines[VC_MERGE_UPSTREAM]) == 1))
    return FALSE;
  g_autoptr (GBytes) base = vc_region_text (merging, region, VC_MERGE_BASE);
  g_autoptr (GBytes) upstream = vc_region_text (merging, region, VC_MERGE_UPSTREAM);
  gsize size;
  const char *text = vc_text_of (base, &size);
  return vc_text_has_words (text, size) && vc_texts_likeness (base, upstream) < VC_ALIKE;
}

/* The region of upstream's that touches the one at @index in the direction @way, or NULL. */
static const VcRegion *
neighbour (const VcMerging *merging, guint index, int way)
{
  const VcRegion *region = &g_array_index (merging->regions, VcRegion, index);
  if (way < 0 ? index == 0 : index + 1 == merging->regions->len)
    return NULL;
  const VcRegion *other = region + way;
  return other->by_upstream && vc_regions_touch (MIN (region, other), MAX (region, other)) ? other
                                                                                           : NULL;
}

static gboolean
starts_with_comment (const VcMerging *merging, const VcRegion *region, VcMergeSide side)
{
  VcLineRange range = region->lines[side];
  g_autofree char *line
      = range.end > range.start ? trimmed (merging->lines[side], range.start) : NULL;
  return line != NULL && (is_comment (line) || g_str_has_prefix (line, "#\t"));
}

gboolean
vc_region_is_commented_out (const VcMerging *merging, const VcRegion *region)
{
  return starts_with_comment (merging, region, VC_MERGE_UPSTREAM)
         && vc_range_length (region->lines[VC_MERGE_BASE]) > 0
         && !starts_with_comment (merging, region, VC_MERGE_BASE);
}

static gboolean
loses_brace (const VcMerging *merging, const VcRegion *region)
{
  if (region == NULL || region->by_step || vc_range_length (region->lines[VC_MERGE_BASE]) != 1
      || vc_range_length (region->lines[VC_MERGE_UPSTREAM]) != 0)
    return FALSE;
  g_autofree char *line
      = trimmed (merging->lines[VC_MERGE_BASE], region->lines[VC_MERGE_BASE].start);
  return strcmp (line, "{") == 0 || strcmp (line, "}") == 0;
}

gboolean
vc_region_is_stranded (const VcMerging *merging, guint index)
{
  const VcRegion *region = &g_array_index (merging->regions, VcRegion, index);
  const VcRegion *above = neighbour (merging, index, -1), *below = neighbour (merging, index, 1);
  if (vc_range_length (region->lines[VC_MERGE_STEP])
      <= vc_range_length (region->lines[VC_MERGE_BASE]))
    return FALSE;
  gboolean is_inside_comment = above != NULL && vc_region_is_commented_out (merging, above)
                               && below != NULL && vc_region_is_commented_out (merging, below);
  return is_inside_comment || loses_brace (merging, above) || loses_brace (merging, below);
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

const char *
vc_region_clash (const VcMerging *merging, guint index)
{
  const VcRegion *region = &g_array_index (merging->regions, VcRegion, index);
  const VcRegion *above = neighbour (merging, index, -1), *below = neighbour (merging, index, 1);
  if ((above != NULL && breaks_joint (merging, above, region))
      || (below != NULL && breaks_joint (merging, region, below)))
    return "one side changed how a line leads into the next, which the other side changed";
  if ((above != NULL && adds_the_like (merging, region, above))
      || (below != NULL && adds_the_like (merging, region, below)))
    return "upstream has added much the same next to it";
  if ((above != NULL || below != NULL) && vc_region_shifts (merging, region))
    return "the step indents lines, but not those that upstream has changed next to them";
  gboolean only_adds = vc_range_length (region->lines[VC_MERGE_BASE]) == 0;
  if (only_adds && (loses_lines (merging, above) || loses_lines (merging, below)))
    return "the lines are added next to code that upstream has taken out";
  return NULL;
}
