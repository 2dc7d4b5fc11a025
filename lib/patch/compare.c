/* The line diff. It numbers the lines of two files, has patch/match.h mark those that differ, and
 * groups the marks into hunks. */
#include "patch/lines.h"
#include "patch/match.h"

#include <string.h>

typedef struct
{
  const char *text;
  gsize size;
} Line;

/* Gives equal lines equal numbers, from 1. That is most of a diff's work, so the table is made
 * at its full size at once, which GHashTable cannot do. */
typedef struct
{
  Line *lines; /* by number */
  guint highest;
  guint *slots; /* a number is at its line's hash, or in the first free slot after that */
  gsize mask;   /* the count of slots, a power of two, less one */
} Numbering;

static Numbering
numbering_for (gsize count)
{
  gsize slots = (gsize) 2 << g_bit_storage (count);
  return (Numbering){ g_new0 (Line, count + 1), 0, g_new0 (guint, slots), slots - 1 };
}

static void
numbering_clear (Numbering *numbering)
{
  g_free (numbering->lines);
  g_free (numbering->slots);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Numbering, numbering_clear)

static gboolean
has_number (const Numbering *numbering, Line line, guint number)
{
  Line known = numbering->lines[number];
  return known.size == line.size && memcmp (known.text, line.text, line.size) == 0;
}

/* @previous is the number of the line before. In the second file, most lines have the number after
 * that, so it is tried first. */
static guint
number_of (Numbering *numbering, Line line, guint previous)
{
  if (previous < numbering->highest && has_number (numbering, line, previous + 1))
    return previous + 1;
  gsize slot = vc_line_hash (line.text, line.size) & numbering->mask;
  for (; numbering->slots[slot] != 0; slot = (slot + 1) & numbering->mask)
    if (has_number (numbering, line, numbering->slots[slot]))
      return numbering->slots[slot];
  numbering->lines[++numbering->highest] = line;
  numbering->slots[slot] = numbering->highest;
  return numbering->highest;
}

/* One of the two files. */
typedef struct
{
  GString *squeezed; /* in a loose comparison, the text of the lines without white space */
  guint *numbers;
  gboolean *marks;
  VcSequence sequence; /* `changed` is FALSE also before the first item and after the last */
} Side;

static void
side_clear (Side *side)
{
  g_string_free (side->squeezed, TRUE);
  g_free (side->numbers);
  g_free (side->marks);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Side, side_clear)

/* Copies @line less its white space to the end of @out, which has room for it. */
static Line
squeeze (Line line, GString *out)
{
  gsize start = out->len;
  for (gsize i = 0; i < line.size; i++)
    if (!g_ascii_isspace (line.text[i]))
      g_string_append_c (out, line.text[i]);
  return (Line){ out->str + start, out->len - start };
}

static Side
side_of (const VcFile *file, const VcLines *lines, gboolean loosely, Numbering *numbering)
{
  gsize count = vc_lines_count (lines);
  gsize room = loosely && file != NULL ? g_bytes_get_size (file->data) : 0;
  Side side = { .squeezed = g_string_sized_new (room + 1),
                .numbers = g_new (guint, count + 1),
                .marks = g_new0 (gboolean, count + 2) };
  side.sequence = (VcSequence){ side.numbers, (gssize) count, side.marks + 1 };
  for (gsize i = 0; i < count; i++)
    {
      Line line;
      line.text = vc_lines_at (lines, i, &line.size);
      if (loosely)
        line = squeeze (line, side.squeezed);
      side.numbers[i] = number_of (numbering, line, i > 0 ? side.numbers[i - 1] : 0);
    }
  return side;
}

/* The changed lines between two unchanged ones. There may be none. The runs of the two files
 * correspond, one for one. */
typedef struct
{
  VcSequence in;
  gssize start, end;
} Run;

static void
grow_down (Run *run)
{
  while (run->in.changed[run->end])
    run->end++;
}

static void
grow_up (Run *run)
{
  while (run->in.changed[run->start - 1])
    run->start--;
}

static Run
first_run (VcSequence sequence)
{
  Run run = { sequence, 0, 0 };
  grow_down (&run);
  return run;
}

static gboolean
go_to_next (Run *run)
{
  if (run->end == run->in.count)
    return FALSE;
  run->start = run->end = run->end + 1;
  grow_down (run);
  return TRUE;
}

static void
go_to_previous (Run *run)
{
  run->start = run->end = run->start - 1;
  grow_up (run);
}

/* If a run ends with the same line that comes just before it, the run can move up one line and mean
 * the same. It joins any run that it then touches. @other is kept at the matching place in the
 * other file. */
static gboolean
slide_up (Run *run, Run *other)
{
  if (run->start == 0 || run->in.items[run->start - 1] != run->in.items[run->end - 1])
    return FALSE;
  run->in.changed[--run->start] = TRUE;
  run->in.changed[--run->end] = FALSE;
  grow_up (run);
  go_to_previous (other);
  return TRUE;
}

static gboolean
slide_down (Run *run, Run *other)
{
  if (run->end == run->in.count || run->in.items[run->start] != run->in.items[run->end])
    return FALSE;
  run->in.changed[run->start++] = FALSE;
  run->in.changed[run->end++] = TRUE;
  grow_down (run);
  go_to_next (other);
  return TRUE;
}

/* Joins @run to all that it can reach. It then goes to the lowest place that faces a change in the
 * other file or, if there is none, to the lowest of all. */
static void
settle_run (Run *run, Run *other)
{
  gboolean can_face_a_change;
  gssize length;
  do
    {
      length = run->end - run->start;
      while (slide_up (run, other))
        continue;
      can_face_a_change = other->end > other->start;
      while (slide_down (run, other))
        can_face_a_change |= other->end > other->start;
    }
  while (length != run->end - run->start);
  while (can_face_a_change && other->end == other->start && slide_up (run, other))
    continue;
}

static void
settle_runs (VcSequence sequence, VcSequence other_sequence)
{
  Run run = first_run (sequence), other = first_run (other_sequence);
  do
    if (run.end > run.start)
      settle_run (&run, &other);
  while (go_to_next (&run) && go_to_next (&other));
}

static VcLineRange
with_context (const Run *run, guint context)
{
  return (VcLineRange){ (gsize) MAX (run->start - (gssize) context, 0),
                        (gsize) MIN (run->end + (gssize) context, run->in.count) };
}

static GArray *
hunks_of (VcSequence old_sequence, VcSequence new_sequence, guint context)
{
  GArray *hunks = g_array_new (FALSE, FALSE, sizeof (VcLineChange));
  Run old = first_run (old_sequence), new = first_run (new_sequence);
  do
    {
      if (old.end == old.start && new.end == new.start)
        continue;
      VcLineChange hunk = { with_context (&old, context), with_context (&new, context) };
      VcLineChange *last
          = hunks->len > 0 ? &g_array_index (hunks, VcLineChange, hunks->len - 1) : NULL;
      if (last != NULL && hunk.before.start <= last->before.end)
        {
          last->before.end = hunk.before.end;
          last->after.end = hunk.after.end;
        }
      else
        g_array_append_val (hunks, hunk);
    }
  while (go_to_next (&old) && go_to_next (&new));
  return hunks;
}

static GArray *
compare (const VcFile *before, const VcFile *after, guint context, gboolean loosely)
{
  g_autoptr (VcLines) old_lines = vc_lines_new (before);
  g_autoptr (VcLines) new_lines = vc_lines_new (after);
  g_auto (Numbering) numbering
      = numbering_for (vc_lines_count (old_lines) + vc_lines_count (new_lines));
  g_auto (Side) old = side_of (before, old_lines, loosely, &numbering);
  g_auto (Side) new = side_of (after, new_lines, loosely, &numbering);
  if (loosely)
    vc_match_rare_first (old.sequence, new.sequence, numbering.highest);
  else
    vc_match_shortest (old.sequence, new.sequence, numbering.highest);
  settle_runs (old.sequence, new.sequence);
  settle_runs (new.sequence, old.sequence);
  return hunks_of (old.sequence, new.sequence, context);
}

GArray *
vc_lines_compare (const VcFile *before, const VcFile *after, guint context)
{
  return compare (before, after, context, FALSE);
}

GArray *
vc_lines_compare_loosely (const VcFile *before, const VcFile *after)
{
  return compare (before, after, 0, TRUE);
}
