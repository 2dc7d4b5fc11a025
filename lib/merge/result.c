/* A VcMerge as a value: making and freeing it, and what the later rules do to it. */
#include "merge/merge.h"

#include <string.h>

static void
free_merged_file (gpointer data)
{
  VcMergedFile *file = data;
  g_free (file->path);
  g_free (file->source);
  g_free (file->problem);
  g_clear_pointer (&file->regions, g_array_unref);
  vc_file_unref (file->result);
  for (VcMergeSide side = 0; side < VC_MERGE_SIDES; side++)
    vc_file_unref (file->versions[side]);
  g_free (file);
}

guint
vc_merged_file_line (const VcMergedFile *file)
{
  const VcRegion *conflict = file->regions != NULL ? vc_regions_conflict (file->regions) : NULL;
  return conflict != NULL ? (guint) conflict->lines[VC_MERGE_UPSTREAM].start + 1 : 0;
}

static void
free_doubt (gpointer data)
{
  VcDoubt *doubt = data;
  g_free (doubt->path);
  g_free (doubt->why);
  g_free (doubt->name);
  g_free (doubt);
}

VcMerge *
vc_merge_new (void)
{
  VcMerge *merge = g_new0 (VcMerge, 1);
  merge->files = g_ptr_array_new_with_free_func (free_merged_file);
  merge->conflicts = g_ptr_array_new ();
  merge->changes = g_ptr_array_new ();
  merge->doubts = g_ptr_array_new_with_free_func (free_doubt);
  return merge;
}

void
vc_merge_free (VcMerge *merge)
{
  g_ptr_array_unref (merge->files);
  g_ptr_array_unref (merge->conflicts);
  g_ptr_array_unref (merge->changes);
  g_ptr_array_unref (merge->doubts);
  g_free (merge);
}

VcDoubt *
vc_merge_doubt (VcMerge *merge, const char *path, guint line, const char *rule, char *why)
{
  VcDoubt *doubt = g_new (VcDoubt, 1);
  *doubt = (VcDoubt){ g_strdup (path), line, rule, why, NULL };
  g_ptr_array_add (merge->doubts, doubt);
  merge->verdict = MAX (merge->verdict, VC_VERDICT_REVIEW);
  return doubt;
}

void
vc_merge_take_changes (VcMerge *merge, VcOverlay *result)
{
  g_ptr_array_unref (merge->changes);
  merge->changes = vc_overlay_changes (result);
}

gboolean
vc_merge_set_result (VcMerge *merge, VcTree *tree, VcMergedFile *file, GBytes *text, GError **error)
{
  VcFile *result = vc_file_new (file->result->mode, text);
  vc_file_unref (file->result);
  file->result = result;
  g_autoptr (VcOverlay) overlay = vc_overlay_new (tree);
  vc_overlay_take (overlay, merge->changes);
  if (!vc_overlay_set (overlay, file->path, result, error))
    return FALSE;
  vc_merge_take_changes (merge, overlay);
  return TRUE;
}

static VcMergedFile *
file_for (VcMerge *merge, const VcChange *change)
{
  for (guint i = 0; i < merge->files->len; i++)
    if (strcmp (((const VcMergedFile *) merge->files->pdata[i])->path, change->path) == 0)
      return merge->files->pdata[i];
  VcMergedFile *file = g_new (VcMergedFile, 1);
  *file = (VcMergedFile){ .path = g_strdup (change->path),
                          .source = g_strdup (change->path),
                          .versions = { [VC_MERGE_UPSTREAM] = vc_file_ref (change->before) } };
  g_ptr_array_add (merge->files, file);
  return file;
}

void
vc_merge_settle (VcMerge *merge, VcOverlay *result)
{
  for (guint i = 0; i < merge->conflicts->len; i++)
    {
      VcMergedFile *file = merge->conflicts->pdata[i];
      g_clear_pointer (&file->problem, g_free);
      file->result = vc_file_ref (file->versions[VC_MERGE_UPSTREAM]);
    }
  g_ptr_array_set_size (merge->conflicts, 0);
  merge->verdict = VC_VERDICT_REVIEW;
  vc_merge_take_changes (merge, result);
  for (guint i = 0; i < merge->changes->len; i++)
    {
      const VcChange *change = merge->changes->pdata[i];
      VcMergedFile *file = change->after != NULL ? file_for (merge, change) : NULL;
      if (file == NULL)
        continue;
      vc_file_unref (file->result);
      file->result = vc_file_ref (change->after);
    }
}

void
vc_merge_propose_drop (VcMerge *merge, const char *rule, char *why)
{
  const GPtrArray *named = merge->conflicts->len > 0 ? merge->conflicts : merge->files;
  g_ptr_array_set_size (merge->doubts, 0);
  vc_merge_doubt (merge, ((const VcMergedFile *) named->pdata[0])->path, 0, rule, why);
  g_ptr_array_set_size (merge->conflicts, 0);
  g_ptr_array_unref (merge->changes);
  merge->changes = g_ptr_array_new ();
  merge->verdict = VC_VERDICT_REVIEW;
  merge->partly = FALSE;
}
