/* A worktree's edits as changes to its result, and its stamp once they are saved. */
#include "package/worktree/worktree.h"

#include "base/error.h"
#include "base/path.h"
#include "package/worktree/records.h"
#include "tree/folder.h"

const char *
vc_worktree_maker (const VcWorktree *worktree)
{
  return worktree->package->is_owned ? "the project" : "the recipe";
}

static gboolean
is_as_asked (const VcWorktree *worktree)
{
  return worktree->stamp != NULL && vc_stamp_same_inputs (worktree->stamp, worktree->wanted);
}

/* Sets *@file to what the recipe gives at the path of @join, where the disk differs from the stamp.
 * If only a @few paths differ, it first looks for the original file, which saves running the
 * steps. */
static gboolean
read_wanted (VcWorktree *worktree, const VcJoin *join, gboolean few, VcFile **file, GError **error)
{
  const VcEntry *made = join->entry[0];
  if (worktree->result == NULL && few && made != NULL)
    *file = vc_original_at_hand (worktree->context->cache, worktree->pin, made);
  if (*file != NULL || (made == NULL && is_as_asked (worktree)))
    return TRUE;
  if (worktree->result == NULL && worktree->pin == NULL
      && vc_worktree_origin (worktree, NULL) != NULL && made != NULL
      && vc_entry_equal (made, vc_manifest_find (worktree->origin_files, join->path)))
    return vc_tree_read (worktree->origin, join->path, file, error);
  if (!vc_worktree_build (worktree, error))
    return FALSE;

  const VcEntry *wanted = vc_manifest_find (worktree->result_files, join->path);
  if (!vc_entry_equal (made, wanted) && !vc_entry_equal (wanted, join->entry[1]))
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "%s/%s was edited, and %s has changed it too since it was applied",
                    worktree->root, join->path, vc_worktree_maker (worktree));
      vc_error_hint (error, "put %s back as it was, save the edits, then change it again",
                     vc_worktree_maker (worktree));
      return FALSE;
    }
  return vc_tree_read (vc_overlay_tree (worktree->result), join->path, file, error);
}

static gboolean
add_edit (VcWorktree *worktree, VcTree *folder, const VcJoin *join, gboolean few, GPtrArray *edits,
          GError **error)
{
  g_autoptr (VcFile) before = NULL;
  g_autoptr (VcFile) after = NULL;
  if (!read_wanted (worktree, join, few, &before, error)
      || !vc_tree_read (folder, join->path, &after, error))
    return FALSE;
  if (!vc_file_equal (before, after))
    g_ptr_array_add (edits, vc_change_new (join->path, before, after));
  return TRUE;
}

static gboolean
scan_for_edits (VcWorktree *worktree, GError **error)
{
  const VcStamp *stamp = worktree->stamp;
  if (stamp != NULL && stamp->leaving != NULL)
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s is unfinished: a run was cut short",
                    worktree->root);
      vc_error_hint (error, "`vendorctl %s` repairs it",
                     worktree->kind == VC_WORKTREE_CHECKOUT ? "edit" : "apply");
      return FALSE;
    }
  g_clear_pointer (&worktree->made, vc_manifest_unref);
  if (worktree->kind == VC_WORKTREE_CHECKOUT && !vc_worktree_build (worktree, error))
    return FALSE;
  if (is_as_asked (worktree) && !vc_worktree_scan (worktree, FALSE, error))
    return FALSE;
  if (worktree->made != NULL)
    return TRUE;
  if (!vc_worktree_build (worktree, error) || !vc_worktree_scan (worktree, FALSE, error))
    return FALSE;
  if (stamp == NULL)
    worktree->made = vc_manifest_ref (worktree->result_files);
  if (worktree->made != NULL)
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED,
                "%s was made from %s, and its edits cannot be told from that", worktree->root,
                worktree->package->is_owned ? "other build files or patches" : "another recipe");
  vc_error_hint (error,
                 "put %s back as it was, or delete %s/" VC_STAMP_NAME
                 " to count every difference as an edit",
                 vc_worktree_maker (worktree), worktree->root);
  return FALSE;
}

GPtrArray *
vc_worktree_edits (VcWorktree *worktree, GError **error)
{
  g_autoptr (VcTree) folder = vc_folder_tree_new (worktree->root, error);
  if (folder == NULL || !scan_for_edits (worktree, error))
    return NULL;

  g_autoptr (GArray) drifted = g_array_new (FALSE, FALSE, sizeof (VcJoin));
  for (VcJoin join = { .of = { worktree->made, worktree->disk.files } }; vc_join_next (&join);)
    if (vc_worktree_drift (worktree, join.path, join.entry[0], join.entry[1]) != VC_DRIFT_NONE)
      {
        g_array_append_val (drifted, join);
        if (worktree->pin != NULL)
          vc_tree_want (worktree->pin->tree, join.path);
      }

  g_autoptr (GPtrArray) edits = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  for (guint i = 0; i < drifted->len; i++)
    if (!add_edit (worktree, folder, &g_array_index (drifted, VcJoin, i),
                   drifted->len <= VC_MAX_PEEKS, edits, error))
      return NULL;
  return g_steal_pointer (&edits);
}

/* Has the recipe changed a file that the user has not edited? The folder then needs an `apply`. */
static gboolean
is_behind (const VcWorktree *worktree)
{
  for (VcJoin join = { .of = { worktree->made, worktree->disk.files, worktree->result_files } };
       vc_join_next (&join);)
    if (vc_entry_equal (join.entry[0], join.entry[1])
        && !vc_entry_equal (join.entry[0], join.entry[2]))
      return TRUE;
  return FALSE;
}

/* The stamp for the new steps of @package. It keeps the origin that the folder was made from. */
static VcStamp *
stamp_for_other_steps (const VcWorktree *worktree, const VcPackage *package, GError **error)
{
  const VcStamp *before = worktree->wanted;
  VcStamp *stamp = vc_stamp_for (worktree->context, package->source, error);
  if (stamp == NULL)
    return NULL;
  stamp->from = before->from;
  stamp->stand_in = before->stand_in;
  stamp->stand_in_path = g_strdup (before->stand_in_path);
  if (worktree->stamp != NULL)
    {
      stamp->unverified = worktree->stamp->unverified;
      stamp->folders = g_strdupv (worktree->stamp->folders);
    }
  return stamp;
}

static gboolean
rebuild_with (VcWorktree *worktree, VcPackage *package, GError **error)
{
  VcTree *origin = vc_worktree_origin (worktree, error);
  if (origin == NULL)
    return FALSE;
  if (worktree->kind != VC_WORKTREE_CHECKOUT)
    {
      VcStamp *stamp = stamp_for_other_steps (worktree, package, error);
      if (stamp == NULL)
        return FALSE;
      vc_stamp_free (worktree->wanted);
      worktree->wanted = stamp;
    }
  g_autoptr (VcPackage) before = worktree->package;
  worktree->package = vc_package_ref (package);
  g_clear_pointer (&worktree->parent, vc_package_unref);
  worktree->parent = package->parent != NULL ? vc_package_ref (package->parent) : NULL;
  vc_pin_share_files (package->pin, before->pin);
  if (worktree->pin != NULL)
    worktree->pin = package->pin;
  return vc_worktree_build_on (worktree, origin, error);
}

gboolean
vc_worktree_restamp (VcWorktree *worktree, VcPackage *package, gboolean *lags, GError **error)
{
  if (!rebuild_with (worktree, package, error))
    return FALSE;
  *lags = worktree->made != NULL && is_behind (worktree);
  if (*lags)
    return TRUE;
  vc_worktree_save_index (worktree, worktree->wanted, worktree->result_files, FALSE);
  g_autoptr (VcStage) stage = vc_worktree_stage (worktree, error);
  if (stage == NULL || !vc_stage_stamp (stage, worktree->wanted, VC_STAMP_NAME, error)
      || !vc_stage_place_stamp (stage, VC_STAMP_NAME, error))
    return FALSE;
  vc_index_retire (worktree->context->cache, worktree->root, worktree->stamp, worktree->wanted);
  return vc_worktree_refresh (worktree, error);
}
