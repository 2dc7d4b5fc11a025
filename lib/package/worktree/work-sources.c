#include "package/worktree/destination.h"
#include "package/worktree/work.h"

/* The settings of the call, with the stamp's options below them. NULL if @source has those. */
static GHashTable *
stamped_settings (const VcContext *context, const VcSource *source, const VcStamp *stamp)
{
  g_autoptr (GHashTable) settings = g_hash_table_new (g_str_hash, g_str_equal);
  gboolean differ = FALSE;
  GHashTableIter iter;
  gpointer name, value;
  for (g_hash_table_iter_init (&iter, stamp->options);
       g_hash_table_iter_next (&iter, &name, &value);)
    if (!g_hash_table_contains (context->settings, name))
      {
        differ = differ || g_strcmp0 (g_hash_table_lookup (source->options, name), value) != 0;
        g_hash_table_insert (settings, name, value);
      }
  for (g_hash_table_iter_init (&iter, context->settings);
       g_hash_table_iter_next (&iter, &name, &value);)
    g_hash_table_insert (settings, name, value);
  return differ ? g_steal_pointer (&settings) : NULL;
}

/* Has @recipe all of @settings that it knows, and @first's other options? */
static gboolean
was_loaded_with (const VcRecipe *recipe, const VcRecipe *first, GHashTable *settings)
{
  GHashTableIter iter;
  gpointer name, value;
  for (g_hash_table_iter_init (&iter, recipe->options);
       g_hash_table_iter_next (&iter, &name, &value);)
    if (g_strcmp0 (value,
                   g_hash_table_lookup (
                       g_hash_table_contains (settings, name) ? settings : first->options, name))
        != 0)
      return FALSE;
  return TRUE;
}

static VcSource *
reload (const VcRecipe *first, const char *name, GHashTable *settings, GPtrArray *recipes,
        GError **error)
{
  for (guint i = 0; i < recipes->len; i++)
    if (was_loaded_with (recipes->pdata[i], first, settings))
      return vc_recipe_source (recipes->pdata[i], name, error);
  VcRecipe *recipe = vc_recipe_load (first->path, settings, error);
  if (recipe == NULL)
    return NULL;
  g_ptr_array_add (recipes, recipe);
  return vc_recipe_source (recipe, name, error);
}

GPtrArray *
vc_work_sources (const VcContext *context, const VcRecipe *recipe, const char *output,
                 gboolean in_place, GPtrArray *sources, GError **error)
{
  g_autoptr (GPtrArray) recipes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_recipe_free);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      VcSource *source = recipe->sources->pdata[i];
      g_autoptr (VcDestination) place = vc_destination_find (source, output, in_place, error);
      if (place == NULL)
        return NULL;
      g_autoptr (GHashTable) settings
          = place->stamp != NULL ? stamped_settings (context, source, place->stamp) : NULL;
      if (settings != NULL
          && (source = reload (recipe, source->name, settings, recipes, error)) == NULL)
        return NULL;
      g_ptr_array_add (sources, source);
    }
  return g_steal_pointer (&recipes);
}
