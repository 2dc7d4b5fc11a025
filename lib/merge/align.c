#include "merge/align.h"

#include "merge/words.h"

#include <string.h>

/* A block with more pairs of an old and a new line than this stays one change. */
#define MAX_PAIRS 250000

typedef struct
{
  VcLines *before, *after;
  GArray *changes;
} Aligner;

static void
add (const Aligner *aligner, VcLineRange before, VcLineRange after)
{
  VcLineChange change = { before, after };
  if (vc_range_length (before) + vc_range_length (after) > 0)
    g_array_append_val (aligner->changes, change);
}

/* Notes that the line @old became the line @new, unless they are the same. */
static void
add_pair (const Aligner *aligner, gsize old, gsize new)
{
  gsize old_size, new_size;
  const char *old_text = vc_lines_at (aligner->before, old, &old_size);
  const char *new_text = vc_lines_at (aligner->after, new, &new_size);
  if (old_size != new_size || memcmp (old_text, new_text, old_size) != 0)
    add (aligner, (VcLineRange){ old, old + 1 }, (VcLineRange){ new, new + 1 });
}

static GArray *
bags_of (const VcLines *lines, VcLineRange range)
{
  GArray *bags = g_array_new (FALSE, FALSE, sizeof (VcWordBag));
  g_array_set_clear_func (bags, (GDestroyNotify) vc_word_bag_clear);
  for (gsize i = range.start; i < range.end; i++)
    {
      gsize size;
      const char *text = vc_lines_at (lines, i, &size);
      VcWordBag bag = vc_word_bag_of (text, size);
      g_array_append_val (bags, bag);
    }
  return bags;
}

/* What it is worth to pair two lines; 0 if they are not alike. */
static guint
worth (const VcWordBag *old, const VcWordBag *new)
{
  guint likeness = vc_word_bags_likeness (old, new);
  return likeness >= VC_ALIKE ? (guint) vc_word_bags_shared (old, new) * likeness + 1 : 0;
}

/* Pairs the lines of @block, in order, so that the pairs are worth the most. */
static void
add_block (const Aligner *aligner, const VcLineChange *block)
{
  gsize rows = vc_range_length (block->before), columns = vc_range_length (block->after);
  if (rows == 0 || columns == 0 || rows > MAX_PAIRS / columns)
    {
      add (aligner, block->before, block->after);
      return;
    }
  g_autoptr (GArray) old = bags_of (aligner->before, block->before);
  g_autoptr (GArray) new = bags_of (aligner->after, block->after);

  /* best[i * width + j] is the most that the lines from i and from j on are worth. */
  gsize width = columns + 1;
  g_autofree guint64 *best = g_new0 (guint64, (rows + 1) * width);
  for (gsize i = rows; i-- > 0;)
    for (gsize j = columns; j-- > 0;)
      {
        guint pair = worth (&g_array_index (old, VcWordBag, i), &g_array_index (new, VcWordBag, j));
        guint64 unpaired = MAX (best[(i + 1) * width + j], best[i * width + j + 1]);
        best[i * width + j] = MAX (unpaired, pair > 0 ? best[(i + 1) * width + j + 1] + pair : 0);
      }

  VcLineChange gap = *block;
  for (gsize i = 0, j = 0; i < rows && j < columns;)
    if (best[i * width + j] == best[(i + 1) * width + j])
      i++;
    else if (best[i * width + j] == best[i * width + j + 1])
      j++;
    else
      {
        gsize old_line = block->before.start + i++, new_line = block->after.start + j++;
        add (aligner, (VcLineRange){ gap.before.start, old_line },
             (VcLineRange){ gap.after.start, new_line });
        add_pair (aligner, old_line, new_line);
        gap.before.start = old_line + 1;
        gap.after.start = new_line + 1;
      }
  add (aligner, gap.before, gap.after);
}

GArray *
vc_lines_align (const VcFile *before, const VcFile *after)
{
  g_autoptr (VcLines) old_lines = vc_lines_new (before);
  g_autoptr (VcLines) new_lines = vc_lines_new (after);
  g_autoptr (GArray) blocks = vc_lines_compare_loosely (before, after);
  const Aligner aligner
      = { old_lines, new_lines, g_array_new (FALSE, FALSE, sizeof (VcLineChange)) };
  gsize old = 0, new = 0;
  for (guint i = 0; i <= blocks->len; i++)
    {
      const VcLineChange *block = i < blocks->len ? &g_array_index (blocks, VcLineChange, i) : NULL;
      while (old < (block != NULL ? block->before.start : vc_lines_count (old_lines)))
        add_pair (&aligner, old++, new ++);
      if (block == NULL)
        break;
      add_block (&aligner, block);
      old = block->before.end;
      new = block->after.end;
    }
  return aligner.changes;
}
