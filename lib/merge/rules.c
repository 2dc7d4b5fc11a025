/* The table of rules. A rule finishes alone only if it broke no result on the benchmark that
 * docs/rebasing.md describes. The others give a doubt, which makes their lines a proposal. */
#include "merge/rules.h"

#include "base/text.h"
#include "merge/align.h"
#include "merge/indent.h"
#include "merge/words.h"

#include <string.h>

/* What a rule is given. It sets *@doubt if it is not sure of the lines that it gives. */
typedef struct
{
  const VcMerging *merging;
  const VcRegion *region;
  guint upstream_neighbours; /* how many regions that upstream has changed touch it: 0 to 2 */
  GBytes *text[VC_MERGE_SIDES];
} Case;

GBytes *
vc_region_text (const VcMerging *merging, const VcRegion *region, VcMergeSide side)
{
  return vc_lines_slice (merging->lines[side], region->lines[side]);
}

static gsize
count (const Case *c, VcMergeSide side)
{
  return vc_range_length (c->region->lines[side]);
}

static gboolean
is_by_both (const Case *c)
{
  return c->region->by_upstream && c->region->by_step;
}

static gboolean
changes_only_layout (const Case *c, VcMergeSide side)
{
  return vc_texts_differ_only_in_spaces (c->text[VC_MERGE_BASE], c->text[side]);
}

static GBytes *
take (const Case *c, VcMergeSide side)
{
  return g_bytes_ref (c->text[side]);
}

static GBytes *
take_the_one_side (const Case *c, G_GNUC_UNUSED const char **doubt)
{
  if (is_by_both (c) || (c->region->by_step && c->upstream_neighbours > 0))
    return NULL;
  return take (c, c->region->by_step ? VC_MERGE_STEP : VC_MERGE_UPSTREAM);
}

static GBytes *
take_the_same_change (const Case *c, G_GNUC_UNUSED const char **doubt)
{
  return g_bytes_equal (c->text[VC_MERGE_UPSTREAM], c->text[VC_MERGE_STEP])
             ? take (c, VC_MERGE_STEP)
             : NULL;
}

static GBytes *
take_the_same_words (const Case *c, const char **doubt)
{
  gboolean same
      = is_by_both (c)
        && vc_texts_differ_only_in_spaces (c->text[VC_MERGE_UPSTREAM], c->text[VC_MERGE_STEP]);
  if (!same || changes_only_layout (c, VC_MERGE_STEP))
    return NULL;
  if (!vc_texts_say_the_same (c->text[VC_MERGE_UPSTREAM], c->text[VC_MERGE_STEP], TRUE))
    *doubt = "upstream's lines are kept, but their white space differs where it may matter";
  return take (c, VC_MERGE_UPSTREAM);
}

static GBytes *
follow_indentation (const Case *c, const char **doubt)
{
  if (is_by_both (c) && !changes_only_layout (c, VC_MERGE_UPSTREAM))
    return NULL;
  *doubt = "its lines were indented to match, so they may now be inside another block";
  return vc_region_indented (c->merging, c->region);
}

static GBytes *
take_adjacent_change (const Case *c, G_GNUC_UNUSED const char **doubt)
{
  return is_by_both (c) ? NULL : take (c, VC_MERGE_STEP);
}

/* The size of @text without the white space at its end. */
static gsize
size_without_ending (GBytes *text)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  while (size > 0 && g_ascii_isspace (data[size - 1]))
    size--;
  return size;
}

static gboolean
is_one_line_on_all_sides (const Case *c)
{
  return count (c, VC_MERGE_BASE) == 1 && count (c, VC_MERGE_UPSTREAM) == 1
         && count (c, VC_MERGE_STEP) == 1;
}

static gboolean
changes_only_ending (const Case *c, VcMergeSide side)
{
  gsize size = size_without_ending (c->text[side]);
  return size == size_without_ending (c->text[VC_MERGE_BASE])
         && memcmp (vc_text_of (c->text[side], NULL), vc_text_of (c->text[VC_MERGE_BASE], NULL),
                    size)
                == 0;
}

/* A space after a backslash matters, and so does a carriage return. So the line gets both changes.
 */
static GBytes *
merge_ending (const Case *c, G_GNUC_UNUSED const char **doubt)
{
  VcMergeSide ends = changes_only_ending (c, VC_MERGE_STEP) ? VC_MERGE_STEP : VC_MERGE_UPSTREAM;
  VcMergeSide other = ends == VC_MERGE_STEP ? VC_MERGE_UPSTREAM : VC_MERGE_STEP;
  if (!is_one_line_on_all_sides (c) || !changes_only_ending (c, ends))
    return NULL;
  gsize size, start = size_without_ending (c->text[ends]);
  const char *ending = vc_text_of (c->text[ends], &size);
  GString *text = g_string_new_len (vc_text_of (c->text[other], NULL),
                                    (gssize) size_without_ending (c->text[other]));
  return g_string_free_to_bytes (
      g_string_append_len (text, ending + start, (gssize) (size - start)));
}

static guint
count_commas (const Case *c, VcMergeSide side)
{
  gsize size;
  const char *text = vc_text_of (c->text[side], &size);
  guint commas = 0;
  for (gsize i = 0; i < size; i++)
    commas += text[i] == ',';
  return commas;
}

/* Why the merged words of one line may be wrong, or NULL. */
static const char *
doubt_about_words (const Case *c)
{
  enum
  {
    SURELY_THE_SAME = 85
  };
  /* In a block that was replaced as a whole, a line may just look like one that was there. */
  if (c->upstream_neighbours == 2
      && vc_texts_likeness (c->text[VC_MERGE_BASE], c->text[VC_MERGE_UPSTREAM]) < SURELY_THE_SAME)
    return "upstream changed the lines around it too, so it may be another line";
  if (vc_region_is_commented_out (c->merging, c->region, VC_MERGE_UPSTREAM)
      || vc_region_is_commented_out (c->merging, c->region, VC_MERGE_STEP))
    return "one side has made a comment of it";
  guint commas = count_commas (c, VC_MERGE_BASE);
  if (count_commas (c, VC_MERGE_UPSTREAM) != commas && count_commas (c, VC_MERGE_STEP) != commas)
    return "both sides changed how many items or arguments it has";
  return vc_region_shifts (c->merging, c->region) ? "the step also indents it" : NULL;
}

static GBytes *
merge_words_of_a_line (const Case *c, const char **doubt)
{
  if (!is_one_line_on_all_sides (c)
      || vc_texts_likeness (c->text[VC_MERGE_BASE], c->text[VC_MERGE_UPSTREAM]) < VC_ALIKE)
    return NULL;
  const char *risk;
  GBytes *text = vc_words_merge (c->text, &risk);
  if (text == NULL || g_bytes_equal (text, c->text[VC_MERGE_UPSTREAM]))
    return text;
  *doubt = risk != NULL ? risk : doubt_about_words (c);
  return text;
}

/* The lines of @side that have words, without their white space. */
static GHashTable *
bare_lines (const Case *c, VcMergeSide side)
{
  GHashTable *set = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (gsize i = c->region->lines[side].start; i < c->region->lines[side].end; i++)
    {
      gsize size;
      const char *text = vc_lines_at (c->merging->lines[side], i, &size);
      if (vc_text_has_words (text, size))
        g_hash_table_add (set, vc_text_bare (text, size));
    }
  return set;
}

/* Does @side have every line with words that @other has, and is there one? */
static gboolean
has_all_lines_of (const Case *c, VcMergeSide side, VcMergeSide other)
{
  g_autoptr (GHashTable) own = bare_lines (c, side);
  g_autoptr (GHashTable) others = bare_lines (c, other);
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, others);
  for (gpointer line; g_hash_table_iter_next (&iter, &line, NULL);)
    if (!g_hash_table_contains (own, line))
      return FALSE;
  return g_hash_table_size (others) > 0;
}

static GBytes *
take_the_longer_addition (const Case *c, const char **doubt)
{
  if (count (c, VC_MERGE_BASE) > 0)
    return NULL;
  if (has_all_lines_of (c, VC_MERGE_UPSTREAM, VC_MERGE_STEP))
    {
      *doubt = "upstream has added these lines among others of its own";
      return take (c, VC_MERGE_UPSTREAM);
    }
  *doubt = "upstream has added some of these lines, and they are kept once";
  return has_all_lines_of (c, VC_MERGE_STEP, VC_MERGE_UPSTREAM) ? take (c, VC_MERGE_STEP) : NULL;
}

/* Upstream's new lines, ready to be followed by the step's. In a list, the last one may lack the
 * separator that it now needs. */
static GString *
ready_for_more (const Case *c)
{
  gsize size;
  const char *data = vc_text_of (c->text[VC_MERGE_UPSTREAM], &size);
  GString *text = g_string_new_len (data, (gssize) size);
  gsize end = size;
  while (end > 0 && g_ascii_isspace (data[end - 1]))
    end--;
  char wanted = vc_region_separator (c->merging, c->region, VC_MERGE_STEP);
  if (wanted != 0 && end > 0 && vc_text_separator (c->text[VC_MERGE_UPSTREAM]) == 0
      && wanted == vc_region_separator (c->merging, c->region, VC_MERGE_UPSTREAM))
    g_string_insert (text, (gssize) end, wanted == ',' ? "," : " \\");
  if (!g_str_has_suffix (text->str, "\n"))
    g_string_append (text, vc_text_line_end (c->text[VC_MERGE_STEP]));
  return text;
}

static gboolean
has_only_includes (const Case *c, VcMergeSide side, VcLineRange range)
{
  g_autoptr (GPtrArray) lines = vc_lines_texts (c->merging->lines[side], range);
  for (guint i = 0; i < lines->len; i++)
    if (!g_regex_match_simple ("^\\s*($|#\\s*include\\s|import\\s[^(]*$|from\\s\\S+ import [^(]*$)",
                               lines->pdata[i], G_REGEX_RAW, 0))
      return FALSE;
  return TRUE;
}

/* The first of a group is often one that has to be first. */
static gboolean
both_add_later_includes (const Case *c)
{
  const VcLineRange *lines = c->region->lines;
  if (lines[VC_MERGE_BASE].start == 0)
    return FALSE;
  VcLineRange above = { lines[VC_MERGE_BASE].start - 1, lines[VC_MERGE_BASE].start };
  gsize size;
  const char *text = vc_lines_at (c->merging->lines[VC_MERGE_BASE], above.start, &size);
  return vc_text_has_words (text, size) && has_only_includes (c, VC_MERGE_BASE, above)
         && has_only_includes (c, VC_MERGE_UPSTREAM, lines[VC_MERGE_UPSTREAM])
         && has_only_includes (c, VC_MERGE_STEP, lines[VC_MERGE_STEP]);
}

static gboolean
share_a_long_line (const Case *c)
{
  enum
  {
    LONG_LINE = 16
  };
  g_autoptr (GHashTable) theirs = bare_lines (c, VC_MERGE_UPSTREAM);
  g_autoptr (GHashTable) ours = bare_lines (c, VC_MERGE_STEP);
  gsize shared = 0;
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, ours);
  for (gpointer line; g_hash_table_iter_next (&iter, &line, NULL);)
    shared += strlen (line) >= LONG_LINE && g_hash_table_contains (theirs, line);
  return shared > 0 && 4 * shared >= MIN (g_hash_table_size (ours), g_hash_table_size (theirs));
}

static GBytes *
take_both_additions (const Case *c, const char **doubt)
{
  if (count (c, VC_MERGE_BASE) > 0 || share_a_long_line (c))
    return NULL;
  if (!both_add_later_includes (c))
    *doubt = "upstream's lines were put first; the order may matter, or both may do the same";
  gsize size;
  const char *ours = vc_text_of (c->text[VC_MERGE_STEP], &size);
  return g_string_free_to_bytes (g_string_append_len (ready_for_more (c), ours, (gssize) size));
}

/* Are nearly all words of @side from the base? */
static gboolean
only_loses_words (const Case *c, VcMergeSide side)
{
  gsize base_size, size;
  const char *base_text = vc_text_of (c->text[VC_MERGE_BASE], &base_size);
  const char *text = vc_text_of (c->text[side], &size);
  g_auto (VcWordBag) before = vc_word_bag_of (base_text, base_size);
  g_auto (VcWordBag) now = vc_word_bag_of (text, size);
  return 10 * vc_word_bags_shared (&before, &now) >= 9 * now.weight;
}

static GBytes *
remove_edited_lines (const Case *c, const char **doubt)
{
  enum
  {
    MOSTLY_THE_SAME = 70
  };
  if (count (c, VC_MERGE_STEP) > 0)
    return NULL;
  if (changes_only_layout (c, VC_MERGE_UPSTREAM))
    return take (c, VC_MERGE_STEP);
  *doubt = "upstream's edit goes with the lines that the step removes";
  if (has_all_lines_of (c, VC_MERGE_BASE, VC_MERGE_UPSTREAM))
    return take (c, VC_MERGE_STEP);
  g_autoptr (GHashTable) before = bare_lines (c, VC_MERGE_BASE);
  g_autoptr (GHashTable) now = bare_lines (c, VC_MERGE_UPSTREAM);
  gboolean is_an_edit
      = vc_texts_likeness (c->text[VC_MERGE_BASE], c->text[VC_MERGE_UPSTREAM]) >= MOSTLY_THE_SAME
        || only_loses_words (c, VC_MERGE_UPSTREAM);
  return is_an_edit && g_hash_table_size (now) <= g_hash_table_size (before)
             ? take (c, VC_MERGE_STEP)
             : NULL;
}

static GBytes *
pass_over_layout (const Case *c, const char **doubt)
{
  *doubt = "the step only changed the white space of lines that upstream has rewritten";
  return changes_only_layout (c, VC_MERGE_STEP) ? take (c, VC_MERGE_UPSTREAM) : NULL;
}

static GBytes *
merge_words_of_lines (const Case *c, const char **doubt)
{
  if (count (c, VC_MERGE_BASE) == 0
      || vc_texts_likeness (c->text[VC_MERGE_BASE], c->text[VC_MERGE_UPSTREAM]) < VC_ALIKE)
    return NULL;
  const char *risk;
  g_autoptr (GBytes) text = vc_words_merge (c->text, &risk);
  *doubt = "the lines were merged word by word";
  return risk == vc_words_touch ? NULL : g_steal_pointer (&text);
}

typedef struct
{
  const char *name;
  VcMergeRules needs;
  GBytes *(*settle) (const Case *c, const char **doubt);
} Rule;

/* The first rule that gives lines for a region settles it. */
static const Rule table[] = {
  { "only one side changed it", VC_RULES_SAFE, take_the_one_side },
  { "both sides made the same change", VC_RULES_SAFE, take_the_same_change },
  { "both sides made the same change", VC_RULES_ALL, take_the_same_words },
  { "upstream changed the indentation", VC_RULES_ALL, follow_indentation },
  { "the changes are on adjacent lines", VC_RULES_ADJACENT, take_adjacent_change },
  { "one side changed only spaces at the ends of lines", VC_RULES_ALL, merge_ending },
  { "the changes are to different words of a line", VC_RULES_ALL, merge_words_of_a_line },
  { "both sides added the same lines", VC_RULES_ALL, take_the_longer_addition },
  { "both sides added lines at one place", VC_RULES_ADJACENT, take_both_additions },
  { "the step removes lines that upstream edited", VC_RULES_ALL, remove_edited_lines },
  { "upstream wrapped or rewrote the lines", VC_RULES_ALL, merge_words_of_lines },
  { "upstream wrapped or rewrote the lines", VC_RULES_ALL, pass_over_layout },
};

static VcRegion *
region_at (const VcMerging *merging, guint index)
{
  return &g_array_index (merging->regions, VcRegion, index);
}

static guint
count_upstream_neighbours (const VcMerging *merging, guint index)
{
  const VcRegion *region = region_at (merging, index);
  return (index > 0 && region[-1].by_upstream && vc_regions_touch (region - 1, region))
         + (index + 1 < merging->regions->len && region[1].by_upstream
            && vc_regions_touch (region, region + 1));
}

static void
settle (const VcMerging *merging, VcRegion *region, guint upstream_neighbours)
{
  Case c = { merging, region, upstream_neighbours, { NULL } };
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    c.text[side] = vc_region_text (merging, region, side);
  for (gsize i = 0; i < G_N_ELEMENTS (table) && region->text == NULL; i++)
    {
      const char *doubt = NULL;
      if (table[i].needs > merging->rules || (region->text = table[i].settle (&c, &doubt)) == NULL)
        continue;
      region->rule = table[i].name;
      region->doubt = doubt;
    }
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    g_bytes_unref (c.text[side]);
}

/* Words that upstream has wrapped anew lie in the regions around a conflict. So that is tried again
 * together with ever more of those that touch it. Gives the index of the region that holds it then.
 */
static guint
settle_with_neighbours (VcMerging *merging, guint index)
{
  enum
  {
    MOST_NEIGHBOURS = 3
  };
  guint first = index, last = index;
  for (guint i = 0; i < MOST_NEIGHBOURS; i++)
    {
      guint before = last - first;
      if (first > 0
          && vc_regions_touch (region_at (merging, first - 1), region_at (merging, first)))
        first--;
      if (last + 1 < merging->regions->len
          && vc_regions_touch (region_at (merging, last), region_at (merging, last + 1)))
        last++;
      VcRegion all = vc_regions_span (region_at (merging, first), region_at (merging, last));
      if (last - first > before)
        settle (merging, &all, 0);
      if (all.text == NULL)
        continue;
      g_array_remove_range (merging->regions, first, last - first + 1);
      g_array_insert_val (merging->regions, first, all);
      return first;
    }
  return index;
}

void
vc_region_overrule (VcRegion *region, GBytes *text, const char *rule, const char *doubt)
{
  g_bytes_unref (region->text);
  region->text = text;
  region->rule = rule;
  region->doubt = doubt;
}

void
vc_rules_settle (VcMerging *merging)
{
  for (guint i = 0; i < merging->regions->len; i++)
    settle (merging, region_at (merging, i), count_upstream_neighbours (merging, i));
  if (merging->rules != VC_RULES_ALL)
    return;
  for (guint i = 0; i < merging->regions->len; i++)
    if (region_at (merging, i)->text == NULL)
      i = settle_with_neighbours (merging, i);
  for (guint i = 0; i < merging->regions->len; i++)
    {
      VcRegion *region = region_at (merging, i);
      if (region->text == NULL)
        continue;
      GBytes *shifted = vc_region_shifted_along (merging, i);
      if (shifted != NULL)
        vc_region_overrule (region, shifted, "the step indents a block",
                            "upstream's lines in it go along");
      else if (!region->by_upstream && vc_region_is_stranded (merging, i))
        vc_region_overrule (region, NULL, NULL, NULL);
      else if (region->by_step && region->doubt == NULL
               && (!region->by_upstream || g_bytes_get_size (region->text) == 0))
        region->doubt = vc_region_clash (merging, i);
    }
  vc_meetings_check (merging);
}
