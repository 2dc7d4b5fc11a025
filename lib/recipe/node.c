#include "recipe/node.h"

#include "base/error.h"
#include "base/path.h"

#include <stdlib.h>
#include <string.h>

VcNode *
vc_node_new (VcNodeKind kind)
{
  VcNode *node = g_new0 (VcNode, 1);
  node->kind = kind;
  if (kind != VC_NODE_TEXT)
    node->items = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_node_free);
  if (kind == VC_NODE_MAP)
    node->keys = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_node_free);
  return node;
}

VcNode *
vc_node_new_text (const char *text)
{
  VcNode *node = vc_node_new (VC_NODE_TEXT);
  node->text = g_strdup (text);
  return node;
}

VcNode *
vc_node_new_plain (const char *text)
{
  VcNode *node = vc_node_new_text (text);
  node->plain = TRUE;
  return node;
}

VcNode *
vc_node_from_pairs (const char *const *pairs)
{
  VcNode *map = vc_node_new (VC_NODE_MAP);
  for (; *pairs != NULL; pairs += 2)
    if (pairs[1] != NULL)
      vc_node_set (map, pairs[0], vc_node_new_text (pairs[1]));
  return map;
}

static gpointer
copy_item (gconstpointer node, G_GNUC_UNUSED gpointer data)
{
  return vc_node_copy (node);
}

VcNode *
vc_node_copy (const VcNode *node)
{
  VcNode *copy = g_memdup2 (node, sizeof *node);
  copy->text = g_strdup (node->text);
  copy->raw = g_strdup (node->raw);
  copy->keys = node->keys != NULL ? g_ptr_array_copy (node->keys, copy_item, NULL) : NULL;
  copy->items = node->items != NULL ? g_ptr_array_copy (node->items, copy_item, NULL) : NULL;
  return copy;
}

void
vc_node_free (VcNode *node)
{
  if (node == NULL)
    return;
  g_free (node->text);
  g_free (node->raw);
  g_clear_pointer (&node->keys, g_ptr_array_unref);
  g_clear_pointer (&node->items, g_ptr_array_unref);
  g_free (node);
}

void
vc_node_set (VcNode *map, const char *key, VcNode *value)
{
  int index = vc_node_find (map, key);
  if (index >= 0 && value != NULL)
    {
      vc_node_free (map->items->pdata[index]);
      map->items->pdata[index] = value;
    }
  else if (index >= 0)
    {
      g_ptr_array_remove_index (map->keys, (guint) index);
      g_ptr_array_remove_index (map->items, (guint) index);
    }
  else if (value != NULL)
    {
      g_ptr_array_add (map->keys, vc_node_new_text (key));
      g_ptr_array_add (map->items, value);
    }
}

int
vc_node_find (const VcNode *map, const char *key)
{
  for (guint i = 0; map != NULL && map->kind == VC_NODE_MAP && i < map->keys->len; i++)
    if (strcmp (vc_node_key (map, i)->text, key) == 0)
      return (int) i;
  return -1;
}

const VcNode *
vc_node_get (const VcNode *map, const char *key)
{
  int index = vc_node_find (map, key);
  return index >= 0 ? map->items->pdata[index] : NULL;
}

const char *
vc_node_text (const VcNode *map, const char *key)
{
  const VcNode *value = vc_node_get (map, key);
  return value != NULL ? value->text : NULL;
}

GStrv
vc_node_texts (const VcNode *node)
{
  if (node == NULL)
    return NULL;
  GStrv texts = g_new0 (char *, vc_node_count (node) + 1);
  for (guint i = 0, count = 0; i < vc_node_count (node); i++)
    if (vc_node_item (node, i)->text != NULL)
      texts[count++] = g_strdup (vc_node_item (node, i)->text);
  return texts;
}

guint
vc_node_count (const VcNode *node)
{
  if (node == NULL)
    return 0;
  return node->kind == VC_NODE_TEXT ? 1 : node->items->len;
}

const VcNode *
vc_node_item (const VcNode *node, guint index)
{
  return node->kind == VC_NODE_TEXT ? node : node->items->pdata[index];
}

const VcNode *
vc_node_key (const VcNode *map, guint index)
{
  return map->keys->pdata[index];
}

gboolean
vc_node_is_blank (const VcNode *node)
{
  return node->plain && node->raw == NULL && *node->text == '\0';
}

gboolean
vc_node_is_null (const VcNode *node)
{
  return node->plain && node->raw == NULL
         && (strcmp (node->text, "null") == 0 || strcmp (node->text, "~") == 0);
}

GHashTable *
vc_node_index (const VcNode *map)
{
  GHashTable *index = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < vc_node_count (map); i++)
    g_hash_table_insert (index, vc_node_key (map, i)->text, GUINT_TO_POINTER (i + 1));
  return index;
}

gboolean
vc_node_fail (const VcNode *node, GError **error, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *message = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  return vc_fail_at (error, VC_ERROR_INVALID, node->file, node->line, "%s", message);
}

void
vc_hint_nearest (GError **error, const char *word, const char *const *words)
{
  const char *nearest = vc_text_nearest (word, words);
  g_autoptr (GString) all = g_string_new (NULL);
  guint count = 0;
  for (; words[count] != NULL && all->len < 300; count++)
    g_string_append_printf (all, "%s%s", count > 0 ? ", " : "", words[count]);
  if (nearest != NULL)
    vc_error_hint (error, "did you mean \"%s\"?", nearest);
  else if (count > 0)
    vc_error_hint (error, "the choices are %s%s", all->str, words[count] != NULL ? ", ..." : "");
}

void
vc_hint_nearest_key (GError **error, const char *word, GHashTable *table)
{
  guint count;
  g_autofree gpointer *words = g_hash_table_get_keys_as_array (table, &count);
  qsort (words, count, sizeof *words, vc_path_compare);
  vc_hint_nearest (error, word, (const char *const *) words);
}
