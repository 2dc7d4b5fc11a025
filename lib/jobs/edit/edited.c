#include "jobs/edit/edited.h"

#include "base/error.h"
#include "base/path.h"

#include <string.h>

static void
edited_free (VcEdited *edited)
{
  g_clear_pointer (&edited->changes, g_ptr_array_unref);
  g_clear_pointer (&edited->checkout, vc_checkout_free);
  g_clear_pointer (&edited->work, vc_work_free);
  g_clear_pointer (&edited->recipes, g_ptr_array_unref);
  g_free (edited->folder);
  g_free (edited);
}

const char *
vc_edited_dependency (const VcEdited *edited)
{
  return edited->checkout != NULL ? edited->checkout->package->name : NULL;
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

/* Takes over @all, which is NULL after an error. */
static gboolean
keep_picked (VcEdited *edited, GPtrArray *all, const VcPick *pick)
{
  g_autoptr (GPtrArray) changes = all;
  g_auto (GStrv) paths = patterns_in (pick->paths, edited->folder);
  g_auto (GStrv) exclude = patterns_in (pick->exclude, edited->folder);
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

static VcEdited *
add_edited (GPtrArray *list, const VcSource *source, const char *folder)
{
  VcEdited *edited = g_new0 (VcEdited, 1);
  edited->source = source;
  edited->folder = g_strdup (folder);
  g_ptr_array_add (list, edited);
  return edited;
}

static gboolean
read_tree (const VcContext *context, VcEdited *edited, const VcPick *pick, gboolean lock,
           GError **error)
{
  g_clear_pointer (&edited->changes, g_ptr_array_unref);
  g_clear_pointer (&edited->work, vc_work_free);
  edited->unpicked = 0;
  edited->locked = lock;
  edited->work = vc_work_open (context, edited->source, pick->output, lock, error);
  return edited->work != NULL && keep_picked (edited, vc_work_edits (edited->work, error), pick);
}

gboolean
vc_edited_lock (const VcContext *context, VcEdited *edited, const VcPick *pick, GError **error)
{
  return edited->locked || read_tree (context, edited, pick, TRUE, error);
}

static gboolean
find_in_source (const VcContext *context, const VcSource *source, const VcPick *pick, gboolean lock,
                GPtrArray *list, GError **error)
{
  g_autoptr (VcPackage) package = vc_package_of_source (context, source);
  g_autofree char *folder
      = g_build_filename (strcmp (pick->output, ".") == 0 ? "" : pick->output, source->into, NULL);
  if (pick->dependency == NULL && g_file_test (folder, G_FILE_TEST_EXISTS)
      && !read_tree (context, add_edited (list, source, folder), pick, lock, error))
    return FALSE;

  g_auto (GStrv) names = vc_checkout_names (source, pick->output);
  for (char **name = names; *name != NULL; name++)
    {
      if (pick->dependency != NULL && strcmp (pick->dependency, *name) != 0)
        continue;
      VcCheckout *checkout = vc_checkout_open (package, *name, pick->output, error);
      if (checkout == NULL)
        return FALSE;
      VcEdited *edited = add_edited (list, source, checkout->folder);
      edited->checkout = checkout;
      edited->locked = TRUE;
      if (!keep_picked (edited, vc_checkout_edits (checkout, error), pick))
        return FALSE;
    }
  return TRUE;
}

GPtrArray *
vc_edited_find (const VcContext *context, const VcRecipe *recipe, const VcPick *pick,
                gboolean to_change, GError **error)
{
  /* Trees side by side share a lock, so of several only the chosen one is locked, later. */
  gboolean lock = to_change && recipe->sources->len == 1;
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GPtrArray) recipes
      = vc_work_sources (context, recipe, pick->output, FALSE, sources, error);
  if (recipes == NULL)
    return NULL;
  g_autoptr (GPtrArray) list = g_ptr_array_new_with_free_func ((GDestroyNotify) edited_free);
  for (guint i = 0; i < sources->len; i++)
    if (!find_in_source (context, sources->pdata[i], pick, lock, list, error))
      return NULL;
  for (guint i = 0; i < list->len; i++)
    ((VcEdited *) list->pdata[i])->recipes = g_ptr_array_ref (recipes);
  if (list->len > 0)
    return g_steal_pointer (&list);
  if (pick->dependency != NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s is not checked out", pick->dependency);
      vc_error_hint (error, "vendorctl edit --dependency %s", pick->dependency);
      return NULL;
    }
  vc_error_set (error, VC_ERROR_INVALID, "there is no folder %s/%s", pick->output,
                ((const VcSource *) recipe->sources->pdata[0])->into);
  vc_error_hint (error, "run `vendorctl apply` first, or name its output folder with -o");
  return NULL;
}
