#include "jobs/apply/patch.h"

#include "archive/uncompress.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "store/lock.h"
#include "tree/folder.h"

#include <string.h>
#include <unistd.h>

void
vc_patched_free (VcPatched *patched)
{
  g_ptr_array_unref (patched->patches);
  g_clear_pointer (&patched->changes, g_ptr_array_unref);
  g_free (patched->fits);
  g_free (patched);
}

static gboolean
read_patches (char *const *files, GPtrArray *patches, GError **error)
{
  for (; *files != NULL; files++)
    {
      gboolean piped = strcmp (*files, "-") == 0;
      const char *name = piped ? "standard input" : *files;
      g_autoptr (GBytes) data
          = piped ? vc_read_fd (STDIN_FILENO, name, error) : vc_read_file (name, error);
      g_autoptr (GBytes) text
          = data != NULL ? vc_uncompress (data, VC_MAX_PATCH_BYTES, name, error) : NULL;
      VcPatch *patch = text != NULL ? vc_patch_parse (text, name, error) : NULL;
      if (patch == NULL)
        return FALSE;
      g_ptr_array_add (patches, patch);
      if (patch->files->len == 0)
        return vc_fail (error, VC_ERROR_INVALID,
                        "%s holds no diff: it is empty, or has only headers", name);
    }
  return TRUE;
}

static gboolean
put_in (VcPatched *patched, VcTree *tree, const VcPatchOptions *options, GError **error)
{
  guint count = patched->patches->len;
  g_autofree VcPatchOptions *each = g_new (VcPatchOptions, count);
  for (guint i = 0; i < count; i++)
    each[i] = *options;
  patched->fits = g_new (VcVerdict, count);
  g_autoptr (VcOverlay) overlay = vc_overlay_new (tree);
  if (vc_patches_apply (patched->patches, each, overlay, patched->fits, error))
    patched->changes = vc_overlay_changes (overlay);
  return patched->changes != NULL;
}

/* How many patches were skipped; more than all of them after a failure. */
static guint
count_skipped (const VcPatched *patched)
{
  guint count = patched->changes == NULL ? G_MAXUINT : 0;
  for (guint i = 0; patched->changes != NULL && i < patched->patches->len; i++)
    count += patched->fits[i] == VC_VERDICT_UPSTREAMED;
  return count;
}

/* People list patches to take out both in the order that they went in and in the order that they
 * come out. The order that fits better is the one meant. */
static gboolean
take_out (VcPatched *patched, VcTree *tree, const VcPatchOptions *options, GError **error)
{
  guint count = patched->patches->len;
  g_autoptr (VcPatched) backwards = g_new0 (VcPatched, 1);
  backwards->patches = g_ptr_array_new ();
  for (guint i = count; i-- > 0;)
    g_ptr_array_add (backwards->patches, patched->patches->pdata[i]);
  g_autoptr (GError) problem = NULL;
  put_in (backwards, tree, options, &problem);
  guint skipped = count_skipped (backwards);
  if (skipped != 0 && skipped != count && put_in (patched, tree, options, NULL)
      && count_skipped (patched) < skipped)
    return TRUE;
  if (problem != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&problem));
      return FALSE;
    }

  g_clear_pointer (&patched->changes, g_ptr_array_unref);
  patched->changes = g_steal_pointer (&backwards->changes);
  patched->fits = g_renew (VcVerdict, patched->fits, count);
  for (guint i = 0; i < count; i++)
    patched->fits[i] = backwards->fits[count - 1 - i];
  return TRUE;
}

VcPatched *
vc_patch_folder (const char *folder, char *const *files, const VcPatchOptions *options,
                 gboolean dry_run, GError **error)
{
  g_autoptr (VcPatched) patched = g_new0 (VcPatched, 1);
  patched->patches = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_patch_free);
  g_autoptr (VcTree) tree = vc_folder_tree_new (folder, error);
  if (tree == NULL || !read_patches (files, patched->patches, error))
    return NULL;

  /* The lock covers the reading too, so that two runs at once lose none of each other's changes.
   * A folder that cannot be written to may still hold the patches already. */
  g_autofree char *lock_path = g_build_filename (folder, VC_LOCK_NAME, NULL);
  g_autoptr (GError) unlocked = NULL;
  g_autoptr (VcLock) lock = dry_run ? NULL : vc_lock_take (lock_path, NULL, &unlocked);

  if (!(options->reverse ? take_out : put_in) (patched, tree, options, error))
    {
      vc_patch_hint (error, "nothing was changed; allow --fuzz if only context differs, or make "
                            "the patch again for these files");
      return NULL;
    }
  if (dry_run || patched->changes->len == 0)
    return g_steal_pointer (&patched);
  if (lock == NULL)
    g_propagate_error (error, g_steal_pointer (&unlocked));
  else if (vc_folder_change_locked (folder, patched->changes, g_get_real_time (), error))
    return g_steal_pointer (&patched);
  return NULL;
}
