#include "package/steps/copy-series.h"

#include "base/file.h"
#include "patch/series-file.h"
#include "tree/changes.h"

#include <string.h>

gboolean
vc_copy_can_follow (const VcRecipeStep *patch)
{
  return patch->series != NULL && !patch->reverse && vc_recipe_step_is_whole_file (patch);
}

/* The series keeps its line for a patch that is replaced, so the successor must suit that line. */
static gboolean
follows (const VcRecipeStep *copy, const VcRecipeStep *old)
{
  const VcRecipeStep *next = old->successor;
  g_autofree char *series = old->series != NULL ? vc_recipe_step_copy_of (copy, old->series) : NULL;
  if (series == NULL || !vc_copy_can_follow (old))
    return FALSE;
  return next == NULL
         || (vc_recipe_step_is_whole_file (next) && next->strip == old->strip
             && strcmp (next->dir, old->dir) == 0);
}

/* Gives the copy of @file, if there is one among @files, the content @text. */
static void
set_text (const VcRecipeStep *copy, GPtrArray *files, const char *file, GBytes *text)
{
  g_autofree char *path = vc_recipe_step_copy_of (copy, file);
  for (guint i = 0; path != NULL && i < files->len; i++)
    if (strcmp (((const VcChange *) files->pdata[i])->path, path) == 0)
      {
        g_autoptr (VcFile) content = vc_file_new (VC_MODE_FILE, g_bytes_ref (text));
        vc_change_free (files->pdata[i]);
        files->pdata[i] = vc_change_new (path, NULL, content);
      }
}

/* The text of the series file at @path, without the lines of the patches that are dropped. */
static GBytes *
read_without_dropped (const VcRecipeStep *copy, const char *path, GError **error)
{
  g_autoptr (GHashTable) dropped = g_hash_table_new (NULL, NULL);
  for (guint i = 0; i < copy->taken_out->len; i++)
    {
      const VcRecipeStep *old = copy->taken_out->pdata[i];
      if (old->successor == NULL && follows (copy, old) && strcmp (old->series, path) == 0)
        g_hash_table_add (dropped, GUINT_TO_POINTER (old->series_line));
    }
  g_autoptr (GBytes) text = vc_read_file (path, error);
  g_autoptr (GPtrArray) entries = text != NULL ? vc_series_file_parse (text, path, error) : NULL;
  if (entries == NULL)
    return NULL;
  g_autoptr (VcEdits) edits = vc_edits_new ();
  for (guint i = 0; i < entries->len; i++)
    {
      const VcSeriesLine *entry = entries->pdata[i];
      if (g_hash_table_contains (dropped, GUINT_TO_POINTER (entry->line)))
        vc_edits_replace (edits, entry->span, "");
    }
  return vc_edits_apply (edits, text, error);
}

gboolean
vc_copy_follow_series (const VcRecipeStep *copy, GPtrArray *files, GError **error)
{
  g_autoptr (GHashTable) shortened = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; copy->taken_out != NULL && i < copy->taken_out->len; i++)
    {
      const VcRecipeStep *old = copy->taken_out->pdata[i];
      gboolean is_dropped = old->successor == NULL;
      if (!follows (copy, old) || (is_dropped && !g_hash_table_add (shortened, old->series)))
        continue;
      g_autoptr (GBytes) text = is_dropped ? read_without_dropped (copy, old->series, error)
                                           : vc_read_file (old->successor->subject, error);
      if (text == NULL)
        return FALSE;
      set_text (copy, files, is_dropped ? old->series : old->subject, text);
    }
  return TRUE;
}

void
vc_copy_notice_stale (const VcRecipeStep *copy, VcProgress *progress)
{
  for (guint i = 0; copy->taken_out != NULL && i < copy->taken_out->len; i++)
    {
      const VcRecipeStep *old = copy->taken_out->pdata[i];
      g_autofree char *path = vc_recipe_step_copy_of (copy, old->subject);
      if (path != NULL && !follows (copy, old))
        vc_say (progress, VC_SAY_NOTICE,
                "%s:%u: the tree gets a copy of the old %s, although the recipe %s that patch",
                copy->node->file, copy->node->line, path,
                old->successor != NULL ? "replaces" : "drops");
    }
}
