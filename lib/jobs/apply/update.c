#include "jobs/apply/update.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "jobs/apply/in-place.h"
#include "package/left-out.h"
#include "tree/committed.h"
#include "tree/folder.h"
#include "tree/writer.h"

/* With more than this to write, unpacking takes less memory than reading file by file. */
#define MAX_PIECEMEAL_BYTES (64 << 20)

/* A name that no tree has, for the stamp that is in place during the moves. */
#define UNFINISHED_NAME VC_LOCK_NAME

gboolean
vc_update_check (VcUpdate *update, gboolean *current, GError **error)
{
  VcWork *work = update->work;
  const VcStamp *stamp = work->place->stamp;
  *current = FALSE;
  if (stamp == NULL || vc_destination_has_litter (work->place))
    return TRUE;
  work->wanted->tree = stamp->tree;
  if (stamp->leaving != NULL || !vc_stamp_equal (stamp, work->wanted))
    return TRUE;
  if (!vc_work_scan (work, FALSE, error))
    return FALSE;
  *current = work->made != NULL && vc_check_unedited (work, NULL);
  return TRUE;
}

gboolean
vc_update_needs_pin (VcUpdate *update)
{
  VcWork *work = update->work;
  const VcStamp *stamp = work->place->stamp;
  if (work->origin_files == NULL && stamp != NULL && vc_stamp_same_origin (stamp, work->wanted))
    work->origin_files = vc_origin_files_load (work->context->cache, work->wanted);
  return work->origin_files == NULL && !work->place->in_place;
}

/* Runs the steps on the unpacked files, while their list goes to the cache. */
static gboolean
change_or_record (gsize task, gpointer data, GError **error)
{
  const VcUpdate *update = data;
  VcWork *work = update->work;
  if (task == 1)
    {
      vc_origin_files_save (work->context->cache, work->wanted, work->origin_files);
      vc_stand_in_save (work->package->pin, work->wanted);
      return TRUE;
    }
  const char *folder = vc_stage_path (update->stage);
  g_autoptr (VcTree) unpacked = vc_folder_tree_new (folder, error);
  return unpacked != NULL && vc_work_build_on (work, unpacked, error)
         && vc_folder_change_locked (folder, work->changes, update->time, error);
}

/* Looks at what the tree lacks of a pin that has just been read whole. */
static gboolean
check_pin (const VcUpdate *update, GError **error)
{
  const VcPackage *package = update->work->package;
  return vc_package_check_patterns (package, package->pin, error)
         && vc_package_notice_left_out (package, error);
}

static gboolean
unpack (VcUpdate *update, GError **error)
{
  VcWork *work = update->work;
  const VcStamp *stamp = work->place->stamp;
  if (stamp != NULL && vc_stamp_same_origin (stamp, work->wanted))
    update->time = g_get_real_time ();
  g_autoptr (VcWriter) writer
      = vc_writer_new (vc_stage_fd (update->stage), update->time, work->context->jobs);
  g_clear_pointer (&work->origin_files, vc_manifest_unref);
  if (!vc_tree_write_out (work->pin->tree, writer, error)
      || (work->origin_files = vc_writer_finish (writer, error)) == NULL
      || !check_pin (update, error))
    return FALSE;
  /* The archive's listing is no longer needed. */
  g_clear_pointer (&work->origin, vc_tree_unref);
  vc_pin_forget_files (work->pin);
  update->unpacked = vc_parallel (2, work->context->jobs, change_or_record, update, error);
  return update->unpacked;
}

static gboolean
make_plan (VcUpdate *update, GError **error)
{
  VcWork *work = update->work;
  vc_plan_clear (&update->plan);
  return vc_work_scan (work, update->options->force && work->place->stamp == NULL, error)
         && vc_plan (work, update->options->force, &update->plan, error);
}

static gboolean
is_piecemeal (const VcUpdate *update)
{
  const VcWork *work = update->work;
  guint64 bytes = 0;
  for (guint i = 0; i < update->plan.placed->len; i++)
    {
      const char *path = update->plan.placed->pdata[i];
      const VcEntry *entry = vc_manifest_find (work->result_files, path);
      if (vc_entry_equal (entry, vc_manifest_find (work->origin_files, path)))
        bytes += entry->size;
    }
  return bytes <= MAX_PIECEMEAL_BYTES || work->place->in_place;
}

static gboolean
stage_placed (VcUpdate *update, GError **error)
{
  const VcWork *work = update->work;
  VcTree *result = vc_overlay_tree (work->result);
  for (guint i = 0; i < update->plan.placed->len; i++)
    vc_tree_want (result, update->plan.placed->pdata[i]);
  g_autoptr (VcWriter) writer
      = vc_writer_new (vc_stage_fd (update->stage), g_get_real_time (), work->context->jobs);
  return vc_writer_copy (writer, result, update->plan.placed, error);
}

static gboolean
stage_unfinished_stamp (const VcUpdate *update, GError **error)
{
  const VcWork *work = update->work;
  const VcPlan *plan = &update->plan;
  g_autoptr (VcManifest) coming = vc_manifest_new ();
  for (guint i = 0; i < plan->placed->len; i++)
    vc_manifest_add (coming, vc_manifest_find (work->result_files, plan->placed->pdata[i]));
  VcStamp stamp = *work->wanted;
  stamp.leaving = plan->before;
  stamp.coming = coming;
  if (plan->renews)
    stamp.pin = (VcDigest){ { 0 } };
  return vc_stage_stamp (update->stage, &stamp, UNFINISHED_NAME, error);
}

static gboolean
has_moves (const VcUpdate *update)
{
  return update->plan.placed->len + update->plan.removed->len > 0;
}

static gboolean
work_out_result (VcUpdate *update, GError **error)
{
  VcWork *work = update->work;
  if (work->place->in_place)
    return vc_in_place_plan (work, update->options->force, &update->plan, error);
  gboolean built = vc_update_needs_pin (update) && update->stage != NULL
                       ? unpack (update, error)
                       : vc_work_origin (work, error) != NULL
                             && vc_package_check_patterns (work->package, work->package->pin, error)
                             && vc_work_build (work, error);
  return built && (!work->place->exists || make_plan (update, error));
}

gboolean
vc_update_prepare (VcUpdate *update, GError **error)
{
  VcWork *work = update->work;
  if (update->options->dry_run)
    return work_out_result (update, error);
  if (!work->place->exists) /* even if it did before the turn came */
    g_clear_pointer (&work->origin_files, vc_manifest_unref);
  if ((update->stage = vc_destination_stage (work->place, error)) == NULL
      || !work_out_result (update, error))
    return FALSE;

  if (!update->unpacked && !update->plan.renews && is_piecemeal (update))
    {
      if (!stage_placed (update, error))
        return FALSE;
    }
  else if (!update->unpacked && (!unpack (update, error) || !make_plan (update, error)))
    return FALSE;
  /* The index is saved before the stamp, so that no kill leaves a stamp without one. */
  vc_work_save_index (work, work->wanted, work->result_files, FALSE);
  if (!work->place->in_place && (!work->place->exists || has_moves (update)))
    update->notices = vc_commit_notices (
        work->result_files, vc_overlay_tree (work->result), work->place->root,
        work->place->exists ? update->plan.placed : NULL, work->context->jobs, NULL);
  return vc_stage_stamp (update->stage, work->wanted, VC_STAMP_NAME, error)
         && (!work->place->exists || !has_moves (update) || stage_unfinished_stamp (update, error));
}

gboolean
vc_update_commit (VcUpdate *update, GError **error)
{
  const VcWork *work = update->work;
  const VcPlan *plan = &update->plan;
  VcStage *stage = update->stage;
  if (!work->place->exists)
    return vc_stage_publish (stage, error);
  if (!has_moves (update) && work->place->stamp != NULL
      && vc_stamp_equal (work->place->stamp, work->wanted))
    return TRUE;
  if (has_moves (update) && !vc_stage_place (stage, UNFINISHED_NAME, VC_STAMP_NAME, error))
    return FALSE;
  for (guint i = 0; i < plan->removed->len; i++)
    if (!vc_stage_remove (stage, plan->removed->pdata[i], error))
      return FALSE;
  for (guint i = 0; i < plan->placed->len; i++)
    if (!vc_stage_place (stage, plan->placed->pdata[i], plan->placed->pdata[i], error))
      return FALSE;
  return vc_stage_place (stage, VC_STAMP_NAME, VC_STAMP_NAME, error);
}

void
vc_update_finish (VcUpdate *update)
{
  const VcWork *work = update->work;
  g_clear_pointer (&update->stage, vc_stage_free);
  vc_index_retire (work->context->cache, work->place->root, work->place->stamp, work->wanted);
  for (guint i = 0; update->notices != NULL && i < update->notices->len; i++)
    vc_say (work->context->progress, VC_SAY_NOTICE, "%s", (char *) update->notices->pdata[i]);
}

void
vc_update_clear (VcUpdate *update)
{
  g_clear_pointer (&update->stage, vc_stage_free);
  vc_plan_clear (&update->plan);
  g_clear_pointer (&update->notices, g_ptr_array_unref);
  g_clear_pointer (&update->work, vc_work_free);
}
