/* Whether a step fails only because an earlier one has failed. */
#include "package/series-parts.h"

#include "base/text.h"
#include "package/base.h"

#include <string.h>

/* How many of a step's failing files are looked at. Each costs a walk through both steps. */
#define FILES_LOOKED_AT 16

static gboolean
holds (const VcFile *file, const char *part)
{
  return file != NULL && vc_text_contains (file->data, part);
}

/* Adds to @lines those lines of the patch @step that are for @path and start with one of @signs.
 * Returns whether the patch creates that file, or renames or copies one to it. */
static gboolean
add_patch_lines (const VcStep *step, const char *path, const char *signs, GPtrArray *lines)
{
  gboolean makes_file = FALSE;
  for (guint i = 0; i < step->patch->files->len; i++)
    {
      const VcFileDiff *diff = step->patch->files->pdata[i];
      g_autofree char *own = vc_file_diff_path (diff, VC_NEW, &step->options, NULL);
      if (g_strcmp0 (own, path) != 0)
        continue;
      makes_file = makes_file || diff->kind != VC_DIFF_CHANGE;
      for (guint j = 0; j < diff->hunks->len; j++)
        {
          const GArray *all = ((const VcHunk *) diff->hunks->pdata[j])->lines;
          for (guint k = 0; k < all->len; k++)
            {
              const VcHunkLine *line = &g_array_index (all, VcHunkLine, k);
              if (strchr (signs, line->sign) != NULL)
                g_ptr_array_add (lines, g_strndup (line->text, line->size));
            }
        }
    }
  return makes_file;
}

/* Adds the base's lines in the conflicts of @path. */
static void
add_conflicting_lines (const VcOutcome *outcome, const char *path, GPtrArray *lines)
{
  const GPtrArray *conflicts = vc_outcome_conflicts (outcome);
  for (guint i = 0; i < conflicts->len; i++)
    {
      const VcMergedFile *file = conflicts->pdata[i];
      if (file->regions == NULL || strcmp (file->path, path) != 0)
        continue;
      g_autoptr (VcLines) base = vc_lines_new (file->versions[VC_MERGE_BASE]);
      for (guint j = 0; j < file->regions->len; j++)
        {
          const VcRegion *region = &g_array_index (file->regions, VcRegion, j);
          if (region->rule == NULL)
            g_ptr_array_extend_and_steal (lines,
                                          vc_lines_texts (base, region->lines[VC_MERGE_BASE]));
        }
    }
}

/* The texts that @step looks for in @path, and that @file does not have. */
static GPtrArray *
missing_texts (const VcStep *step, const VcOutcome *outcome, const char *path, const VcFile *file)
{
  static const char *const keys[] = { "old", "target", "variable" };
  GPtrArray *texts = g_ptr_array_new_with_free_func (g_free);
  if (step->patch != NULL)
    add_patch_lines (step, path, " -", texts);
  else
    add_conflicting_lines (outcome, path, texts);
  for (gsize i = 0; vc_step_is_edit (step) && i < G_N_ELEMENTS (keys); i++)
    if (vc_node_text (step->node, keys[i]) != NULL)
      g_ptr_array_add (texts, g_strdup (vc_node_text (step->node, keys[i])));
  for (guint i = texts->len; i-- > 0;)
    if (holds (file, texts->pdata[i]))
      g_ptr_array_remove_index_fast (texts, i);
  return texts;
}

/* Would the backport @earlier put one of @texts into @path? With no @texts: would it make that
 * file? */
static gboolean
backport_brings (const VcStep *earlier, const char *path, const GPtrArray *texts)
{
  for (guint i = 0; i < earlier->backport->changes->len; i++)
    {
      const VcChange *change = earlier->backport->changes->pdata[i];
      if (strcmp (change->path, path) != 0)
        continue;
      if (texts == NULL)
        return change->before == NULL;
      for (guint j = 0; j < texts->len; j++)
        if (holds (change->after, texts->pdata[j]) && !holds (change->before, texts->pdata[j]))
          return TRUE;
    }
  return FALSE;
}

/* The same for a step of any kind. */
static gboolean
brings (const VcStep *earlier, const char *path, const GPtrArray *texts)
{
  if (earlier->backport != NULL)
    return backport_brings (earlier, path, texts);
  g_autoptr (GPtrArray) added = g_ptr_array_new_with_free_func (g_free);
  gboolean makes_file = earlier->patch != NULL && add_patch_lines (earlier, path, "+", added);
  if (texts == NULL)
    return makes_file;
  const char *written = NULL;
  if (earlier->patch == NULL)
    written = vc_node_text (earlier->node, earlier->kind == VC_STEP_APPEND ? "text" : "new");

  for (guint i = 0; i < texts->len; i++)
    {
      const char *text = texts->pdata[i];
      if (written != NULL && *written != '\0'
          && (strstr (written, text) != NULL || strstr (text, written) != NULL))
        return TRUE;
      for (guint j = 0; j < added->len; j++)
        if (strstr (added->pdata[j], text) != NULL)
          return TRUE;
    }
  return FALSE;
}

/* Did @step fail because it needs text that @earlier would have added? */
static gboolean
misses_text_of (const VcSeries *series, const VcStep *step, const VcOutcome *outcome,
                const VcStep *earlier, gboolean *answer, GError **error)
{
  *answer = FALSE;
  for (guint i = 0; !*answer && i < MIN (outcome->files->len, FILES_LOOKED_AT); i++)
    {
      const char *path = outcome->files->pdata[i];
      g_autoptr (VcFile) file = NULL;
      if (!vc_step_touches (earlier, path))
        continue;
      if (!vc_tree_read (vc_overlay_tree (series->result), path, &file, error))
        return FALSE;
      g_autoptr (GPtrArray) texts = file != NULL ? missing_texts (step, outcome, path, file) : NULL;
      *answer = brings (earlier, path, texts);
    }
  return TRUE;
}

/* The handler of the `spared` series. Its data is the step that is asked about, whose changes are
 * not kept. */
static gboolean
try_without_keeping (VcSeries *spared, VcStep *step, VcOutcome *outcome,
                     G_GNUC_UNUSED GError **error)
{
  if (step == spared->data)
    outcome->kept = FALSE;
  return TRUE;
}

/* Would @step fail on the base too, if the steps that failed here were left out? */
static gboolean
fails_when_spared (VcSeries *series, VcStep *step, gboolean *answer, GError **error)
{
  if (series->spared == NULL)
    {
      series->spared = g_new (VcSeries, 1);
      *series->spared = (VcSeries){ series->package, .tree = series->base,
                                    .handler = try_without_keeping, .is_base = TRUE };
    }
  g_ptr_array_add (series->passed, step);
  series->spared->steps = series->passed;
  series->spared->data = step;
  if (!vc_series_run (series->spared, error))
    return FALSE;
  g_ptr_array_set_size (series->passed, 0);
  *answer = g_hash_table_contains (series->spared->failed, step);
  return TRUE;
}

gboolean
vc_series_find_blocker (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  if (outcome->verdict != VC_VERDICT_CONFLICT || series->is_base
      || g_hash_table_size (series->failed) == 0)
    return TRUE;
  const VcStep *nearest = NULL;
  const VcStep *blocker = NULL;
  guint tried = 0;
  for (const VcStep *earlier = step->earlier;
       earlier != NULL && blocker == NULL && tried < VC_MAX_STACKED_PATCHES;
       earlier = earlier->earlier)
    {
      if (!g_hash_table_contains (series->failed, earlier) || !vc_steps_overlap (step, earlier))
        continue;
      gboolean misses;
      if (!misses_text_of (series, step, outcome, earlier, &misses, error))
        return FALSE;
      if (tried++ == 0)
        nearest = earlier;
      if (misses)
        blocker = earlier;
    }
  if (nearest == NULL)
    return TRUE;

  /* Missing text is only a hint. If the step applies to the base, a run there gives the real
   * answer. */
  gboolean blocked = blocker != NULL;
  if (series->has_base && !series->package->parent_moved)
    {
      if (series->base == NULL)
        vc_base_find_effect (series, step, NULL);
      if (series->base != NULL && !fails_when_spared (series, step, &blocked, error))
        return FALSE;
    }
  if (blocked)
    vc_outcome_set (outcome, VC_VERDICT_BLOCKED,
                    g_strdup_printf ("it builds on %s, which failed",
                                     (blocker != NULL ? blocker : nearest)->name));
  return TRUE;
}
