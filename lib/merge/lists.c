/* Finds the statements that a run of regions changes, has their items merged, and puts the edits to
 * upstream's file back among the regions. */
#include "merge/lists.h"

#include "merge/lists-items.h"

#include <string.h>

/* The file is parsed again for each statement that changes. Past this, lines decide the rest. */
#define MOST_BYTES_REREAD (8 << 20)

static const char rule[] = "both sides changed a list";

typedef struct
{
  VcFile *const *versions;
  GArray *regions;
  VcListFile *files[VC_MERGE_SIDES]; /* upstream's has the edits that were made so far */
  VcLines *lines[VC_MERGE_SIDES];
  gboolean partly;
} Run;

/* Whole statements, and all that the step does to them. */
typedef struct
{
  guint first, last;            /* regions; the step has changed these two */
  VcSpan spans[VC_MERGE_SIDES]; /* in the base and the step */
} Group;

static VcRegion *
region_at (const Run *run, guint index)
{
  return &g_array_index (run->regions, VcRegion, index);
}

static VcSpan
span_of (const Run *run, VcMergeSide side, guint index)
{
  VcLineRange range = region_at (run, index)->lines[side];
  gsize ends[] = { range.start, range.end }, size;
  for (gsize i = 0; i < G_N_ELEMENTS (ends); i++)
    ends[i]
        = ends[i] < vc_lines_count (run->lines[side])
              ? (gsize) (vc_lines_at (run->lines[side], ends[i], &size) - run->files[side]->text)
              : run->files[side]->size;
  return (VcSpan){ ends[0], ends[1] };
}

static gboolean
overlap (VcSpan a, VcSpan b)
{
  return a.start < b.end && b.start < a.end;
}

/* @span, with the whole of each statement that it cuts. */
static VcSpan
with_statements (const VcListFile *file, VcSpan span)
{
  for (guint i = 0; i < file->root->items->len; i++)
    {
      VcSpan statement = vc_list_at (file->root, i)->span;
      if (overlap (statement, span))
        span = (VcSpan){ MIN (span.start, statement.start), MAX (span.end, statement.end) };
    }
  return span;
}

static Group
group_from (const Run *run, guint first)
{
  Group group = { .first = first, .last = first };
  VcSpan base = with_statements (run->files[VC_MERGE_BASE], span_of (run, VC_MERGE_BASE, first));
  for (guint i = first + 1; i < run->regions->len; i++)
    {
      VcSpan next = span_of (run, VC_MERGE_BASE, i);
      if (next.start >= base.end)
        break;
      if (!region_at (run, i)->by_step)
        continue;
      group.last = i;
      base.end = MAX (base.end, with_statements (run->files[VC_MERGE_BASE], next).end);
    }
  /* Around the regions, the step's text is the base's. */
  gsize above = span_of (run, VC_MERGE_BASE, first).start - base.start;
  gsize below = base.end - span_of (run, VC_MERGE_BASE, group.last).end;
  group.spans[VC_MERGE_BASE] = base;
  group.spans[VC_MERGE_STEP] = (VcSpan){ span_of (run, VC_MERGE_STEP, first).start - above,
                                         span_of (run, VC_MERGE_STEP, group.last).end + below };
  return group;
}

/* Adds the statements that lie within @span to @statements. Gives the rest of its text, with a \1
 * for each. */
static char *
split (const VcListFile *file, VcSpan span, GPtrArray *statements)
{
  GString *rest = g_string_new (NULL);
  for (guint i = 0; i < file->root->items->len; i++)
    {
      VcListItem *statement = vc_list_at (file->root, i);
      if (statement->span.start < span.start || statement->span.end > span.end)
        continue;
      g_ptr_array_add (statements, statement);
      g_string_append_len (rest, file->text + span.start,
                           (gssize) (statement->span.start - span.start));
      g_string_append_c (rest, '\1');
      span.start = statement->span.end;
    }
  g_string_append_len (rest, file->text + span.start, (gssize) (span.end - span.start));
  return g_string_free (rest, FALSE);
}

/* Makes one pass over the group. Gives upstream's text after it, or NULL. */
static GBytes *
make_pass (const Group *group, VcListMerge *merge)
{
  g_autoptr (GPtrArray) base = g_ptr_array_new ();
  g_autoptr (GPtrArray) step = g_ptr_array_new ();
  g_autofree char *old = split (merge->files[VC_MERGE_BASE], group->spans[VC_MERGE_BASE], base);
  g_autofree char *new = split (merge->files[VC_MERGE_STEP], group->spans[VC_MERGE_STEP], step);
  if (base->len != step->len || strcmp (old, new) != 0)
    return NULL;
  g_autoptr (VcEdits) edits = merge->edits = vc_edits_new ();
  for (guint i = 0; i < base->len; i++)
    if (!vc_list_merge (merge, base->pdata[i], step->pdata[i]))
      return NULL;
  return vc_edits_apply (edits, merge->files[VC_MERGE_UPSTREAM]->bytes, NULL);
}

static gboolean
is_settled_for_sure (const Run *run, const Group *group)
{
  for (guint i = group->first; i <= group->last; i++)
    {
      const VcRegion *region = region_at (run, i);
      /* Items say more about one line that both sides changed than its words do. */
      if (region->text == NULL || region->doubt != NULL || (region->by_step && region->by_upstream))
        return FALSE;
    }
  return TRUE;
}

/* The VcLineChanges that turn upstream's version into @file. */
static GArray *
edits_to_upstream (const Run *run, const VcListFile *file)
{
  g_autoptr (VcFile) edited = vc_file_new (VC_MODE_FILE, g_bytes_ref (file->bytes));
  return vc_lines_compare (run->versions[VC_MERGE_UPSTREAM], edited, 0);
}

/* Do the two share a line, or does one that is empty lie within the other or at its edge? */
static gboolean
meet (VcLineRange a, VcLineRange b)
{
  if (a.start == a.end || b.start == b.end)
    return a.start <= b.end && b.start <= a.end;
  return a.start < b.end && b.start < a.end;
}

/* Do the edits in @file stay clear of the step's changes that are merged by lines? */
static gboolean
has_room (const Run *run, const Group *group, const VcListFile *file)
{
  g_autoptr (GArray) edits = edits_to_upstream (run, file);
  for (guint i = 0; i < run->regions->len; i++)
    {
      const VcRegion *region = region_at (run, i);
      if (!region->by_step || region->rule == rule || (i >= group->first && i <= group->last))
        continue;
      for (guint j = 0; j < edits->len; j++)
        if (meet (region->lines[VC_MERGE_UPSTREAM], g_array_index (edits, VcLineChange, j).before))
          return FALSE;
    }
  return TRUE;
}

/* If the group can be merged by items, edits upstream's file, and leaves the group's regions as
 * upstream has them. */
static void
settle_group (Run *run, const Group *group)
{
  VcListMerge merge = { .pass = VC_PASS_ADD };
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    merge.files[side] = run->files[side];
  const char *path = run->files[VC_MERGE_UPSTREAM]->path;
  g_autoptr (GBytes) longer = make_pass (group, &merge);
  /* What the rules for lines are sure of stands, unless it would add an item twice. */
  if (longer == NULL || (is_settled_for_sure (run, group) && !merge.partly))
    return;

  g_autoptr (VcListFile) halfway = vc_list_file_read (path, longer);
  VcListMerge second = merge;
  second.files[VC_MERGE_UPSTREAM] = halfway;
  second.pass = VC_PASS_REMOVE;
  g_autoptr (GBytes) text = halfway != NULL ? make_pass (group, &second) : NULL;
  g_autoptr (VcListFile) result = text != NULL ? vc_list_file_read (path, text) : NULL;
  if (result == NULL || !has_room (run, group, result))
    return;

  vc_list_file_free (run->files[VC_MERGE_UPSTREAM]);
  run->files[VC_MERGE_UPSTREAM] = g_steal_pointer (&result);
  run->partly |= merge.partly;
  for (guint i = group->first; i <= group->last; i++)
    {
      VcRegion *region = region_at (run, i);
      if (!region->by_step)
        continue;
      g_bytes_unref (region->text);
      region->text
          = vc_lines_slice (run->lines[VC_MERGE_UPSTREAM], region->lines[VC_MERGE_UPSTREAM]);
      region->rule = rule;
      region->doubt = i == group->first ? merge.doubt : NULL;
    }
}

/* The line of @side for upstream's @line, which lies in the unchanged lines before the region at
 * @index. */
static gsize
line_in (const Run *run, VcMergeSide side, guint index, gsize line)
{
  if (index == 0)
    return line;
  const VcLineRange *above = region_at (run, index - 1)->lines;
  return above[side].end + (line - above[VC_MERGE_UPSTREAM].end);
}

/* Makes one region of upstream's @range and the regions that it meets. Its text is left out. */
static void
open_region (Run *run, VcLineRange range)
{
  guint first = 0;
  while (first < run->regions->len
         && !meet (region_at (run, first)->lines[VC_MERGE_UPSTREAM], range)
         && region_at (run, first)->lines[VC_MERGE_UPSTREAM].end <= range.start)
    first++;
  VcRegion all = { .rule = rule, .by_step = TRUE };
  guint limit = first;
  for (;
       limit < run->regions->len && meet (region_at (run, limit)->lines[VC_MERGE_UPSTREAM], range);
       limit++)
    {
      all.by_upstream |= region_at (run, limit)->by_upstream;
      if (all.doubt == NULL)
        all.doubt = region_at (run, limit)->doubt;
    }
  gsize start = range.start, end = range.end;
  if (limit > first)
    {
      start = MIN (start, region_at (run, first)->lines[VC_MERGE_UPSTREAM].start);
      end = MAX (end, region_at (run, limit - 1)->lines[VC_MERGE_UPSTREAM].end);
    }
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    all.lines[side]
        = (VcLineRange){ line_in (run, side, first, start), line_in (run, side, limit, end) };
  if (limit > first)
    g_array_remove_range (run->regions, first, limit - first);
  g_array_insert_val (run->regions, first, all);
}

/* Gives each edit to upstream's file a region, and each of those its edited lines. */
static void
record_edits (Run *run)
{
  const VcListFile *file = run->files[VC_MERGE_UPSTREAM];
  g_autoptr (GArray) edits = edits_to_upstream (run, file);
  for (guint i = 0; i < edits->len; i++)
    open_region (run, g_array_index (edits, VcLineChange, i).before);

  g_autoptr (VcFile) edited = vc_file_new (VC_MODE_FILE, g_bytes_ref (file->bytes));
  g_autoptr (VcLines) lines = vc_lines_new (edited);
  gssize growth = 0;
  for (guint i = 0, next = 0; i < run->regions->len; i++)
    {
      VcRegion *region = region_at (run, i);
      if (region->rule != rule || region->text != NULL)
        continue;
      VcLineRange range = region->lines[VC_MERGE_UPSTREAM];
      gsize start = range.start + growth;
      for (; next < edits->len && g_array_index (edits, VcLineChange, next).before.end <= range.end;
           next++)
        {
          const VcLineChange *edit = &g_array_index (edits, VcLineChange, next);
          growth = (gssize) edit->after.end - (gssize) edit->before.end;
        }
      region->text = vc_lines_slice (lines, (VcLineRange){ start, range.end + growth });
    }
}

gboolean
vc_lists_settle (const char *path, VcFile *const versions[VC_MERGE_SIDES], GArray *regions)
{
  Run run = { .versions = versions, .regions = regions };
  gboolean parses = TRUE;
  for (VcMergeSide side = 0; parses && side < VC_MERGE_SIDES; side++)
    {
      run.files[side] = vc_list_file_read (path, versions[side]->data);
      parses = run.files[side] != NULL;
      run.lines[side] = parses ? vc_lines_new (versions[side]) : NULL;
    }
  gsize size = g_bytes_get_size (versions[VC_MERGE_UPSTREAM]->data);
  for (gsize i = 0, reread = 0; parses && i < regions->len && reread < MOST_BYTES_REREAD; i++)
    if (region_at (&run, i)->by_step)
      {
        reread += size;
        Group group = group_from (&run, i);
        settle_group (&run, &group);
        i = group.last;
      }
  if (parses)
    record_edits (&run);
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    {
      g_clear_pointer (&run.files[side], vc_list_file_free);
      g_clear_pointer (&run.lines[side], vc_lines_free);
    }
  return run.partly;
}
