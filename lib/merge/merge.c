#include "merge/merge.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "base/text.h"
#include "merge/lines.h"
#include "tree/rename.h"

#include <string.h>

enum
{
  PATCH_CONTEXT = 3,
  BYTES_FOR_THREADS = 256 << 10,
};

/* One file in its three versions, each of which may have its own path or be absent. */
typedef struct
{
  const char *base_path, *theirs_path;
  char *ours_path;
  VcFile *base, *theirs; /* borrowed */
  VcFile *ours;
  char *folder; /* where ours has moved the folder that theirs adds the file to */

  VcFile *result; /* with markers, after a conflict between lines */
  VcMergeOutcome outcome;
  const char *reason; /* of a conflict */
  gboolean partly, changed;
} Item;

typedef struct
{
  VcTree *base, *ours;
  const char *ours_label, *theirs_label;
  GArray *items;
  VcMerge *merge;
  gboolean some_there, some_new;
} Run;

static void
clear_item (gpointer data)
{
  Item *item = data;
  g_free (item->ours_path);
  g_free (item->folder);
  vc_file_unref (item->ours);
  vc_file_unref (item->result);
}

static void
free_conflict (gpointer data)
{
  VcConflict *conflict = data;
  g_free (conflict->path);
  g_free (conflict->source);
  g_free (conflict->reason);
  vc_file_unref (conflict->base);
  vc_file_unref (conflict->ours);
  vc_file_unref (conflict->theirs);
  vc_file_unref (conflict->marked);
  g_free (conflict);
}

void
vc_merge_free (VcMerge *merge)
{
  g_ptr_array_unref (merge->conflicts);
  g_free (merge);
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
      Item item = { .base_path = change->path,
                    .base = change->before,
                    .theirs_path = (renamed != NULL ? renamed : change)->path,
                    .theirs = (renamed != NULL ? renamed : change)->after };
      if (!g_hash_table_contains (targets, change))
        g_array_append_val (items, item);
    }
  return items;
}

static gboolean
look_at (Run *run, Item *item, const char *path, GError **error)
{
  g_free (item->ours_path);
  item->ours_path = g_strdup (path);
  return vc_tree_read (run->ours, path, &item->ours, error);
}

static gboolean
find_in_place (Run *run, GError **error)
{
  for (guint i = 0; i < run->items->len; i++)
    {
      vc_tree_want (run->ours, g_array_index (run->items, Item, i).base_path);
      vc_tree_want (run->ours, g_array_index (run->items, Item, i).theirs_path);
    }
  for (guint i = 0; i < run->items->len; i++)
    {
      Item *item = &g_array_index (run->items, Item, i);
      if (!look_at (run, item, item->base_path, error)
          || (item->ours == NULL && !look_at (run, item, item->theirs_path, error)))
        return FALSE;
    }
  return TRUE;
}

static gboolean
find_renamed (Run *run, GError **error)
{
  g_autoptr (GPtrArray) lost = g_ptr_array_new ();
  g_autoptr (GHashTable) taken = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < run->items->len; i++)
    {
      const Item *item = &g_array_index (run->items, Item, i);
      g_hash_table_add (taken, (gpointer) item->theirs_path);
      if (item->ours == NULL && item->base != NULL)
        g_ptr_array_add (lost, (gpointer) item->base_path);
    }
  if (lost->len == 0)
    return TRUE;
  g_autoptr (GHashTable) renames = vc_renames_between (run->base, run->ours, lost, error);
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

static char *
folder_added_to (const Item *item)
{
  return item->base == NULL && item->ours == NULL && strchr (item->theirs_path, '/') != NULL
             ? vc_path_parent (item->theirs_path)
             : NULL;
}

static gboolean
find_renamed_folders (Run *run, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GPtrArray) lost = g_ptr_array_new ();
  for (guint i = 0; i < run->items->len; i++)
    {
      g_autofree char *folder = folder_added_to (&g_array_index (run->items, Item, i));
      gboolean in_ours, in_base = FALSE;
      if (folder == NULL || g_hash_table_contains (seen, folder))
        continue;
      if (!is_folder (run->ours, folder, &in_ours, error)
          || (!in_ours && !is_folder (run->base, folder, &in_base, error)))
        return FALSE;
      if (in_base)
        g_ptr_array_add (lost, folder);
      g_hash_table_add (seen, g_steal_pointer (&folder));
    }
  if (lost->len == 0)
    return TRUE;
  g_autoptr (GHashTable) renames = vc_folder_renames_between (run->base, run->ours, lost, error);
  for (guint i = 0; renames != NULL && i < run->items->len; i++)
    {
      Item *item = &g_array_index (run->items, Item, i);
      g_autofree char *folder = folder_added_to (item);
      item->folder = folder != NULL ? g_strdup (g_hash_table_lookup (renames, folder)) : NULL;
      g_autofree char *path = vc_path_join (item->folder, vc_path_name (item->theirs_path));
      if (item->folder != NULL && !look_at (run, item, path, error))
        return FALSE;
    }
  return renames != NULL;
}

static gboolean
is_renamed (const Item *item, const char *path)
{
  return strcmp (item->base_path, path) != 0;
}

static const char *
destination (const Item *item)
{
  return is_renamed (item, item->ours_path) ? item->ours_path : item->theirs_path;
}

static guint
first_marker (const VcFile *file, const char *label)
{
  g_autofree char *marker = g_strconcat ("<<<<<<< ", label, NULL);
  gsize size;
  const char *text = vc_text_of (file->data, &size);
  const char *found = memmem (text, size, marker, strlen (marker));
  return found != NULL ? vc_text_line_at (file->data, (gsize) (found - text)) : 0;
}

/* @marked may be NULL. */
static void
add_conflict (Run *run, const Item *item, VcFile *marked, const char *reason)
{
  VcConflict *conflict = g_new (VcConflict, 1);
  *conflict = (VcConflict){
    .path = g_strdup (item->ours != NULL ? item->ours_path : destination (item)),
    .source = g_strdup (item->base_path),
    .reason = g_strdup (reason),
    .base = vc_file_ref (item->base),
    .ours = vc_file_ref (item->ours),
    .theirs = vc_file_ref (item->theirs),
    .marked = vc_file_ref (marked         ? marked
                           : item->theirs ? item->theirs
                                          : item->ours),
    .line = marked != NULL ? first_marker (marked, run->ours_label) : 0,
  };
  g_ptr_array_add (run->merge->conflicts, conflict);
  run->merge->outcome = VC_MERGE_CONFLICT;
}

static gsize
count_changed (const VcFile *before, const VcFile *after)
{
  g_autoptr (GArray) changes = vc_lines_compare (before, after, 0);
  gsize count = 0;
  for (guint i = 0; i < changes->len; i++)
    {
      const VcLineChange *change = &g_array_index (changes, VcLineChange, i);
      count += change->before.end - change->before.start + change->after.end - change->after.start;
    }
  return count;
}

/* A patch would have applied if the merge made the same hunks in ours as theirs made in the base.
 */
static VcMergeOutcome
grade (Item *item)
{
  g_autoptr (GArray) wanted = vc_lines_compare (item->base, item->theirs, PATCH_CONTEXT);
  g_autoptr (GArray) made = vc_lines_compare (item->ours, item->result, PATCH_CONTEXT);
  VcMergeOutcome outcome = made->len == wanted->len ? VC_MERGE_CLEAN : VC_MERGE_MERGED;
  for (guint i = 0; outcome != VC_MERGE_MERGED && i < made->len; i++)
    {
      const VcLineChange *hunk = &g_array_index (wanted, VcLineChange, i);
      const VcLineChange *done = &g_array_index (made, VcLineChange, i);
      if (!vc_digest_equal (&hunk->text, &done->text))
        outcome = VC_MERGE_MERGED;
      else if (hunk->before.start != done->before.start)
        outcome = VC_MERGE_MOVED;
    }
  item->partly
      = outcome == VC_MERGE_MERGED
        && count_changed (item->ours, item->result) < count_changed (item->base, item->theirs);
  return outcome;
}

static gboolean
same_data (const VcFile *a, const VcFile *b)
{
  return a != NULL && b != NULL && (a->mode == VC_MODE_LINK) == (b->mode == VC_MODE_LINK)
         && g_bytes_equal (a->data, b->data);
}

/* Ours and theirs are there. */
static gboolean
merge_content (const Run *run, Item *item, GError **error)
{
  const VcFile *base = item->base;
  const VcFile *ours = item->ours;
  const VcFile *theirs = item->theirs;
  VcMode mode = base != NULL && base->mode == theirs->mode ? ours->mode : theirs->mode;
  const VcFile *whole = same_data (base, ours)                                 ? theirs
                        : same_data (base, theirs) || same_data (ours, theirs) ? ours
                                                                               : NULL;
  if (whole != NULL && (whole->mode == VC_MODE_LINK) == (mode == VC_MODE_LINK))
    {
      item->result = vc_file_new (mode, g_bytes_ref (whole->data));
      return TRUE;
    }
  if (!vc_file_has_lines (base) || !vc_file_has_lines (ours) || !vc_file_has_lines (theirs))
    {
      item->reason = "differs in the tree, and has no lines to merge";
      return TRUE;
    }
  gboolean conflict;
  GBytes *text
      = vc_lines_merge (base, ours, theirs, run->ours_label, run->theirs_label, &conflict, error);
  if (text == NULL)
    return FALSE;
  item->result = vc_file_new (mode, text);
  if (!conflict)
    item->outcome = grade (item);
  else if (base != NULL)
    item->reason = "has other changes at the same lines";
  else
    item->reason = "is there already, with other content";
  return TRUE;
}

/* Why the two sides cannot agree on whether or where the file is; or NULL. */
static const char *
clash (const Item *item)
{
  gboolean we_renamed = is_renamed (item, item->ours_path);
  if (item->ours == NULL && item->folder != NULL)
    return "is new, and its folder seems to have moved here";
  if (item->ours == NULL)
    return item->base != NULL && item->theirs != NULL ? "is not in the tree" : NULL;
  if (item->theirs == NULL)
    return we_renamed                           ? "is to be deleted under another name"
           : same_data (item->base, item->ours) ? NULL
                                                : "is to be deleted, but differs in the tree";
  return we_renamed && is_renamed (item, item->theirs_path)
                 && strcmp (item->ours_path, item->theirs_path) != 0
             ? "is to be renamed, but has a third name in the tree"
             : NULL;
}

/* Touches only its own item, so several may run at once. */
static gboolean
merge_item (gsize index, gpointer data, GError **error)
{
  const Run *run = data;
  Item *item = &g_array_index (run->items, Item, index);
  item->outcome = VC_MERGE_CLEAN;
  if ((item->reason = clash (item)) != NULL)
    return TRUE;
  if (item->ours != NULL && item->theirs != NULL)
    return merge_content (run, item, error);
  item->result = vc_file_ref (item->theirs);
  return TRUE;
}

static guint
jobs_for (const GArray *items)
{
  gsize bytes = 0;
  for (guint i = 0; i < items->len; i++)
    {
      const VcFile *ours = g_array_index (items, Item, i).ours;
      bytes += ours != NULL ? g_bytes_get_size (ours->data) : 0;
    }
  return bytes > BYTES_FOR_THREADS ? g_get_num_processors () : 1;
}

/* Adds a merged item to the outcome. */
static gboolean
settle (Run *run, Item *item, GError **error)
{
  if (item->reason != NULL)
    {
      add_conflict (run, item, item->result, item->reason);
      return TRUE;
    }
  gboolean moves = strcmp (item->ours_path, destination (item)) != 0;
  g_autoptr (VcFile) occupant = NULL;
  if (moves && !vc_tree_read (run->ours, destination (item), &occupant, error))
    return FALSE;
  if (occupant != NULL && !vc_file_equal (occupant, item->result))
    {
      add_conflict (run, item, NULL, "is to be renamed, but the new name is taken");
      return TRUE;
    }
  item->changed = moves || !vc_file_equal (item->ours, item->result);
  if (is_renamed (item, item->ours_path))
    item->outcome = VC_MERGE_MERGED;
  run->merge->outcome = MAX (run->merge->outcome, item->changed ? item->outcome : VC_MERGE_ALREADY);
  run->some_there |= item->partly || !item->changed;
  run->some_new |= item->changed;
  return TRUE;
}

static gboolean
put (Run *run, const Item *item, VcOverlay *overlay, GError **error)
{
  g_autoptr (GError) fault = NULL;
  if (vc_overlay_set (overlay, destination (item), item->result, &fault))
    return TRUE;
  if (fault->code != VC_ERROR_CONFLICT)
    {
      g_propagate_error (error, g_steal_pointer (&fault));
      return FALSE;
    }
  g_autofree char *reason = g_strconcat ("has no room: ", vc_error_text (fault), NULL);
  add_conflict (run, item, NULL, reason);
  return item->ours == NULL || vc_overlay_set (overlay, item->ours_path, item->ours, error);
}

/* Removals go first, because a file may take the place of a folder. */
static gboolean
write_results (Run *run, VcOverlay *overlay, GError **error)
{
  for (guint i = 0; i < run->items->len; i++)
    {
      const Item *item = &g_array_index (run->items, Item, i);
      if (item->changed && (!item->result || strcmp (item->ours_path, destination (item)) != 0)
          && !vc_overlay_set (overlay, item->ours_path, NULL, error))
        return FALSE;
    }
  for (guint i = 0; i < run->items->len; i++)
    {
      const Item *item = &g_array_index (run->items, Item, i);
      if (item->changed && item->result != NULL && !put (run, item, overlay, error))
        return FALSE;
    }
  return TRUE;
}

VcMerge *
vc_merge (VcTree *base, const GPtrArray *changes, VcOverlay *overlay, const char *ours_label,
          const char *theirs_label, GError **error)
{
  g_autoptr (GArray) items = items_of (changes);
  g_autoptr (VcMerge) merge = g_new0 (VcMerge, 1);
  merge->conflicts = g_ptr_array_new_with_free_func (free_conflict);
  Run run
      = { base, vc_overlay_tree (overlay), ours_label, theirs_label, items, merge, FALSE, FALSE };
  if (!find_in_place (&run, error) || !find_renamed (&run, error)
      || !find_renamed_folders (&run, error)
      || !vc_parallel (items->len, jobs_for (items), merge_item, &run, error))
    return NULL;
  for (guint i = 0; i < items->len; i++)
    if (!settle (&run, &g_array_index (items, Item, i), error))
      return NULL;
  if (!write_results (&run, overlay, error))
    return NULL;
  merge->partly = run.some_there && (run.some_new || merge->conflicts->len > 0);
  return g_steal_pointer (&merge);
}
