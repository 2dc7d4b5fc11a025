#include "patch/match.h"

enum
{
  MIN_COST_LIMIT = 256,    /* a search may take this many steps, and more in a huge file */
  ALWAYS_COMMON = 1024,    /* an item that occurs this often is common in a file of any size */
  NEIGHBOURHOOD = 100,     /* how far to look at the items around a common one */
  MAX_PATIENCE_DEPTH = 64, /* patience is quadratic in this */
};

static VcSequence
part_of (VcSequence sequence, gssize start, gssize end)
{
  return (VcSequence){ sequence.items + start, end - start, sequence.changed + start };
}

static void
mark_all (VcSequence sequence)
{
  for (gssize i = 0; i < sequence.count; i++)
    sequence.changed[i] = TRUE;
}

static void
skip_same_start (VcSequence *old, VcSequence *new)
{
  gssize same = 0;
  while (same < old->count && same < new->count && old->items[same] == new->items[same])
    same++;
  *old = part_of (*old, same, old->count);
  *new = part_of (*new, same, new->count);
}

static void
skip_same_end (VcSequence *old, VcSequence *new)
{
  while (old->count > 0 && new->count > 0
         && old->items[old->count - 1] == new->items[new->count - 1])
    {
      old->count--;
      new->count--;
    }
}

/* A power of two near the square root. */
static gssize
rough_root (gssize number)
{
  gssize root = 1;
  for (; number > 0; number /= 4)
    root *= 2;
  return root;
}

/* Myers' search goes from both ends of the sequences at once, until the two fronts meet. */

typedef struct
{
  gssize old, new;
} Point;

/* How far one of the two searches has come. A diagonal is a point's `old` less its `new`. */
typedef struct
{
  gssize *reach; /* for each diagonal, the `old` of the furthest point; the index may be negative */
  gssize low, high; /* every second diagonal from one to the other is in use */
} Front;

typedef struct
{
  VcSequence old, new;
  Front forward, backward;
  gssize cost_limit;
} Search;

/* Takes in one more diagonal on each side, or one less at an edge. @behind is a reach that no
 * step will start from. */
static void
widen (Front *front, const Search *search, gssize behind)
{
  if (front->low > -search->new.count)
    front->reach[--front->low - 1] = behind;
  else
    front->low++;
  if (front->high < search->old.count)
    front->reach[++front->high + 1] = behind;
  else
    front->high--;
}

static gboolean
uses (const Front *front, gssize diagonal)
{
  return diagonal >= front->low && diagonal <= front->high && (diagonal - front->low) % 2 == 0;
}

/* Each of these two moves its front on by one change. It gives TRUE if the fronts meet there. */
static gboolean
step_forward (Search *search, Point *meeting)
{
  Front *front = &search->forward;
  widen (front, search, -1);
  for (gssize diagonal = front->high; diagonal >= front->low; diagonal -= 2)
    {
      gssize old = MAX (front->reach[diagonal - 1] + 1, front->reach[diagonal + 1]);
      while (old < search->old.count && old - diagonal < search->new.count
             && search->old.items[old] == search->new.items[old - diagonal])
        old++;
      front->reach[diagonal] = old;
      *meeting = (Point){ old, old - diagonal };
      if (uses (&search->backward, diagonal) && search->backward.reach[diagonal] <= old)
        return TRUE;
    }
  return FALSE;
}

static gboolean
step_backward (Search *search, Point *meeting)
{
  Front *front = &search->backward;
  widen (front, search, G_MAXSSIZE);
  for (gssize diagonal = front->high; diagonal >= front->low; diagonal -= 2)
    {
      gssize old = MIN (front->reach[diagonal - 1], front->reach[diagonal + 1] - 1);
      while (old > 0 && old - diagonal > 0
             && search->old.items[old - 1] == search->new.items[old - diagonal - 1])
        old--;
      front->reach[diagonal] = old;
      *meeting = (Point){ old, old - diagonal };
      if (uses (&search->forward, diagonal) && old <= search->forward.reach[diagonal])
        return TRUE;
    }
  return FALSE;
}

/* The point of @front that is furthest from @origin, with that distance. */
static Point
furthest (const Search *search, const Front *front, Point origin, gssize *distance)
{
  Point best = origin;
  *distance = -1;
  for (gssize diagonal = front->high; diagonal >= front->low; diagonal -= 2)
    {
      gssize old = CLAMP (front->reach[diagonal], MAX (diagonal, 0),
                          MIN (search->old.count, search->new.count + diagonal));
      gssize own = ABS (old - origin.old) + ABS (old - diagonal - origin.new);
      if (own > *distance)
        {
          *distance = own;
          best = (Point){ old, old - diagonal };
        }
    }
  return best;
}

/* A point on a shortest way through the two sequences, which start and end differently. If that
 * costs too much to find, it is the furthest point that was reached. */
static Point
find_middle (Search *search)
{
  Point end = { search->old.count, search->new.count };
  search->forward.low = search->forward.high = 0;
  search->forward.reach[0] = 0;
  search->backward.low = search->backward.high = end.old - end.new;
  search->backward.reach[end.old - end.new] = end.old;

  Point meeting = { 0, 0 };
  for (gssize cost = 0; cost < search->cost_limit; cost++)
    if (step_forward (search, &meeting) || step_backward (search, &meeting))
      return meeting;

  gssize from_start, from_end;
  Point ahead = furthest (search, &search->forward, (Point){ 0, 0 }, &from_start);
  Point back = furthest (search, &search->backward, end, &from_end);
  return from_end < from_start ? ahead : back;
}

static void
mark_by_halves (Search *search, VcSequence old, VcSequence new)
{
  for (;;)
    {
      skip_same_start (&old, &new);
      skip_same_end (&old, &new);
      if (old.count == 0 || new.count == 0)
        break;
      search->old = old;
      search->new = new;
      Point middle = find_middle (search);
      VcSequence olds[] = { part_of (old, 0, middle.old), part_of (old, middle.old, old.count) };
      VcSequence news[] = { part_of (new, 0, middle.new), part_of (new, middle.new, new.count) };

      /* Only the smaller half takes a call, so that the stack stays shallow. */
      gsize smaller = olds[0].count + news[0].count < olds[1].count + news[1].count ? 0 : 1;
      mark_by_halves (search, olds[smaller], news[smaller]);
      old = olds[1 - smaller];
      new = news[1 - smaller];
    }
  mark_all (old);
  mark_all (new);
}

static void
mark_by_search (VcSequence old, VcSequence new)
{
  gssize diagonals = old.count + new.count + 3;
  g_autofree gssize *reaches = g_new (gssize, 2 * diagonals);
  Search search = { .forward.reach = reaches + new.count + 1,
                    .backward.reach = reaches + diagonals + new.count + 1,
                    .cost_limit = MAX (rough_root (diagonals), MIN_COST_LIMIT) };
  mark_by_halves (&search, old, new);
}

/* Before the search, items that cannot or should not be paired are taken out. */

/* What is known of one number. A table of these has a row for each. */
typedef struct
{
  guint count[2]; /* how often it is in the old sequence, and in the new */
  guint last_new; /* its last place in the new one */
} Tally;

enum
{
  OLD,
  NEW,
};

/* Fills the rows of the items that the two sequences have. */
static void
count_items (Tally *table, VcSequence old, VcSequence new)
{
  for (gssize i = 0; i < old.count; i++)
    table[old.items[i]] = (Tally){ 0 };
  for (gssize i = 0; i < new.count; i++)
    table[new.items[i]] = (Tally){ .last_new = (guint) i };
  for (gssize i = 0; i < old.count; i++)
    table[old.items[i]].count[OLD]++;
  for (gssize i = 0; i < new.count; i++)
    table[new.items[i]].count[NEW]++;
}

/* How often the other sequence has an item. */
typedef enum
{
  NEVER,
  SELDOM,
  OFTEN,
} Frequency;

/* Is the common item at @index, such as an empty line, in the midst of items that are all new? To
 * pair it would cut one change into meaningless pieces. */
static gboolean
is_stranded (const Frequency *frequencies, gssize count, gssize index)
{
  gssize unpaired = 0, common = 0;
  for (gssize direction = -1; direction <= 1; direction += 2)
    {
      gssize unpaired_before = unpaired;
      for (gssize i = index;
           i >= 0 && i < count && ABS (i - index) <= NEIGHBOURHOOD && frequencies[i] != SELDOM;
           i += direction)
        if (frequencies[i] == NEVER)
          unpaired++;
        else
          common++;
      if (unpaired == unpaired_before)
        return FALSE;
    }
  return unpaired > 3 * common;
}

/* The items of a sequence that take part in the search. */
typedef struct
{
  VcSequence kept;
  guint *items;
  gssize *places; /* where each one is in the sequence */
} Candidates;

/* Marks the items of @sequence that are not worth a search, and gives the others. An item is
 * common if the @other side has it about as often as the square root of @whole_count. */
static Candidates
choose_candidates (VcSequence sequence, gssize whole_count, const Tally *table, int other)
{
  gssize often = MIN (rough_root (whole_count), ALWAYS_COMMON);
  g_autofree Frequency *frequencies = g_new0 (Frequency, sequence.count + 1);
  for (gssize i = 0; i < sequence.count; i++)
    {
      gssize count = table[sequence.items[i]].count[other];
      if (count > 0)
        frequencies[i] = count >= often ? OFTEN : SELDOM;
    }

  guint *items = g_new0 (guint, sequence.count + 1);
  gssize *places = g_new0 (gssize, sequence.count + 1);
  gssize kept = 0;
  for (gssize i = 0; i < sequence.count; i++)
    if (frequencies[i] == NEVER
        || (frequencies[i] == OFTEN && is_stranded (frequencies, sequence.count, i)))
      sequence.changed[i] = TRUE;
    else
      {
        items[kept] = sequence.items[i];
        places[kept++] = i;
      }
  return (Candidates){ { items, kept, g_new0 (gboolean, kept + 1) }, items, places };
}

/* Copies the marks back to @sequence, and frees the candidates. */
static void
finish_candidates (Candidates candidates, VcSequence sequence)
{
  for (gssize i = 0; i < candidates.kept.count; i++)
    sequence.changed[candidates.places[i]] = candidates.kept.changed[i];
  g_free (candidates.kept.changed);
  g_free (candidates.items);
  g_free (candidates.places);
}

/* @table has the counts of these two. */
static void
mark_shortest (VcSequence old, VcSequence new, const Tally *table)
{
  gssize old_count = old.count, new_count = new.count;
  skip_same_start (&old, &new);
  skip_same_end (&old, &new);
  Candidates olds = choose_candidates (old, old_count, table, NEW);
  Candidates news = choose_candidates (new, new_count, table, OLD);
  mark_by_search (olds.kept, news.kept);
  finish_candidates (olds, old);
  finish_candidates (news, new);
}

void
vc_match_shortest (VcSequence old, VcSequence new, guint highest)
{
  g_autofree Tally *table = g_new0 (Tally, (gsize) highest + 1);
  count_items (table, old, new);
  mark_shortest (old, new, table);
}

/* Patience. */

/* An item that each sequence has once. */
typedef struct
{
  Point place;
  gssize previous; /* the index of the pair before it in its chain, or -1 */
} Pair;

/* The Pairs, in the order of @old. */
static GArray *
find_pairs (VcSequence old, const Tally *table)
{
  GArray *pairs = g_array_new (FALSE, FALSE, sizeof (Pair));
  for (gssize i = 0; i < old.count; i++)
    {
      const Tally *tally = &table[old.items[i]];
      Pair pair = { { i, tally->last_new }, -1 };
      if (tally->count[OLD] == 1 && tally->count[NEW] == 1)
        g_array_append_val (pairs, pair);
    }
  return pairs;
}

/* Links the longest chain of pairs that are in order in both sequences, and gives its last. */
static gssize
chain_pairs (Pair *pairs, gssize count)
{
  /* ends[n] is the pair that ends a chain of n + 1 soonest. */
  g_autofree gssize *ends = g_new0 (gssize, count);
  gssize longest = 0;
  for (gssize i = 0; i < count; i++)
    {
      gssize low = 0, high = longest;
      while (low < high)
        {
          gssize middle = (low + high) / 2;
          if (pairs[ends[middle]].place.new < pairs[i].place.new)
            low = middle + 1;
          else
            high = middle;
        }
      pairs[i].previous = low > 0 ? ends[low - 1] : -1;
      ends[low] = i;
      longest = MAX (longest, low + 1);
    }
  return ends[longest - 1];
}

static void
mark_with_patience (VcSequence old, VcSequence new, Tally *table, guint depth)
{
  if (old.count == 0 || new.count == 0)
    {
      mark_all (old);
      mark_all (new);
      return;
    }
  count_items (table, old, new);
  g_autoptr (GArray) found = find_pairs (old, table);
  if (found->len == 0 || depth == MAX_PATIENCE_DEPTH)
    {
      mark_shortest (old, new, table);
      return;
    }

  /* The gaps between the chain's pairs are compared on their own, from the last to the first. */
  Pair *pairs = &g_array_index (found, Pair, 0);
  Point end = { old.count, new.count };
  for (gssize i = chain_pairs (pairs, found->len);; i = pairs[i].previous)
    {
      Point before = i >= 0 ? pairs[i].place : (Point){ -1, -1 };
      VcSequence old_gap = part_of (old, before.old + 1, end.old);
      VcSequence new_gap = part_of (new, before.new + 1, end.new);
      if (end.old < old.count)
        skip_same_end (&old_gap, &new_gap);
      skip_same_start (&old_gap, &new_gap);
      mark_with_patience (old_gap, new_gap, table, depth + 1);
      if (i < 0)
        break;
      end = before;
    }
}

void
vc_match_rare_first (VcSequence old, VcSequence new, guint highest)
{
  g_autofree Tally *table = g_new0 (Tally, (gsize) highest + 1);
  mark_with_patience (old, new, table, 0);
}
