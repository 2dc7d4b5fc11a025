/* Where the two sides' changes touch, git stops. The rules settle each region on its own, so this
 * looks at the whole meeting for signs that the changes do not go together. */
#include "merge/rules.h"

#include "base/text.h"
#include "merge/words.h"

#include <string.h>

/* Indexes the counts of a word: in the three versions, and then in the result. */
enum
{
  RESULT = VC_MERGE_SIDES,
  TEXTS,
};

typedef struct
{
  guint in[TEXTS];
} Counts;

static gboolean
is_keyword (const char *word)
{
  static const char *const keywords[]
      = { "if",     "else",     "endif",  "ifdef", "ifndef", "defined", "define", "include",
          "import", "from",     "return", "for",   "while",  "break",   "case",   "int",
          "char",   "unsigned", "const",  "void",  "struct", "static",  "size_t", "sizeof",
          "NULL",   "nullptr",  "true",   "false", "self",   "std",     "set",    "h",
          "the",    "to",       "of",     "is",    "in",     "and",     "or",     "not",
          "0",      "1",        NULL };
  return g_strv_contains (keywords, word);
}

static void
count_words (GHashTable *words, GBytes *text, guint which)
{
  g_auto (VcWords) split = vc_words_of (text);
  for (gsize i = 0; i < split.count; i++)
    {
      g_autofree char *word = vc_words_text (&split, (VcLineRange){ i, i + 1 });
      if (!vc_is_name_char (*word) || is_keyword (word))
        continue;
      Counts *counts = g_hash_table_lookup (words, word);
      if (counts == NULL)
        g_hash_table_insert (words, g_steal_pointer (&word), counts = g_new0 (Counts, 1));
      counts->in[which]++;
    }
}

static gboolean
is_lost (const guint in[TEXTS])
{
  return in[VC_MERGE_UPSTREAM] > 0 && in[VC_MERGE_STEP] > 0 && in[RESULT] == 0
         && in[VC_MERGE_UPSTREAM] + in[VC_MERGE_STEP] > in[VC_MERGE_BASE];
}

static gboolean
is_doubled (const guint in[TEXTS])
{
  return in[VC_MERGE_BASE] == 0 && in[RESULT] > MAX (in[VC_MERGE_UPSTREAM], in[VC_MERGE_STEP]);
}

static gboolean
is_outdated (const guint in[TEXTS])
{
  guint least = MIN (in[VC_MERGE_UPSTREAM], in[VC_MERGE_STEP]);
  guint most = MAX (in[VC_MERGE_UPSTREAM], in[VC_MERGE_STEP]);
  return least < in[VC_MERGE_BASE] && most > in[VC_MERGE_BASE] && 2 * least < in[VC_MERGE_BASE] + 1;
}

static gboolean
any_word (GHashTable *words, gboolean (*test) (const guint in[TEXTS]))
{
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, words);
  for (gpointer counts; g_hash_table_iter_next (&iter, NULL, &counts);)
    if (test (((const Counts *) counts)->in))
      return TRUE;
  return FALSE;
}

/* Maps each word in the @count settled regions from @first on to its Counts. */
static GHashTable *
count_all (const VcMerging *merging, const VcRegion *first, guint count)
{
  GHashTable *words = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (const VcRegion *region = first; region < first + count; region++)
    {
      for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
        {
          g_autoptr (GBytes) text = vc_region_text (merging, region, side);
          count_words (words, text, side);
        }
      count_words (words, region->text, RESULT);
    }
  return words;
}

static void
look_at_meeting (const VcMerging *merging, VcRegion *first, guint count)
{
  VcRegion *ours = NULL;
  gboolean has_upstream = FALSE;
  for (VcRegion *region = first; region < first + count; region++)
    {
      if (region->text == NULL)
        return;
      has_upstream |= region->by_upstream;
      if (ours == NULL && region->by_step)
        ours = region;
    }
  if (ours == NULL || !has_upstream)
    return;

  g_autoptr (GHashTable) words = count_all (merging, first, count);
  gboolean loses_word = any_word (words, is_lost);
  for (VcRegion *region = first; loses_word && region < first + count; region++)
    if (region->by_step)
      vc_region_overrule (region, NULL, NULL, NULL);
  if (loses_word || ours->doubt != NULL)
    return;
  if (any_word (words, is_doubled))
    ours->doubt = "both sides added the same word here, so something may be there twice";
  else if (any_word (words, is_outdated))
    ours->doubt = "one side took out a word here that the other side uses anew";
}

void
vc_meetings_check (const VcMerging *merging)
{
  VcRegion *regions = (VcRegion *) (gpointer) merging->regions->data;
  for (guint first = 0, end; first < merging->regions->len; first = end)
    {
      end = first + 1;
      while (end < merging->regions->len && vc_regions_touch (&regions[end - 1], &regions[end]))
        end++;
      look_at_meeting (merging, &regions[first], end - first);
    }
}
