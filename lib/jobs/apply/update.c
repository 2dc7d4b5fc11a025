#include "jobs/apply/update.h"

#include "base/error.h"
#include "base/parallel.h"
#include "base/path.h"
#include "jobs/apply/in-place.h"
#include "package/left-out.h"
#include "package/worktree/records.h"
#include "package/worktree/repository.h"
#include "tree/committed.h"
#include "tree/folder.h"
#include "tree/writer.h"

#include <stdlib.h>
#include <string.h>

/* With more than this to write, unpacking takes less memory than reading file by file. */
#define MAX_PIECEMEAL_BYTES (64 << 20)

/* A name that no tree has, for the stamp that is in place during the moves. */
#define UNFINISHED_NAME VC_LOCK_NAME

static gboolean
is_offline (const VcWorktree *worktree)
{
  return vc_fetcher_settings (worktree->context->fetcher)->offline;
}

/* Must this run ask the URLs of what an earlier one took by its hash alone? */
static gboolean
must_verify (const VcWorktree *worktree)
{
  return worktree->stamp != NULL && worktree->stamp->unverified && !is_offline (worktree);
}

gboolean
vc_update_check (VcUpdate *update, gboolean *current, GError **error)
{
  VcWorktree *worktree = update->worktree;
  const VcStamp *stamp = worktree->stamp;
  *current = FALSE;
  if (stamp == NULL)
    return TRUE;
  worktree->wanted->tree = stamp->tree;
  worktree->wanted->unverified = stamp->unverified && is_offline (worktree);
  if (vc_worktree_has_litter (worktree) || !vc_stamp_will_do (stamp, worktree->wanted))
    return TRUE;
  if (!vc_worktree_scan (worktree, FALSE, error))
    return FALSE;
  *current = worktree->made != NULL && vc_worktree_first_edit (worktree, FALSE) == NULL;
  return TRUE;
}

gboolean
vc_update_needs_pin (VcUpdate *update)
{
  VcWorktree *worktree = update->worktree;
  const VcStamp *stamp = worktree->stamp;
  if (worktree->kind != VC_WORKTREE_SOURCE)
    return worktree->kind == VC_WORKTREE_CHECKOUT;
  if (worktree->origin_files == NULL && stamp != NULL && stamp->format > 1
      && !must_verify (worktree) && vc_stamp_same_origin (stamp, worktree->wanted))
    worktree->origin_files = vc_origin_files_load (worktree->context->cache, worktree->wanted);
  return worktree->origin_files == NULL;
}

/* Runs the steps on the unpacked files, while their list goes to the cache. */
static gboolean
change_or_record (gsize task, gpointer data, GError **error)
{
  const VcUpdate *update = data;
  VcWorktree *worktree = update->worktree;
  if (task == 1)
    {
      vc_origin_files_save (worktree->context->cache, worktree->wanted, worktree->origin_files);

      return TRUE;
    }
  const char *folder = vc_stage_path (update->stage);
  g_autoptr (VcTree) unpacked = vc_folder_tree_new (folder, error);
  return unpacked != NULL && vc_worktree_build_on (worktree, unpacked, error)
         && vc_folder_change_locked (folder, worktree->changes, update->time, error);
}

/* A dependency is built in memory, since its build adds files and patches of its own. */
static gboolean
write_checkout (VcUpdate *update, GError **error)
{
  VcWorktree *worktree = update->worktree;
  g_autoptr (VcWriter) writer
      = vc_writer_new (vc_stage_fd (update->stage), update->time, worktree->context->jobs);
  g_autoptr (VcManifest) written
      = vc_worktree_build (worktree, error)
                && vc_tree_write_out (vc_overlay_tree (worktree->result), writer, error)
            ? vc_writer_finish (writer, error)
            : NULL;
  update->unpacked = written != NULL;
  return update->unpacked;
}

/* Looks at what the tree lacks of a pin that has just been read whole. */
static gboolean
check_pin (const VcUpdate *update, GError **error)
{
  const VcPackage *package = update->worktree->package;
  return vc_package_check_patterns (package, package->pin, error)
         && vc_package_notice_left_out (package, error);
}

static void
note_folders (VcStamp *stamp, const GPtrArray *folders)
{
  g_strfreev (stamp->folders);
  stamp->folders = g_new0 (char *, folders->len + 1);
  for (guint i = 0; i < folders->len; i++)
    stamp->folders[i] = g_strdup (folders->pdata[i]);
  qsort (stamp->folders, folders->len, sizeof *stamp->folders, vc_path_compare);
}

static gboolean
unpack (VcUpdate *update, GError **error)
{
  VcWorktree *worktree = update->worktree;
  if (worktree->kind == VC_WORKTREE_CHECKOUT)
    return write_checkout (update, error);
  const VcStamp *stamp = worktree->stamp;
  if (stamp != NULL && vc_stamp_same_origin (stamp, worktree->wanted))
    update->time = g_get_real_time ();
  g_autoptr (VcWriter) writer
      = vc_writer_new (vc_stage_fd (update->stage), update->time, worktree->context->jobs);
  g_clear_pointer (&worktree->origin_files, vc_manifest_unref);
  if (!vc_tree_write_out (worktree->pin->tree, writer, error)
      || (worktree->origin_files = vc_writer_finish (writer, error)) == NULL
      || !check_pin (update, error))
    return FALSE;
  note_folders (worktree->wanted, vc_writer_empty_folders (writer));
  /* The archive's listing is no longer needed. */
  g_clear_pointer (&worktree->origin, vc_tree_unref);
  vc_pin_forget_files (worktree->pin);
  update->unpacked = vc_parallel (2, worktree->context->jobs, change_or_record, update, error);
  return update->unpacked;
}

static gboolean
make_plan (VcUpdate *update, GError **error)
{
  VcWorktree *worktree = update->worktree;
  vc_plan_clear (&update->plan);
  return vc_worktree_scan (worktree, FALSE, error)
         && vc_plan (worktree, update->options->force, &update->plan, error);
}

static gboolean
is_piecemeal (const VcUpdate *update)
{
  const VcWorktree *worktree = update->worktree;
  guint64 bytes = 0;
  for (guint i = 0; i < update->plan.placed->len; i++)
    {
      const char *path = update->plan.placed->pdata[i];
      const VcEntry *entry = vc_manifest_find (worktree->result_files, path);
      if (vc_entry_equal (entry, vc_manifest_find (worktree->origin_files, path)))
        bytes += entry->size;
    }
  return bytes <= MAX_PIECEMEAL_BYTES || worktree->kind == VC_WORKTREE_IN_PLACE;
}

static gboolean
stage_placed (VcUpdate *update, GError **error)
{
  const VcWorktree *worktree = update->worktree;
  VcTree *result = vc_overlay_tree (worktree->result);
  for (guint i = 0; i < update->plan.placed->len; i++)
    vc_tree_want (result, update->plan.placed->pdata[i]);
  g_autoptr (VcWriter) writer
      = vc_writer_new (vc_stage_fd (update->stage), g_get_real_time (), worktree->context->jobs);
  return vc_writer_copy (writer, result, update->plan.placed, error);
}

static gboolean
stage_unfinished_stamp (const VcUpdate *update, GError **error)
{
  VcWorktree *worktree = update->worktree;
  const VcPlan *plan = &update->plan;
  g_autoptr (GHashTable) contents = NULL;
  if (worktree->kind == VC_WORKTREE_IN_PLACE
      && (contents = vc_in_place_contents_in_flight (worktree, plan, error)) == NULL)
    return FALSE;
  g_autoptr (VcManifest) coming = vc_manifest_new ();
  for (guint i = 0; i < plan->placed->len; i++)
    vc_manifest_add (coming, vc_manifest_find (worktree->result_files, plan->placed->pdata[i]));
  VcStamp stamp = *worktree->wanted;
  stamp.contents = contents;
  stamp.files = contents != NULL ? stamp.files : NULL;
  stamp.leaving = plan->ours;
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

/* Builds the result from the tree and the cache, as far as they have the pin's files. */
static gboolean
build_without_unpacking (VcWorktree *worktree, GError **error)
{
  const VcPackage *package = worktree->package;
  if (worktree->stamp != NULL && worktree->wanted->folders == NULL)
    worktree->wanted->folders = g_strdupv (worktree->stamp->folders);
  return vc_worktree_origin (worktree, error) != NULL
         && vc_package_check_patterns (package, package->pin, error)
         && vc_worktree_build (worktree, error);
}

static gboolean
work_out_result (VcUpdate *update, GError **error)
{
  VcWorktree *worktree = update->worktree;
  if (worktree->kind == VC_WORKTREE_IN_PLACE)
    return vc_in_place_plan (worktree, update->options->force, &update->plan, error);
  gboolean built = vc_update_needs_pin (update) && update->stage != NULL
                       ? unpack (update, error)
                       : build_without_unpacking (worktree, error);
  return built && (!worktree->exists || make_plan (update, error));
}

/* Where the tree lies in the outermost source that holds it; "" if none does. */
static const char *
place_inside (const VcWorktree *worktree)
{
  const VcSource *source = worktree->package->source;
  return worktree->kind == VC_WORKTREE_SOURCE ? vc_path_below (source->into, source->outermost)
                                              : "";
}

static void
find_notices (VcUpdate *update)
{
  const VcWorktree *worktree = update->worktree;
  VcTree *result = vc_overlay_tree (worktree->result);
  vc_package_notice_cut_links (worktree->package, worktree->result_files, result);
  /* A repository of ours takes all files as they are. */
  if (*place_inside (worktree) == '\0' && !update->options->git
      && !vc_repository_is_ours (worktree->root))
    update->notices = vc_commit_notices (worktree->result_files, result, worktree->root,
                                         worktree->exists ? update->plan.placed : NULL,
                                         worktree->context->jobs, NULL);
}

/* The rules of the trees around this one count too, so it waits until they are in place. */
static void
find_notices_inside (VcUpdate *update)
{
  const VcWorktree *worktree = update->worktree;
  const char *place = place_inside (worktree);
  if (*place == '\0' || (worktree->exists && !has_moves (update)))
    return;
  g_autofree char *outer = g_strndup (worktree->root, strlen (worktree->root) - strlen (place) - 1);
  update->notices = vc_commit_notices_inside (outer, place, worktree->result_files,
                                              worktree->context->jobs, NULL);
}

gboolean
vc_update_prepare (VcUpdate *update, GError **error)
{
  VcWorktree *worktree = update->worktree;
  if (update->options->dry_run)
    return work_out_result (update, error);
  if (!worktree->exists) /* even if it did before the turn came */
    g_clear_pointer (&worktree->origin_files, vc_manifest_unref);
  if ((update->stage = vc_worktree_stage (worktree, error)) == NULL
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
  vc_worktree_save_index (worktree, worktree->wanted, worktree->result_files, FALSE);
  if (worktree->kind == VC_WORKTREE_SOURCE && (!worktree->exists || has_moves (update)))
    find_notices (update);
  return vc_stage_stamp (update->stage, worktree->wanted, VC_STAMP_NAME, error)
         && (!worktree->exists || !has_moves (update) || stage_unfinished_stamp (update, error));
}

gboolean
vc_update_commit (VcUpdate *update, GError **error)
{
  const VcWorktree *worktree = update->worktree;
  const VcPlan *plan = &update->plan;
  VcStage *stage = update->stage;
  if (!worktree->exists)
    return vc_stage_publish (stage, error);
  /* What has a stamp's name, and is none, may be a file of the user's. */
  g_autofree char *stamp_path = g_build_filename (worktree->root, VC_STAMP_NAME, NULL);
  gboolean has_other_file = worktree->stamp == NULL && g_file_test (stamp_path, G_FILE_TEST_EXISTS);
  if (update->options->force || plan->sets_aside || has_other_file)
    vc_worktree_set_aside (worktree, stage);
  if (has_other_file && !vc_stage_remove (stage, VC_STAMP_NAME, NULL, error))
    return FALSE;
  if (!has_moves (update) && worktree->stamp != NULL
      && vc_stamp_will_do (worktree->stamp, worktree->wanted))
    return TRUE;
  if (has_moves (update) && !vc_stage_place_stamp (stage, UNFINISHED_NAME, error))
    return FALSE;
  for (guint i = 0; i < plan->removed->len; i++)
    {
      const char *path = plan->removed->pdata[i];
      if (!vc_stage_remove (stage, path, vc_plan_disposable (plan, worktree, path), error))
        return FALSE;
    }
  for (guint i = 0; i < plan->placed->len; i++)
    {
      const char *path = plan->placed->pdata[i];
      if (!vc_stage_place (stage, path, path, vc_plan_disposable (plan, worktree, path), error))
        return FALSE;
    }
  return vc_stage_place_stamp (stage, VC_STAMP_NAME, error);
}

void
vc_update_finish (VcUpdate *update)
{
  const VcWorktree *worktree = update->worktree;
  update->set_aside = g_strdup (vc_stage_aside_path (update->stage));
  if (update->set_aside != NULL)
    vc_say (worktree->context->progress, VC_SAY_NOTICE,
            "%s: the files of yours that were replaced are set aside in %s", worktree->root,
            update->set_aside);
  g_clear_pointer (&update->stage, vc_stage_free);
  vc_index_retire (worktree->context->cache, worktree->root, worktree->stamp, worktree->wanted);
  vc_worktree_keep_folders (worktree, worktree->wanted);
  find_notices_inside (update);
  for (guint i = 0; update->notices != NULL && i < update->notices->len; i++)
    vc_say (worktree->context->progress, VC_SAY_NOTICE, "%s", (char *) update->notices->pdata[i]);
}

void
vc_update_clear (VcUpdate *update)
{
  g_clear_pointer (&update->stage, vc_stage_free);
  vc_plan_clear (&update->plan);
  g_clear_pointer (&update->set_aside, g_free);
  g_clear_pointer (&update->notices, g_ptr_array_unref);
  g_clear_pointer (&update->worktree, vc_worktree_free);
}
