/* What each side has gained and lost against the base is counted, and the two counts are compared.
 */
#include "merge/gains.h"

#include "base/text.h"
#include "merge/indent.h"
#include "merge/words.h"

#include <string.h>

enum
{
  /* A phrase is this many words in a row. It is long enough to be rare, and wrapping leaves it. */
  PHRASE_WORDS = 3,
  NEARLY_ALL = 85, /* percent */

  NEAR_LINES = 6,    /* between two places where the same lines are added */
  LEAST_TELLING = 8, /* bytes of lines; fewer are added in many places for many reasons */
};

/* Maps the hash of a phrase to how many more times a file has it than the base has. */
typedef GHashTable Tally;

static void
count_phrases (Tally *tally, const VcLines *lines, VcLineRange range, int sign)
{
  g_autoptr (GBytes) text = vc_lines_slice (lines, range);
  g_auto (VcWords) words = vc_words_of (text);
  for (gsize i = 0; i + PHRASE_WORDS <= words.count; i++)
    {
      gsize hash = 0;
      for (gsize j = i; j < i + PHRASE_WORDS; j++)
        hash = hash * 1000003 + vc_word_hash (&words, j);
      gpointer key = GSIZE_TO_POINTER (hash);
      int count = GPOINTER_TO_INT (g_hash_table_lookup (tally, key));
      g_hash_table_insert (tally, key, GINT_TO_POINTER (count + sign));
    }
}

static Tally *
tally_of (const VcFile *base, const VcFile *other)
{
  Tally *tally = g_hash_table_new (NULL, NULL);
  g_autoptr (GArray) hunks = vc_lines_compare (base, other, PHRASE_WORDS - 1);
  g_autoptr (VcLines) before = vc_lines_new (base);
  g_autoptr (VcLines) after = vc_lines_new (other);
  for (guint i = 0; i < hunks->len; i++)
    {
      count_phrases (tally, before, g_array_index (hunks, VcLineChange, i).before, -1);
      count_phrases (tally, after, g_array_index (hunks, VcLineChange, i).after, 1);
    }
  return tally;
}

/* Phrases that the step adds or removes, and how many of those upstream does too. */
typedef struct
{
  guint64 ours, shared;
} Share;

static void
compare_tallies (const VcMergedFile *file, Share *added, Share *removed)
{
  const VcFile *base = file->versions[VC_MERGE_BASE];
  g_autoptr (GHashTable) step = tally_of (base, file->versions[VC_MERGE_STEP]);
  g_autoptr (GHashTable) upstream = tally_of (base, file->versions[VC_MERGE_UPSTREAM]);
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, step);
  for (gpointer phrase, count; g_hash_table_iter_next (&iter, &phrase, &count);)
    {
      int ours = GPOINTER_TO_INT (count);
      int theirs = GPOINTER_TO_INT (g_hash_table_lookup (upstream, phrase));
      Share *share = ours > 0 ? added : removed;
      share->ours += (guint64) ABS (ours);
      if ((ours > 0) == (theirs > 0))
        share->shared += (guint64) MIN (ABS (ours), ABS (theirs));
    }
}

/* Is the step's change to @file more than its words show, and not made? */
static gboolean
lacks_more_than_words (const VcMergedFile *file)
{
  const VcFile *base = file->versions[VC_MERGE_BASE], *step = file->versions[VC_MERGE_STEP];
  const VcFile *upstream = file->versions[VC_MERGE_UPSTREAM];
  if (vc_file_equal (upstream, step))
    return FALSE;
  if (base != NULL && step != NULL && upstream != NULL && base->mode != step->mode
      && upstream->mode != step->mode)
    return TRUE;
  return !vc_file_has_lines (base) || !vc_file_has_lines (step) || !vc_file_has_lines (upstream);
}

guint
vc_merge_share_made (const VcMerge *merge)
{
  Share added = { 0 }, removed = { 0 };
  for (guint i = 0; i < merge->files->len; i++)
    {
      if (lacks_more_than_words (merge->files->pdata[i]))
        return 0;
      compare_tallies (merge->files->pdata[i], &added, &removed);
    }
  /* That removed lines are gone says little, since they may have been reworded or moved. */
  if (added.ours == 0 || 100 * added.shared < NEARLY_ALL * added.ours)
    return 0;
  guint share = (guint) (100 * (added.shared + removed.shared) / (added.ours + removed.ours));
  return share >= NEARLY_ALL ? share : 0;
}

/* Adds @sign to the count of each line with words in @range, without its white space. */
static void
count_lines (GHashTable *counts, const VcLines *lines, VcLineRange range, int sign)
{
  for (gsize i = range.start; i < range.end; i++)
    {
      gsize size;
      const char *text = vc_lines_at (lines, i, &size);
      if (!vc_text_has_words (text, size))
        continue;
      char *bare = vc_text_bare (text, size);
      int count = GPOINTER_TO_INT (g_hash_table_lookup (counts, bare));
      g_hash_table_insert (counts, bare, GINT_TO_POINTER (count + sign));
    }
}

static void
count_gain (GHashTable *counts, VcLines *const lines[], const VcRegion *region, VcMergeSide side)
{
  count_lines (counts, lines[side], region->lines[side], 1);
  count_lines (counts, lines[VC_MERGE_BASE], region->lines[VC_MERGE_BASE], -1);
}

/* Are the base's lines in @range of one block with lines at @column? */
static gboolean
are_level (const VcLines *base, VcLineRange range, gint64 column)
{
  if (vc_range_length (range) > NEAR_LINES)
    return FALSE;
  for (gsize i = range.start; i < range.end; i++)
    if (!vc_line_is_blank (base, i) && vc_line_column (base, i) != column)
      return FALSE;
  return TRUE;
}

/* Counts what upstream alone has gained near the region at @index, and in the same block. */
static void
count_gains_near (GHashTable *counts, VcLines *const lines[], const GArray *regions, guint index)
{
  const VcRegion *all = &g_array_index (regions, VcRegion, 0);
  const VcLines *base = lines[VC_MERGE_BASE];
  VcLineRange place = all[index].lines[VC_MERGE_BASE];
  gint64 column = vc_lines_least_column (lines[VC_MERGE_STEP], all[index].lines[VC_MERGE_STEP]);
  for (guint i = index;
       i-- > 0
       && are_level (base, (VcLineRange){ all[i].lines[VC_MERGE_BASE].end, place.start }, column);)
    if (!all[i].by_step)
      count_gain (counts, lines, &all[i], VC_MERGE_UPSTREAM);
  for (guint i = index + 1;
       i < regions->len
       && are_level (base, (VcLineRange){ place.end, all[i].lines[VC_MERGE_BASE].start }, column);
       i++)
    if (!all[i].by_step)
      count_gain (counts, lines, &all[i], VC_MERGE_UPSTREAM);
}

/* Does the region at @index only add lines, all of which upstream has added near it? */
static gboolean
repeats (VcLines *const lines[], const GArray *regions, guint index)
{
  const VcRegion *region = &g_array_index (regions, VcRegion, index);
  if (region->by_upstream || vc_range_length (region->lines[VC_MERGE_BASE]) > 0)
    return FALSE;
  g_autoptr (GHashTable) ours = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) theirs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  count_gain (ours, lines, region, VC_MERGE_STEP);
  count_gains_near (theirs, lines, regions, index);
  gsize bytes = 0;
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, ours);
  for (gpointer line, count; g_hash_table_iter_next (&iter, &line, &count); bytes += strlen (line))
    if (GPOINTER_TO_INT (g_hash_table_lookup (theirs, line)) < GPOINTER_TO_INT (count))
      return FALSE;
  return bytes >= LEAST_TELLING;
}

/* Gives whether there were any. */
static gboolean
leave_out_repeats (VcMerge *merge, const VcMergedFile *file)
{
  VcLines *lines[VC_MERGE_SIDES];
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    lines[side] = vc_lines_new (file->versions[side]);
  gboolean any = FALSE;
  for (guint i = 0; i < file->regions->len; i++)
    {
      VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      if (!repeats (lines, file->regions, i))
        continue;
      g_bytes_unref (region->text);
      region->text = g_bytes_new (NULL, 0);
      vc_merge_doubt (merge, file->path, (guint) region->lines[VC_MERGE_UPSTREAM].start + 1,
                      "upstream has added the same lines nearby",
                      g_strdup ("they are left out, so that they are not there twice"));
      any = TRUE;
    }
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    vc_lines_free (lines[side]);
  return any;
}

gboolean
vc_merge_avoid_repeats (VcMerge *merge, VcTree *tree, GError **error)
{
  for (guint i = 0; i < merge->files->len; i++)
    {
      VcMergedFile *file = merge->files->pdata[i];
      if (file->regions != NULL && leave_out_repeats (merge, file) && file->result != NULL
          && !vc_merge_set_result (merge, tree, file,
                                   vc_regions_join (file->versions, file->regions), error))
        return FALSE;
    }
  return TRUE;
}
