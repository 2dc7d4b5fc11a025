/* The three-way merge once more, with words in the place of lines. */
#include "merge/rules.h"

#include "merge/words.h"

#include <string.h>

const char vc_words_touch[] = "the words that the two sides changed stand side by side";

/* Kinds of words, as bits. */
enum
{
  NUMBER = 1 << 0,
  OPERATOR = 1 << 1,
  TRUTH = 1 << 2,
  NAME = 1 << 3,
};

typedef struct
{
  VcWords of[VC_MERGE_SIDES];
  gsize next[VC_MERGE_SIDES];    /* the word that each side has reached */
  guint changed[VC_MERGE_SIDES]; /* the kinds of words that each side alone has changed */
  const char *risk;
  GString *out;
  gboolean after_step; /* the last word that was put is one of the step's own */
} Weaver;

typedef struct
{
  const char *text;
  gsize size;
} Space;

static Space
space_before (const Weaver *weaver, VcMergeSide side)
{
  const VcWord *word = vc_word_at (&weaver->of[side], weaver->next[side]);
  return (Space){ weaver->of[side].text + word->space, word->start - word->space };
}

static gboolean
is_same_space (Space a, Space b)
{
  return a.size == b.size && memcmp (a.text, b.text, a.size) == 0;
}

static gboolean
ends_line (Space space)
{
  return memchr (space.text, '\n', space.size) != NULL;
}

/* The white space is merged too, and upstream's layout wins. But the step's words may end in a
 * comment, so the end of their line stays. */
static void
put_space (const Weaver *weaver)
{
  Space base = space_before (weaver, VC_MERGE_BASE);
  Space upstream = space_before (weaver, VC_MERGE_UPSTREAM);
  Space step = space_before (weaver, VC_MERGE_STEP);
  gboolean keeps_line_end
      = weaver->after_step && ends_line (step) && !ends_line (upstream) && !ends_line (base);
  Space space = is_same_space (upstream, base) || keeps_line_end ? step : upstream;
  g_string_append_len (weaver->out, space.text, (gssize) space.size);
}

static void
put_words (Weaver *weaver, VcMergeSide side, VcLineRange range)
{
  g_autofree char *text = vc_words_text (&weaver->of[side], range);
  GString *out = weaver->out;
  if (out->len > 0 && vc_is_name_char (out->str[out->len - 1]) && vc_is_name_char (*text))
    g_string_append_c (out, ' ');
  g_string_append (out, text);
  weaver->after_step = side == VC_MERGE_STEP;
}

/* Puts the words that no side has changed, up to word @end of the base. */
static void
put_unchanged (Weaver *weaver, gsize end)
{
  while (weaver->next[VC_MERGE_BASE] < end)
    {
      gsize index = weaver->next[VC_MERGE_UPSTREAM];
      put_space (weaver);
      put_words (weaver, VC_MERGE_UPSTREAM, (VcLineRange){ index, index + 1 });
      for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
        weaver->next[side]++;
    }
}

static gboolean
has_same_words (const Weaver *weaver, const VcRegion *region)
{
  g_autofree char *upstream
      = vc_words_text (&weaver->of[VC_MERGE_UPSTREAM], region->lines[VC_MERGE_UPSTREAM]);
  g_autofree char *step = vc_words_text (&weaver->of[VC_MERGE_STEP], region->lines[VC_MERGE_STEP]);
  g_autoptr (GBytes) theirs = g_bytes_new_static (upstream, strlen (upstream));
  g_autoptr (GBytes) ours = g_bytes_new_static (step, strlen (step));
  return vc_texts_differ_only_in_spaces (theirs, ours);
}

/* Have both added an item to a list, each with the same separator at one end? */
static gboolean
both_add_an_item (const Weaver *weaver, const VcRegion *region)
{
  static const char *const separators[] = { ",", "|", "&" };
  VcLineRange theirs = region->lines[VC_MERGE_UPSTREAM], ours = region->lines[VC_MERGE_STEP];
  const VcWords *upstream = &weaver->of[VC_MERGE_UPSTREAM], *step = &weaver->of[VC_MERGE_STEP];
  if (vc_range_length (region->lines[VC_MERGE_BASE]) > 0)
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (separators); i++)
    if ((vc_word_is (upstream, theirs.start, separators[i])
         && vc_word_is (step, ours.start, separators[i]))
        || (vc_word_is (upstream, theirs.end - 1, separators[i])
            && vc_word_is (step, ours.end - 1, separators[i])))
      return TRUE;
  return FALSE;
}

static gboolean
put_region (Weaver *weaver, const VcRegion *region)
{
  VcMergeSide side = region->by_upstream ? VC_MERGE_UPSTREAM : VC_MERGE_STEP;
  gboolean differ = region->by_upstream && region->by_step && !has_same_words (weaver, region);
  if (differ && !both_add_an_item (weaver, region))
    return FALSE;
  if (vc_range_length (region->lines[side]) > 0)
    {
      put_space (weaver);
      put_words (weaver, side, region->lines[side]);
    }
  if (differ)
    {
      Space space = space_before (weaver, VC_MERGE_STEP);
      g_string_append_len (weaver->out, space.text, (gssize) space.size);
      put_words (weaver, VC_MERGE_STEP, region->lines[VC_MERGE_STEP]);
      weaver->risk = vc_words_touch;
    }
  for (side = 0; side < VC_MERGE_SIDES; side++)
    weaver->next[side] = region->lines[side].end;
  return TRUE;
}

/* Would the words of @region run on from the other side's, as two endings of one file name do? */
static gboolean
would_fuse (const Weaver *weaver, const VcRegion *region)
{
  VcMergeSide side = region->by_upstream ? VC_MERGE_UPSTREAM : VC_MERGE_STEP;
  const VcWords *words = &weaver->of[side];
  const VcWord *first = vc_word_at (words, region->lines[side].start);
  return vc_range_length (region->lines[side]) > 0 && first->space == first->start
         && strchr (",;()[]{}", words->text[first->start]) == NULL;
}

static guint
kinds_in (const VcWords *words, VcLineRange range)
{
  static const char *const truths[] = { "on", "off", "true", "false", "yes", "no", NULL };
  guint kinds = 0;
  for (gsize i = range.start; i < range.end; i++)
    {
      g_autofree char *word = vc_words_text (words, (VcLineRange){ i, i + 1 });
      g_autofree char *lower = g_ascii_strdown (word, -1);
      if (g_ascii_isdigit (*word))
        kinds |= NUMBER;
      else if (g_strv_contains (truths, lower))
        kinds |= TRUTH;
      else if (strchr ("!=<>", *word) != NULL || strcmp (word, "not") == 0)
        kinds |= OPERATOR;
      else if (vc_is_name_char (*word))
        kinds |= NAME;
    }
  return kinds;
}

/* Are the two parts of one version, label or path, with no space or bracket between them? */
static gboolean
are_in_one_term (const VcWords *base, const VcRegion *above, const VcRegion *below)
{
  for (gsize i = above->lines[VC_MERGE_BASE].end; i <= below->lines[VC_MERGE_BASE].start; i++)
    {
      const VcWord *word = vc_word_at (base, i);
      gboolean is_between = i < below->lines[VC_MERGE_BASE].start;
      if (word->space != word->start
          || (is_between && strchr (",;|()[]{}", base->text[word->start]) != NULL))
        return FALSE;
    }
  return TRUE;
}

static void
note_risk (Weaver *weaver, const VcRegion *region, gboolean is_first)
{
  const VcWords *base = &weaver->of[VC_MERGE_BASE];
  if (region->by_upstream && region->by_step)
    return;
  VcMergeSide side = region->by_upstream ? VC_MERGE_UPSTREAM : VC_MERGE_STEP;
  weaver->changed[side] |= kinds_in (base, region->lines[VC_MERGE_BASE])
                           | kinds_in (&weaver->of[side], region->lines[side]);
  guint theirs = weaver->changed[VC_MERGE_UPSTREAM], ours = weaver->changed[VC_MERGE_STEP];
  if (weaver->risk != NULL)
    return;
  if (!is_first && region[-1].by_step != region->by_step
      && are_in_one_term (base, region - 1, region))
    weaver->risk = "the two sides changed parts of one term";
  else if ((theirs & ours & (NUMBER | OPERATOR)) != 0)
    weaver->risk = "both sides changed its numbers, or both how it compares";
  else if ((ours & TRUTH) != 0 && (theirs & NAME) != 0)
    weaver->risk = "the step turns something on or off, and upstream changed a name beside it";
}

static gboolean
weave (Weaver *weaver)
{
  const VcWords *base = &weaver->of[VC_MERGE_BASE];
  g_autoptr (GArray) upstream = vc_words_compare (base, &weaver->of[VC_MERGE_UPSTREAM]);
  g_autoptr (GArray) step = vc_words_compare (base, &weaver->of[VC_MERGE_STEP]);
  g_autoptr (GArray) regions = vc_regions_group (upstream, step, FALSE);
  for (guint i = 0; i < regions->len; i++)
    {
      const VcRegion *region = &g_array_index (regions, VcRegion, i);
      gboolean touches = i > 0 && vc_regions_touch (region - 1, region);
      if (touches && would_fuse (weaver, region))
        return FALSE;
      if (touches)
        weaver->risk = vc_words_touch;
      note_risk (weaver, region, i == 0);
      put_unchanged (weaver, region->lines[VC_MERGE_BASE].start);
      if (!put_region (weaver, region))
        return FALSE;
    }
  put_unchanged (weaver, base->count);
  put_space (weaver);
  return TRUE;
}

GBytes *
vc_words_merge (GBytes *const texts[VC_MERGE_SIDES], const char **risk)
{
  g_autoptr (GString) out = g_string_new (NULL);
  Weaver weaver = { .out = out };
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    weaver.of[side] = vc_words_of (texts[side]);
  gboolean woven = weave (&weaver);
  *risk = weaver.risk;
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    vc_words_clear (&weaver.of[side]);
  return woven ? g_string_free_to_bytes (g_steal_pointer (&out)) : NULL;
}
