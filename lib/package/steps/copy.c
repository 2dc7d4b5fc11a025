/* The `copy` step. */
#include "package/steps/kinds.h"

#include "base/error.h"
#include "base/path.h"
#include "package/steps/copy-series.h"
#include "tree/changes.h"
#include "tree/folder.h"

#include <sys/stat.h>

static gboolean
add_folder (const VcRecipeStep *step, GPtrArray *files, GError **error)
{
  g_autoptr (VcTree) folder = vc_folder_tree_new (step->subject, error);
  g_autoptr (GPtrArray) paths = folder != NULL ? vc_tree_list (folder, "", error) : NULL;
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (folder, paths->pdata[i], &file, error))
        return FALSE;
      g_autofree char *path = vc_path_join (step->to, paths->pdata[i]);
      g_ptr_array_add (files, vc_change_new (path, NULL, file));
    }
  return paths != NULL
         && (paths->len > 0
             || vc_fail (error, VC_ERROR_INVALID, "%s holds no files", step->subject));
}

GPtrArray *
vc_copy_files (const VcContext *context, const VcRecipeStep *step, GError **error)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  struct stat status = { .st_mode = S_IFREG };
  if (!step->pinned && stat (step->subject, &status) == 0 && S_ISDIR (status.st_mode))
    {
      gboolean is_read
          = add_folder (step, files, error) && vc_copy_follow_series (step, files, error);
      return is_read ? g_steal_pointer (&files) : NULL;
    }

  GBytes *data = vc_recipe_step_read (context, step, error);
  if (data == NULL)
    return NULL;
  g_autoptr (VcFile) file
      = vc_file_new ((status.st_mode & S_IXUSR) ? VC_MODE_EXEC : VC_MODE_FILE, data);
  if (*step->to == '\0')
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "`to` must name the file; only a folder can go to \".\"");
      vc_error_hint (error, "write `to: %s`", vc_path_name (step->subject));
      return NULL;
    }
  const char *written = vc_node_text (step->node, "to");
  if (g_str_has_suffix (written, "/") || g_str_has_suffix (written, "/."))
    {
      vc_error_set (error, VC_ERROR_INVALID, "`to` must name the file, but \"%s\" names a folder",
                    written);
      vc_error_hint (error, "write `to: %s/%s`", step->to, vc_path_name (step->subject));
      return NULL;
    }
  g_ptr_array_add (files, vc_change_new (step->to, NULL, file));
  return g_steal_pointer (&files);
}

/* Adds the empty folders at or below @path of @root to @found. */
static void
find_empty_folders (const char *root, const char *path, GPtrArray *found)
{
  g_autofree char *full = g_build_filename (root, path, NULL);
  gboolean is_link = *path != '\0' && g_file_test (full, G_FILE_TEST_IS_SYMLINK);
  g_autoptr (GDir) folder = is_link ? NULL : g_dir_open (full, 0, NULL);
  if (folder == NULL)
    return;
  const char *name = g_dir_read_name (folder);
  if (name == NULL)
    g_ptr_array_add (found, g_strdup (path));
  for (; name != NULL; name = g_dir_read_name (folder))
    {
      g_autofree char *below = vc_path_join (path, name);
      if (!vc_path_is_reserved (below))
        find_empty_folders (root, below, found);
    }
}

static void
notice_empty_folders (const VcStep *step)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  if (!step->written->pinned)
    find_empty_folders (step->subject, "", found);
  if (found->len == 0)
    return;
  g_ptr_array_sort (found, vc_path_compare);
  g_autofree char *shown = vc_paths_summary (found);
  vc_say (step->context->progress, VC_SAY_NOTICE,
          "%s: empty folders are not copied (%s); put a file in each that is needed", step->name,
          shown);
}

static gboolean
load (VcStep *step, G_GNUC_UNUSED VcPin *pin, GError **error)
{
  step->copied = vc_copy_files (step->context, step->written, error);
  for (guint i = 0; step->copied != NULL && i < step->copied->len; i++)
    g_ptr_array_add (step->paths, g_strdup (((const VcChange *) step->copied->pdata[i])->path));
  if (step->copied == NULL)
    return FALSE;
  notice_empty_folders (step);
  vc_copy_notice_stale (step->written, step->context->progress);
  return TRUE;
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcOutcome *outcome, GError **error)
{
  return vc_changes_replay (step->copied, FALSE, overlay, error);
}

/* A copy replaces upstream's file whatever it holds, so changed content is no conflict. Two other
 * things are. If upstream has moved or deleted the file or its folder, nothing would read the copy.
 * If upstream has added a file of that name, the copy was not meant to replace it. */
static gboolean
reconcile (const VcStep *step, G_GNUC_UNUSED VcTree *tree, VcOutcome *outcome,
           G_GNUC_UNUSED GError **error)
{
  const GPtrArray *files = outcome->merge->files;
  for (guint i = 0; vc_verdict_applies (outcome->verdict) && i < files->len; i++)
    {
      const VcMergedFile *file = files->pdata[i];
      gboolean is_gone
          = file->versions[VC_MERGE_UPSTREAM] == NULL || !vc_step_touches (step, file->path);
      if (file->versions[VC_MERGE_BASE] != NULL && is_gone)
        vc_outcome_set (
            outcome, VC_VERDICT_CONFLICT,
            g_strdup_printf ("it replaces %s, which upstream has moved or deleted", file->source));
      else if (file->versions[VC_MERGE_BASE] == NULL && file->problem != NULL && !is_gone)
        vc_outcome_set (
            outcome, VC_VERDICT_CONFLICT,
            g_strdup_printf ("upstream has added its own %s, which it would replace", file->path));
      else if (file->versions[VC_MERGE_BASE] == NULL && file->problem != NULL)
        vc_outcome_set (
            outcome, VC_VERDICT_CONFLICT,
            g_strdup_printf (
                "it adds a file to a folder that upstream has moved; it may belong at %s",
                file->path));
    }
  return TRUE;
}

const VcStepClass vc_copy_step = { .load = load, .run = run, .reconcile = reconcile };
