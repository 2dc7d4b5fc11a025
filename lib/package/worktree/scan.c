/* What is in an applied tree now, and what was there when it was stamped. */
#include "package/worktree/worktree.h"

#include "base/path.h"
#include "package/worktree/records.h"

VcDrift
vc_worktree_drift (const VcWorktree *worktree, const char *path, const VcEntry *wanted,
                   const VcEntry *disk)
{
  if (vc_entry_equal (wanted, disk) || vc_globs_match (worktree->ignore, path))
    return VC_DRIFT_NONE;
  if (wanted == NULL)
    return disk->mode == VC_MODE_OTHER ? VC_DRIFT_NONE : VC_DRIFT_ADDED;
  return disk == NULL ? VC_DRIFT_MISSING : VC_DRIFT_EDITED;
}

const char *
vc_worktree_first_edit (const VcWorktree *worktree, gboolean added)
{
  for (VcJoin join = { .of = { worktree->made, worktree->disk.files } }; vc_join_next (&join);)
    {
      VcDrift drift = vc_worktree_drift (worktree, join.path, join.entry[0], join.entry[1]);
      if (drift != VC_DRIFT_NONE && (added || drift != VC_DRIFT_ADDED))
        return join.path;
    }
  return NULL;
}

void
vc_worktree_save_index (const VcWorktree *worktree, const VcStamp *stamp, VcManifest *files,
                        gboolean same_folders)
{
  gint64 now = g_get_real_time ();
  for (VcJoin join = { .of = { files, worktree->disk.files } }; vc_join_next (&join);)
    if (!worktree->exists)
      vc_seen_settle (&join.entry[0]->seen, now);
    else if (join.entry[0] != NULL)
      join.entry[0]->seen
          = vc_entry_equal (join.entry[0], join.entry[1]) ? join.entry[1]->seen : (VcSeen){ 0 };
  g_autoptr (VcManifest) none = vc_manifest_new ();
  vc_index_save (
      worktree->context->cache, worktree->root, stamp,
      &(VcScan){ .files = files, .folders = same_folders ? worktree->disk.folders : none });
}

/* All paths in the three lists, any of which may be NULL. Only the entries from @indexed keep their
 * times and inodes. */
static VcManifest *
paths_to_look_for (VcManifest *indexed, const VcManifest *more, const VcManifest *yet_more)
{
  if (indexed != NULL && more == NULL && yet_more == NULL)
    return vc_manifest_ref (indexed);
  VcManifest *all = indexed != NULL ? vc_manifest_new_like (indexed) : vc_manifest_new ();
  for (VcJoin join = { .of = { indexed, more, yet_more } }; vc_join_next (&join);)
    if (join.entry[0] != NULL)
      vc_manifest_borrow (all, join.entry[0]);
    else
      vc_manifest_add (all, &(VcEntry){ .path = join.path });
  return all;
}

/* After a run was cut short, a file is ours if it is the old one or the new one. */
static VcManifest *
files_of_unfinished (const VcStamp *stamp, const VcManifest *disk)
{
  VcManifest *made = vc_manifest_new ();
  for (VcJoin join = { .of = { stamp->leaving, stamp->coming, disk } }; vc_join_next (&join);)
    {
      gboolean came = join.entry[0] == NULL || vc_entry_equal (join.entry[1], join.entry[2]);
      if (join.entry[2] != NULL && join.entry[came] != NULL)
        vc_manifest_add (made, join.entry[came]);
    }
  return made;
}

/* The entries of @disk at the paths of @paths, or at all paths if that is NULL. */
static VcManifest *
files_on_disk (const VcManifest *disk, const VcManifest *paths)
{
  VcManifest *files = vc_manifest_new ();
  for (VcJoin join = { .of = { disk, paths } }; vc_join_next (&join);)
    if (join.entry[0] != NULL && join.entry[0]->mode != VC_MODE_OTHER
        && (paths == NULL || join.entry[1] != NULL))
      vc_manifest_add (files, join.entry[0]);
  return files;
}

/* A stamp of format 1 lists no files, but its digest tells whether a guess at them is right. */
static VcManifest *
guess_files (const VcWorktree *worktree)
{
  const VcStamp *stamp = worktree->stamp;
  if (worktree->result_files != NULL && vc_stamp_describes (stamp, worktree->result_files))
    return vc_manifest_ref (worktree->result_files);
  g_autoptr (VcManifest) all = files_on_disk (worktree->disk.files, NULL);
  if (vc_stamp_describes (stamp, all))
    return g_steal_pointer (&all);
  g_autoptr (VcManifest) less_added = files_on_disk (worktree->disk.files, worktree->result_files);
  return worktree->result_files != NULL && vc_stamp_describes (stamp, less_added)
             ? g_steal_pointer (&less_added)
             : NULL;
}

/* The files of a finished stamp, from the index or from its own list. NULL if neither has them. */
static VcManifest *
stamped_files (const VcWorktree *worktree, VcScan *index)
{
  VcStamp *stamp = worktree->stamp;
  if (vc_index_load (worktree->context->cache, worktree->root, stamp, index))
    return index->files;
  vc_stamp_read_lists (stamp);
  return stamp->files;
}

gboolean
vc_worktree_scan (VcWorktree *worktree, gboolean hash_all, GError **error)
{
  const VcStamp *stamp = worktree->stamp;
  gboolean finished = stamp != NULL && stamp->leaving == NULL;
  g_auto (VcScan) index = { 0 };
  VcManifest *listed = finished ? stamped_files (worktree, &index) : NULL;
  gboolean indexed = index.files != NULL;

  g_autoptr (VcManifest) in_flight
      = stamp != NULL && !finished ? paths_to_look_for (NULL, stamp->leaving, stamp->coming) : NULL;
  g_autoptr (VcManifest) known = paths_to_look_for (listed, in_flight, worktree->result_files);
  const VcScanOptions options
      = { known, index.folders, worktree->ignore, hash_all || (finished && listed == NULL),
          worktree->context->jobs };
  vc_scan_clear (&worktree->disk);
  g_clear_pointer (&worktree->made, vc_manifest_unref);
  if (!vc_scan (worktree->root, &options, &worktree->disk, error))
    return FALSE;

  if (listed != NULL)
    worktree->made = vc_manifest_ref (listed);
  else if (finished)
    worktree->made = guess_files (worktree);
  else if (stamp != NULL)
    worktree->made = files_of_unfinished (stamp, worktree->disk.files);
  if (finished && worktree->made != NULL
      && (!indexed || (worktree->disk.learned && known == listed)))
    vc_worktree_save_index (worktree, stamp, worktree->made, indexed);
  return TRUE;
}
