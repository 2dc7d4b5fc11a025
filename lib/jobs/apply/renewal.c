#include "jobs/apply/renewal.h"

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
vc_renewal_check (VcRenewal *renewal, gboolean *current, GError **error)
{
  VcWorktree *worktree = renewal->worktree;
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
vc_renewal_needs_pin (VcRenewal *renewal)
{
  VcWorktree *worktree = renewal->worktree;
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
  const VcRenewal *renewal = data;
  VcWorktree *worktree = renewal->worktree;
  if (task == 1)
    {
      vc_origin_files_save (worktree->context->cache, worktree->wanted, worktree->origin_files);

      return TRUE;
    }
  const char *folder = vc_stage_path (renewal->stage);
  g_autoptr (VcTree) unpacked = vc_folder_tree_new (folder, error);
  return unpacked != NULL && vc_worktree_build_on (worktree, unpacked, error)
         && vc_folder_change_locked (folder, worktree->changes, renewal->time, error);
}

/* A dependency is built in memory, since its build adds files and patches of its own. */
static gboolean
write_checkout (VcRenewal *renewal, GError **error)
{
  VcWorktree *worktree = renewal->worktree;
  g_autoptr (VcWriter) writer
      = vc_writer_new (vc_stage_fd (renewal->stage), renewal->time, worktree->context->jobs);
  g_autoptr (VcManifest) written
      = vc_worktree_build (worktree, error)
                && vc_tree_write_out (vc_overlay_tree (worktree->result), writer, error)
            ? vc_writer_finish (writer, error)
            : NULL;
  renewal->unpacked = written != NULL;
  return renewal->unpacked;
}

/* Looks at what the tree lacks of a pin that has just been read whole. */
static gboolean
check_pin (const VcRenewal *renewal, GError **error)
{
  const VcPackage *package = renewal->worktree->package;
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
unpack (VcRenewal *renewal, GError **error)
{
  VcWorktree *worktree = renewal->worktree;
  if (worktree->kind == VC_WORKTREE_CHECKOUT)
    return write_checkout (renewal, error);
  const VcStamp *stamp = worktree->stamp;
  if (stamp != NULL && vc_stamp_same_origin (stamp, worktree->wanted))
    renewal->time = g_get_real_time ();
  g_autoptr (VcWriter) writer
      = vc_writer_new (vc_stage_fd (renewal->stage), renewal->time, worktree->context->jobs);
  g_clear_pointer (&worktree->origin_files, vc_manifest_unref);
  if (!vc_tree_write_out (worktree->pin->tree, writer, error)
      || (worktree->origin_files = vc_writer_finish (writer, error)) == NULL
      || !check_pin (renewal, error))
    return FALSE;
  note_folders (worktree->wanted, vc_writer_empty_folders (writer));
  /* The archive's listing is no longer needed. */
  g_clear_pointer (&worktree->origin, vc_tree_unref);
  vc_pin_forget_files (worktree->pin);
  renewal->unpacked = vc_parallel (2, worktree->context->jobs, change_or_record, renewal, error);
  return renewal->unpacked;
}

static gboolean
make_plan (VcRenewal *renewal, GError **error)
{
  VcWorktree *worktree = renewal->worktree;
  vc_plan_clear (&renewal->plan);
  return vc_worktree_scan (worktree, FALSE, error)
         && vc_plan (worktree, renewal->options->force, &renewal->plan, error);
}

static gboolean
is_piecemeal (const VcRenewal *renewal)
{
  const VcWorktree *worktree = renewal->worktree;
  guint64 bytes = 0;
  for (guint i = 0; i < renewal->plan.placed->len; i++)
    {
      const char *path = renewal->plan.placed->pdata[i];
      const VcEntry *entry = vc_manifest_find (worktree->result_files, path);
      if (vc_entry_equal (entry, vc_manifest_find (worktree->origin_files, path)))
        bytes += entry->size;
    }
  return bytes <= MAX_PIECEMEAL_BYTES || worktree->kind == VC_WORKTREE_IN_PLACE;
}

static gboolean
stage_placed (VcRenewal *renewal, GError **error)
{
  const VcWorktree *worktree = renewal->worktree;
  VcTree *result = vc_overlay_tree (worktree->result);
  for (guint i = 0; i < renewal->plan.placed->len; i++)
    vc_tree_want (result, renewal->plan.placed->pdata[i]);
  g_autoptr (VcWriter) writer
      = vc_writer_new (vc_stage_fd (renewal->stage), g_get_real_time (), worktree->context->jobs);
  return vc_writer_copy (writer, result, renewal->plan.placed, error);
}

static gboolean
stage_unfinished_stamp (const VcRenewal *renewal, GError **error)
{
  VcWorktree *worktree = renewal->worktree;
  const VcPlan *plan = &renewal->plan;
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
  return vc_stage_stamp (renewal->stage, &stamp, UNFINISHED_NAME, error);
}

static gboolean
has_moves (const VcRenewal *renewal)
{
  return renewal->plan.placed->len + renewal->plan.removed->len > 0;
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
work_out_result (VcRenewal *renewal, GError **error)
{
  VcWorktree *worktree = renewal->worktree;
  if (worktree->kind == VC_WORKTREE_IN_PLACE)
    return vc_in_place_plan (worktree, renewal->options->force, &renewal->plan, error);
  gboolean built = vc_renewal_needs_pin (renewal) && renewal->stage != NULL
                       ? unpack (renewal, error)
                       : build_without_unpacking (worktree, error);
  return built && (!worktree->exists || make_plan (renewal, error));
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
find_notices (VcRenewal *renewal)
{
  const VcWorktree *worktree = renewal->worktree;
  VcTree *result = vc_overlay_tree (worktree->result);
  vc_package_notice_cut_links (worktree->package, worktree->result_files, result);
  /* A repository of ours takes all files as they are. */
  if (*place_inside (worktree) == '\0' && !renewal->options->git
      && !vc_repository_is_ours (worktree->root))
    renewal->notices = vc_commit_notices (worktree->result_files, result, worktree->root,
                                          worktree->exists ? renewal->plan.placed : NULL,
                                          worktree->context->jobs, NULL);
}

/* The rules of the trees around this one count too, so it waits until they are in place. */
static void
find_notices_inside (VcRenewal *renewal)
{
  const VcWorktree *worktree = renewal->worktree;
  const char *place = place_inside (worktree);
  if (*place == '\0' || (worktree->exists && !has_moves (renewal)))
    return;
  g_autofree char *outer = g_strndup (worktree->root, strlen (worktree->root) - strlen (place) - 1);
  renewal->notices = vc_commit_notices_inside (outer, place, worktree->result_files,
                                               worktree->context->jobs, NULL);
}

gboolean
vc_renewal_prepare (VcRenewal *renewal, GError **error)
{
  VcWorktree *worktree = renewal->worktree;
  if (renewal->options->dry_run)
    return work_out_result (renewal, error);
  if (!worktree->exists) /* even if it did before the turn came */
    g_clear_pointer (&worktree->origin_files, vc_manifest_unref);
  if ((renewal->stage = vc_worktree_stage (worktree, error)) == NULL
      || !work_out_result (renewal, error))
    return FALSE;

  if (!renewal->unpacked && !renewal->plan.renews && is_piecemeal (renewal))
    {
      if (!stage_placed (renewal, error))
        return FALSE;
    }
  else if (!renewal->unpacked && (!unpack (renewal, error) || !make_plan (renewal, error)))
    return FALSE;
  /* The index is saved before the stamp, so that no kill leaves a stamp without one. */
  vc_worktree_save_index (worktree, worktree->wanted, worktree->result_files, FALSE);
  if (worktree->kind == VC_WORKTREE_SOURCE && (!worktree->exists || has_moves (renewal)))
    find_notices (renewal);
  return vc_stage_stamp (renewal->stage, worktree->wanted, VC_STAMP_NAME, error)
         && (!worktree->exists || !has_moves (renewal) || stage_unfinished_stamp (renewal, error));
}

gboolean
vc_renewal_commit (VcRenewal *renewal, GError **error)
{
  const VcWorktree *worktree = renewal->worktree;
  const VcPlan *plan = &renewal->plan;
  VcStage *stage = renewal->stage;
  if (!worktree->exists)
    return vc_stage_publish (stage, error);
  /* What has a stamp's name, and is none, may be a file of the user's. */
  g_autofree char *stamp_path = g_build_filename (worktree->root, VC_STAMP_NAME, NULL);
  gboolean has_other_file = worktree->stamp == NULL && g_file_test (stamp_path, G_FILE_TEST_EXISTS);
  if (renewal->options->force || plan->sets_aside || has_other_file)
    vc_worktree_set_aside (worktree, stage);
  if (has_other_file && !vc_stage_remove (stage, VC_STAMP_NAME, NULL, error))
    return FALSE;
  if (!has_moves (renewal) && worktree->stamp != NULL
      && vc_stamp_will_do (worktree->stamp, worktree->wanted))
    return TRUE;
  if (has_moves (renewal) && !vc_stage_place_stamp (stage, UNFINISHED_NAME, error))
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
vc_renewal_finish (VcRenewal *renewal)
{
  const VcWorktree *worktree = renewal->worktree;
  renewal->set_aside = g_strdup (vc_stage_aside_path (renewal->stage));
  if (renewal->set_aside != NULL)
    vc_say (worktree->context->progress, VC_SAY_NOTICE,
            "%s: the files of yours that were replaced are set aside in %s", worktree->root,
            renewal->set_aside);
  g_clear_pointer (&renewal->stage, vc_stage_free);
  vc_index_retire (worktree->context->cache, worktree->root, worktree->stamp, worktree->wanted);
  vc_worktree_keep_folders (worktree, worktree->wanted);
  find_notices_inside (renewal);
  for (guint i = 0; renewal->notices != NULL && i < renewal->notices->len; i++)
    vc_say (worktree->context->progress, VC_SAY_NOTICE, "%s", (char *) renewal->notices->pdata[i]);
}

void
vc_renewal_clear (VcRenewal *renewal)
{
  g_clear_pointer (&renewal->stage, vc_stage_free);
  vc_plan_clear (&renewal->plan);
  g_clear_pointer (&renewal->set_aside, g_free);
  g_clear_pointer (&renewal->notices, g_ptr_array_unref);
  g_clear_pointer (&renewal->worktree, vc_worktree_free);
}
