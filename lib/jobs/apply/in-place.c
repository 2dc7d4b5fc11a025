#include "jobs/apply/in-place.h"

#include "base/error.h"
#include "merge/merge.h"
#include "tree/folder.h"

static gboolean
refuse (GError **error)
{
  vc_error_hint (error, "unpack it afresh, or use --force to run the steps on it as it is");
  return FALSE;
}

/* The file that @entry describes, if the stamp has kept it. @entry may be NULL. */
static VcFile *
kept_file (const VcStamp *stamp, const VcEntry *entry)
{
  GBytes *data = entry != NULL ? vc_contents_find (stamp->contents, &entry->digest) : NULL;
  return data != NULL ? vc_file_new (entry->mode, g_bytes_ref (data)) : NULL;
}

/* Takes the steps' change out of a file that was edited after them, by a three-way merge. Sets
 * *@file to the result, or to NULL if that cannot be done. */
static gboolean
undo_below_edits (const VcWorktree *worktree, const VcEntry *made, const VcEntry *original,
                  VcFile **file, GError **error)
{
  g_autoptr (VcFile) with_steps = kept_file (worktree->stamp, made);
  g_autoptr (VcFile) without = kept_file (worktree->stamp, original);
  if (with_steps == NULL || without == NULL)
    return TRUE;
  g_autoptr (VcTree) folder = vc_folder_tree_new (worktree->root, error);
  g_autoptr (GPtrArray) undo = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  g_ptr_array_add (undo, vc_change_new (made->path, with_steps, without));
  g_autoptr (VcMerge) merge
      = folder != NULL ? vc_merge (folder, undo, folder, VC_RULES_SAFE, error) : NULL;
  if (merge != NULL && merge->conflicts->len == 0)
    *file = vc_file_ref (((const VcMergedFile *) merge->files->pdata[0])->result);
  return merge != NULL;
}

/* Adds the file at the path of @join (disk, made, origin) to @files, as it is without the steps. */
static gboolean
add_without_steps (const VcWorktree *worktree, const VcJoin *join, VcManifest *files,
                   GError **error)
{
  const VcEntry *disk = join->entry[0], *made = join->entry[1], *original = join->entry[2];
  const VcEntry *entry = vc_entry_equal (disk, made) ? original : disk;
  if (vc_entry_equal (entry, original) || vc_entry_equal (made, original))
    {
      if (entry != NULL && entry->mode != VC_MODE_OTHER)
        vc_manifest_add (files, entry);
      return TRUE;
    }

  g_autoptr (VcFile) file = NULL;
  if (disk != NULL && !undo_below_edits (worktree, made, original, &file, error))
    return FALSE;
  if (file == NULL)
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "%s/%s was edited where the steps had changed it, so they cannot be undone",
                    worktree->root, join->path);
      return refuse (error);
    }
  vc_contents_add (worktree->stamp->contents, file->data);
  VcEntry merged = vc_entry_of (join->path, file);
  vc_manifest_add (files, &merged);
  return TRUE;
}

/* The files on disk, less what the steps of @stamp have done to them. @stamp may be NULL. */
static VcManifest *
files_without_steps (const VcWorktree *worktree, const VcStamp *stamp, GError **error)
{
  g_autoptr (VcManifest) files = vc_manifest_new ();
  VcJoin join = { .of = { worktree->disk.files } };
  if (stamp != NULL)
    join = (VcJoin){ .of = { worktree->disk.files, worktree->made, stamp->origin } };
  while (vc_join_next (&join))
    if (!add_without_steps (worktree, &join, files, error))
      return NULL;
  return g_steal_pointer (&files);
}

static gboolean
check_undoable (const VcWorktree *worktree, VcStamp *stamp, GError **error)
{
  if (stamp->from != VC_MADE_IN_PLACE)
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s was made by `vendorctl apply`, and has its steps",
                    worktree->root);
      vc_error_hint (error, "leave --in-place out, or use --force to run the steps on it as it is");
      return FALSE;
    }
  vc_stamp_read_lists (stamp);
  if (stamp->origin != NULL && worktree->made != NULL)
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED,
                "steps have run on %s, and its stamp does not say how to undo them",
                worktree->root);
  return refuse (error);
}

/* Do the steps delete the file at @path, or put another in its place? */
static gboolean
is_replaced_whole (const VcWorktree *worktree, const char *path)
{
  const GPtrArray *steps = worktree->package->steps;
  for (guint i = 0; i < steps->len; i++)
    if (((const VcStep *) steps->pdata[i])->kind == VC_STEP_COPY
        && vc_step_touches (steps->pdata[i], path))
      return TRUE;
  return vc_manifest_find (worktree->result_files, path) == NULL;
}

/* The files on disk, less those that were added or edited since @made and whose content would be
 * lost. With @force, that is any of them that changes. @made and @stamp may be NULL. */
static VcManifest *
not_the_users (const VcWorktree *worktree, const VcManifest *made, const VcStamp *stamp,
               gboolean force)
{
  VcManifest *ours = vc_manifest_new ();
  for (VcJoin join = { .of = { worktree->made, made, stamp != NULL ? stamp->origin : NULL } };
       vc_join_next (&join);)
    {
      const VcEntry *disk = join.entry[0];
      if (disk != NULL
          && (vc_entry_equal (disk, join.entry[1]) || vc_entry_equal (disk, join.entry[2])
              || (!force && !is_replaced_whole (worktree, join.path))))
        vc_manifest_add (ours, disk);
    }
  return ours;
}

gboolean
vc_in_place_plan (VcWorktree *worktree, gboolean force, VcPlan *plan, GError **error)
{
  /* A run that was cut short is always undone, since the tree is then in no state that anyone made.
   */
  VcStamp *stamp = worktree->stamp;
  if (force && stamp != NULL && (stamp->leaving == NULL || stamp->from != VC_MADE_IN_PLACE))
    stamp = NULL;
  const VcPin *pin = worktree->package->pin;
  if (pin->include != NULL || pin->exclude != NULL)
    vc_say (worktree->context->progress, VC_SAY_NOTICE,
            "%s: --in-place only runs the steps, so `include` and `exclude` take no file out",
            worktree->root);
  if (!vc_worktree_scan (worktree, TRUE, error)
      || (stamp != NULL && !check_undoable (worktree, stamp, error))
      || (worktree->origin_files = files_without_steps (worktree, stamp, error)) == NULL)
    return FALSE;
  worktree->pin = NULL;
  worktree->wanted->from = VC_MADE_IN_PLACE;
  worktree->wanted->stand_in = vc_manifest_digest (worktree->origin_files, NULL);
  g_clear_pointer (&worktree->wanted->stand_in_path, g_free);

  /* The steps start from every file as it is, edits and all, so no edit stands in their way. */
  g_autoptr (VcManifest) made = g_steal_pointer (&worktree->made);
  worktree->made = files_without_steps (worktree, NULL, NULL);
  if (!vc_worktree_build (worktree, error) || !vc_plan (worktree, FALSE, plan, error))
    return FALSE;
  if (force || stamp != NULL)
    {
      VcManifest *ours = not_the_users (worktree, made, stamp, force);
      plan->sets_aside = ours->entries->len < plan->ours->entries->len;
      vc_manifest_unref (plan->ours);
      plan->ours = ours;
    }
  return TRUE;
}

GHashTable *
vc_in_place_contents_in_flight (VcWorktree *worktree, const VcPlan *plan, GError **error)
{
  g_autoptr (GHashTable) contents = vc_contents_new ();
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, worktree->wanted->contents);
  for (gpointer data; g_hash_table_iter_next (&iter, NULL, &data);)
    vc_contents_add (contents, data);
  for (guint i = 0; i < plan->placed->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (worktree->origin, plan->placed->pdata[i], &file, error))
        return NULL;
      if (file != NULL)
        vc_contents_add (contents, file->data);
    }
  return g_steal_pointer (&contents);
}
