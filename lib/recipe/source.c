/* One source of a recipe, with its dependencies. */
#include "recipe/loader.h"

#include "base/error.h"
#include "base/path.h"
#include "recipe/hashes.h"

#include <string.h>

static char *
locate (const VcLoader *loader, const VcNode *value)
{
  return vc_recipe_locate (value->text, vc_chain_layer (loader->chain, value)->folder);
}

char *
vc_loader_location (const VcLoader *loader, const VcNode *map, const char *key)
{
  return vc_node_text (map, key) != NULL ? locate (loader, vc_node_get (map, key)) : NULL;
}

char *
vc_loader_path (const VcNode *map, const char *key)
{
  const char *text = vc_node_text (map, key);
  return text != NULL ? vc_path_clean (text, NULL) : NULL;
}

char *
vc_loader_commit (const VcNode *map, const char *key)
{
  const char *text = vc_node_text (map, key);
  return text != NULL ? g_ascii_strdown (text, -1) : NULL;
}

static GStrv
locations (const VcLoader *loader, const VcNode *value)
{
  guint count = vc_node_count (value);
  GStrv urls = count > 0 ? g_new0 (char *, count + 1) : NULL;
  for (guint i = 0; i < count; i++)
    urls[i] = locate (loader, vc_node_item (value, i));
  return urls;
}

static void
read_upstream (const VcLoader *loader, const VcNode *owner, VcPin *pin)
{
  const VcNode *upstream = vc_node_get (owner, "upstream");
  pin->upstream_git = vc_loader_location (loader, upstream, "git");
  pin->upstream_ref = g_strdup (vc_node_text (upstream, "ref"));
}

gboolean
vc_dependency_moves_pin (const VcDependency *entry)
{
  return entry->pin.urls != NULL || entry->pin.commit != NULL;
}

gboolean
vc_dependency_repins (const VcDependency *entry)
{
  return vc_dependency_moves_pin (entry) || entry->drop_patches != NULL;
}

gboolean
vc_dependency_changes_tree (const VcDependency *entry)
{
  return entry->steps->len > 0 || vc_dependency_repins (entry) || entry->vendor != NULL;
}

GPtrArray *
vc_source_all_steps (const VcSource *source)
{
  GPtrArray *steps = g_ptr_array_new ();
  g_ptr_array_extend (steps, source->steps, NULL, NULL);
  for (guint i = 0; i < source->dependencies->len; i++)
    g_ptr_array_extend (steps, ((const VcDependency *) source->dependencies->pdata[i])->steps, NULL,
                        NULL);
  return steps;
}

const VcDependency *
vc_source_dependency (const VcSource *source, const char *name)
{
  const VcDependency *under_also = NULL;
  for (guint i = 0; i < source->dependencies->len; i++)
    {
      const VcDependency *entry = source->dependencies->pdata[i];
      if (strcmp (entry->name, name) == 0)
        return entry;
      if (under_also == NULL && entry->also != NULL
          && g_strv_contains ((const char **) entry->also, name))
        under_also = entry;
    }
  return under_also;
}

gboolean
vc_source_has_namesake (const VcSource *source, const char *dependency, const VcRecipeStep *step)
{
  const VcDependency *entry = dependency != NULL ? vc_source_dependency (source, dependency) : NULL;
  if (dependency != NULL && entry == NULL)
    return FALSE;
  const GPtrArray *steps = entry != NULL ? entry->steps : source->steps;
  for (guint i = 0; i < steps->len; i++)
    {
      const VcRecipeStep *other = steps->pdata[i];
      if (other->order != step->order && strcmp (other->name, step->name) == 0)
        return TRUE;
    }
  return FALSE;
}

static void
dependency_free (VcDependency *dependency)
{
  g_free (dependency->name);
  g_strfreev (dependency->also);
  g_clear_pointer (&dependency->steps, g_ptr_array_unref);
  vc_pin_clear (&dependency->pin);
  g_strfreev (dependency->drop_patches);
  g_free (dependency->vendor);
  g_free (dependency);
}

static gboolean
load_dependency (VcLoader *loader, const char *name, const VcNode *node, GError **error)
{
  VcDependency *dependency = g_new0 (VcDependency, 1);
  g_ptr_array_add (loader->source->dependencies, dependency);
  dependency->name = g_strdup (name);
  dependency->node = node;
  dependency->also = vc_node_texts (vc_node_get (node, "also"));
  dependency->drop_patches = vc_node_texts (vc_node_get (node, "drop_patches"));
  dependency->vendor = vc_loader_path (node, "vendor");
  dependency->skip = vc_text_is_true (vc_node_text (node, "skip"));
  read_upstream (loader, node, &dependency->pin);

  const VcNode *pin = vc_node_get (node, "pin");
  dependency->pin.urls = locations (loader, vc_node_get (pin, "archive"));
  if (!vc_hashes_read (pin, &dependency->pin.sha256, &dependency->pin.integrity, error))
    return FALSE;
  dependency->pin.commit = vc_loader_commit (pin, "commit");
  dependency->pin.strip_prefix = vc_loader_path (pin, "strip_prefix");
  if (pin != NULL && !vc_dependency_moves_pin (dependency))
    return vc_node_fail (pin, error, "`pin` needs `archive` and `sha256`, or `commit`");
  if (dependency->pin.urls != NULL && !vc_hashes_are_given (pin))
    return vc_node_fail (pin, error,
                         "a `pin` with an `archive` needs its `sha256`, or another hash");

  dependency->steps = vc_steps_load (loader, node, error);
  return dependency->steps != NULL && vc_steps_check_drops (loader, node, error);
}

static gboolean
read_pin (const VcLoader *loader, VcSource *source, GError **error)
{
  const VcNode *node = source->node;
  const VcKey *key = vc_key_kind (VC_IN_SOURCE, node);
  const VcNode *urls = vc_node_get (node, key->name);
  for (guint i = 0; source->pin.version == NULL && i < vc_node_count (urls); i++)
    if (vc_node_item (urls, i)->raw == NULL && strstr (vc_node_item (urls, i)->text, "${version}"))
      return vc_node_fail (urls, error, "`%s` uses ${version}, but the source has no `version`",
                           key->name);

  /* The bits of the sources' places are in the order of VcPinKind. */
  VcPin *pin = &source->pin;
  pin->kind = (VcPinKind) g_bit_nth_lsf (key->places / VC_IN_ARCHIVE, -1);
  if (pin->kind == VC_PIN_GIT)
    pin->git = locate (loader, vc_node_item (urls, 0));
  else
    pin->urls = locations (loader, urls);
  if (!vc_hashes_read (node, &pin->sha256, &pin->integrity, error))
    return FALSE;
  pin->commit = vc_loader_commit (node, "commit");
  pin->ref = g_strdup (vc_node_text (node, "ref"));
  pin->submodules = vc_text_is_true (vc_node_text (node, "submodules"));
  pin->strip_prefix = vc_loader_path (node, "strip_prefix");
  read_upstream (loader, node, pin);
  vc_pin_guess_upstream (pin);
  return TRUE;
}

gboolean
vc_source_load (VcLoader *loader, const VcNode *name, const VcNode *written, GError **error)
{
  VcSource *source = loader->source = g_new0 (VcSource, 1);
  g_ptr_array_add (loader->recipe->all_sources, source);
  g_ptr_array_add (loader->recipe->sources, source);
  VcNode *node = vc_node_copy (written);
  source->name = g_strdup (name->text);
  source->node = node;
  source->options = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  source->chosen = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);
  source->recipe = loader->recipe;
  source->inner = g_ptr_array_new ();
  source->dependencies = g_ptr_array_new_with_free_func ((GDestroyNotify) dependency_free);
  if (!vc_versions_choose (loader, node, error) || !vc_options_fill (loader, node, error)
      || !vc_keys_check (VC_IN_SOURCE, node, error))
    return FALSE;

  source->into = vc_loader_path (node, "into");
  if (source->into == NULL && !vc_text_rules[VC_TEXT_INSIDE].accepts (source->name))
    {
      vc_node_fail (name, error, "the source's name \"%s\" is no folder inside the output",
                    source->name);
      vc_error_hint (error, "rename it, or give it an `into`");
      return FALSE;
    }
  if (source->into == NULL)
    source->into = vc_path_clean (source->name, NULL);
  source->pin.version = g_strdup (vc_node_text (node, "version"));
  source->license = g_strdup (vc_node_text (node, "license"));
  const VcNode *include = vc_node_get (node, "include");
  source->pin.include = vc_node_count (include) > 0 ? vc_node_texts (include) : NULL;
  source->pin.exclude = vc_node_texts (vc_node_get (node, "exclude"));
  source->ignore = vc_node_texts (vc_node_get (node, "ignore"));
  if (!read_pin (loader, source, error) || !(source->steps = vc_steps_load (loader, node, error)))
    return FALSE;

  const VcNode *dependencies = vc_node_get (node, "dependencies");
  for (guint i = 0; i < vc_node_count (dependencies); i++)
    if (!load_dependency (loader, vc_node_key (dependencies, i)->text,
                          vc_node_item (dependencies, i), error))
      return FALSE;
  return vc_steps_check_drops (loader, node, error);
}

void
vc_source_free (VcSource *source)
{
  g_free (source->name);
  vc_node_free ((VcNode *) source->node);
  vc_pin_clear (&source->pin);
  g_free (source->into);
  g_free (source->version_option);
  g_strfreev (source->ignore);
  g_free (source->license);
  g_clear_pointer (&source->steps, g_ptr_array_unref);
  g_ptr_array_unref (source->dependencies);
  g_hash_table_unref (source->options);
  g_hash_table_unref (source->chosen);
  g_ptr_array_unref (source->inner);
  g_free (source);
}
