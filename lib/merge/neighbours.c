/* Two changes on different lines can still spoil each other. This looks at where they meet. */
#include "merge/rules.h"

#include "base/text.h"
#include "merge/align.h"
#include "merge/indent.h"
#include "merge/words.h"

#include <string.h>

enum
{
  VERY_ALIKE = 90,   /* percent */
  MOST_WORDS = 100,  /* of a line that are looked for in others */
  LEAST_TELLING = 8, /* bytes of words; a shorter line is like many others */
};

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
  while (end > 0 && vc_line_is_blank (lines, end - 1))
    end--;
  g_autofree char *line = end > 0 ? vc_line_trimmed (lines, end - 1) : NULL;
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
      = range.end > range.start ? vc_line_trimmed (merging->lines[side], range.start) : NULL;
  if (line == NULL || *line != '#')
    return line != NULL && is_comment (line);
  return !g_regex_match_simple ("^#\\s*(if|el|endif|define|undef|include|pragma|error|warning)",
                                line, G_REGEX_RAW, 0);
}

gboolean
vc_region_is_commented_out (const VcMerging *merging, const VcRegion *region, VcMergeSide side)
{
  return starts_with_comment (merging, region, side)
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
      = vc_line_trimmed (merging->lines[VC_MERGE_BASE], region->lines[VC_MERGE_BASE].start);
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
  gboolean is_inside_comment
      = above != NULL && vc_region_is_commented_out (merging, above, VC_MERGE_UPSTREAM)
        && below != NULL && vc_region_is_commented_out (merging, below, VC_MERGE_UPSTREAM);
  return is_inside_comment || loses_brace (merging, above) || loses_brace (merging, below);
}

static VcLineRange
own_lines (const VcRegion *region)
{
  return region->lines[author_of (region)];
}

static gboolean
only_removes (const VcRegion *region)
{
  return region->text != NULL && g_bytes_get_size (region->text) == 0;
}

/* Does the first or last line with words that the region's author gives it match @pattern? */
static gboolean
edge_matches (const VcMerging *merging, const VcRegion *region, gboolean last, const char *pattern)
{
  const VcLines *lines = merging->lines[author_of (region)];
  VcLineRange range = own_lines (region);
  for (gsize i = 0; i < vc_range_length (range); i++)
    {
      g_autofree char *line = vc_line_trimmed (lines, last ? range.end - 1 - i : range.start + i);
      if (*line != '\0')
        return g_regex_match_simple (pattern, line, G_REGEX_RAW, 0);
    }
  return FALSE;
}

/* Does @below go on with a block whose start @above removes? */
static gboolean
outlives_block (const VcMerging *merging, const VcRegion *above, const VcRegion *below)
{
  const VcLines *lines = merging->lines[author_of (below)];
  VcLineRange range = own_lines (below);
  return only_removes (above) && range.start < range.end && !vc_line_is_blank (lines, range.start)
         && vc_line_column (lines, range.start) > vc_lines_least_column (
                merging->lines[VC_MERGE_BASE], above->lines[VC_MERGE_BASE]);
}

/* Does @above lead into lines that @below removes, or do the two leave a block empty? */
static gboolean
loses_body (const VcMerging *merging, const VcRegion *above, const VcRegion *below)
{
  if (!only_removes (below))
    return FALSE;
  if (!only_removes (above))
    return edge_matches (merging, above, TRUE,
                         ":$|^(} *)?(else$|(else )?(if|for|while) *\\(.*\\)$)");
  gsize start = above->lines[VC_MERGE_BASE].start;
  g_autofree char *line
      = start > 0 ? vc_line_trimmed (merging->lines[VC_MERGE_BASE], start - 1) : NULL;
  return line != NULL && g_str_has_suffix (line, ":");
}

/* Does @below add code after a line that @above has made a jump of? */
static gboolean
follows_jump (const VcMerging *merging, const VcRegion *above, const VcRegion *below)
{
  const VcLines *upper = merging->lines[author_of (above)],
                *lower = merging->lines[author_of (below)];
  return vc_range_length (below->lines[VC_MERGE_BASE]) == 0
         && edge_matches (merging, above, TRUE, "^(return|raise|throw|goto|exit|break|continue)\\b")
         && vc_lines_least_column (lower, own_lines (below))
                >= vc_line_column (upper, own_lines (above).end - 1);
}

/* Do the two change parts of one pin, such as a repository and its tag? */
static gboolean
split_a_pin (const VcMerging *merging, const VcRegion *above, const VcRegion *below)
{
  static const char part[]
      = "^(GIT_REPOSITORY|GIT_TAG|URL|URL_HASH|URL_MD5|GITHUB_REPOSITORY|REPO|REF|SHA512)\\s"
        "|^(urls?|sha256|integrity|strip_prefix|remote|commit|tag)\\s*=";
  return edge_matches (merging, above, TRUE, part) && edge_matches (merging, below, FALSE, part);
}

/* Why two changes that touch, each by one side, may spoil each other; or NULL. */
static const char *
clash_between (const VcMerging *merging, const VcRegion *above, const VcRegion *below)
{
  if (above == NULL || below == NULL)
    return NULL;
  if (breaks_joint (merging, above, below))
    return "one side changed how a line leads into the next, which the other side changed";
  if (outlives_block (merging, above, below) || loses_body (merging, above, below))
    return "one side removed a part of a block that the other side changed";
  if (split_a_pin (merging, above, below))
    return "each side changed a part of one pin, and the parts may not go together";
  if (follows_jump (merging, above, below))
    return "one side added lines that the other side now jumps over";
  if (vc_range_length (below->lines[VC_MERGE_BASE]) == 0
      && edge_matches (merging, below, FALSE, "^(} *)?(else|elif|elsif|catch|except|finally)\\b"))
    return "one side added a branch to a statement that the other side changed";
  if (vc_region_is_commented_out (merging, above, author_of (above)) && !only_removes (below))
    return "one side made a comment of a line that the next may go on with";
  return NULL;
}

/* Has upstream given the lines @above and @below a word that the step's lines between them lack? */
static gboolean
misses_common_edit (const VcMerging *merging, const VcRegion *above, const VcRegion *region,
                    const VcRegion *below)
{
  if (above == NULL || below == NULL || vc_range_length (above->lines[VC_MERGE_BASE]) == 0
      || vc_range_length (below->lines[VC_MERGE_BASE]) == 0)
    return FALSE;
  g_autoptr (GBytes) before = vc_region_text (merging, above, VC_MERGE_BASE);
  g_autoptr (GBytes) upper = vc_region_text (merging, above, VC_MERGE_UPSTREAM);
  g_autoptr (GBytes) lower = vc_region_text (merging, below, VC_MERGE_UPSTREAM);
  g_auto (VcWords) words = vc_words_of (upper);
  for (gsize i = 0; i < MIN (words.count, MOST_WORDS); i++)
    {
      g_autofree char *word = vc_words_text (&words, (VcLineRange){ i, i + 1 });
      if (vc_is_name_char (*word) && vc_text_count_words (before, word) == 0
          && vc_text_count_words (lower, word) > 0 && vc_text_count_words (region->text, word) == 0)
        return TRUE;
    }
  return FALSE;
}

const char *
vc_region_clash (const VcMerging *merging, guint index)
{
  const VcRegion *region = &g_array_index (merging->regions, VcRegion, index);
  const VcRegion *above = neighbour (merging, index, -1), *below = neighbour (merging, index, 1);
  const char *clash = clash_between (merging, above, region);
  if (clash != NULL || (clash = clash_between (merging, region, below)) != NULL)
    return clash;
  if ((above != NULL && adds_the_like (merging, region, above))
      || (below != NULL && adds_the_like (merging, region, below)))
    return "upstream has added much the same next to it";
  if ((above != NULL || below != NULL) && vc_region_shifts (merging, region))
    return "the step indents lines, but not those that upstream has changed next to them";
  if (vc_range_length (region->lines[VC_MERGE_BASE]) > 0)
    return NULL;
  if (loses_lines (merging, above) || loses_lines (merging, below))
    return "the lines are added next to code that upstream has taken out";
  return misses_common_edit (merging, above, region, below)
             ? "upstream edited the lines on both sides in one way, which these may need too"
             : NULL;
}
