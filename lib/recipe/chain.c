/* Reads a recipe and those that it extends, and merges them into one value. */
#include "recipe/loader.h"

#include "base/error.h"
#include "base/file.h"
#include "base/project.h"
#include "recipe/hashes.h"
#include "store/batch.h"

#include <string.h>
#include <sys/stat.h>

static VcNode *merge_value (const VcKey *key, VcNode *inner, VcNode *outer);

/* A source that changes its kind forgets its old pin. */
static void
forget_pin (VcNode *inner, const VcNode *outer)
{
  const VcKey *old = vc_key_kind (VC_IN_SOURCE, inner);
  const VcKey *new = vc_key_kind (VC_IN_SOURCE, outer);
  for (const VcKey *key = vc_keys; old != NULL && new != NULL &&old != new && key->name != NULL;
       key++)
    if ((key->places & old->places) != 0 && (key->places & VC_IN_SOURCE) != VC_IN_SOURCE)
      vc_node_set (inner, key->name, NULL);
}

/* A new hash takes the place of all inherited ones, which would be those of the old download. */
static void
forget_hashes (VcNode *inner)
{
  for (const VcKey *key = vc_keys; key->name != NULL; key++)
    if ((key->flags & VC_KEY_HASH) != 0)
      vc_node_set (inner, key->name, NULL);
}

/* These merge two values. They take over both, and return the result. With @by_name, the keys are
 * names that the user chose, and each value is a map of the kind @places. */
static VcNode *
merge_maps (VcKeyPlace places, gboolean by_name, VcNode *inner, VcNode *outer)
{
  if (inner->kind != VC_NODE_MAP || outer->kind != VC_NODE_MAP)
    {
      vc_node_free (inner);
      return outer;
    }
  if (places == VC_IN_SOURCE && !by_name)
    forget_pin (inner, outer);
  if ((places == VC_IN_SOURCE || places == VC_IN_VERSION) && !by_name
      && vc_hashes_are_given (outer))
    forget_hashes (inner);
  g_autoptr (GHashTable) index = vc_node_index (inner);
  for (guint i = 0; i < outer->keys->len; i++)
    {
      const char *name = vc_node_key (outer, i)->text;
      VcNode *value = g_steal_pointer (&outer->items->pdata[i]);
      guint at = GPOINTER_TO_UINT (g_hash_table_lookup (index, name));
      if (at == 0)
        {
          g_ptr_array_add (inner->keys, g_steal_pointer (&outer->keys->pdata[i]));
          g_ptr_array_add (inner->items, value);
          continue;
        }
      gpointer *slot = &inner->items->pdata[at - 1];
      if (places == VC_IN_SOURCE && by_name)
        vc_versions_inherit (*slot, value);
      *slot = by_name ? merge_maps (places, FALSE, *slot, value)
                      : merge_value (vc_key_find (places, name), *slot, value);
    }
  vc_node_free (outer);
  return inner;
}

void
vc_chain_merge_source (VcNode *source, VcNode *outer)
{
  merge_maps (VC_IN_SOURCE, FALSE, source, outer);
}

static VcNode *
as_list (VcNode *node)
{
  if (node->kind == VC_NODE_LIST)
    return node;
  VcNode *list = vc_node_new (VC_NODE_LIST);
  list->file = node->file;
  list->line = node->line;
  g_ptr_array_add (list->items, node);
  return list;
}

static VcNode *
merge_value (const VcKey *key, VcNode *inner, VcNode *outer)
{
  gboolean combines = key != NULL && (key->flags & (VC_KEY_APPENDS | VC_KEY_MERGES)) != 0;
  /* An empty `steps:` adds nothing, and JSON has only null to say so. */
  if (combines
      && (vc_node_is_blank (outer) || (vc_node_is_null (outer) && key->shape != VC_SHAPE_MAP)))
    {
      vc_node_free (outer);
      return inner;
    }
  if (!combines || vc_node_is_blank (inner) || vc_node_is_null (inner))
    {
      vc_node_free (inner);
      return outer;
    }
  if ((key->flags & VC_KEY_MERGES) != 0)
    return merge_maps (key->inner, key->shape != VC_SHAPE_MAP, inner, outer);
  inner = as_list (inner);
  outer = as_list (outer);
  g_ptr_array_extend_and_steal (inner->items, g_steal_pointer (&outer->items));
  vc_node_free (outer);
  return inner;
}

static GBytes *
read_text (const char *path, GError **error)
{
  struct stat status;
  if (stat (path, &status) == 0 && (status.st_size > VC_MAX_YAML_BYTES || S_ISCHR (status.st_mode)))
    return vc_fail_null (error, VC_ERROR_INVALID, "%s is past the limit of 16 MiB for a recipe",
                         path);
  return vc_read_file (path, error);
}

static VcNode *
parse_layer (const char *path, GBytes *text, GError **error)
{
  g_autoptr (VcNode) root = text != NULL ? vc_node_parse (text, path, error) : NULL;
  if (root == NULL)
    return NULL;

  const char *format = vc_node_text (root, "format");
  if (root->kind != VC_NODE_MAP)
    {
      vc_node_fail (root, error, "this is not a recipe");
      vc_error_hint (error, "a recipe has the keys `format` and `sources`");
    }
  else if (format != NULL && strcmp (format, "1") != 0)
    {
      vc_node_fail (vc_node_get (root, "format"), error,
                    "this vendorctl reads `format: 1`, not \"%s\"", format);
      vc_error_hint (error, "a later format needs a newer release");
    }
  else
    return g_steal_pointer (&root);
  return NULL;
}

/* Checks the keys that belong to one file, and are not inherited. */
static gboolean
check_own_keys (VcNode *root, GError **error)
{
  /* Checking removes keys whose value is null, but this file needs those to remove inherited
   * sources. */
  int index = vc_node_find (root, "sources");
  g_autoptr (VcNode) key = index >= 0 ? g_ptr_array_steal_index (root->keys, (guint) index) : NULL;
  g_autoptr (VcNode) sources
      = index >= 0 ? g_ptr_array_steal_index (root->items, (guint) index) : NULL;
  if (!vc_keys_check (VC_IN_RECIPE, root, error))
    return FALSE;
  if (index >= 0)
    {
      g_ptr_array_add (root->keys, g_steal_pointer (&key));
      g_ptr_array_add (root->items, g_steal_pointer (&sources));
    }
  return TRUE;
}

/* A stranger's recipe can extend any file, and an error about that file could reveal its
 * content. */
static void
hide_content (const char *path, GError **error)
{
  g_autofree char *real = vc_real_path (path);
  g_clear_error (error);
  vc_error_set (error, VC_ERROR_INVALID, "%s, which is outside the project, is not a valid recipe",
                real);
  vc_error_hint (error, "`vendorctl check %s` shows why", real);
}

static VcNode *read_layers (VcChain *chain, const char *path, GBytes *text, GError **error);

static VcNode *
read_parent (VcChain *chain, const VcNode *extends, GError **error)
{
  g_autofree char *path = vc_recipe_find_parent (extends->text, extends->file, error);
  if (path == NULL)
    {
      vc_error_locate (error, extends->file, extends->line);
      return NULL;
    }
  gboolean circle = FALSE;
  for (guint i = 0; i < chain->layers->len; i++)
    circle |= strcmp (g_array_index (chain->layers, VcLayer, i).path, path) == 0;
  if (circle)
    vc_node_fail (extends, error, "`extends` goes in a circle, back to %s", path);
  else if (chain->layers->len > VC_MAX_RECIPE_EXTENDS)
    vc_node_fail (extends, error, "`extends` is nested deeper than the limit of %d",
                  VC_MAX_RECIPE_EXTENDS);
  else
    {
      g_autoptr (GBytes) text = read_text (path, error);
      return read_layers (chain, path, text, error);
    }
  return NULL;
}

static VcNode *
read_layers (VcChain *chain, const char *path, GBytes *text, GError **error)
{
  g_autoptr (VcNode) root = parse_layer (path, text, error);
  if (root == NULL || !check_own_keys (root, error))
    {
      if (text != NULL && !vc_folder_holds (chain->project, path))
        hide_content (path, error);
      return NULL;
    }
  const char *patch_dir = vc_node_text (root, "patch_dir");
  VcLayer layer = { root->file, g_path_get_dirname (path), NULL,
                    vc_node_get (root, "format") == NULL && vc_node_get (root, "extends") == NULL
                        && !vc_folder_holds (chain->project, path) };
  layer.patch_dir = g_canonicalize_filename (patch_dir != NULL ? patch_dir : ".", layer.folder);
  g_array_append_val (chain->layers, layer);

  const VcNode *extends = vc_node_get (root, "extends");
  if (extends == NULL)
    return g_steal_pointer (&root);
  VcNode *inner = read_parent (chain, extends, error);
  return inner != NULL ? merge_maps (VC_IN_RECIPE, FALSE, inner, g_steal_pointer (&root)) : NULL;
}

void
vc_chain_hide_private (const VcChain *chain, GError **error)
{
  for (guint i = 0; error != NULL && *error != NULL && i < chain->layers->len; i++)
    {
      const VcLayer *layer = &g_array_index (chain->layers, VcLayer, i);
      if (layer->is_private && vc_error_has_place (*error, layer->path))
        hide_content (layer->path, error);
    }
}

VcChain *
vc_chain_read (const char *path, GBytes *text, GError **error)
{
  g_autofree char *absolute = vc_recipe_absolute (path);
  g_autoptr (VcChain) chain = g_new0 (VcChain, 1);
  chain->layers = g_array_new (FALSE, FALSE, sizeof (VcLayer));
  chain->project = vc_project_folder (absolute);
  if (text == NULL && !vc_batch_recover (absolute, error))
    return NULL;
  chain->text = text != NULL ? g_bytes_ref (text) : read_text (absolute, error);
  chain->root = read_layers (chain, absolute, chain->text, error);
  if (chain->root != NULL && vc_keys_check (VC_IN_RECIPE, chain->root, error))
    return g_steal_pointer (&chain);
  vc_chain_hide_private (chain, error);
  return NULL;
}

void
vc_chain_free (VcChain *chain)
{
  for (guint i = 0; i < chain->layers->len; i++)
    {
      g_free (g_array_index (chain->layers, VcLayer, i).folder);
      g_free (g_array_index (chain->layers, VcLayer, i).patch_dir);
    }
  g_array_unref (chain->layers);
  g_free (chain->project);
  g_bytes_unref (chain->text);
  vc_node_free (chain->root);
  g_free (chain);
}

const VcLayer *
vc_chain_layer (const VcChain *chain, const VcNode *node)
{
  const VcLayer *layer = &g_array_index (chain->layers, VcLayer, 0);
  while (layer->path != node->file)
    layer++;
  return layer;
}
