#include "package/worktree/work-private.h"

#include "base/error.h"
#include "base/path.h"
#include "package/dependencies.h"
#include "tree/folder.h"
#include "tree/writer.h"

VcWork *
vc_work_new (const VcContext *context, const VcSource *source, VcDestination *place,
             gboolean as_made, GError **error)
{
  g_autoptr (VcWork) work = g_new0 (VcWork, 1);
  *work = (VcWork){ .context = context,
                    .source = source,
                    .package = vc_package_of_source (context, source),
                    .place = place };
  if ((work->wanted = vc_stamp_for (context, source, error)) == NULL)
    return NULL;
  const VcStamp *stamp = place->stamp;
  if (as_made && stamp != NULL && stamp->from != VC_MADE_FROM_PIN
      && work->wanted->from == VC_MADE_FROM_PIN)
    {
      work->wanted->from = stamp->from;
      work->wanted->stand_in = stamp->stand_in;
      if (stamp->from == VC_MADE_IN_PLACE)
        work->starts = vc_digest_equal (&stamp->steps, &work->wanted->steps) ? VC_START_AGAIN
                                                                             : VC_START_IN_PLACE;
    }
  else
    work->pin = work->package->pin;
  return g_steal_pointer (&work);
}

VcWork *
vc_work_open (const VcContext *context, const VcSource *source, const char *output, gboolean lock,
              GError **error)
{
  g_autoptr (VcDestination) place = vc_destination_find (source, output, FALSE, error);
  if (place == NULL)
    return NULL;
  if (!place->exists)
    {
      vc_error_set (error, VC_ERROR_INVALID, "there is no folder %s", place->root);
      vc_error_hint (error, "`vendorctl apply` makes it");
      return NULL;
    }
  g_autoptr (VcTurn) turn = NULL;
  if (lock
      && ((turn = vc_turn_take (&(GPtrArray){ (gpointer[]){ place }, 1 }, context->progress, error))
              == NULL
          || !vc_destination_refresh (place, error)))
    return NULL;
  if (place->stamp != NULL && place->stamp->leaving != NULL)
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s is unfinished: a run was cut short", place->root);
      vc_error_hint (error, "`vendorctl apply` repairs it");
      return NULL;
    }
  VcWork *work = vc_work_new (context, source, g_steal_pointer (&place), TRUE, error);
  if (work != NULL)
    work->turn = g_steal_pointer (&turn);
  return work;
}

static void
forget_result (VcWork *work)
{
  g_clear_pointer (&work->result, vc_overlay_unref);
  g_clear_pointer (&work->changes, g_ptr_array_unref);
  g_clear_pointer (&work->result_files, vc_manifest_unref);
}

void
vc_work_free (VcWork *work)
{
  forget_result (work);
  g_clear_pointer (&work->wanted, vc_stamp_free);
  g_clear_pointer (&work->origin, vc_tree_unref);
  vc_package_unref (work->package);
  g_clear_pointer (&work->origin_files, vc_manifest_unref);
  g_clear_pointer (&work->made, vc_manifest_unref);
  vc_scan_clear (&work->disk);
  g_clear_pointer (&work->turn, vc_turn_end);
  vc_destination_free (work->place);
  g_free (work);
}

static VcManifest *
hash_origin (const VcWork *work, GError **error)
{
  if (work->pin == NULL)
    {
      vc_error_set (error, VC_ERROR_MISSING,
                    "%s was not made from its pin, and the cache has forgotten its files",
                    work->place->root);
      vc_error_hint (error, "give --source %s=PATH with what it was made from", work->source->name);
      return NULL;
    }
  g_autoptr (VcWriter) writer = vc_writer_new (-1, 0, work->context->jobs);
  VcManifest *files = vc_tree_write_out (work->pin->tree, writer, error)
                          ? vc_writer_finish (writer, error)
                          : NULL;
  if (files != NULL)
    vc_origin_files_save (work->context->cache, work->wanted, files);
  return files;
}

VcTree *
vc_work_origin (VcWork *work, GError **error)
{
  VcCache *cache = work->context->cache;
  if (work->origin != NULL)
    return work->origin;
  if (work->origin_files == NULL
      && (work->origin_files = vc_origin_files_load (cache, work->wanted)) == NULL
      && (work->origin_files = hash_origin (work, error)) == NULL)
    return NULL;
  g_autoptr (VcTree) folder = vc_folder_tree_new (work->place->root, NULL);
  g_autoptr (VcTree) origin = work->pin != NULL
                                  ? vc_tree_ref (work->pin->tree)
                                  : vc_stand_in_open (work->package->pin, work->wanted);
  work->origin = vc_vouched_tree_new (cache, work->pin, work->origin_files, folder, origin);
  return work->origin;
}

gboolean
vc_work_series (VcWork *work, VcSeries *series, GError **error)
{
  *series
      = (VcSeries){ work->package, .tree = vc_work_origin (work, error), .starts = work->starts };
  return series->tree != NULL;
}

gboolean
vc_work_build_on (VcWork *work, VcTree *origin, GError **error)
{
  forget_result (work);
  g_auto (VcSeries) series = { work->package, .tree = origin, .starts = work->starts };
  if (!vc_package_check_include (work->package, work->origin_files->entries->len, error)
      || !vc_series_run (&series, error) || !vc_dependencies_apply (&series, series.result, error))
    return FALSE;
  work->result = g_steal_pointer (&series.result);
  work->changes = vc_overlay_changes (work->result);
  work->result_files = vc_manifest_change (work->origin_files, work->changes);
  work->wanted->tree = vc_manifest_digest (work->result_files, work->wanted->ignore);
  vc_originals_save (work->context->cache, work->changes);
  return TRUE;
}

gboolean
vc_work_build (VcWork *work, GError **error)
{
  return work->result != NULL
         || (vc_work_origin (work, error) != NULL && vc_work_build_on (work, work->origin, error));
}

static gboolean
is_as_asked (const VcWork *work)
{
  return work->place->stamp != NULL && vc_stamp_same_inputs (work->place->stamp, work->wanted);
}

/* What the recipe gives for a path that has drifted. With @few such paths, the steps need not run
 * for one that they did not change. */
static gboolean
read_wanted (VcWork *work, const VcJoin *join, gboolean few, VcFile **file, GError **error)
{
  const VcEntry *made = join->entry[0];
  if (work->result == NULL && few && made != NULL)
    *file = vc_original_at_hand (work->context->cache, work->pin, made);
  if (*file != NULL || (made == NULL && is_as_asked (work)))
    return TRUE;
  if (work->result == NULL && work->pin == NULL && vc_work_origin (work, NULL) != NULL
      && made != NULL && vc_entry_equal (made, vc_manifest_find (work->origin_files, join->path)))
    return vc_tree_read (work->origin, join->path, file, error);
  if (!vc_work_build (work, error))
    return FALSE;

  const VcEntry *wanted = vc_manifest_find (work->result_files, join->path);
  if (!vc_entry_equal (made, wanted) && !vc_entry_equal (wanted, join->entry[1]))
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "%s/%s was edited, and the recipe has changed it too since it was applied",
                    work->place->root, join->path);
      vc_error_hint (error, "put the recipe back as it was, save the edits, then change it again");
      return FALSE;
    }
  return vc_tree_read (vc_overlay_tree (work->result), join->path, file, error);
}

static gboolean
add_edit (VcWork *work, VcTree *folder, const VcJoin *join, gboolean few, GPtrArray *edits,
          GError **error)
{
  g_autoptr (VcFile) before = NULL;
  g_autoptr (VcFile) after = NULL;
  if (!read_wanted (work, join, few, &before, error)
      || !vc_tree_read (folder, join->path, &after, error))
    return FALSE;
  if (!vc_file_equal (before, after))
    g_ptr_array_add (edits, vc_change_new (join->path, before, after));
  return TRUE;
}

static gboolean
scan_for_edits (VcWork *work, GError **error)
{
  const VcStamp *stamp = work->place->stamp;
  if (is_as_asked (work) && !vc_work_scan (work, FALSE, error))
    return FALSE;
  if (work->made != NULL)
    return TRUE;
  if (!vc_work_build (work, error) || !vc_work_scan (work, FALSE, error))
    return FALSE;
  if (stamp == NULL)
    work->made = vc_manifest_ref (work->result_files);
  if (work->made != NULL)
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED,
                "%s was made from another recipe, and its edits cannot be told from that",
                work->place->root);
  vc_error_hint (error,
                 "put the recipe back as it was, or delete %s/" VC_STAMP_NAME
                 " to count every difference as an edit",
                 work->place->root);
  return FALSE;
}

GPtrArray *
vc_work_edits (VcWork *work, GError **error)
{
  g_autoptr (VcTree) folder = vc_folder_tree_new (work->place->root, error);
  if (folder == NULL || !scan_for_edits (work, error))
    return NULL;

  g_autoptr (GArray) drifted = g_array_new (FALSE, FALSE, sizeof (VcJoin));
  for (VcJoin join = { .of = { work->made, work->disk.files } }; vc_join_next (&join);)
    if (vc_work_drift (work, join.path, join.entry[0], join.entry[1]) != VC_DRIFT_NONE)
      {
        g_array_append_val (drifted, join);
        if (work->pin != NULL)
          vc_tree_want (work->pin->tree, join.path);
      }

  g_autoptr (GPtrArray) edits = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  for (guint i = 0; i < drifted->len; i++)
    if (!add_edit (work, folder, &g_array_index (drifted, VcJoin, i), drifted->len <= VC_MAX_PEEKS,
                   edits, error))
      return NULL;
  return g_steal_pointer (&edits);
}

/* Has the recipe changed files that are still as they were made? */
static gboolean
is_behind (const VcWork *work)
{
  for (VcJoin join = { .of = { work->made, work->disk.files, work->result_files } };
       vc_join_next (&join);)
    if (vc_entry_equal (join.entry[0], join.entry[1])
        && !vc_entry_equal (join.entry[0], join.entry[2]))
      return TRUE;
  return FALSE;
}

gboolean
vc_work_restamp (VcWork *work, const VcSource *source, GError **error)
{
  g_autoptr (VcStamp) stamp = vc_stamp_for (work->context, source, error);
  if (stamp == NULL || vc_work_origin (work, error) == NULL)
    return FALSE;
  stamp->from = work->wanted->from;
  stamp->stand_in = work->wanted->stand_in;
  vc_stamp_free (work->wanted);
  work->wanted = g_steal_pointer (&stamp);
  g_autoptr (VcPackage) before = work->package;
  work->source = source;
  work->package = vc_package_of_source (work->context, source);
  vc_pin_share_files (work->package->pin, before->pin);
  if (work->pin != NULL)
    work->pin = work->package->pin;
  if (!vc_work_build_on (work, work->origin, error))
    return FALSE;

  if (work->made != NULL && is_behind (work))
    {
      vc_say (work->context->progress, VC_SAY_NOTICE,
              "%s lacks other changes to the recipe; run `vendorctl apply`", work->place->root);
      return TRUE;
    }
  vc_work_save_index (work, work->wanted, work->result_files, FALSE);
  g_autoptr (VcStage) stage = vc_destination_stage (work->place, error);
  if (stage == NULL || !vc_stage_stamp (stage, work->wanted, VC_STAMP_NAME, error)
      || !vc_stage_place (stage, VC_STAMP_NAME, VC_STAMP_NAME, error))
    return FALSE;
  vc_index_retire (work->context->cache, work->place->root, work->place->stamp, work->wanted);
  return vc_destination_refresh (work->place, error);
}
