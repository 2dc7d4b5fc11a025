#include "recipe/loader.h"

#include "base/between.h"
#include "base/error.h"
#include "base/path.h"
#include "base/project.h"

#include <string.h>

static const VcNode *
into_place (const VcSource *source)
{
  const VcNode *into = vc_node_get (source->node, "into");
  return into != NULL ? into : source->node;
}

/* The tree of @inner is none of @outer's files, so @outer ignores it. */
static void
nest (VcSource *outer, VcSource *inner)
{
  g_ptr_array_add (outer->inner, inner);
  inner->outermost = outer->into;
  guint count = outer->ignore != NULL ? g_strv_length (outer->ignore) : 0;
  outer->ignore = g_renew (char *, outer->ignore, count + 2);
  outer->ignore[count] = vc_glob_escape (vc_path_below (inner->into, outer->into));
  outer->ignore[count + 1] = NULL;
}

/* Finds the sources that lie inside others. No two may have the same folder. */
static gboolean
place_sources (const VcRecipe *recipe, GError **error)
{
  g_autoptr (GHashTable) owners = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      VcSource *source = recipe->sources->pdata[i];
      const VcSource *owner = g_hash_table_lookup (owners, source->into);
      if (owner != NULL)
        {
          vc_node_fail (into_place (source), error,
                        "\"%s\" goes into %s, which is the folder of \"%s\"", source->name,
                        source->into, owner->name);
          vc_error_hint (error, "give each source an `into` of its own");
          return FALSE;
        }
      g_hash_table_insert (owners, source->into, source);
    }
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      VcSource *source = recipe->sources->pdata[i];
      source->outermost = source->into;
      g_autofree char *folder = g_strdup (source->into);
      for (char *slash; (slash = strrchr (folder, '/')) != NULL;)
        {
          *slash = '\0';
          VcSource *outer = g_hash_table_lookup (owners, folder);
          if (outer != NULL)
            nest (outer, source);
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
  recipe->project = g_strdup (chain->project);
  recipe->place
      = recipe->shipped ? g_strdup (recipe->name) : vc_path_between (recipe->project, recipe->path);
  recipe->description = g_strdup (vc_node_text (chain->root, "description"));
  recipe->patch_dir = g_strdup (layers->patch_dir);
  if (vc_node_get (chain->root, "drop") != NULL)
    recipe->drop = vc_node_copy (vc_node_get (chain->root, "drop"));
  recipe->sources = g_ptr_array_new ();
  recipe->all_sources = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_source_free);
  vc_options_settle (recipe, chain, settings);
  recipe->empty_series = g_ptr_array_new ();
  recipe->files = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < chain->layers->len; i++)
    g_ptr_array_add (recipe->files, g_strdup (layers[i].path));
  return recipe;
}

static VcRecipe *
build_with (VcLoader loader, GHashTable *settings, GError **error)
{
  const VcChain *chain = loader.chain;
  g_autoptr (VcRecipe) recipe = recipe_new (chain, settings);
  g_autoptr (GHashTable) dropped = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) step_names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  loader.recipe = recipe;
  loader.dropped = dropped;
  loader.step_names = step_names;
  const VcNode *sources = vc_node_get (chain->root, "sources");
  for (guint i = 0; i < vc_node_count (sources); i++)
    if (!vc_source_load (&loader, vc_node_key (sources, i), vc_node_item (sources, i), error))
      {
        vc_chain_hide_private (chain, error);
        return NULL;
      }

  g_autoptr (GHashTable) names = vc_recipe_names (recipe, TRUE);
  for (guint i = 0; i < recipe->sources->len; i++)
    if (!check_fixes (((const VcSource *) recipe->sources->pdata[i])->node, names, error))
      return NULL;
  if (!vc_steps_check_drops (&loader, chain->root, error) || !place_sources (recipe, error))
    return NULL;
  return g_steal_pointer (&recipe);
}

static VcRecipe *
build (const VcChain *chain, GHashTable *settings, GError **error)
{
  return build_with ((VcLoader){ .chain = chain }, settings, error);
}

VcRecipe *
vc_recipe_load_moved (const VcSource *source, const char *version, GError **error)
{
  const VcRecipe *recipe = source->recipe;
  g_autoptr (VcChain) chain = vc_chain_read (recipe->path, recipe->text, error);
  const VcLoader loader = { .chain = chain, .moved = source->name, .new_version = version };
  return chain != NULL ? build_with (loader, recipe->options, error) : NULL;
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
  return vc_recipe_load_variants_text (path, NULL, settings, error);
}

GPtrArray *
vc_recipe_load_variants_text (const char *path, GBytes *text, GHashTable *settings, GError **error)
{
  g_autoptr (VcChain) chain = vc_chain_read (path, text, error);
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
  g_free (recipe->project);
  g_free (recipe->place);
  g_hash_table_unref (recipe->chosen);
  g_bytes_unref (recipe->text);
  g_free (recipe->description);
  g_free (recipe->patch_dir);
  g_clear_pointer (&recipe->drop, vc_node_free);
  g_ptr_array_unref (recipe->sources);
  g_ptr_array_unref (recipe->all_sources);
  g_hash_table_unref (recipe->options);
  g_hash_table_unref (recipe->heeded);
  g_ptr_array_unref (recipe->files);
  g_ptr_array_unref (recipe->empty_series);
  g_free (recipe);
}

/* Checks @location, which is written at @node, if it is a local file. */
static gboolean
check_read (const GPtrArray *folders, const char *location, const VcNode *node, GError **error)
{
  if (vc_check_readable (folders, location, error))
    return TRUE;
  vc_error_locate (error, node->file, node->line);
  return FALSE;
}

gboolean
vc_recipe_check_reads (const VcRecipe *recipe, const GPtrArray *folders, GError **error)
{
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      for (char **url = source->pin.urls; source->pin.kind == VC_PIN_FILE && *url != NULL; url++)
        if (!check_read (folders, *url, vc_node_get (source->node, "file"), error))
          return FALSE;
      g_autoptr (GPtrArray) steps = vc_source_all_steps (source);
      for (guint j = 0; j < steps->len; j++)
        {
          const VcRecipeStep *step = steps->pdata[j];
          if (step->kind == VC_STEP_COPY && !check_read (folders, step->subject, step->node, error))
            return FALSE;
        }
    }
  return TRUE;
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
