/* Whether one step builds on another, told from their text alone. */
#include "jobs/check/attempt.h"

#include "base/text.h"
#include "patch/apply.h"

#include <string.h>

/* Of those that failed. Each costs a walk through both steps. */
#define FILES_LOOKED_AT 16

static gboolean
holds (GBytes *text, const char *part, gsize size)
{
  gsize length;
  const char *data = vc_text_of (text, &length);
  return memmem (data, length, part, size) != NULL;
}

/* Is @part missing from @file, and something that @candidate brings to @path? A NULL @file stands
 * for a path that it must make. */
static gboolean
would_bring (const VcCandidate *candidate, const char *path, const VcFile *file, const char *part,
             gsize size)
{
  if (file != NULL && (part == NULL || holds (file->data, part, size)))
    return FALSE;
  for (guint i = 0; candidate->backport != NULL && i < candidate->backport->changes->len; i++)
    {
      const VcChange *change = candidate->backport->changes->pdata[i];
      if (strcmp (change->path, path) == 0 && change->after != NULL)
        return file == NULL
                   ? change->before == NULL
                   : holds (change->after->data, part, size)
                         && (change->before == NULL || !holds (change->before->data, part, size));
    }
  for (guint i = 0; candidate->patch != NULL && i < candidate->patch->files->len; i++)
    {
      const VcFileDiff *diff = candidate->patch->files->pdata[i];
      g_autofree char *own = vc_file_diff_path (diff, VC_NEW, &candidate->options, NULL);
      if (g_strcmp0 (own, path) != 0)
        continue;
      if (file == NULL)
        return diff->kind != VC_DIFF_CHANGE;
      for (guint j = 0; j < diff->hunks->len; j++)
        {
          const GArray *lines = ((const VcHunk *) diff->hunks->pdata[j])->lines;
          for (const VcHunkLine *line = (VcHunkLine *) lines->data, *end = line + lines->len;
               line < end; line++)
            if (line->sign == '+' && memmem (line->text, line->size, part, size) != NULL)
              return TRUE;
        }
    }
  if (!vc_candidate_is_edit (candidate) || file == NULL)
    return FALSE;
  const VcNode *node = candidate->step->node;
  const char *text = vc_node_text (node, candidate->step->kind == VC_STEP_APPEND ? "text" : "new");
  return text != NULL && *text != '\0'
         && (memmem (part, size, text, strlen (text)) != NULL
             || memmem (text, strlen (text), part, size) != NULL);
}

/* Adds the lines that @candidate expects where it first failed in @path. */
static void
add_expected (const VcAttempt *attempt, const VcCandidate *candidate, const char *path,
              GPtrArray *lines)
{
  for (guint i = 0; attempt->placements != NULL && i < attempt->placements->len; i++)
    {
      const VcPlacement *placement = attempt->placements->pdata[i];
      if (placement->fit != VC_PATCH_FAILED || placement->hunk == NULL
          || strcmp (placement->path, path) != 0)
        continue;
      for (guint j = 0; j < placement->hunk->lines->len; j++)
        {
          const VcHunkLine *line = &g_array_index (placement->hunk->lines, VcHunkLine, j);
          if (line->sign != '+')
            g_ptr_array_add (lines, g_strndup (line->text, line->size));
        }
      return;
    }
  for (guint i = 0; i < attempt->result->clashes->len; i++)
    {
      const VcClash *clash = attempt->result->clashes->pdata[i];
      for (char **line = clash->base; strcmp (clash->path, path) == 0 && *line != NULL; line++)
        g_ptr_array_add (lines, g_strdup (*line));
    }
  static const char *const keys[] = { "old", "target", "variable" };
  for (gsize i = 0; vc_candidate_is_edit (candidate) && i < G_N_ELEMENTS (keys); i++)
    if (vc_node_text (candidate->step->node, keys[i]) != NULL)
      g_ptr_array_add (lines, g_strdup (vc_node_text (candidate->step->node, keys[i])));
}

gboolean
vc_attempt_misses_text_of (const VcAttempt *attempt, const VcCandidate *candidate,
                           const VcCandidate *earlier, VcTree *tree, gboolean *answer,
                           GError **error)
{
  *answer = FALSE;
  for (guint i = 0; !*answer && i < MIN (attempt->result->files->len, FILES_LOOKED_AT); i++)
    {
      const char *path = attempt->result->files->pdata[i];
      g_autoptr (GPtrArray) lines = g_ptr_array_new_with_free_func (g_free);
      g_autoptr (VcFile) file = NULL;
      if (!vc_candidate_touches (earlier, path))
        continue;
      if (!vc_tree_read (tree, path, &file, error))
        return FALSE;
      add_expected (attempt, candidate, path, lines);
      *answer = would_bring (earlier, path, file, NULL, 0);
      for (guint j = 0; !*answer && j < lines->len; j++)
        *answer = would_bring (earlier, path, file, lines->pdata[j], strlen (lines->pdata[j]));
    }
  return TRUE;
}
