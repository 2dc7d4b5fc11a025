#include "jobs/edit/copied.h"

#include "base/error.h"

#include <string.h>

/* Notes that the copy of @file, which may be NULL, has the text of @origin. */
static void
note_copy (GHashTable *copies, const VcRecipeStep *copy, const char *file, const char *origin)
{
  char *path = file != NULL && strcmp (file, copy->subject) != 0
                   ? vc_recipe_step_copy_of (copy, file)
                   : NULL;
  if (path != NULL)
    g_hash_table_insert (copies, path, (char *) origin);
}

/* The path in the tree of each such copy, to the file that it is made from. */
static GHashTable *
find_copies (const VcSource *source)
{
  GHashTable *copies = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < source->steps->len; i++)
    {
      const VcRecipeStep *copy = source->steps->pdata[i];
      for (guint j = 0; copy->kind == VC_STEP_COPY && j < source->steps->len; j++)
        {
          const VcRecipeStep *step = source->steps->pdata[j];
          note_copy (copies, copy, step->kind == VC_STEP_PATCH ? step->subject : NULL,
                     step->subject);
          note_copy (copies, copy, step->series, step->series);
        }
      for (guint j = 0; copy->taken_out != NULL && j < copy->taken_out->len; j++)
        {
          const VcRecipeStep *old = copy->taken_out->pdata[j];
          if (old->successor != NULL && old->successor->kind == VC_STEP_PATCH)
            note_copy (copies, copy, old->subject, old->successor->subject);
          note_copy (copies, copy, old->series, old->series);
        }
    }
  return copies;
}

gboolean
vc_copies_own_patches (const VcSource *source)
{
  g_autoptr (GHashTable) copies = find_copies (source);
  return g_hash_table_size (copies) > 0;
}

gboolean
vc_check_spares_copied_patches (const VcPackage *package, const GPtrArray *changes, GError **error)
{
  if (package->source == NULL || package->parent != NULL)
    return TRUE;
  g_autoptr (GHashTable) copies = find_copies (package->source);
  for (guint i = 0; i < changes->len; i++)
    {
      const char *path = ((const VcChange *) changes->pdata[i])->path;
      const char *file = g_hash_table_lookup (copies, path);
      if (file == NULL)
        continue;
      vc_error_set (error, VC_ERROR_REFUSED, "%s is a copy of one of the recipe's own files", path);
      vc_error_hint (error, "edit %s and what lies beside it, and run `vendorctl apply`", file);
      return FALSE;
    }
  return TRUE;
}
