/* What is in an applied tree now, and what was there when it was stamped. */
#include "package/worktree/work-private.h"

#include "base/path.h"

VcDrift
vc_work_drift (const VcWork *work, const char *path, const VcEntry *wanted, const VcEntry *disk)
{
  if (vc_entry_equal (wanted, disk) || vc_globs_match (work->source->ignore, path))
    return VC_DRIFT_NONE;
  if (wanted == NULL)
    return disk->mode == VC_MODE_OTHER ? VC_DRIFT_NONE : VC_DRIFT_ADDED;
  return disk == NULL ? VC_DRIFT_MISSING : VC_DRIFT_EDITED;
}

void
vc_work_save_index (const VcWork *work, const VcStamp *stamp, VcManifest *files,
                    gboolean same_folders)
{
  gint64 now = g_get_real_time ();
  for (VcJoin join = { .of = { files, work->disk.files } }; vc_join_next (&join);)
    if (!work->place->exists)
      vc_seen_settle (&join.entry[0]->seen, now);
    else if (join.entry[0] != NULL)
      join.entry[0]->seen
          = vc_entry_equal (join.entry[0], join.entry[1]) ? join.entry[1]->seen : (VcSeen){ 0 };
  g_autoptr (VcManifest) none = vc_manifest_new ();
  vc_index_save (work->context->cache, work->place->root, stamp,
                 &(VcScan){ .files = files, .folders = same_folders ? work->disk.folders : none });
}

/* The paths of all three, any of which may be NULL. Only @indexed says how files were seen. */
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

static gboolean
is_stamped (const VcStamp *stamp, const VcManifest *files)
{
  VcDigest digest = vc_manifest_digest (files, stamp->ignore);
  return vc_digest_equal (&digest, &stamp->tree);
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

/* With no index, the stamp's digest tells whether a guess at its files is right. */
static VcManifest *
guess_files (const VcWork *work)
{
  const VcStamp *stamp = work->place->stamp;
  if (work->result_files != NULL && is_stamped (stamp, work->result_files))
    return vc_manifest_ref (work->result_files);
  g_autoptr (VcManifest) all = files_on_disk (work->disk.files, NULL);
  if (is_stamped (stamp, all))
    return g_steal_pointer (&all);
  g_autoptr (VcManifest) less_added = files_on_disk (work->disk.files, work->result_files);
  return work->result_files != NULL && is_stamped (stamp, less_added)
             ? g_steal_pointer (&less_added)
             : NULL;
}

gboolean
vc_work_scan (VcWork *work, gboolean hash_all, GError **error)
{
  const VcDestination *place = work->place;
  const VcStamp *stamp = place->stamp;
  gboolean finished = stamp != NULL && stamp->leaving == NULL;
  g_auto (VcScan) index = { 0 };
  gboolean indexed = finished && vc_index_load (work->context->cache, place->root, stamp, &index);

  g_autoptr (VcManifest) in_flight
      = stamp != NULL && !finished ? paths_to_look_for (NULL, stamp->leaving, stamp->coming) : NULL;
  g_autoptr (VcManifest) known = paths_to_look_for (index.files, in_flight, work->result_files);
  const VcScanOptions options = { known, index.folders, work->source->ignore,
                                  hash_all || (finished && !indexed), work->context->jobs };
  vc_scan_clear (&work->disk);
  g_clear_pointer (&work->made, vc_manifest_unref);
  if (!vc_scan (place->root, &options, &work->disk, error))
    return FALSE;

  if (indexed)
    work->made = vc_manifest_ref (index.files);
  else if (stamp != NULL)
    work->made = finished ? guess_files (work) : files_of_unfinished (stamp, work->disk.files);
  if (finished && work->made != NULL && (!indexed || (work->disk.learned && known == index.files)))
    vc_work_save_index (work, stamp, work->made, indexed);
  return TRUE;
}
