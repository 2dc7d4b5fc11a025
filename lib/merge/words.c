#include "merge/words.h"

#include "base/text.h"

#include <string.h>

gboolean
vc_is_name_char (char c)
{
  return g_ascii_isalnum (c) || c == '_' || (guchar) c >= 0x80;
}

VcWords
vc_words_split (const char *text, gsize size)
{
  VcWords words = { text, g_array_new (FALSE, FALSE, sizeof (VcWord)), 0 };
  for (gsize at = 0;; words.count++)
    {
      VcWord word = { .space = at };
      while (at < size && g_ascii_isspace (text[at]))
        at++;
      word.start = at;
      while (at < size && vc_is_name_char (text[at]))
        at++;
      if (at == word.start && at < size)
        at++;
      word.end = at;
      g_array_append_val (words.list, word);
      if (word.start == size)
        return words;
    }
}

VcWords
vc_words_of (GBytes *text)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  return vc_words_split (data, size);
}

void
vc_words_clear (VcWords *words)
{
  g_clear_pointer (&words->list, g_array_unref);
}

gboolean
vc_word_is (const VcWords *words, gsize index, const char *text)
{
  if (index >= words->count)
    return FALSE;
  const VcWord *word = vc_word_at (words, index);
  return word->end - word->start == strlen (text)
         && memcmp (words->text + word->start, text, strlen (text)) == 0;
}

guint64
vc_word_hash (const VcWords *words, gsize index)
{
  const VcWord *word = vc_word_at (words, index);
  guint64 hash = 0;
  for (gsize at = word->start; at < word->end; at++)
    hash = hash * 131 + (guchar) words->text[at];
  return hash;
}

char *
vc_words_text (const VcWords *words, VcLineRange range)
{
  if (range.start == range.end)
    return g_strdup ("");
  gsize start = vc_word_at (words, range.start)->start;
  return g_strndup (words->text + start, vc_word_at (words, range.end - 1)->end - start);
}

static VcFile *
one_to_a_line (const VcWords *words)
{
  GString *text = g_string_new (NULL);
  for (gsize i = 0; i < words->count; i++)
    {
      const VcWord *word = vc_word_at (words, i);
      g_string_append_len (text, words->text + word->start, (gssize) (word->end - word->start));
      g_string_append_c (text, '\n');
    }
  return vc_file_new (VC_MODE_FILE, g_string_free_to_bytes (text));
}

GArray *
vc_words_compare (const VcWords *before, const VcWords *after)
{
  g_autoptr (VcFile) old = one_to_a_line (before);
  g_autoptr (VcFile) new = one_to_a_line (after);
  return vc_lines_compare (old, new, 0);
}

char *
vc_text_bare (const char *text, gsize size)
{
  char *bare = g_malloc (size + 1);
  gsize length = 0;
  for (gsize i = 0; i < size; i++)
    if (!g_ascii_isspace (text[i]) && text[i] != '\0')
      bare[length++] = text[i];
  bare[length] = '\0';
  return bare;
}

gboolean
vc_texts_differ_only_in_spaces (GBytes *a, GBytes *b)
{
  gsize left_size, right_size;
  const char *left_text = vc_text_of (a, &left_size);
  const char *right_text = vc_text_of (b, &right_size);
  g_autofree char *left = vc_text_bare (left_text, left_size);
  g_autofree char *right = vc_text_bare (right_text, right_size);
  return strcmp (left, right) == 0;
}

/* The white space before the word at @index, as a new string. */
static char *
space_before (const VcWords *words, gsize index)
{
  const VcWord *word = vc_word_at (words, index);
  return g_strndup (words->text + word->space, word->start - word->space);
}

/* The indentation in @space, or NULL if the word after it starts no line. */
static const char *
indentation_in (const char *space, gboolean is_first)
{
  const char *line_end = strrchr (space, '\n');
  if (line_end != NULL)
    return line_end + 1;
  return is_first ? space : NULL;
}

gboolean
vc_texts_say_the_same (GBytes *a, GBytes *b, gboolean by_indentation)
{
  g_auto (VcWords) left = vc_words_of (a);
  g_auto (VcWords) right = vc_words_of (b);
  if (left.count != right.count || !vc_texts_differ_only_in_spaces (a, b))
    return FALSE;
  gint64 depth = 0; /* of brackets, inside which a line only goes on with a statement */
  gboolean in_string = FALSE;
  for (gsize i = 0; i < left.count; i++)
    {
      g_autofree char *left_space = space_before (&left, i),
                      *right_space = space_before (&right, i);
      const char *left_indent = indentation_in (left_space, i == 0);
      const char *right_indent = indentation_in (right_space, i == 0);
      gboolean both_start_line = left_indent != NULL && right_indent != NULL;
      in_string = in_string && !both_start_line;
      if (vc_word_hash (&left, i) != vc_word_hash (&right, i)
          || (in_string && strcmp (left_space, right_space) != 0)
          || (by_indentation && both_start_line && depth <= 0
              && strcmp (left_indent, right_indent) != 0))
        return FALSE;
      in_string ^= vc_word_is (&left, i, "\"");
      depth += vc_word_is (&left, i, "(") + vc_word_is (&left, i, "[");
      depth -= vc_word_is (&left, i, ")") + vc_word_is (&left, i, "]");
    }
  return TRUE;
}

gboolean
vc_text_has_words (const char *text, gsize size)
{
  for (gsize i = 0; i < size; i++)
    if (g_ascii_isalnum (text[i]))
      return TRUE;
  return FALSE;
}

/* A word in a bag is its hash, with its length in the low bits. */
#define LENGTH_BITS 16
#define LENGTH_MASK ((1U << LENGTH_BITS) - 1)

static int
compare_words (gconstpointer a, gconstpointer b)
{
  guint64 left = *(const guint64 *) a, right = *(const guint64 *) b;
  return (left > right) - (left < right);
}

VcWordBag
vc_word_bag_of (const char *text, gsize size)
{
  g_auto (VcWords) words = vc_words_split (text, size);
  VcWordBag bag = { g_array_sized_new (FALSE, FALSE, sizeof (guint64), (guint) words.count), 0 };
  for (gsize i = 0; i < words.count; i++)
    {
      const VcWord *word = vc_word_at (&words, i);

      guint64 length = MIN (word->end - word->start, LENGTH_MASK);
      guint64 packed = vc_word_hash (&words, i) << LENGTH_BITS | length;
      g_array_append_val (bag.words, packed);
      bag.weight += length;
    }
  g_array_sort (bag.words, compare_words);
  return bag;
}

void
vc_word_bag_clear (VcWordBag *bag)
{
  g_clear_pointer (&bag->words, g_array_unref);
}

gsize
vc_word_bags_shared (const VcWordBag *a, const VcWordBag *b)
{
  gsize shared = 0;
  for (guint i = 0, j = 0; i < a->words->len && j < b->words->len;)
    {
      guint64 left = g_array_index (a->words, guint64, i);
      guint64 right = g_array_index (b->words, guint64, j);
      shared += left == right ? left & LENGTH_MASK : 0;
      i += left <= right;
      j += right <= left;
    }
  return shared;
}

guint
vc_word_bags_likeness (const VcWordBag *a, const VcWordBag *b)
{
  gsize weight = a->weight + b->weight;
  return weight == 0 ? 100 : (guint) (200 * vc_word_bags_shared (a, b) / weight);
}

guint
vc_texts_likeness (GBytes *a, GBytes *b)
{
  gsize left_size, right_size;
  const char *left_text = vc_text_of (a, &left_size);
  const char *right_text = vc_text_of (b, &right_size);
  g_auto (VcWordBag) left = vc_word_bag_of (left_text, left_size);
  g_auto (VcWordBag) right = vc_word_bag_of (right_text, right_size);
  return vc_word_bags_likeness (&left, &right);
}
