/* What the recipe gives for a worktree, and the stamp that goes with it. */
#include "package/worktree/worktree.h"

#include "base/error.h"
#include "base/file.h"
#include "package/dependencies.h"
#include "package/worktree/records.h"
#include "tree/folder.h"
#include "tree/writer.h"

/* An in-place stamp keeps no more than this of the files that the steps have changed. */
#define MAX_UNDO_BYTES (64 << 20)

static VcManifest *
list_files (const VcWorktree *worktree, VcTree *tree, GError **error)
{
  g_autoptr (VcWriter) writer = vc_writer_new (-1, 0, worktree->context->jobs);
  return vc_tree_write_out (tree, writer, error) ? vc_writer_finish (writer, error) : NULL;
}

static VcManifest *
list_pin (const VcWorktree *worktree, GError **error)
{
  VcCache *cache = worktree->context->cache;
  VcManifest *files = vc_origin_files_load (cache, worktree->wanted);
  if (files == NULL && (files = list_files (worktree, worktree->pin->tree, error)) != NULL)
    vc_origin_files_save (cache, worktree->wanted, files);
  return files;
}

/* The origin's files for a folder that was not made from its pin. Only its stamp lists them. */
static VcManifest *
recall_origin (const VcWorktree *worktree, GError **error)
{
  VcStamp *stamp = worktree->stamp;
  if (stamp != NULL)
    vc_stamp_read_lists (stamp);
  if (stamp != NULL && stamp->origin != NULL)
    return vc_manifest_ref (stamp->origin);
  vc_error_set (error, VC_ERROR_MISSING,
                "%s was not made from its pin, and its stamp does not list its files",
                worktree->root);
  vc_error_hint (error, "give --source %s=PATH with what it was made from",
                 worktree->package->name);
  return NULL;
}

/* What --source gave when the tree was made, if it is still there. */
static VcTree *
open_stand_in (const VcWorktree *worktree)
{
  if (worktree->wanted->stand_in_path == NULL)
    return NULL;
  const VcPin *pin = worktree->package->pin;
  g_autofree char *root = vc_real_path (worktree->root);
  g_autofree char *path = g_canonicalize_filename (worktree->wanted->stand_in_path, root);
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return NULL;
  VcPin values = *pin;
  values.stand_in = path;
  g_autoptr (VcPin) standing_in = vc_pin_open (pin->context, pin->name, &values);
  return vc_tree_ref (standing_in->tree);
}

VcTree *
vc_worktree_origin (VcWorktree *worktree, GError **error)
{
  VcPin *pin = worktree->pin;
  if (worktree->kind == VC_WORKTREE_CHECKOUT)
    return pin->tree;
  if (worktree->origin != NULL)
    return worktree->origin;
  if (worktree->origin_files == NULL)
    worktree->origin_files
        = pin != NULL ? list_pin (worktree, error) : recall_origin (worktree, error);
  if (worktree->origin_files == NULL)
    return NULL;
  g_autoptr (VcTree) folder = vc_folder_tree_new (worktree->root, NULL);
  g_autoptr (VcTree) origin = pin != NULL ? vc_tree_ref (pin->tree) : open_stand_in (worktree);
  GHashTable *contents = worktree->stamp != NULL ? worktree->stamp->contents : NULL;
  worktree->origin = vc_vouched_tree_new (worktree->context->cache, pin, worktree->origin_files,
                                          contents, folder, origin);
  return worktree->origin;
}

static VcSeries
series_on (const VcWorktree *worktree, VcTree *origin)
{
  return (VcSeries){ worktree->package,
                     .tree = worktree->kind != VC_WORKTREE_CHECKOUT ? origin : NULL,
                     .in_place = worktree->wanted->from == VC_MADE_IN_PLACE };
}

gboolean
vc_worktree_series (VcWorktree *worktree, VcSeries *series, GError **error)
{
  VcTree *origin = vc_worktree_origin (worktree, error);
  *series = series_on (worktree, origin);
  return origin != NULL;
}

/* Takes over @download, which may be NULL. */
static gboolean
is_unproven (const VcWorktree *worktree, VcDownload *download)
{
  g_autoptr (VcDownload) owned = download;
  return owned != NULL && vc_fetcher_is_unproven (worktree->context->fetcher, owned);
}

/* Did this run find one of the source's downloads by its hash alone, without trying its URL? */
static gboolean
has_unproven_download (const VcWorktree *worktree)
{
  const VcSource *source = worktree->package->source;
  gboolean found = is_unproven (worktree, vc_pin_download (worktree->package->pin, source->name));
  g_autoptr (GPtrArray) steps = vc_source_all_steps (source);
  for (guint i = 0; !found && i < steps->len; i++)
    found = is_unproven (worktree, vc_recipe_step_download (steps->pdata[i]));
  for (guint i = 0; !found && i < source->dependencies->len; i++)
    {
      const VcDependency *entry = source->dependencies->pdata[i];
      found = entry->pin.urls != NULL
              && is_unproven (worktree, vc_pin_download (&entry->pin, entry->name));
    }
  return found;
}

/* The contents that are needed to undo @changes. That is each file as it was before the steps, and
 * also as they left it, so that later edits can be told from the steps' own changes. */
static GHashTable *
contents_to_undo (const GPtrArray *changes)
{
  GHashTable *contents = vc_contents_new ();
  gsize room = MAX_UNDO_BYTES;
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      const VcFile *const sides[] = { change->before, change->after };
      for (gsize side = 0; side < G_N_ELEMENTS (sides) && sides[side] != NULL; side++)
        if (g_bytes_get_size (sides[side]->data) <= room)
          {
            room -= g_bytes_get_size (sides[side]->data);
            vc_contents_add (contents, sides[side]->data);
          }
    }
  return contents;
}

/* Completes the wanted stamp, now that the result is known. */
static void
describe_result (const VcWorktree *worktree)
{
  VcStamp *wanted = worktree->wanted;
  g_clear_pointer (&wanted->files, vc_manifest_unref);
  g_clear_pointer (&wanted->origin, vc_manifest_unref);
  g_clear_pointer (&wanted->contents, g_hash_table_unref);
  wanted->files = vc_manifest_ref (worktree->result_files);
  wanted->tree = vc_manifest_digest (wanted->files, wanted->ignore);
  if (wanted->from != VC_MADE_FROM_PIN)
    wanted->origin = vc_manifest_ref (worktree->origin_files);
  if (wanted->from == VC_MADE_IN_PLACE)
    wanted->contents = contents_to_undo (worktree->changes);
  /* A checkout depends on all of its source's inputs. The digest of its result stands for those. */
  if (worktree->kind == VC_WORKTREE_CHECKOUT)
    wanted->steps = wanted->tree;
  else if (has_unproven_download (worktree))
    wanted->unverified = TRUE;
}

gboolean
vc_worktree_build_on (VcWorktree *worktree, VcTree *origin, GError **error)
{
  gboolean is_checkout = worktree->kind == VC_WORKTREE_CHECKOUT;
  g_clear_pointer (&worktree->result, vc_overlay_unref);
  g_clear_pointer (&worktree->changes, g_ptr_array_unref);
  g_clear_pointer (&worktree->result_files, vc_manifest_unref);
  if (is_checkout)
    vc_tree_want (origin, "**");
  else if (!vc_package_check_include (worktree->package, worktree->origin_files->entries->len,
                                      error))
    return FALSE;

  g_auto (VcSeries) series = series_on (worktree, origin);
  if (!vc_series_run (&series, error)
      || (!is_checkout && !vc_dependencies_apply (&series, series.result, error)))
    return FALSE;
  worktree->changes = vc_overlay_changes (series.result);
  worktree->result_files = is_checkout
                               ? list_files (worktree, vc_overlay_tree (series.result), error)
                               : vc_manifest_change (worktree->origin_files, worktree->changes);
  if (worktree->result_files == NULL)
    return FALSE;
  worktree->result = g_steal_pointer (&series.result);
  describe_result (worktree);
  if (!is_checkout && worktree->wanted->from != VC_MADE_IN_PLACE)
    vc_originals_save (worktree->context->cache, worktree->changes);
  return TRUE;
}

gboolean
vc_worktree_build (VcWorktree *worktree, GError **error)
{
  if (worktree->result != NULL)
    return TRUE;
  VcTree *origin = vc_worktree_origin (worktree, error);
  return origin != NULL && vc_worktree_build_on (worktree, origin, error);
}
