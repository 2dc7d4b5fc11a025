/* The `delete` step. Its `paths` are its patterns. */
#include "package/steps/kinds.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

static gboolean
load (VcStep *step, G_GNUC_UNUSED VcPin *pin, GError **error)
{
  g_auto (GStrv) patterns = vc_node_texts (vc_node_get (step->node, "delete"));
  for (char **pattern = patterns; *pattern != NULL; pattern++)
    {
      char *clean = vc_path_clean (*pattern, error);
      if (clean == NULL)
        return FALSE;
      g_ptr_array_add (step->paths, clean);
    }
  return TRUE;
}

/* The file at @path, or those in the folder there. */
static GPtrArray *
find_at (VcTree *tree, const char *path, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  GPtrArray *paths
      = vc_tree_read (tree, path, &file, error) ? vc_tree_list (tree, path, error) : NULL;
  if (paths != NULL && file != NULL)
    g_ptr_array_add (paths, g_strdup (path));
  return paths;
}

/* The paths in @tree that @pattern matches. */
static GPtrArray *
find_matches (VcTree *tree, const char *pattern, GError **error)
{
  g_autofree char *literal = g_strndup (pattern, strcspn (pattern, "*?[\\"));
  if (*pattern != '\0' && strcmp (literal, pattern) == 0)
    return find_at (tree, pattern, error);
  g_autofree char *folder = vc_path_parent (literal);
  GPtrArray *paths = vc_tree_list (tree, folder, error);
  for (guint i = paths != NULL ? paths->len : 0; i-- > 0;)
    if (*pattern == '\0' || !vc_glob_match (pattern, paths->pdata[i]))
      g_ptr_array_remove_index_fast (paths, i);
  return paths;
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcOutcome *outcome, GError **error)
{
  /* All are matched first, because patterns may overlap. */
  g_autoptr (GPtrArray) doomed = g_ptr_array_new_with_free_func (g_free);
  const char *idle = NULL;
  for (guint i = 0; i < step->paths->len; i++)
    {
      GPtrArray *matches = find_matches (vc_overlay_tree (overlay), step->paths->pdata[i], error);
      if (matches == NULL)
        return FALSE;
      if (matches->len == 0 && idle == NULL)
        idle = step->paths->pdata[i];
      g_ptr_array_extend_and_steal (doomed, matches);
    }
  if (idle != NULL)
    {
      vc_error_set (error, doomed->len == 0 ? VC_ERROR_LOOKS_DONE : VC_ERROR_CONFLICT,
                    "delete: %s matches nothing", idle);
      vc_error_hint (error, "patterns start at the root of the tree; **/ stands for any folders");
      return FALSE;
    }
  for (guint i = 0; i < doomed->len; i++)
    if (!vc_overlay_set (overlay, doomed->pdata[i], NULL, error))
      return FALSE;
  return TRUE;
}

/* The step deletes a matching file even if upstream has changed it. The only real conflict is a
 * file that upstream has moved to where no pattern matches. So only those stay in the merge's
 * conflicts. */
static gboolean
reconcile (const VcStep *step, G_GNUC_UNUSED VcTree *tree, VcOutcome *outcome,
           G_GNUC_UNUSED GError **error)
{
  VcMerge *merge = outcome->merge;
  g_autoptr (GPtrArray) escaped = g_ptr_array_new ();
  for (guint i = 0; i < merge->conflicts->len; i++)
    if (!vc_step_touches (step, ((const VcMergedFile *) merge->conflicts->pdata[i])->path))
      g_ptr_array_add (escaped, merge->conflicts->pdata[i]);
  if (escaped->len == 0)
    return TRUE;

  if (vc_verdict_applies (outcome->verdict))
    {
      g_ptr_array_set_size (merge->conflicts, 0);
      g_ptr_array_extend (merge->conflicts, escaped, NULL, NULL);
    }
  const VcMergedFile *first = escaped->pdata[0];
  vc_outcome_set (outcome, VC_VERDICT_CONFLICT,
                  g_strdup_printf ("upstream has moved %s to %s, which the step does not delete",
                                   first->source, first->path));
  return TRUE;
}

const VcStepClass vc_delete_step = { .load = load, .run = run, .reconcile = reconcile };
