#include "patch/select.h"

#include "base/path.h"

static gboolean
is_selected (const VcFileDiff *file, const VcPatchOptions *options, char *const *patterns,
             GHashTable *matched)
{
  gboolean selected = FALSE;
  /* A copy only reads its old file. */
  for (VcSide side = file->kind == VC_DIFF_COPY ? VC_NEW : VC_OLD; side <= VC_NEW; side++)
    {
      g_autofree char *path = vc_file_diff_path (file, side, options, NULL);
      for (char *const *pattern = patterns; path != NULL && *pattern != NULL; pattern++)
        if (vc_path_below (path, *pattern) != NULL || vc_glob_match (*pattern, path))
          {
            g_hash_table_add (matched, *pattern);
            selected = TRUE;
          }
    }
  return selected;
}

void
vc_patch_select (VcPatch *patch, const VcPatchOptions *options, char *const *patterns,
                 GHashTable *matched)
{
  for (guint i = patch->files->len; i-- > 0;)
    if (!is_selected (patch->files->pdata[i], options, patterns, matched))
      g_ptr_array_remove_index (patch->files, i);
}

void
vc_patch_leave_out (VcPatch *patch, const VcPatchOptions *options, const char *path)
{
  for (guint i = patch->files->len; i-- > 0;)
    {
      const VcFileDiff *file = patch->files->pdata[i];
      VcSide side = file->name[VC_NEW] != NULL ? VC_NEW : VC_OLD;
      g_autofree char *own = vc_file_diff_path (file, side, options, NULL);
      if (file->kind != VC_DIFF_RENAME && g_strcmp0 (own, path) == 0)
        g_ptr_array_remove_index (patch->files, i);
    }
}

static void
free_part (gpointer part)
{
  g_ptr_array_unref (((VcPatch *) part)->files);
  g_free (part);
}

GPtrArray *
vc_patch_split (const VcPatch *patch)
{
  GPtrArray *parts = g_ptr_array_new_with_free_func (free_part);
  VcPatch *part = NULL;
  for (guint i = 0; i < patch->files->len; i++)
    {
      VcFileDiff *file = patch->files->pdata[i];
      if (part == NULL || file->commit != ((const VcFileDiff *) part->files->pdata[0])->commit)
        {
          part = g_memdup2 (patch, sizeof *patch);
          part->files = g_ptr_array_new ();
          g_ptr_array_add (parts, part);
        }
      g_ptr_array_add (part->files, file);
    }
  return parts;
}
