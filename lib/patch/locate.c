#include "patch/locate.h"

#include <string.h>

/* How many of a file's hunks may have the whole file searched for their function. */
#define MAX_HEADINGS_SOUGHT 64

/* One side of a hunk, as it is looked for at some fuzz. */
typedef struct
{
  VcNeedle needle;
  guint skipped; /* leading lines that the fuzz leaves out */
  gint64 reach;  /* how far from the expected line it still counts; -1 for nowhere */
  VcMatch match;
} Probe;

typedef struct
{
  const VcLocator *locator;
  const VcHunk *hunk;
  VcSpot spot;
  VcLinePlace near;
  GArray *sides[2];
  gboolean unbound; /* less context after the hunk than before does not tie it to the end */
} Search;

GArray *
vc_hunk_side (const VcHunk *hunk, VcSide side)
{
  GArray *lines = g_array_sized_new (FALSE, FALSE, sizeof (VcHunkLine), hunk->count[side] + 1);
  for (guint i = 0; i < hunk->lines->len; i++)
    if (VC_LINE_IS_ON (&g_array_index (hunk->lines, VcHunkLine, i), side))
      g_array_append_val (lines, g_array_index (hunk->lines, VcHunkLine, i));
  return lines;
}

/* A hunk that has both LF and CRLF is probably changing line ends, so they must match exactly. */
static gboolean
has_one_line_end (const VcHunk *hunk)
{
  gboolean seen[2] = { FALSE, FALSE };
  for (guint i = 0; i < hunk->lines->len - hunk->padded; i++)
    {
      const VcHunkLine *line = &g_array_index (hunk->lines, VcHunkLine, i);
      if (!line->unended && line->size > 0)
        seen[vc_line_has_cr (line)] = TRUE;
      else if (!line->unended && line->sign != ' ')
        seen[FALSE] = TRUE;
    }
  return !seen[FALSE] || !seen[TRUE];
}

static VcSpot
measure (const VcLocator *locator, const VcHunk *hunk)
{
  const VcHunkLine *lines = &g_array_index (hunk->lines, VcHunkLine, 0);
  VcSpot spot = { .expected = hunk->start[locator->from] + locator->shift };
  while (lines[spot.lead].sign == ' ')
    spot.lead++;
  while (lines[hunk->lines->len - 1 - spot.trail].sign == ' ')
    spot.trail++;
  spot.loose = locator->rules->normalises || (locator->rules->loose && has_one_line_end (hunk));
  return spot;
}

/* As in GNU patch, fuzz first uses up the difference between the two amounts of context. */
static Probe
probe_for (const Search *search, VcSide side, guint fuzz)
{
  const VcSpot *spot = &search->spot;
  const VcLocator *locator = search->locator;
  gint64 context = MAX (spot->lead, spot->trail);
  gint64 front = (gint64) fuzz + spot->lead - context;
  gint64 back = (gint64) fuzz + spot->trail - context;
  Probe probe = { .skipped = (guint) MAX (front, 0), .reach = G_MAXINT64 };
  probe.needle = (VcNeedle){
    .lines = &g_array_index (search->sides[side], VcHunkLine, probe.skipped),
    .count = search->sides[side]->len - probe.skipped - (guint) MAX (back, 0),
    .loose = spot->loose,
  };

  gboolean first = search->hunk->start[locator->from] == 0;
  if (locator->rules->anchor == VC_ANCHOR_UNEVEN)
    {
      probe.needle.at_start = first && front < 0;
      probe.needle.at_end = back < 0 && !search->unbound;
    }
  else if (locator->rules->anchor == VC_ANCHOR_BARE)
    {
      probe.needle.at_start = first;
      probe.needle.at_end = spot->trail == 0;
    }
  /* A line with no newline can only be put at the end. */
  const GArray *other = search->sides[VC_OTHER_SIDE (side)];
  if (spot->trail == 0 && other->len > 0
      && g_array_index (other, VcHunkLine, other->len - 1).unended)
    probe.needle.at_end = TRUE;
  return probe;
}

/* The patched side. The shorter it is, the less a match far from the expected line proves. */
static Probe
done_probe_for (const Search *search, guint fuzz)
{
  const VcSpot *spot = &search->spot;
  VcSide side = VC_OTHER_SIDE (search->locator->from);
  Probe probe = probe_for (search, side, fuzz);
  guint added = search->sides[side]->len - spot->lead - spot->trail;
  guint lead = spot->lead - probe.skipped;
  guint trail = probe.needle.count - lead - added;
  guint least = MIN (lead + probe.needle.at_start * 2, trail + probe.needle.at_end * 2);
  gboolean inserts = search->sides[search->locator->from]->len == 0;

  if (added == 0 && (probe.needle.count == 0 || (fuzz > 0 && least == 0)))
    probe.reach = -1;
  else if (inserts || (fuzz > 0 && least < (added > 0 ? 1 : 2)))
    probe.reach = 0;
  /* Added lines are evidence on their own, even if more lines follow them in the file by now. */
  if (added > 0 && search->sides[side]->len > search->sides[search->locator->from]->len)
    probe.needle.at_start = probe.needle.at_end = FALSE;
  return probe;
}

static gint64
line_of (const Probe *probe)
{
  return probe->match.place.line - probe->skipped;
}

/* Finds the match of @probe that is nearest to the expected line, within @limit lines of it. It
 * looks in ever wider circles, so that a near match costs little in a large file. */
static void
look_for (const Search *search, Probe *probe, gint64 limit)
{
  gboolean whole = FALSE;
  limit = MIN (limit, probe->reach);
  for (gint64 radius = 0; !whole && radius <= limit; radius = radius * 4 + probe->needle.count + 16)
    {
      VcSearchRange range = { search->locator->floor, search->near,
                              search->spot.expected + probe->skipped, radius };
      probe->match = vc_haystack_find (search->locator->haystack, &probe->needle, &range, &whole);
      probe->match.found &= probe->match.distance <= probe->reach;
    }
}

static gboolean
covers (const Probe *outer, const Probe *inner)
{
  gint64 lead = inner->match.place.line - outer->match.place.line;
  return lead >= 0 && lead + inner->needle.count <= outer->needle.count;
}

/* The file shows both sides of the hunk. */
static VcSpotKind
weigh (const Probe *todo, const Probe *done)
{
  gint64 to_todo = todo->match.distance;
  gint64 to_done = done->match.distance;
  if ((to_todo == 0) != (to_done == 0) && todo->needle.count > 0)
    return to_todo == 0 ? VC_SPOT_TODO : VC_SPOT_DONE;
  /* Where one side is a part of the other, the longer is the better evidence. */
  if (covers (todo, done))
    return covers (done, todo) ? VC_SPOT_EITHER : VC_SPOT_TODO;
  if (covers (done, todo) || todo->needle.count == 0)
    return VC_SPOT_DONE;
  /* The nearer match could just as well be the wrong one. */
  return VC_SPOT_BOTH_WAYS;
}

static void
settle (Search *search, const Probe *todo, const Probe *done)
{
  VcSpot *spot = &search->spot;
  gboolean careful = search->locator->rules->careful;
  if (todo->match.found && done->match.found && careful)
    spot->kind = weigh (todo, done);
  else if (todo->match.found || done->match.found)
    spot->kind = todo->match.found ? VC_SPOT_TODO : VC_SPOT_DONE;
  else
    return;

  const Probe *chosen = spot->kind == VC_SPOT_DONE ? done : todo;
  spot->line = line_of (chosen);
  spot->rival = line_of (done);
  spot->change
      = vc_haystack_seek (search->locator->haystack, chosen->match.place, spot->line + spot->lead);
  if (spot->kind == VC_SPOT_TODO && todo->match.rival >= 0 && careful)
    {
      spot->kind = VC_SPOT_AMBIGUOUS;
      spot->rival = todo->match.rival - todo->skipped;
    }
}

/* Finds each side at the least fuzz that it needs. */
static void
find_with_fuzz (Search *search)
{
  const VcLocator *locator = search->locator;
  guint most = MIN (locator->fuzz, MAX (search->spot.lead, search->spot.trail));
  Probe probes[2] = { 0 };
  guint needed[2] = { 0, 0 };
  for (guint i = 0; i < 2; i++)
    while (!probes[i].match.found && needed[i] < most)
      {
        needed[i]++;
        probes[i] = i == 0 ? probe_for (search, locator->from, needed[i])
                           : done_probe_for (search, needed[i]);
        look_for (search, &probes[i], G_MAXINT64);
      }
  settle (search, &probes[0], &probes[1]);
  search->spot.fuzz = needed[search->spot.kind == VC_SPOT_DONE];
}

/* A hunk with no context and an empty side: that side is found everywhere. */
static void
judge_bare (Search *search, const Probe *todo, const Probe *done)
{
  VcSpot *spot = &search->spot;
  if (spot->kind == VC_SPOT_NONE && done->needle.count == 0 && search->near.line == spot->expected
      && search->near.line >= search->locator->floor.line
      && !vc_haystack_is_spent (search->locator->haystack))
    {
      spot->kind = VC_SPOT_DONE;
      spot->line = spot->expected;
      spot->change = search->near;
    }
  else if (spot->kind == VC_SPOT_TODO || spot->kind == VC_SPOT_AMBIGUOUS
           || spot->kind == VC_SPOT_BOTH_WAYS)
    spot->doubtful = todo->needle.count == 0 || todo->match.distance > 0;
}

/* Looks for both sides without fuzz. @probes gets the unpatched one, then the patched one. */
static void
find_exactly (Search *search, Probe *probes)
{
  const VcLocator *locator = search->locator;
  probes[0] = probe_for (search, locator->from, 0);
  probes[1] = done_probe_for (search, 0);
  /* If one side is exactly at the hunk's line number, that decides. Otherwise the whole file is
   * searched. */
  look_for (search, &probes[0], locator->rules->careful ? 0 : G_MAXINT64);
  if (locator->rules->careful || !probes[0].match.found)
    look_for (search, &probes[1], 0);
  if (!probes[0].match.found && !probes[1].match.found)
    {
      look_for (search, &probes[0], G_MAXINT64);
      look_for (search, &probes[1], G_MAXINT64);
      /* A search that hit its limit may have missed a match that would make this one doubtful. */
      if (locator->rules->careful && vc_haystack_is_spent (locator->haystack))
        return;
    }
  settle (search, &probes[0], &probes[1]);
}

/* The line of another match of @probe than the one that it has, or -1. */
static gint64
other_match (const Search *search, const Probe *probe)
{
  VcHaystack *haystack = search->locator->haystack;
  VcLinePlace from = search->locator->floor;
  for (;;)
    {
      gboolean whole;
      VcSearchRange below = { from, from, from.line, (gint64) haystack->size };
      VcMatch match = vc_haystack_find (haystack, &probe->needle, &below, &whole);
      if (!match.found)
        return -1;
      if (match.place.line != probe->match.place.line)
        return match.place.line;
      from = vc_haystack_seek (haystack, match.place, match.place.line + 1);
    }
}

/* Would the file still show the unpatched side at @todo once the hunk is applied there? So it does
 * if the hunk removes some of many equal lines. */
static gboolean
would_fit_again (const Search *search, const Probe *todo)
{
  const VcNeedle *old = &todo->needle;
  const GArray *new = search->sides[VC_OTHER_SIDE (search->locator->from)];
  if (old->count <= new->len)
    return FALSE;
  for (guint i = 0; i < new->len; i++)
    if (!vc_line_equal (&old->lines[i], &g_array_index (new, VcHunkLine, i), old->loose))
      return FALSE;
  VcNeedle rest = { old->lines + new->len, old->count - new->len, .loose = old->loose };
  VcLinePlace place = todo->match.place;
  VcSearchRange after = { place, place, place.line + old->count, 0 };
  gboolean whole;
  return vc_haystack_find (search->locator->haystack, &rest, &after, &whole).found;
}

/* Where the hunk goes if it need not end the file: at the line that it names, or at the only place
 * that has its lines. */
static VcSpot
find_unbound (const Search *bound)
{
  Search search = *bound;
  search.spot = measure (search.locator, search.hunk);
  search.unbound = TRUE;
  Probe probes[2];
  find_exactly (&search, probes);
  VcSpot spot = search.spot;
  if (spot.kind == VC_SPOT_TODO && would_fit_again (&search, &probes[0]))
    spot.kind = VC_SPOT_ENDLESS;
  if ((spot.kind != VC_SPOT_TODO && spot.kind != VC_SPOT_DONE) || spot.line == spot.expected)
    return spot;
  spot.rival = other_match (&search, &probes[spot.kind == VC_SPOT_DONE]);
  if (spot.rival >= 0)
    spot.kind = VC_SPOT_AMBIGUOUS;
  else if (vc_haystack_is_spent (search.locator->haystack))
    spot.kind = VC_SPOT_NONE;
  return spot;
}

gboolean
vc_spot_is_decided (const VcSpot *spot)
{
  return spot->kind == VC_SPOT_TODO || spot->kind == VC_SPOT_DONE || spot->kind == VC_SPOT_EITHER;
}

static gboolean
ends_file (const Search *search, VcSide shown)
{
  const VcHaystack *haystack = search->locator->haystack;
  gint64 end = search->spot.line + search->hunk->count[shown];
  return vc_haystack_seek (haystack, search->spot.change, end).offset == haystack->size;
}

/* A hunk with less context after it than before was either made at the end of a file or trimmed by
 * hand. GNU patch assumes the former, and git the latter. So far, the spot is the one that GNU
 * patch would choose. */
static void
weigh_uneven (Search *search)
{
  VcSpot *spot = &search->spot;
  if (vc_spot_is_decided (spot) && spot->line == spot->expected)
    return;
  VcSpot other = find_unbound (search);
  if (spot->kind == VC_SPOT_NONE)
    {
      if (!vc_spot_is_decided (&other))
        find_with_fuzz (search);
      if (spot->kind == VC_SPOT_NONE)
        *spot = other;
      return;
    }

  gboolean at_its_line = vc_spot_is_decided (&other) && other.line == other.expected;
  if (spot->kind == VC_SPOT_TODO && at_its_line)
    {
      spot->kind = other.kind == VC_SPOT_DONE ? VC_SPOT_BOTH_WAYS : VC_SPOT_AMBIGUOUS;
      spot->rival = other.line;
    }
  else if (spot->kind == VC_SPOT_DONE
           && ((at_its_line && other.kind == VC_SPOT_TODO)
               || (other.kind == VC_SPOT_BOTH_WAYS
                   && !ends_file (search, VC_OTHER_SIDE (search->locator->from)))))
    {
      spot->kind = VC_SPOT_BOTH_WAYS;
      spot->rival = spot->line;
      spot->line = other.line;
    }
}

typedef enum
{
  HEADING_UNKNOWN,
  HEADING_SAME,
  HEADING_OTHER,
} Heading;

/* Compares the hunk's heading with the one that `diff -p` would give a hunk at @place: the last
 * line before it that starts with a letter, "_" or "$". It looks no further back than @limit. */
static Heading
heading_at (const Search *search, VcLinePlace place, gint64 limit)
{
  const VcHaystack *haystack = search->locator->haystack;
  const VcHunkLine *heading = &search->hunk->heading;
  while (place.line > limit)
    {
      place = vc_haystack_seek (haystack, place, place.line - 1);
      const char *text = haystack->text + place.offset;
      if (!g_ascii_isalpha (*text) && *text != '_' && *text != '$')
        continue;
      gboolean is_same = haystack->size - place.offset >= heading->size
                         && memcmp (text, heading->text, heading->size) == 0;
      return is_same ? HEADING_SAME : HEADING_OTHER;
    }
  return HEADING_UNKNOWN;
}

/* A hunk that has moved was written for another version, so the nearest match may only look like
 * the right place. That shows if the hunk also fits elsewhere, in the function that its heading
 * names. */
static void
doubt_by_heading (Search *search, const Probe *todo)
{
  VcHaystack *haystack = search->locator->haystack;
  VcLinePlace from = search->locator->floor;
  if (search->spot.line == search->hunk->start[search->locator->from]
      || haystack->headings_sought == MAX_HEADINGS_SOUGHT
      || heading_at (search, todo->match.place, from.line) != HEADING_OTHER)
    return;
  haystack->headings_sought++;
  guint64 scanned = haystack->scanned;
  for (gint64 limit = from.line;;)
    {
      gboolean whole;
      VcSearchRange below = { from, from, from.line, (gint64) haystack->size };
      VcMatch match = vc_haystack_find (haystack, &todo->needle, &below, &whole);
      if (!match.found)
        break;
      if (heading_at (search, match.place, limit) == HEADING_SAME)
        {
          search->spot.kind = VC_SPOT_ELSEWHERE;
          search->spot.rival = match.place.line;
          break;
        }
      limit = match.place.line;
      from = vc_haystack_seek (haystack, match.place, limit + 1);
    }
  haystack->scanned = scanned;
}

VcSpot
vc_locator_find (const VcLocator *locator, const VcHunk *hunk)
{
  g_autoptr (GArray) old = vc_hunk_side (hunk, VC_OLD);
  g_autoptr (GArray) new = vc_hunk_side (hunk, VC_NEW);
  Search search = { locator, hunk, measure (locator, hunk), .sides = { old, new } };
  for (VcSide side = VC_OLD; side <= VC_NEW && locator->rules->normalises; side++)
    if (search.sides[side]->len > 0)
      g_array_index (search.sides[side], VcHunkLine, search.sides[side]->len - 1).unended = FALSE;
  search.near = vc_haystack_seek (locator->haystack, locator->floor, search.spot.expected);

  Probe probes[2];
  find_exactly (&search, probes);
  if (search.spot.kind == VC_SPOT_TODO && locator->rules->careful && hunk->heading.size > 0
      && old->len > 0 && new->len > 0)
    doubt_by_heading (&search, &probes[0]);
  if (old->len == 0 || new->len == 0)
    judge_bare (&search, &probes[0], &probes[1]);
  else if (locator->rules->careful && search.spot.trail > 0 && search.spot.trail < search.spot.lead)
    weigh_uneven (&search);
  else if (search.spot.kind == VC_SPOT_NONE && locator->rules->fuzzy)
    find_with_fuzz (&search);
  return search.spot;
}

void
vc_locator_pass (VcLocator *locator, const VcHunk *hunk, const VcSpot *spot, VcSide shown)
{
  gint64 end = spot->line + hunk->count[shown];
  locator->floor = vc_haystack_seek (locator->haystack, spot->change, end - spot->trail);
  locator->shift = end - hunk->start[locator->from] - hunk->count[locator->from];
}
