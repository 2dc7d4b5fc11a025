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

/* Takes over @key. */
static void
count_one (GHashTable *table, char *key, guint which)
{
  Counts *counts = g_hash_table_lookup (table, key);
  if (counts == NULL)
    g_hash_table_insert (table, key, counts = g_new0 (Counts, 1));
  else
    g_free (key);
  counts->in[which]++;
}

/* How many arguments follow the bracket at @open; -1 if it is not closed soon. */
static int
count_arguments (const VcWords *words, gsize open)
{
  enum
  {
    LONGEST_CALL = 200 /* words */
  };
  int depth = 0, commas = 0;
  for (gsize i = open; i < MIN (words->count, open + LONGEST_CALL); i++)
    {
      char mark = words->text[vc_word_at (words, i)->start];
      depth += (mark == '(' || mark == '[' || mark == '{')
               - (mark == ')' || mark == ']' || mark == '}');
      commas += depth == 1 && mark == ',';
      if (depth == 0)
        return i == open + 1 ? 0 : commas + 1;
    }
  return -1;
}

/* Is the call of the name at @index, which may be a member as in `a.b.name`, awaited? */
static gboolean
is_awaited (const VcWords *words, gsize index)
{
  while (index >= 2 && vc_word_is (words, index - 1, "."))
    index -= 2;
  return index >= 1 && vc_word_is (words, index - 1, "await");
}

/* What the use of @name at @index takes it for: a function with so many arguments, a struct, a
 * pointer or an array. NULL if the use does not tell. */
static char *
form_of_use (const VcWords *words, gsize index, const char *name)
{
  int arguments = vc_word_is (words, index + 1, "(") ? count_arguments (words, index + 1) : -1;
  if (arguments >= 0)
    return g_strdup_printf ("%s%s(%d)", is_awaited (words, index) ? "await " : "", name, arguments);
  if (vc_word_is (words, index + 1, "."))
    return g_strconcat (name, ".", NULL);
  if (vc_word_is (words, index + 1, "-") && vc_word_is (words, index + 2, ">"))
    return g_strconcat (name, "->", NULL);
  gboolean is_measured = index >= 2 && vc_word_is (words, index - 2, "sizeof");
  return is_measured || vc_word_is (words, index + 1, "[") ? g_strconcat (name, "[]", NULL) : NULL;
}

/* Each maps its keys to Counts. */
typedef struct
{
  GHashTable *words, *forms;
} Tally;

static void
tally_clear (Tally *tally)
{
  g_hash_table_unref (tally->words);
  g_hash_table_unref (tally->forms);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Tally, tally_clear)

static void
count_words (const Tally *tally, GBytes *text, guint which)
{
  g_auto (VcWords) split = vc_words_of (text);
  for (gsize i = 0; i < split.count; i++)
    {
      g_autofree char *word = vc_words_text (&split, (VcLineRange){ i, i + 1 });
      if (!vc_is_name_char (*word) || is_keyword (word))
        continue;
      char *form = form_of_use (&split, i, word);
      if (form != NULL)
        count_one (tally->forms, form, which);
      count_one (tally->words, g_steal_pointer (&word), which);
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

/* Counts the words in the @count settled regions from @first on. */
static Tally
count_all (const VcMerging *merging, const VcRegion *first, guint count)
{
  Tally tally = { g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                  g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free) };
  for (const VcRegion *region = first; region < first + count; region++)
    {
      for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
        {
          g_autoptr (GBytes) text = vc_region_text (merging, region, side);
          count_words (&tally, text, side);
        }
      count_words (&tally, region->text, RESULT);
    }
  return tally;
}

/* Would a byte order mark, which has to be first in its file, come after other lines? Where both
 * sides have it there already, that is not the merge's doing. */
static gboolean
buries_mark (const VcRegion *first, guint count)
{
  gboolean has_text = FALSE, is_by_both = TRUE;
  for (const VcRegion *region = first; region < first + count; region++)
    {
      gsize size;
      const char *text = vc_text_of (region->text, &size);
      is_by_both &= region->by_step && region->by_upstream;
      if (has_text && !is_by_both && size >= 3 && memcmp (text, "\xEF\xBB\xBF", 3) == 0)
        return TRUE;
      has_text |= size > 0;
    }
  return FALSE;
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

  g_auto (Tally) tally = count_all (merging, first, count);
  gboolean is_spoilt = any_word (tally.words, is_lost) || buries_mark (first, count);
  for (VcRegion *region = first; is_spoilt && region < first + count; region++)
    if (region->by_step)
      vc_region_overrule (region, NULL, NULL, NULL);
  if (is_spoilt || ours->doubt != NULL)
    return;
  if (any_word (tally.words, is_doubled))
    ours->doubt = "both sides added the same word here, so something may be there twice";
  else if (any_word (tally.words, is_outdated))
    ours->doubt = "one side took out a word here that the other side uses anew";
  else if (any_word (tally.forms, is_outdated))
    ours->doubt = "one side changed how a name is used, and the other adds a use of the old kind";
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
