#include "package/worktree/unsaved.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "package/worktree/repository.h"
#include "tree/walk.h"

#include <string.h>

typedef struct
{
  const VcContext *context;
  const VcSource *source;
  VcTree *next;
  const GPtrArray *heirs;
  GError *failure;
} Search;

/* Does @stamp belong to another recipe, one that still exists and does not extend ours? */
static gboolean
is_another_recipes (const Search *search, const VcStamp *stamp)
{
  const VcRecipe *recipe = search->source != NULL ? search->source->recipe : NULL;
  if (recipe == NULL || stamp->recipe == NULL || strcmp (stamp->recipe, recipe->place) == 0)
    return FALSE;
  g_autofree char *path = g_build_filename (recipe->project, stamp->recipe, NULL);
  return g_file_test (path, G_FILE_TEST_EXISTS)
         && !g_ptr_array_find_with_equal_func ((GPtrArray *) search->heirs, path, g_str_equal,
                                               NULL);
}

/* The first edit that could not be saved after the move, or NULL. An added file still can be,
 * unless the new version has a file of that name. */
static const char *
first_stranded (const Search *search, const VcWorktree *worktree, gboolean is_tree)
{
  for (VcJoin join = { .of = { worktree->made, worktree->disk.files } }; vc_join_next (&join);)
    {
      VcDrift drift = vc_worktree_drift (worktree, join.path, join.entry[0], join.entry[1]);
      g_autoptr (VcFile) coming = NULL;
      if (drift == VC_DRIFT_ADDED && is_tree && search->next != NULL)
        vc_tree_read (search->next, join.path, &coming, NULL);
      if (coming != NULL || drift == VC_DRIFT_EDITED || drift == VC_DRIFT_MISSING)
        return join.path;
    }
  return NULL;
}

/* The source's tree at @root, scanned beside what the recipe gives. */
static VcWorktree *
open_with_result (const Search *search, const char *root)
{
  g_autofree char *output = g_strndup (root, strlen (root) - strlen (search->source->into));
  g_autoptr (VcWorktree) worktree
      = vc_worktree_of_source (search->context, search->source, output, FALSE, NULL);
  return worktree != NULL && vc_worktree_build (worktree, NULL)
                 && vc_worktree_scan (worktree, FALSE, NULL)
             ? g_steal_pointer (&worktree)
             : NULL;
}

static gboolean
check_saved (const Search *search, const char *root, gboolean is_tree, GError **error)
{
  g_autoptr (VcWorktree) worktree = vc_worktree_at (search->context, root, NULL);
  const VcStamp *stamp = worktree != NULL ? worktree->stamp : NULL;
  /* The edits in an in-place tree do not depend on the pin. */
  if (stamp == NULL || stamp->from == VC_MADE_IN_PLACE || is_another_recipes (search, stamp))
    return TRUE;
  if (!vc_repository_check_saved (root, FALSE, error) || !vc_worktree_scan (worktree, FALSE, error))
    return FALSE;
  /* A stamp of format 1 lists no files. */
  g_autoptr (VcWorktree) rebuilt
      = worktree->made == NULL && is_tree ? open_with_result (search, root) : NULL;
  const VcWorktree *known = rebuilt != NULL ? rebuilt : worktree;
  if (known->made == NULL)
    return vc_fail (error, VC_ERROR_REFUSED, "%s has unsaved edits or added files", root);
  const char *edit = first_stranded (search, known, is_tree);
  return edit == NULL
         || vc_fail (error, VC_ERROR_REFUSED, "%s has unsaved edits, such as to %s", root, edit);
}

static gboolean
has_ending (const char *folder, const char *ending)
{
  g_autofree char *parts = g_strconcat ("/", ending, NULL);
  return g_str_has_suffix (folder, parts);
}

static gboolean
check_if_ours (const char *folder, const GPtrArray *children, gpointer data)
{
  Search *search = data;
  const VcSource *source = search->source;
  if (search->failure != NULL || !vc_children_have_file (children, VC_STAMP_NAME))
    return search->failure == NULL;
  g_autofree char *parent = g_path_get_dirname (folder);
  g_autofree char *checkouts = g_build_filename (VC_CHECKOUTS_NAME, source->name, NULL);
  gboolean is_checkout = has_ending (parent, checkouts);
  if (is_checkout || has_ending (folder, source->into))
    check_saved (search, folder, !is_checkout, &search->failure);
  /* Look inside a stamped folder only if the source is nested in it, or if it holds the recipe. The
   * project itself may have been changed in place. */
  return (has_ending (folder, source->outermost) && source->outermost != source->into)
         || vc_path_below (source->recipe->path, folder) != NULL;
}

/* In a folder with no stamp, every difference from the recipe counts as an edit. After the move,
 * that would include all of upstream's changes. */
static void
notice_unstamped (const Search *search, const char *output)
{
  g_autofree char *root = vc_source_folder (search->source, output);
  g_autoptr (VcWorktree) worktree = vc_worktree_at (search->context, root, NULL);
  if (worktree != NULL && worktree->exists && worktree->stamp == NULL)
    vc_say (search->context->progress, VC_SAY_NOTICE,
            "%s has no stamp; edits in it can only be saved with the old pin", root);
}

gboolean
vc_check_all_saved (const VcContext *context, const VcSource *source, VcTree *next,
                    const GPtrArray *heirs, const char *output, GError **error)
{
  Search search = { context, source, next, heirs, NULL };
  const char *project = source->recipe->project;
  vc_walk (project, G_MAXUINT, check_if_ours, &search);
  const char *const others[] = { ".", output };
  for (gsize i = 0; i < G_N_ELEMENTS (others) && others[i] != NULL; i++)
    {
      g_autofree char *folder = vc_real_path (others[i]);
      if (vc_path_below (folder, project) == NULL)
        vc_walk (folder, VC_MAX_SEARCHED_FOLDERS, check_if_ours, &search);
    }
  notice_unstamped (&search, output != NULL ? output : ".");
  vc_error_collect (error, search.failure);
  return search.failure == NULL;
}

gboolean
vc_check_declared_saved (const VcBuildFiles *files, const VcDeclaration *declaration,
                         const char *output, GError **error)
{
  const Search search = { .context = files->context };
  const char *const outputs[] = { files->home, output };
  for (gsize i = 0; i < G_N_ELEMENTS (outputs) && outputs[i] != NULL; i++)
    {
      g_auto (GStrv) names = vc_checkout_names (NULL, outputs[i]);
      for (char **name = names; *name != NULL; name++)
        {
          g_autoptr (GPtrArray) named = vc_deps_named (files->deps, *name, NULL);
          g_autofree char *root = vc_checkout_folder (NULL, *name, outputs[i]);
          if (named != NULL && g_ptr_array_find (named, declaration, NULL)
              && !check_saved (&search, root, FALSE, error))
            return FALSE;
        }
    }
  return TRUE;
}
