#include "merge/merge.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "merge/lists.h"
#include "merge/words.h"
#include "tree/rename.h"

#include <string.h>

enum
{
  BYTES_FOR_THREADS = 256 << 10,
};

/* One file in its three versions, each of which may have its own path or be absent. */
typedef struct
{
  const char *base_path, *step_path;
  char *upstream_path;
  VcFile *base, *step, *upstream;
  char *
      followed_path; /* if the step puts it into a folder that upstream has moved: its path there */

  GArray *regions;
  VcFile *result;
  VcVerdict verdict;
  char *problem;
  gboolean partly, changed;
} Item;

typedef struct
{
  VcTree *base, *tree;
  VcMergeRules rules;
  GArray *items;
} Run;

static void
clear_item (gpointer data)
{
  Item *item = data;
  g_free (item->upstream_path);
  g_free (item->followed_path);
  vc_file_unref (item->base);
  vc_file_unref (item->step);
  vc_file_unref (item->upstream);
  vc_file_unref (item->result);
  g_clear_pointer (&item->regions, g_array_unref);
  g_free (item->problem);
}

static GArray *
items_of (const GPtrArray *changes)
{
  g_autoptr (GHashTable) renames = vc_renames_among (changes);
  g_autoptr (GHashTable) targets = g_hash_table_new (NULL, NULL);
  GHashTableIter each;
  g_hash_table_iter_init (&each, renames);
  for (gpointer addition; g_hash_table_iter_next (&each, NULL, &addition);)
    g_hash_table_add (targets, addition);

  GArray *items = g_array_new (FALSE, FALSE, sizeof (Item));
  g_array_set_clear_func (items, clear_item);
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      const VcChange *renamed = g_hash_table_lookup (renames, change->path);
      if (g_hash_table_contains (targets, change))
        continue;
      Item item = { .base_path = change->path,
                    .base = vc_file_ref (change->before),
                    .step_path = (renamed != NULL ? renamed : change)->path,
                    .step = vc_file_ref ((renamed != NULL ? renamed : change)->after) };
      g_array_append_val (items, item);
    }
  return items;
}

static gboolean
look_at (Run *run, Item *item, const char *path, GError **error)
{
  g_free (item->upstream_path);
  item->upstream_path = g_strdup (path);
  return vc_tree_read (run->tree, path, &item->upstream, error);
}

static gboolean
find_in_place (Run *run, GError **error)
{
  for (guint i = 0; i < run->items->len; i++)
    {
      vc_tree_want (run->tree, g_array_index (run->items, Item, i).base_path);
      vc_tree_want (run->tree, g_array_index (run->items, Item, i).step_path);
    }
  for (guint i = 0; i < run->items->len; i++)
    {
      Item *item = &g_array_index (run->items, Item, i);
      if (!look_at (run, item, item->base_path, error)
          || (item->upstream == NULL && !look_at (run, item, item->step_path, error)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
find_renamed (Run *run, GError **error)
{
  g_autoptr (GPtrArray) lost = g_ptr_array_new ();
  g_autoptr (VcOverlay) base = vc_overlay_new (run->base);
  g_autoptr (GHashTable) taken = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < run->items->len; i++)
    {
      const Item *item = &g_array_index (run->items, Item, i);
      g_hash_table_add (taken, (gpointer) item->step_path);
      if (item->upstream != NULL || item->base == NULL)
        continue;
      g_ptr_array_add (lost, (gpointer) item->base_path);
      /* An earlier step may have added the file. If it has no room, it is not followed. */
      vc_overlay_set (base, item->base_path, item->base, NULL);
    }
  if (lost->len == 0)
    return TRUE;
  g_autoptr (GHashTable) renames
      = vc_renames_between (vc_overlay_tree (base), run->tree, lost, error);
  for (guint i = 0; renames != NULL && i < run->items->len; i++)
    {
      Item *item = &g_array_index (run->items, Item, i);
      const char *path = g_hash_table_lookup (renames, item->base_path);
      if (path != NULL && !g_hash_table_contains (taken, path) && !look_at (run, item, path, error))
        return FALSE;
    }
  return renames != NULL;
}

static gboolean
is_folder (VcTree *tree, const char *path, gboolean *answer, GError **error)
{
  g_autoptr (GPtrArray) below = vc_tree_list (tree, path, error);
  *answer = below != NULL && below->len > 0;
  return below != NULL;
}

/* Sets *@lost to the nearest folder above the new file at @path that the base has, if upstream does
 * not have that. */
static gboolean
find_lost_folder (const Run *run, const char *path, char **lost, GError **error)
{
  g_autofree char *folder = vc_path_parent (path);
  gboolean in_upstream = TRUE, in_base = FALSE;
  if (*folder != '\0' && !is_folder (run->tree, folder, &in_upstream, error))
    return FALSE;
  if (in_upstream)
    return TRUE;
  if (!is_folder (run->base, folder, &in_base, error))
    return FALSE;
  if (!in_base)
    return find_lost_folder (run, folder, lost, error);
  *lost = g_steal_pointer (&folder);
  return TRUE;
}

static gboolean
is_renamed (const Item *item, const char *path)
{
  return strcmp (item->base_path, path) != 0;
}

/* Does the step give it a path that is new to upstream, by adding or by moving it? */
static gboolean
is_new (const Item *item)
{
  if (item->base == NULL)
    return item->upstream == NULL;
  return item->upstream != NULL && is_renamed (item, item->step_path)
         && !is_renamed (item, item->upstream_path);
}

/* Maps the folder of each new file to the lost one that it is or lies in, or to NULL. */
static GHashTable *
find_lost_folders (const Run *run, GPtrArray *lost, GError **error)
{
  g_autoptr (GHashTable) homes = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  for (guint i = 0; i < run->items->len; i++)
    {
      const Item *item = &g_array_index (run->items, Item, i);
      g_autofree char *folder = vc_path_parent (item->step_path);
      char *home = NULL;
      if (!is_new (item) || g_hash_table_contains (homes, folder))
        continue;
      if (!find_lost_folder (run, item->step_path, &home, error))
        return NULL;
      g_hash_table_insert (homes, g_steal_pointer (&folder), home);
      if (home != NULL)
        g_ptr_array_add (lost, home);
    }
  return g_steal_pointer (&homes);
}

static gboolean
find_renamed_folders (Run *run, GError **error)
{
  g_autoptr (GPtrArray) lost = g_ptr_array_new ();
  g_autoptr (GHashTable) homes = find_lost_folders (run, lost, error);
  if (homes == NULL || lost->len == 0)
    return homes != NULL;
  g_autoptr (GHashTable) renames = vc_folder_renames_between (run->base, run->tree, lost, error);
  for (guint i = 0; renames != NULL && i < run->items->len; i++)
    {
      Item *item = &g_array_index (run->items, Item, i);
      g_autofree char *folder = vc_path_parent (item->step_path);
      const char *home = is_new (item) ? g_hash_table_lookup (homes, folder) : NULL;
      const char *now = home != NULL ? g_hash_table_lookup (renames, home) : NULL;
      if (now == NULL)
        continue;
      item->followed_path = vc_path_join (now, vc_path_below (item->step_path, home));
      if (item->base == NULL && !look_at (run, item, item->followed_path, error))
        return FALSE;
    }
  return renames != NULL;
}

static const char *
destination (const Item *item)
{
  if (item->followed_path != NULL)
    return item->followed_path;
  return is_renamed (item, item->upstream_path) ? item->upstream_path : item->step_path;
}

static gboolean
is_near (const VcRegion *above, const VcRegion *below)
{
  return below->lines[VC_MERGE_BASE].start < above->lines[VC_MERGE_BASE].end + VC_USUAL_CONTEXT;
}

/* Would a patch have done as well? It would if upstream has left the lines around it alone. */
static VcVerdict
grade (const GArray *regions)
{
  VcVerdict verdict = VC_VERDICT_CLEAN;
  const VcRegion *by_step = NULL, *by_upstream = NULL; /* the last of each */
  for (guint i = 0; i < regions->len; i++)
    {
      const VcRegion *region = &g_array_index (regions, VcRegion, i);
      if (region->by_step)
        by_step = region;
      if (region->by_upstream)
        by_upstream = region;
      if (by_step != NULL && by_upstream != NULL && is_near (MIN (by_step, by_upstream), region))
        return VC_VERDICT_MERGES;
      if (region->by_step
          && region->lines[VC_MERGE_BASE].start != region->lines[VC_MERGE_UPSTREAM].start)
        verdict = VC_VERDICT_MOVED;
    }
  return verdict;
}

/* Has upstream made one of the step's changes too? */
static gboolean
has_shared_change (const GArray *regions, const VcFile *base_file, const VcFile *file)
{
  g_autoptr (VcLines) base = vc_lines_new (base_file);
  g_autoptr (VcLines) upstream = vc_lines_new (file);
  for (guint i = 0; i < regions->len; i++)
    {
      const VcRegion *region = &g_array_index (regions, VcRegion, i);
      if (!region->by_step || !region->by_upstream || region->text == NULL)
        continue;
      g_autoptr (GBytes) theirs = vc_lines_slice (upstream, region->lines[VC_MERGE_UPSTREAM]);
      g_autoptr (GBytes) before = vc_lines_slice (base, region->lines[VC_MERGE_BASE]);
      /* To add lines after a last one that has no end, both must give it one. */
      gsize size;
      const char *old = vc_text_of (before, &size);
      gboolean only_ends_line
          = size > 0 && old[size - 1] != '\n' && vc_texts_differ_only_in_spaces (before, theirs);
      if (g_bytes_equal (theirs, region->text) && !only_ends_line)
        return TRUE;
    }
  return FALSE;
}

static gboolean
same_data (const VcFile *a, const VcFile *b)
{
  return a != NULL && b != NULL && (a->mode == VC_MODE_LINK) == (b->mode == VC_MODE_LINK)
         && g_bytes_equal (a->data, b->data);
}

/* The version whose content is the result as a whole, or NULL if both sides have changed it. */
static const VcFile *
whole_result (const Item *item)
{
  if (same_data (item->base, item->upstream))
    return item->step;
  if (same_data (item->base, item->step) || same_data (item->upstream, item->step))
    return item->upstream;
  return NULL;
}

/* If upstream has changed the line ends of a whole file and the step has not, the step takes them
 * on, as a patch does. Otherwise every line would conflict. */
static void
follow_line_ends (Item *item)
{
  if (item->base == NULL || !vc_file_has_lines (item->base) || !vc_file_has_lines (item->upstream)
      || !vc_file_has_lines (item->step))
    return;
  /* Most files agree at their first line, which spares reading the rest. */
  if (*vc_text_line_end (item->base->data) == *vc_text_line_end (item->upstream->data))
    return;
  const char *old = vc_file_line_end (item->base);
  const char *new = vc_file_line_end (item->upstream);
  if (old == NULL || new == NULL || g_strcmp0 (old, vc_file_line_end (item->step)) != 0)
    return;
  g_autoptr (VcFile) base = item->base;
  g_autoptr (VcFile) step = item->step;
  item->base = vc_file_with_line_end (base, new);
  item->step = vc_file_with_line_end (step, new);
}

/* For a file that both sides have. Gives its problem, or NULL. */
static const char *
merge_content (const Run *run, Item *item)
{
  follow_line_ends (item);
  gboolean step_keeps_mode = item->base != NULL && item->base->mode == item->step->mode;
  VcMode mode = step_keeps_mode ? item->upstream->mode : item->step->mode;
  const VcFile *whole = whole_result (item);
  if (whole != NULL && (whole->mode == VC_MODE_LINK) == (mode == VC_MODE_LINK))
    {
      item->result = vc_file_new (mode, g_bytes_ref (whole->data));
      return NULL;
    }
  if (!vc_file_has_lines (item->base) || !vc_file_has_lines (item->upstream)
      || !vc_file_has_lines (item->step))
    return "differs in the tree, and has no lines to merge";

  VcFile *const versions[] = { item->base, item->upstream, item->step };
  /* What git merges cleanly stays as git has it. */
  item->regions = vc_regions_find (versions, VC_RULES_SAFE);
  gboolean needs_rules = run->rules != VC_RULES_SAFE && item->base != NULL
                         && vc_regions_conflict (item->regions) != NULL;
  if (needs_rules)
    {
      g_array_unref (item->regions);
      item->regions = vc_regions_find (versions, run->rules);
    }
  item->partly = has_shared_change (item->regions, item->base, item->upstream);
  if (needs_rules && run->rules == VC_RULES_ALL)
    item->partly |= vc_lists_settle (destination (item), versions, item->regions);
  if (vc_regions_conflict (item->regions) != NULL)
    return item->base != NULL ? "has other changes at the same lines"
                              : "is there already, with other content";
  item->result = vc_file_new (mode, vc_regions_join (versions, item->regions));
  item->verdict = grade (item->regions);
  return NULL;
}

/* Why the two sides cannot agree on whether or where the file is; or NULL. */
static const char *
dispute (const Run *run, const Item *item)
{
  gboolean upstream_renamed = is_renamed (item, item->upstream_path);
  if (item->followed_path != NULL && run->rules != VC_RULES_ALL && item->base != NULL)
    return "is to go into a folder that seems to have moved";
  if (item->followed_path != NULL && run->rules != VC_RULES_ALL && item->upstream == NULL)
    return "is new, and its folder seems to have moved here";
  if (item->upstream == NULL)
    return item->base != NULL && item->step != NULL ? "is not in the tree" : NULL;
  if (item->step == NULL && upstream_renamed)
    return "is to be deleted under another name";
  if (item->step == NULL)
    return same_data (item->base, item->upstream) ? NULL
                                                  : "is to be deleted, but differs in the tree";
  if (upstream_renamed && is_renamed (item, item->step_path)
      && strcmp (item->upstream_path, item->step_path) != 0)
    return "is to be renamed, but has a third name in the tree";
  return NULL;
}

/* Touches only its own item, so several may run at once. */
static gboolean
merge_item (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Run *run = data;
  Item *item = &g_array_index (run->items, Item, index);
  const char *problem = dispute (run, item);
  if (problem == NULL && item->upstream != NULL && item->step != NULL)
    problem = merge_content (run, item);
  else if (problem == NULL)
    item->result = vc_file_ref (item->step);
  item->problem = g_strdup (problem);
  return TRUE;
}

static guint
jobs_for (const GArray *items)
{
  gsize bytes = 0;
  for (guint i = 0; i < items->len; i++)
    {
      const VcFile *upstream = g_array_index (items, Item, i).upstream;
      bytes += upstream != NULL ? g_bytes_get_size (upstream->data) : 0;
    }
  return bytes > BYTES_FOR_THREADS ? g_get_num_processors () : 1;
}

/* Works out whether a merged item changes the tree, and whether its new name is free. */
static gboolean
find_change (const Run *run, Item *item, GError **error)
{
  gboolean moves = strcmp (item->upstream_path, destination (item)) != 0;
  g_autoptr (VcFile) occupant = NULL;
  if (moves && !vc_tree_read (run->tree, destination (item), &occupant, error))
    return FALSE;
  if (item->problem != NULL)
    {
      /* The step's rename is made, and the conflict between lines is under the new name. */
      item->changed = moves && occupant == NULL && item->regions != NULL;
      return TRUE;
    }
  if (occupant != NULL && !vc_file_equal (occupant, item->result))
    item->problem = g_strdup ("is to be renamed, but the new name is taken");
  else
    item->changed = moves || !vc_file_equal (item->upstream, item->result);
  if (is_renamed (item, item->upstream_path))
    item->verdict = VC_VERDICT_MERGES;
  return TRUE;
}

static gboolean
put (Item *item, VcOverlay *overlay, GError **error)
{
  g_autoptr (GError) fault = NULL;
  if (vc_overlay_set (overlay, destination (item), item->result, &fault))
    return TRUE;
  if (fault->code != VC_ERROR_CONFLICT)
    {
      g_propagate_error (error, g_steal_pointer (&fault));
      return FALSE;
    }
  item->problem = g_strconcat ("has no room: ", vc_error_text (fault), NULL);
  return item->upstream == NULL
         || vc_overlay_set (overlay, item->upstream_path, item->upstream, error);
}

/* Removals go first, because a file may take the place of a folder. */
static gboolean
write_results (Run *run, VcOverlay *overlay, GError **error)
{
  for (guint i = 0; i < run->items->len; i++)
    {
      const Item *item = &g_array_index (run->items, Item, i);
      if (item->changed && (!item->result || strcmp (item->upstream_path, destination (item)) != 0)
          && !vc_overlay_set (overlay, item->upstream_path, NULL, error))
        return FALSE;
    }
  for (guint i = 0; i < run->items->len; i++)
    {
      Item *item = &g_array_index (run->items, Item, i);
      if (item->changed && item->result != NULL && !put (item, overlay, error))
        return FALSE;
    }
  return TRUE;
}

static VcMergedFile *
merged_file_of (Item *item)
{
  VcMergedFile *file = g_new (VcMergedFile, 1);
  gboolean stays
      = item->problem != NULL && item->upstream != NULL && !(item->changed && item->result == NULL);
  *file = (VcMergedFile){
    .path = g_strdup (stays ? item->upstream_path : destination (item)),
    .source = g_strdup (item->base_path),
    .versions
    = { vc_file_ref (item->base), vc_file_ref (item->upstream), vc_file_ref (item->step) },
    .result = item->problem == NULL ? vc_file_ref (item->result) : NULL,
    .regions = g_steal_pointer (&item->regions),
    .problem = g_steal_pointer (&item->problem),
  };
  return file;
}

static void
add_doubts (VcMerge *merge, const VcMergedFile *file)
{
  for (guint i = 0; file->regions != NULL && i < file->regions->len; i++)
    {
      const VcRegion *region = &g_array_index (file->regions, VcRegion, i);
      if (region->doubt != NULL)
        vc_merge_doubt (merge, file->path, (guint) region->lines[VC_MERGE_UPSTREAM].start + 1,
                        region->rule, g_strdup (region->doubt));
    }
}

static VcMerge *
sum_up (const GArray *items, VcOverlay *result)
{
  VcMerge *merge = vc_merge_new ();
  vc_merge_take_changes (merge, result);
  gboolean some_there = FALSE, some_missing = FALSE;
  for (guint i = 0; i < items->len; i++)
    {
      Item *item = &g_array_index (items, Item, i);
      gboolean missing = item->changed || item->problem != NULL;
      some_there |= item->partly || !missing;
      some_missing |= missing;
      if (missing)
        merge->verdict = MAX (merge->verdict, item->problem ? VC_VERDICT_CONFLICT : item->verdict);

      VcMergedFile *file = merged_file_of (item);
      g_ptr_array_add (merge->files, file);
      if (file->problem != NULL)
        g_ptr_array_add (merge->conflicts, file);
      else if (item->followed_path != NULL && item->changed)
        vc_merge_doubt (merge, file->path, 0, "upstream moved a folder",
                        g_strdup_printf ("the new file %s has gone with it", item->step_path));
    }
  if (!some_missing)
    merge->verdict = VC_VERDICT_UPSTREAMED;
  merge->partly = some_there && some_missing;
  for (guint i = 0; i < merge->files->len; i++)
    add_doubts (merge, merge->files->pdata[i]);
  return merge;
}

VcMerge *
vc_merge (VcTree *base, const GPtrArray *changes, VcTree *tree, VcMergeRules rules, GError **error)
{
  g_autoptr (GArray) items = items_of (changes);
  Run run = { base, tree, rules, items };
  if (!find_in_place (&run, error) || !find_renamed (&run, error)
      || !find_renamed_folders (&run, error))
    return NULL;
  vc_parallel (items->len, jobs_for (items), merge_item, &run, NULL);
  for (guint i = 0; i < items->len; i++)
    if (!find_change (&run, &g_array_index (items, Item, i), error))
      return NULL;
  g_autoptr (VcOverlay) result = vc_overlay_new (tree);
  return write_results (&run, result, error) ? sum_up (items, result) : NULL;
}
