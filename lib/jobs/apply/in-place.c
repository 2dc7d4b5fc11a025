#include "jobs/apply/in-place.h"

#include "base/error.h"

/* The files on disk, with those that are still as we made them put back to @earlier's. */
static VcManifest *
less_our_changes (const VcWork *work, const VcManifest *earlier)
{
  VcManifest *files = vc_manifest_new ();
  for (VcJoin join = { .of = { work->disk.files, work->made, earlier } }; vc_join_next (&join);)
    {
      gboolean ours = earlier != NULL && vc_entry_equal (join.entry[0], join.entry[1]);
      const VcEntry *entry = join.entry[ours ? 2 : 0];
      if (entry != NULL && entry->mode != VC_MODE_OTHER)
        vc_manifest_add (files, entry);
    }
  return files;
}

gboolean
vc_in_place_plan (VcWork *work, gboolean force, VcPlan *plan, GError **error)
{
  const VcStamp *stamp = force ? NULL : work->place->stamp;
  VcCache *cache = work->context->cache;
  if (!vc_work_scan (work, TRUE, error))
    return FALSE;
  g_autoptr (VcManifest) earlier
      = stamp != NULL && work->made != NULL ? vc_origin_files_load (cache, stamp) : NULL;
  if (stamp != NULL && earlier == NULL && !vc_digest_equal (&stamp->steps, &work->wanted->steps))
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "other steps have run on %s, and the cache has forgotten how to undo them",
                    work->place->root);
      vc_error_hint (error, "unpack it afresh, or use --force to run the steps on it as it is");
      return FALSE;
    }

  work->pin = NULL;
  gboolean is_as_stamped = stamp != NULL && vc_digest_equal (&stamp->steps, &work->wanted->steps)
                           && work->made != NULL && vc_check_unedited (work, NULL);
  work->starts = is_as_stamped ? VC_START_AGAIN : VC_START_IN_PLACE;
  g_clear_pointer (&work->origin_files, vc_manifest_unref);
  work->origin_files = less_our_changes (work, earlier);
  work->wanted->from = VC_MADE_IN_PLACE;
  work->wanted->stand_in = vc_manifest_digest (work->origin_files, NULL);
  vc_origin_files_save (cache, work->wanted, work->origin_files);

  /* The steps have started from every file as it is, so nothing here counts as an edit. */
  g_clear_pointer (&work->made, vc_manifest_unref);
  work->made = less_our_changes (work, NULL);
  return vc_work_build (work, error) && vc_plan (work, FALSE, plan, error);
}
