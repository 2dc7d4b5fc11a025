/* Text as words and the white space between them. A word is a run of letters, digits and
 * underscores, or any one other character. */
#pragma once

#include "merge/regions.h"

typedef struct
{
  gsize space; /* where the white space before it starts */
  gsize start, end;
} VcWord;

typedef struct
{
  const char *text; /* borrowed */
  GArray *list;     /* VcWords, and a last, empty one that holds the closing white space */
  gsize count;      /* without that one */
} VcWords;

VcWords vc_words_split (const char *text, gsize size);
VcWords vc_words_of (GBytes *text);
void vc_words_clear (VcWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcWords, vc_words_clear)

static inline const VcWord *
vc_word_at (const VcWords *words, gsize index)
{
  return &g_array_index (words->list, VcWord, index);
}

gboolean vc_is_name_char (char c);

/* Is the word at @index, which may be past the end, @text? */
gboolean vc_word_is (const VcWords *words, gsize index, const char *text);

guint64 vc_word_hash (const VcWords *words, gsize index);

/* The words in @range with the white space between them, as a new string. */
char *vc_words_text (const VcWords *words, VcLineRange range);

/* The differences as VcLineChanges, whose ranges count words. */
GArray *vc_words_compare (const VcWords *before, const VcWords *after);

/* @text without its white space, as a new string. */
char *vc_text_bare (const char *text, gsize size);

gboolean vc_texts_differ_only_in_spaces (GBytes *a, GBytes *b);

/* The same, but for white space that may have a meaning: that which splits a word, that in a
 * string, and with @by_indentation, the indentation of a statement. */
gboolean vc_texts_say_the_same (GBytes *a, GBytes *b, gboolean by_indentation);

/* Has it a letter or a digit? */
gboolean vc_text_has_words (const char *text, gsize size);

/* The words of a text in no order, for a quick comparison. */
typedef struct
{
  GArray *words;
  gsize weight; /* their bytes */
} VcWordBag;

VcWordBag vc_word_bag_of (const char *text, gsize size);
void vc_word_bag_clear (VcWordBag *bag);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcWordBag, vc_word_bag_clear)

/* How many bytes of words the two have in common. */
gsize vc_word_bags_shared (const VcWordBag *a, const VcWordBag *b);

/* That as a share of both, in percent. */
guint vc_word_bags_likeness (const VcWordBag *a, const VcWordBag *b);
guint vc_texts_likeness (GBytes *a, GBytes *b);
