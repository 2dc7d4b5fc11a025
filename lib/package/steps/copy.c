#include "package/steps/copy.h"

#include "base/error.h"
#include "base/path.h"
#include "package/steps/kinds.h"
#include "tree/cursor.h"
#include "tree/folder.h"

static gboolean
add_folder (const VcStep *step, GPtrArray *files, GError **error)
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

/* What the step writes, as VcChanges. @context is only needed for a download. */
static GPtrArray *
copied_files (const VcContext *context, const VcStep *step, GError **error)
{
  g_autoptr (GPtrArray) files = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  struct stat status = { .st_mode = S_IFREG };
  if (!step->pinned && stat (step->subject, &status) == 0 && S_ISDIR (status.st_mode))
    return add_folder (step, files, error) ? g_steal_pointer (&files) : NULL;

  GBytes *data = vc_step_input (context, step, error);
  if (data == NULL)
    return NULL;
  g_autoptr (VcFile) file
      = vc_file_new ((status.st_mode & S_IXUSR) ? VC_MODE_EXEC : VC_MODE_FILE, data);
  g_ptr_array_add (files, vc_change_new (step->to, NULL, file));
  return g_steal_pointer (&files);
}

gboolean
vc_copy_hash (const VcStep *step, VcHasher *hasher, GError **error)
{
  g_autoptr (GPtrArray) files = copied_files (NULL, step, error);
  if (files == NULL)
    return FALSE;
  g_autoptr (VcManifest) none = vc_manifest_new ();
  g_autoptr (VcManifest) manifest = vc_manifest_change (none, files);
  VcDigest digest = vc_manifest_digest (manifest, NULL);
  vc_hasher_add (hasher, &digest, sizeof digest);
  return TRUE;
}

static gboolean
run (const VcStepScope *scope, const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcFit *fit,
     GError **error)
{
  g_autoptr (GPtrArray) files = copied_files (scope->context, step, error);
  for (guint i = 0; files != NULL && i < files->len; i++)
    {
      const VcChange *file = files->pdata[i];
      if (!vc_overlay_set (overlay, file->path, file->after, error))
        return FALSE;
    }
  return files != NULL;
}

static gboolean
add_paths (G_GNUC_UNUSED const VcStepScope *scope, const VcStep *step, GPtrArray *paths,
           G_GNUC_UNUSED GError **error)
{
  g_ptr_array_add (paths, g_strdup (step->to));
  return TRUE;
}

const VcStepClass vc_copy_step = { run, add_paths };
