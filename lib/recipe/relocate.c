/* Keeps a recipe's relative paths true when it is written to another folder. */
#include "recipe/loader.h"

#include "base/between.h"
#include "base/url.h"

#include <string.h>

typedef struct
{
  const VcRecipe *recipe;
  const char *from, *to;
  GHashTable *texts;
} Move;

static gboolean
is_relative (const Move *move, const char *location)
{
  g_autofree char *name = g_str_has_prefix (location, "${")
                              ? g_strndup (location + 2, strcspn (location + 2, "}"))
                              : NULL;
  const char *value = name != NULL ? g_hash_table_lookup (move->recipe->options, name) : NULL;
  location = value != NULL ? value : location;
  g_autofree char *path = vc_url_has_scheme (location) ? NULL : vc_url_local_path (location);
  return path != NULL && *path != '/';
}

static void
move_text (Move *move, const VcNode *node)
{
  if (node->text == NULL || vc_node_is_blank (node) || vc_node_is_null (node)
      || !is_relative (move, node->text))
    return;
  g_autofree char *path = g_canonicalize_filename (node->text, move->from);
  g_hash_table_insert (move->texts, (gpointer) node, vc_path_between (move->to, path));
}

static void
move_map (Move *move, VcKeyPlace places, const VcNode *map)
{
  for (guint i = 0; map->kind == VC_NODE_MAP && i < map->keys->len; i++)
    {
      const VcKey *key = vc_key_find (places, vc_node_key (map, i)->text);
      const VcNode *value = vc_node_item (map, i);
      if (key == NULL)
        continue;
      if (key->shape == VC_SHAPE_MAPS || key->shape == VC_SHAPE_MAP_BY_NAME)
        for (guint j = 0; j < vc_node_count (value); j++)
          move_map (move, key->inner, vc_node_item (value, j));
      else if (value->kind == VC_NODE_MAP)
        move_map (move, key->inner, value);
      else if (key->form == VC_TEXT_LOCATION)
        for (guint j = 0; j < vc_node_count (value); j++)
          move_text (move, vc_node_item (value, j));
    }
}

gboolean
vc_recipe_relocate (const VcRecipe *recipe, VcDocument *document, GError **error)
{
  const char *path = document->root->file;
  g_autofree char *from = g_path_get_dirname (recipe->path);
  g_autofree char *to = g_path_get_dirname (path);
  if (strcmp (from, to) == 0)
    return TRUE;

  g_autoptr (GHashTable) texts = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  move_map (&(Move){ recipe, from, to, texts }, VC_IN_RECIPE, document->root);
  const VcNode *extends = vc_node_get (document->root, "extends");
  if (extends != NULL && !vc_node_is_null (extends))
    {
      g_autofree char *parent = vc_recipe_find_parent (extends->text, path, NULL);
      if (g_strcmp0 (parent, recipe->files->pdata[1]) != 0)
        g_hash_table_insert (texts, (gpointer) extends,
                             vc_path_between (to, recipe->files->pdata[1]));
    }
  if (!vc_document_retext (document, texts, error))
    return FALSE;

  g_autofree char *back = vc_path_between (to, from);
  g_autoptr (VcNode) patch_dir = vc_node_new_text (back);
  return strcmp (recipe->patch_dir, from) != 0
         || vc_document_set (document, VC_KEYS ("patch_dir"), patch_dir, error);
}
