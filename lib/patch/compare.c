/* The line diff. It numbers the lines of two files, has patch/match.h mark those that differ, and
 * groups the marks into hunks. */
#include "patch/lines.h"
#include "patch/match.h"

#include <string.h>

typedef struct
{
  const char *text;
  gsize size;
  guint hash;
} Line;

static guint
hash_line (gconstpointer line)
{
  return ((const Line *) line)->hash;
}

static gboolean
lines_are_equal (gconstpointer a, gconstpointer b)
{
  const Line *one = a, *other = b;
  return one->size == other->size && memcmp (one->text, other->text, one->size) == 0;
}

/* One of the two files. */
typedef struct
{
  Line *lines;
  GString *squeezed; /* in a loose comparison, the text of the lines without white space */
  guint *numbers;    /* equal lines have equal numbers */
  gboolean *marks;
  VcSequence sequence; /* `changed` is FALSE also before the first item and after the last */
} Side;

static void
side_clear (Side *side)
{
  g_free (side->lines);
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
  return (Line){ .text = out->str + start, .size = out->len - start };
}

/* @known maps each Line that was seen so far, in either file, to its number. */
static Side
side_of (const VcFile *file, gboolean loosely, GHashTable *known)
{
  g_autoptr (VcLines) lines = vc_lines_new (file);
  gsize count = vc_lines_count (lines);
  gsize room = loosely && file != NULL ? g_bytes_get_size (file->data) : 0;
  Side side = { .lines = g_new (Line, count + 1),
                .squeezed = g_string_sized_new (room + 1),
                .numbers = g_new (guint, count + 1),
                .marks = g_new0 (gboolean, count + 2) };
  side.sequence = (VcSequence){ side.numbers, (gssize) count, side.marks + 1 };
  for (gsize i = 0; i < count; i++)
    {
      Line *line = &side.lines[i];
      line->text = vc_lines_at (lines, i, &line->size);
      if (loosely)
        *line = squeeze (*line, side.squeezed);
      line->hash = vc_line_hash (line->text, line->size);
      side.numbers[i] = GPOINTER_TO_UINT (g_hash_table_lookup (known, line));
      if (side.numbers[i] == 0)
        {
          side.numbers[i] = g_hash_table_size (known) + 1;
          g_hash_table_insert (known, line, GUINT_TO_POINTER (side.numbers[i]));
        }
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

/* A run that ends with the line that comes before it can be one line higher, and mean the same. It
 * joins a run that it then touches. @other is kept at the same place in the other file. */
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
  g_autoptr (GHashTable) known = g_hash_table_new (hash_line, lines_are_equal);
  g_auto (Side) old = side_of (before, loosely, known);
  g_auto (Side) new = side_of (after, loosely, known);
  guint highest = g_hash_table_size (known);
  if (loosely)
    vc_match_rare_first (old.sequence, new.sequence, highest);
  else
    vc_match_shortest (old.sequence, new.sequence, highest);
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
