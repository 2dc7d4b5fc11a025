#include "merge/regions.h"

#include "base/text.h"
#include "merge/align.h"
#include "merge/rules.h"

/* One side's changes to the base. */
typedef struct
{
  const VcLineChange *next, *end;
  gssize growth; /* how many lines the changes before @next have added */
} Changes;

static Changes
changes_of (const GArray *hunks)
{
  const VcLineChange *first = (const VcLineChange *) (gpointer) hunks->data;
  return (Changes){ first, hunks->len > 0 ? first + hunks->len : first, 0 };
}

/* Lines that are added at a place come before a change that starts there. */
static gboolean
comes_first (const Changes *changes, const Changes *other)
{
  if (changes->next == changes->end || other->next == other->end)
    return changes->next != changes->end;
  VcLineRange a = changes->next->before, b = other->next->before;
  return a.start != b.start ? a.start < b.start : a.end <= b.end;
}

static gboolean
belongs_to (VcLineRange change, VcLineRange region, gboolean touching)
{
  if (change.start != region.end)
    return change.start < region.end;
  return touching || (vc_range_length (change) == 0 && vc_range_length (region) == 0);
}

static void
absorb (Changes *changes, VcLineRange *region)
{
  const VcLineChange *change = changes->next++;
  region->end = MAX (region->end, change->before.end);
  changes->growth = (gssize) change->after.end - (gssize) change->before.end;
}

static VcRegion
next_region (Changes *upstream, Changes *step, gboolean touching)
{
  const Changes before[] = { *upstream, *step };
  Changes *next = comes_first (upstream, step) ? upstream : step;
  VcLineRange base = next->next->before;
  do
    {
      absorb (next, &base);
      next = comes_first (upstream, step) ? upstream : step;
    }
  while (next->next != next->end && belongs_to (next->next->before, base, touching));
  return (VcRegion){
    .lines = { [VC_MERGE_BASE] = base,
               [VC_MERGE_UPSTREAM] = { base.start + before[0].growth, base.end + upstream->growth },
               [VC_MERGE_STEP] = { base.start + before[1].growth, base.end + step->growth } },
    .by_upstream = upstream->next != before[0].next,
    .by_step = step->next != before[1].next,
  };
}

static void
clear_region (gpointer region)
{
  g_clear_pointer (&((VcRegion *) region)->text, g_bytes_unref);
}

GArray *
vc_regions_group (const GArray *upstream, const GArray *step, gboolean touching)
{
  GArray *regions = g_array_new (FALSE, FALSE, sizeof (VcRegion));
  g_array_set_clear_func (regions, clear_region);
  Changes theirs = changes_of (upstream), ours = changes_of (step);
  while (theirs.next != theirs.end || ours.next != ours.end)
    {
      VcRegion region = next_region (&theirs, &ours, touching);
      g_array_append_val (regions, region);
    }
  return regions;
}

gboolean
vc_regions_touch (const VcRegion *above, const VcRegion *below)
{
  return above->lines[VC_MERGE_BASE].end == below->lines[VC_MERGE_BASE].start;
}

VcRegion
vc_regions_span (const VcRegion *first, const VcRegion *last)
{
  VcRegion all = { .by_upstream = TRUE, .by_step = TRUE };
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    all.lines[side] = (VcLineRange){ first->lines[side].start, last->lines[side].end };
  return all;
}

static GArray *
changes_by (VcFile *const versions[VC_MERGE_SIDES], VcMergeSide side, VcMergeRules rules)
{
  if (rules == VC_RULES_ALL)
    return vc_lines_align (versions[VC_MERGE_BASE], versions[side]);
  return vc_lines_compare (versions[VC_MERGE_BASE], versions[side], 0);
}

GArray *
vc_regions_find (VcFile *const versions[VC_MERGE_SIDES], VcMergeRules rules)
{
  g_autoptr (GArray) upstream = changes_by (versions, VC_MERGE_UPSTREAM, rules);
  g_autoptr (GArray) step = changes_by (versions, VC_MERGE_STEP, rules);
  VcMerging merging = { .rules = rules,
                        .upstream = upstream,
                        .regions = vc_regions_group (upstream, step, rules == VC_RULES_SAFE) };
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    merging.lines[side] = vc_lines_new (versions[side]);
  vc_rules_settle (&merging);
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    vc_lines_free (merging.lines[side]);
  return merging.regions;
}

const VcRegion *
vc_regions_conflict (const GArray *regions)
{
  for (guint i = 0; i < regions->len; i++)
    if (g_array_index (regions, VcRegion, i).text == NULL)
      return &g_array_index (regions, VcRegion, i);
  return NULL;
}

/* What was a file's last line may have no end. */
static void
end_line (GString *out, const char *line_end)
{
  if (out->len > 0 && out->str[out->len - 1] != '\n')
    g_string_append (out, line_end);
}

static void
append_marker (GString *out, const char *marker, const char *line_end)
{
  end_line (out, line_end);
  g_string_append (g_string_append (out, marker), line_end);
}

static GBytes *
join (VcFile *const versions[VC_MERGE_SIDES], const GArray *regions, gboolean conflicts)
{
  g_autoptr (VcLines) upstream = vc_lines_new (versions[VC_MERGE_UPSTREAM]);
  g_autoptr (VcLines) base = conflicts ? vc_lines_new (versions[VC_MERGE_BASE]) : NULL;
  g_autoptr (VcLines) step = conflicts ? vc_lines_new (versions[VC_MERGE_STEP]) : NULL;
  const char *line_end = vc_text_line_end (versions[VC_MERGE_UPSTREAM]->data);

  GString *out = g_string_new (NULL);
  gsize done = 0;
  for (guint i = 0; i < regions->len; i++)
    {
      const VcRegion *region = &g_array_index (regions, VcRegion, i);
      if (region->text == NULL && !conflicts)
        continue;
      vc_lines_append (upstream, (VcLineRange){ done, region->lines[VC_MERGE_UPSTREAM].start },
                       out);
      done = region->lines[VC_MERGE_UPSTREAM].end;
      if (region->text != NULL)
        {
          gsize size;
          const char *text = vc_text_of (region->text, &size);
          if (size > 0)
            end_line (out, line_end);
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

GBytes *
vc_regions_join (VcFile *const versions[VC_MERGE_SIDES], const GArray *regions)
{
  return join (versions, regions, vc_regions_conflict (regions) != NULL);
}

GBytes *
vc_regions_join_settled (VcFile *const versions[VC_MERGE_SIDES], const GArray *regions)
{
  return join (versions, regions, FALSE);
}
