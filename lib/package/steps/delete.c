#include "package/steps/kinds.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

/* The paths in @tree that @pattern matches. */
static GPtrArray *
find_matches (VcTree *tree, const char *pattern, GError **error)
{
  g_autofree char *clean = vc_path_clean (pattern, error);
  if (clean == NULL)
    return NULL;
  g_autofree char *literal = g_strndup (clean, strcspn (clean, "*?[\\"));
  g_autofree char *folder = vc_path_parent (literal);
  GPtrArray *paths = vc_tree_list (tree, folder, error);
  for (guint i = paths != NULL ? paths->len : 0; i-- > 0;)
    if (*clean == '\0' || !vc_glob_match (clean, paths->pdata[i]))
      g_ptr_array_remove_index_fast (paths, i);
  return paths;
}

static gboolean
run (const VcStepScope *scope, const VcStep *step, VcOverlay *overlay, G_GNUC_UNUSED VcFit *fit,
     GError **error)
{
  /* All are matched first, because patterns may overlap. */
  g_auto (GStrv) patterns = vc_node_texts (vc_node_get (step->node, "delete"));
  g_autoptr (GPtrArray) doomed = g_ptr_array_new_with_free_func (g_free);
  for (char **pattern = patterns; *pattern != NULL; pattern++)
    {
      g_autoptr (GPtrArray) matches = find_matches (vc_overlay_tree (overlay), *pattern, error);
      if (matches == NULL)
        return FALSE;
      if (matches->len == 0 && !scope->proven)
        {
          vc_error_set (error, VC_ERROR_CONFLICT, "delete: %s matches nothing", *pattern);
          vc_error_hint (error,
                         "patterns start at the root of the tree; **/ stands for any folders");
          return FALSE;
        }
      g_ptr_array_extend_and_steal (doomed, g_steal_pointer (&matches));
    }
  for (guint i = 0; i < doomed->len; i++)
    if (!vc_overlay_set (overlay, doomed->pdata[i], NULL, error))
      return FALSE;
  return TRUE;
}

static gboolean
add_paths (G_GNUC_UNUSED const VcStepScope *scope, const VcStep *step, GPtrArray *paths,
           G_GNUC_UNUSED GError **error)
{
  g_auto (GStrv) patterns = vc_node_texts (vc_node_get (step->node, "delete"));
  for (char **pattern = patterns; *pattern != NULL; pattern++)
    g_ptr_array_add (paths, g_strdup (*pattern));
  return TRUE;
}

const VcStepClass vc_delete_step = { run, add_paths };
