#include "jobs/edit/edited.h"

#include "base/error.h"
#include "base/path.h"
#include "jobs/edit/edit.h"
#include "package/worktree/sources.h"

#include <string.h>

static void
edited_free (VcEdited *edited)
{
  g_clear_pointer (&edited->changes, g_ptr_array_unref);
  vc_worktree_free (edited->worktree);
  g_clear_pointer (&edited->recipes, g_ptr_array_unref);

  g_free (edited);
}

const char *
vc_edited_dependency (const VcEdited *edited)
{
  const VcWorktree *worktree = edited->worktree;
  return worktree->kind == VC_WORKTREE_CHECKOUT ? worktree->package->name : NULL;
}

static GStrv
patterns_in (char *const *patterns, const char *folder)
{
  GStrv inner = g_strdupv ((char **) patterns);
  g_autofree char *root = g_canonicalize_filename (folder, NULL);
  for (char **pattern = inner; pattern != NULL && *pattern != NULL; pattern++)
    {
      g_autofree char *absolute = g_canonicalize_filename (*pattern, NULL);
      const char *below = vc_path_below (absolute, root);
      if (below != NULL)
        {
          g_free (*pattern);
          *pattern = g_strdup (below);
        }
    }
  return inner;
}

static gboolean
read_edits (VcEdited *edited, const VcPick *pick, GError **error)
{
  g_autoptr (GPtrArray) changes = vc_worktree_edits (edited->worktree, error);
  g_clear_pointer (&edited->changes, g_ptr_array_unref);
  edited->unpicked = 0;
  g_auto (GStrv) paths = patterns_in (pick->paths, edited->worktree->root);
  g_auto (GStrv) exclude = patterns_in (pick->exclude, edited->worktree->root);
  edited->changes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_change_free);
  for (guint i = 0; changes != NULL && i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      if ((paths == NULL || vc_globs_match (paths, change->path))
          && !vc_globs_match (exclude, change->path))
        g_ptr_array_add (edited->changes,
                         vc_change_new (change->path, change->before, change->after));
      else
        edited->unpicked++;
    }
  return changes != NULL;
}

gboolean
vc_edited_lock (VcEdited *edited, const VcPick *pick, GError **error)
{
  return edited->worktree->turn != NULL
         || (vc_worktree_lock (edited->worktree, error) && read_edits (edited, pick, error));
}

/* Takes over @worktree, which is NULL after an error. */
static gboolean
add_edited (GPtrArray *list, VcWorktree *worktree, const VcPick *pick, gboolean lock,
            GError **error)
{
  if (worktree == NULL)
    return FALSE;
  VcEdited *edited = g_new0 (VcEdited, 1);
  edited->source = worktree->package->source;
  edited->worktree = worktree;
  g_ptr_array_add (list, edited);
  if (lock && !vc_worktree_lock (worktree, error))
    return FALSE;
  vc_worktree_accept_origin (worktree);
  return read_edits (edited, pick, error);
}

/* Adds a VcEdited for each dependency that is checked out. They are those of @source or, if that is
 * NULL, of @files. */
static gboolean
find_checkouts (VcPackage *source, const VcBuildFiles *files, const VcPick *pick, GPtrArray *list,
                GError **error)
{
  const VcSource *written = source != NULL ? source->source : NULL;
  g_auto (GStrv) names = vc_checkout_names (written, pick->output);
  for (char **name = names; *name != NULL; name++)
    {
      if (pick->dependency != NULL && strcmp (pick->dependency, *name) != 0)
        continue;
      g_autoptr (VcPackage) child = source != NULL ? vc_find_dependency (source, *name, error)
                                                   : vc_build_files_find (files, *name, error);
      if (child == NULL)
        {
          g_autofree char *root = vc_checkout_folder (written, *name, pick->output);
          vc_error_within (error, "the checkout %s", root);
          vc_error_hint (error, "if it is no longer needed, delete it or move it away");
          return FALSE;
        }
      if (!add_edited (list, vc_worktree_of_dependency (child, pick->output, error), pick, FALSE,
                       error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
find_in_source (const VcContext *context, const VcSource *source, const VcPick *pick, gboolean lock,
                GPtrArray *list, GError **error)
{
  g_autofree char *folder = vc_source_folder (source, pick->output);
  if (pick->dependency == NULL && g_file_test (folder, G_FILE_TEST_EXISTS)
      && !add_edited (list, vc_worktree_of_source (context, source, pick->output, FALSE, error),
                      pick, lock, error))
    return FALSE;
  g_autoptr (VcPackage) package = vc_package_of_source (context, source);
  return find_checkouts (package, NULL, pick, list, error);
}

static gboolean
find_in_recipe (const VcContext *context, const VcRecipe *recipe, const VcPick *pick,
                gboolean to_change, GPtrArray *list, GError **error)
{
  /* Trees in one folder share a lock, which cannot be taken twice. So if there are several, the
   * chosen one is locked later. */
  gboolean lock = to_change && recipe->sources->len == 1;
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GPtrArray) recipes
      = vc_applied_sources (context, recipe, pick->output, FALSE, sources, error);
  gboolean found = recipes != NULL;
  for (guint i = 0; found && i < sources->len; i++)
    found = find_in_source (context, sources->pdata[i], pick, lock, list, error);
  for (guint i = 0; i < list->len; i++)
    ((VcEdited *) list->pdata[i])->recipes = g_ptr_array_ref (recipes);
  return found;
}

GPtrArray *
vc_edited_find (const VcContext *context, const VcOperand *operand, const VcPick *pick,
                gboolean to_change, GError **error)
{
  const VcRecipe *recipe = vc_operand_recipe (operand);
  g_autoptr (GPtrArray) list = g_ptr_array_new_with_free_func ((GDestroyNotify) edited_free);
  if (!(recipe != NULL ? find_in_recipe (context, recipe, pick, to_change, list, error)
                       : find_checkouts (NULL, operand->files, pick, list, error)))
    return NULL;
  if (list->len > 0)
    return g_steal_pointer (&list);
  if (pick->dependency != NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s is not checked out", pick->dependency);
      vc_error_hint (error, "vendorctl edit --dependency %s", pick->dependency);
    }
  else if (recipe == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "no dependency is checked out");
      vc_error_hint (error, "`vendorctl edit --dependency NAME` gives you a folder to edit");
    }
  else
    {
      vc_error_set (error, VC_ERROR_INVALID, "there is no folder %s/%s", pick->output,
                    ((const VcSource *) recipe->sources->pdata[0])->into);
      vc_error_hint (error, "run `vendorctl apply` first, or name its output folder with -o");
    }
  return NULL;
}
