#include "recipe/loader.h"

#include "base/error.h"

#include <string.h>

static const VcNode *
into_place (const VcSource *source)
{
  const VcNode *into = vc_node_get (source->node, "into");
  return into != NULL ? into : source->node;
}

/* One tree inside another would count as edits to it. */
static gboolean
check_folders (const VcRecipe *recipe, GError **error)
{
  g_autoptr (GHashTable) owners = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = recipe->sources->len; i-- > 0;)
    g_hash_table_insert (owners, ((VcSource *) recipe->sources->pdata[i])->into,
                         recipe->sources->pdata[i]);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      g_autofree char *folder = g_strconcat (source->into, "/", NULL);
      for (char *slash; (slash = strrchr (folder, '/')) != NULL;)
        {
          *slash = '\0';
          const VcSource *owner = g_hash_table_lookup (owners, folder);
          if (owner != NULL && owner != source)
            {
              vc_node_fail (into_place (source), error,
                            "\"%s\" goes into %s, which overlaps the folder of \"%s\"",
                            source->name, source->into, owner->name);
              vc_error_hint (error, "give each source an `into` of its own");
              return FALSE;
            }
        }
    }
  return TRUE;
}

GHashTable *
vc_recipe_names (const VcRecipe *recipe, gboolean dependencies)
{
  GHashTable *names = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < recipe->all_sources->len; i++)
    {
      const VcSource *source = recipe->all_sources->pdata[i];
      g_hash_table_add (names, source->name);
      for (guint j = 0; dependencies && j < source->dependencies->len; j++)
        {
          const VcDependency *dependency = source->dependencies->pdata[j];
          g_hash_table_add (names, dependency->name);
          for (char **other = dependency->also; other != NULL && *other != NULL; other++)
            g_hash_table_add (names, *other);
        }
    }
  return names;
}

/* Does each `fixed_by` below @owner, a source or a dependency, name one of @names? */
static gboolean
check_fixes (const VcNode *owner, GHashTable *names, GError **error)
{
  const VcNode *steps = vc_node_get (owner, "steps");
  for (guint i = 0; i < vc_node_count (steps); i++)
    {
      const VcNode *in = vc_node_get (vc_node_get (vc_node_item (steps, i), "fixed_by"), "in");
      if (in != NULL && !g_hash_table_contains (names, in->text))
        {
          vc_node_fail (in, error, "`fixed_by` names \"%s\", which is no source", in->text);
          vc_hint_nearest_key (error, in->text, names);
          return FALSE;
        }
    }
  const VcNode *dependencies = vc_node_get (owner, "dependencies");
  for (guint i = 0; i < vc_node_count (dependencies); i++)
    if (!check_fixes (vc_node_item (dependencies, i), names, error))
      return FALSE;
  return TRUE;
}

static VcRecipe *
recipe_new (const VcChain *chain, GHashTable *settings)
{
  const VcLayer *layers = &g_array_index (chain->layers, VcLayer, 0);
  VcRecipe *recipe = g_new0 (VcRecipe, 1);
  recipe->path = g_strdup (layers->path);
  recipe->text = g_bytes_ref (chain->text);
  recipe->name = vc_recipe_name (recipe->path);
  recipe->shipped = vc_recipe_is_shipped (recipe->path);
  recipe->description = g_strdup (vc_node_text (chain->root, "description"));
  recipe->patch_dir = g_strdup (layers->patch_dir);
  recipe->sources = g_ptr_array_new ();
  recipe->all_sources = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_source_free);
  vc_options_settle (recipe, chain, settings);
  recipe->files = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < chain->layers->len; i++)
    g_ptr_array_add (recipe->files, g_strdup (layers[i].path));
  return recipe;
}

static VcRecipe *
build (const VcChain *chain, GHashTable *settings, GError **error)
{
  g_autoptr (VcRecipe) recipe = recipe_new (chain, settings);
  g_autoptr (GHashTable) dropped = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) step_names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  VcLoader loader
      = { .chain = chain, .recipe = recipe, .dropped = dropped, .step_names = step_names };
  const VcNode *sources = vc_node_get (chain->root, "sources");
  for (guint i = 0; i < vc_node_count (sources); i++)
    if (!vc_source_load (&loader, vc_node_key (sources, i), vc_node_item (sources, i), error))
      return NULL;

  g_autoptr (GHashTable) names = vc_recipe_names (recipe, TRUE);
  for (guint i = 0; i < recipe->sources->len; i++)
    if (!check_fixes (((const VcSource *) recipe->sources->pdata[i])->node, names, error))
      return NULL;
  if (!vc_steps_check_drops (&loader, chain->root, error) || !check_folders (recipe, error))
    return NULL;
  return g_steal_pointer (&recipe);
}

VcRecipe *
vc_recipe_load_text (const char *path, GBytes *text, GHashTable *settings, GError **error)
{
  g_autoptr (VcChain) chain = vc_chain_read (path, text, error);
  return chain != NULL ? build (chain, settings, error) : NULL;
}

VcRecipe *
vc_recipe_load (const char *path, GHashTable *settings, GError **error)
{
  return vc_recipe_load_text (path, NULL, settings, error);
}

GPtrArray *
vc_recipe_load_variants (const char *path, GHashTable *settings, GError **error)
{
  g_autoptr (VcChain) chain = vc_chain_read (path, NULL, error);
  VcRecipe *recipe = chain != NULL ? build (chain, settings, error) : NULL;
  if (recipe == NULL)
    return NULL;
  g_autoptr (GPtrArray) variants = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_recipe_free);
  g_ptr_array_add (variants, recipe);
  g_autoptr (GPtrArray) mixes = vc_options_mixes (recipe, settings, error);
  for (guint i = 1; mixes != NULL && i < mixes->len; i++)
    {
      if ((recipe = build (chain, mixes->pdata[i], error)) == NULL)
        return NULL;
      g_ptr_array_add (variants, recipe);
    }
  return mixes != NULL ? g_steal_pointer (&variants) : NULL;
}

void
vc_recipe_free (VcRecipe *recipe)
{
  g_free (recipe->name);
  g_free (recipe->path);
  g_bytes_unref (recipe->text);
  g_free (recipe->description);
  g_free (recipe->patch_dir);
  g_ptr_array_unref (recipe->sources);
  g_ptr_array_unref (recipe->all_sources);
  g_hash_table_unref (recipe->options);
  g_hash_table_unref (recipe->heeded);
  g_ptr_array_unref (recipe->files);
  g_free (recipe);
}

VcSource *
vc_recipe_source (const VcRecipe *recipe, const char *name, GError **error)
{
  for (guint i = 0; i < recipe->all_sources->len; i++)
    if (strcmp (((VcSource *) recipe->all_sources->pdata[i])->name, name) == 0)
      return recipe->all_sources->pdata[i];
  g_autoptr (GHashTable) names = vc_recipe_names (recipe, FALSE);
  vc_error_set (error, VC_ERROR_INVALID, "%s has no source called \"%s\"", recipe->path, name);
  vc_hint_nearest_key (error, name, names);
  return NULL;
}

void
vc_recipe_narrow (VcRecipe *recipe, char *const *names)
{
  for (guint i = recipe->sources->len; names != NULL && i-- > 0;)
    if (!g_strv_contains ((const char *const *) names,
                          ((VcSource *) recipe->sources->pdata[i])->name))
      g_ptr_array_remove_index (recipe->sources, i);
}
