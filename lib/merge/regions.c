#include "merge/regions.h"

#include "base/text.h"

/* One side's changes to the base. */
typedef struct
{
  const VcLineChange *first; /* of those in the region at hand */
  const VcLineChange *next;  /* past those */
  const VcLineChange *end;
  gssize growth; /* how many lines the changes before @next have added */
} Changes;

/* What a rule is given. */
typedef struct
{
  VcLines *lines[VC_MERGE_SIDES];
  Changes upstream, step;
  VcRegion region;
} Merging;

static GBytes *
text_of (const Merging *merging, VcMergeSide side)
{
  return vc_lines_slice (merging->lines[side], merging->region.lines[side]);
}

static GBytes *
take_the_one_side (const Merging *merging)
{
  if (merging->region.by_upstream && merging->region.by_step)
    return NULL;
  return text_of (merging, merging->region.by_step ? VC_MERGE_STEP : VC_MERGE_UPSTREAM);
}

static GBytes *
take_the_same_change (const Merging *merging)
{
  g_autoptr (GBytes) upstream = text_of (merging, VC_MERGE_UPSTREAM);
  g_autoptr (GBytes) step = text_of (merging, VC_MERGE_STEP);
  return g_bytes_equal (upstream, step) ? g_steal_pointer (&step) : NULL;
}

/* Lines that are added at a place come before a change that starts there. */
static gboolean
comes_before (const VcLineChange *a, const VcLineChange *b)
{
  if (a->before.start != b->before.start)
    return a->before.start < b->before.start;
  return a->before.end < b->before.end;
}

static GBytes *
take_adjacent_changes (const Merging *merging)
{
  const VcLineChange *upstream = merging->upstream.first;
  const VcLineChange *step = merging->step.first;
  g_autoptr (GString) text = g_string_new (NULL);
  gsize done = merging->region.lines[VC_MERGE_BASE].start;
  while (upstream < merging->upstream.next || step < merging->step.next)
    {
      gboolean step_is_next = upstream == merging->upstream.next
                              || (step < merging->step.next && comes_before (step, upstream));
      const VcLineChange *change = step_is_next ? step++ : upstream++;
      if (change->before.start < done)
        return NULL;
      vc_lines_append (merging->lines[step_is_next ? VC_MERGE_STEP : VC_MERGE_UPSTREAM],
                       change->after, text);
      done = change->before.end;
    }
  return g_string_free_to_bytes (g_steal_pointer (&text));
}

/* The first rule that gives lines for a region settles it. */
static const struct
{
  const char *name;
  VcMergeRules needs;
  GBytes *(*settle) (const Merging *merging);
} table[] = {
  { "only one side changed it", VC_RULES_SAFE, take_the_one_side },
  { "both sides made the same change", VC_RULES_SAFE, take_the_same_change },
  { "the changes are on adjacent lines", VC_RULES_ADJACENT, take_adjacent_changes },
};

static void
settle (Merging *merging, VcMergeRules rules)
{
  VcRegion *region = &merging->region;
  for (gsize i = 0; i < G_N_ELEMENTS (table) && region->text == NULL; i++)
    if (table[i].needs <= rules && (region->text = table[i].settle (merging)) != NULL)
      region->rule = table[i].name;
}

/* Takes the next of @changes into a region that ends at line *@end of the base, if it reaches that.
 */
static gboolean
absorb (Changes *changes, gsize *end)
{
  const VcLineChange *change = changes->next;
  if (change == changes->end || change->before.start > *end)
    return FALSE;
  *end = MAX (*end, change->before.end);
  changes->growth = (gssize) change->after.end - (gssize) change->before.end;
  changes->next++;
  return TRUE;
}

static gsize
next_start (const Changes *changes)
{
  return changes->next < changes->end ? changes->next->before.start : G_MAXSIZE;
}

/* Moves on to the next region. Gives FALSE if there is none. */
static gboolean
next_region (Merging *merging)
{
  Changes *upstream = &merging->upstream;
  Changes *step = &merging->step;
  gsize start = MIN (next_start (upstream), next_start (step));
  if (start == G_MAXSIZE)
    return FALSE;

  VcRegion *region = &merging->region;
  *region = (VcRegion){ 0 };
  region->lines[VC_MERGE_UPSTREAM].start = start + upstream->growth;
  region->lines[VC_MERGE_STEP].start = start + step->growth;
  upstream->first = upstream->next;
  step->first = step->next;

  gsize end = start;
  for (gboolean grew = TRUE; grew;)
    grew = absorb (upstream, &end) || absorb (step, &end);

  region->lines[VC_MERGE_BASE] = (VcLineRange){ start, end };
  region->lines[VC_MERGE_UPSTREAM].end = end + upstream->growth;
  region->lines[VC_MERGE_STEP].end = end + step->growth;
  region->by_upstream = upstream->next > upstream->first;
  region->by_step = step->next > step->first;
  return TRUE;
}

static Changes
changes_of (const GArray *hunks)
{
  const VcLineChange *first = (const VcLineChange *) (gpointer) hunks->data;
  return (Changes){ first, first, hunks->len > 0 ? first + hunks->len : first, 0 };
}

static void
clear_region (gpointer region)
{
  g_clear_pointer (&((VcRegion *) region)->text, g_bytes_unref);
}

GArray *
vc_regions_find (VcFile *const versions[VC_MERGE_SIDES], VcMergeRules rules)
{
  const VcFile *base = versions[VC_MERGE_BASE];
  g_autoptr (GArray) upstream = vc_lines_compare (base, versions[VC_MERGE_UPSTREAM], 0);
  g_autoptr (GArray) step = vc_lines_compare (base, versions[VC_MERGE_STEP], 0);
  Merging merging = { .upstream = changes_of (upstream), .step = changes_of (step) };
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    merging.lines[side] = vc_lines_new (versions[side]);

  GArray *regions = g_array_new (FALSE, FALSE, sizeof (VcRegion));
  g_array_set_clear_func (regions, clear_region);
  while (next_region (&merging))
    {
      settle (&merging, rules);
      g_array_append_val (regions, merging.region);
    }

  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    vc_lines_free (merging.lines[side]);
  return regions;
}

const VcRegion *
vc_regions_conflict (const GArray *regions)
{
  for (guint i = 0; i < regions->len; i++)
    if (g_array_index (regions, VcRegion, i).text == NULL)
      return &g_array_index (regions, VcRegion, i);
  return NULL;
}

static void
append_marker (GString *out, const char *marker, const char *line_end)
{
  if (out->len > 0 && out->str[out->len - 1] != '\n')
    g_string_append (out, line_end);
  g_string_append (g_string_append (out, marker), line_end);
}

GBytes *
vc_regions_join (VcFile *const versions[VC_MERGE_SIDES], const GArray *regions)
{
  gboolean conflicts = vc_regions_conflict (regions) != NULL;
  g_autoptr (VcLines) upstream = vc_lines_new (versions[VC_MERGE_UPSTREAM]);
  g_autoptr (VcLines) base = conflicts ? vc_lines_new (versions[VC_MERGE_BASE]) : NULL;
  g_autoptr (VcLines) step = conflicts ? vc_lines_new (versions[VC_MERGE_STEP]) : NULL;
  const char *line_end = vc_text_line_end (versions[VC_MERGE_UPSTREAM]->data);

  GString *out = g_string_new (NULL);
  gsize done = 0;
  for (guint i = 0; i < regions->len; i++)
    {
      const VcRegion *region = &g_array_index (regions, VcRegion, i);
      vc_lines_append (upstream, (VcLineRange){ done, region->lines[VC_MERGE_UPSTREAM].start },
                       out);
      done = region->lines[VC_MERGE_UPSTREAM].end;
      if (region->text != NULL)
        {
          gsize size;
          const char *text = vc_text_of (region->text, &size);
          g_string_append_len (out, text, (gssize) size);
          continue;
        }
      append_marker (out, VC_MARKER_UPSTREAM, line_end);
      vc_lines_append (upstream, region->lines[VC_MERGE_UPSTREAM], out);
      append_marker (out, VC_MARKER_BASE, line_end);
      vc_lines_append (base, region->lines[VC_MERGE_BASE], out);
      append_marker (out, "=======", line_end);
      vc_lines_append (step, region->lines[VC_MERGE_STEP], out);
      append_marker (out, VC_MARKER_STEP, line_end);
    }
  vc_lines_append (upstream, (VcLineRange){ done, vc_lines_count (upstream) }, out);
  return g_string_free_to_bytes (out);
}
