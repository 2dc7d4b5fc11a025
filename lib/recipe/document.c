#include "recipe/document.h"

#include "base/error.h"
#include "recipe/splice.h"

#include <string.h>

VcDocument *
vc_document_new (GBytes *text, const char *file, GError **error)
{
  g_autoptr (VcNode) root = vc_node_parse (text, file, error);
  if (root == NULL || (root->kind != VC_NODE_MAP && !vc_node_fail (root, error, "expected a map")))
    return NULL;
  VcDocument *document = g_new (VcDocument, 1);
  *document = (VcDocument){ g_bytes_ref (text), g_steal_pointer (&root) };
  return document;
}

void
vc_document_free (VcDocument *document)
{
  g_bytes_unref (document->text);
  vc_node_free (document->root);
  g_free (document);
}

static gboolean
same_value (const VcNode *a, const VcNode *b)
{
  if (a->kind != b->kind || vc_node_count (a) != vc_node_count (b))
    return FALSE;
  if (a->kind == VC_NODE_TEXT)
    return strcmp (a->text, b->text) == 0;
  g_autoptr (GHashTable) index = a->kind == VC_NODE_MAP ? vc_node_index (b) : NULL;
  for (guint i = 0; i < a->items->len; i++)
    {
      guint at = index == NULL
                     ? i + 1
                     : GPOINTER_TO_UINT (g_hash_table_lookup (index, vc_node_key (a, i)->text));
      if (at == 0 || !same_value (vc_node_item (a, i), vc_node_item (b, at - 1)))
        return FALSE;
    }
  return TRUE;
}

typedef struct
{
  VcDocument *document;
  VcSplicer splicer;
  char *unit;
  guint line; /* of the change, for the message */
} Change;

static void
change_clear (Change *change)
{
  vc_edits_free (change->splicer.edits);
  g_free (change->unit);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Change, change_clear)

static Change
change_begin (VcDocument *document)
{
  const VcNode *root = document->root;
  VcSplicer splicer = { .edits = vc_edits_new () };
  splicer.text = vc_text_of (document->text, &splicer.size);
  vc_text_start (document->text, root->file, &splicer.start, NULL);

  /* The first indented map shows how wide one level of indentation is. */
  const VcNode *sample = root->flow ? root : vc_node_get (root, "sources");
  gboolean keyed = sample != NULL && sample->kind == VC_NODE_MAP && sample->keys->len > 0;
  gsize first = keyed ? vc_node_key (sample, 0)->span.start : splicer.start;
  char *unit = vc_splice_indent (&splicer, first);
  splicer.style = (VcYamlStyle){ vc_text_line_end (document->text), *unit != '\0' ? unit : "  ",
                                 root->flow && (!keyed || splicer.text[first] == '"') };
  return (Change){ document, splicer, unit, root->line };
}

static gboolean
change_commit (Change *change, GError **error)
{
  VcDocument *document = change->document;
  g_autoptr (GBytes) text = vc_edits_apply (change->splicer.edits, document->text, NULL);
  g_autoptr (VcNode) root = text != NULL ? vc_node_parse (text, document->root->file, NULL) : NULL;
  if (root == NULL || !same_value (root, document->root))
    {
      vc_error_set_at (error, VC_ERROR_REFUSED, document->root->file, change->line,
                       "cannot edit this place and keep the meaning of the rest");
      vc_error_hint (error, "write it in plain block style and in UTF-8, with no anchor");
      return FALSE;
    }
  g_bytes_unref (document->text);
  vc_node_free (document->root);
  *document = (VcDocument){ g_steal_pointer (&text), g_steal_pointer (&root) };
  return TRUE;
}

static int
position (const VcNode *node, const char *key)
{
  guint64 index;
  if (node->kind != VC_NODE_LIST)
    return vc_node_find (node, key);
  return g_ascii_string_to_unsigned (key, 10, 0, G_MAXINT, &index, NULL) && index < node->items->len
             ? (int) index
             : -1;
}

const VcNode *
vc_node_follow (const VcNode *node, const char *const *keys)
{
  for (; node != NULL && *keys != NULL; keys++)
    {
      int index = position (node, *keys);
      node = index >= 0 ? vc_node_item (node, (guint) index) : NULL;
    }
  return node;
}

static void
add_item (VcNode *parent, const char *key, VcNode *value)
{
  if (parent->kind == VC_NODE_MAP)
    vc_node_set (parent, key, value);
  else
    g_ptr_array_add (parent->items, value);
}

/* What @old, which may be NULL, becomes when @value is put under @keys of it. */
static VcNode *
changed (const VcNode *old, const char *const *keys, const VcNode *value)
{
  if (*keys == NULL)
    return value != NULL ? vc_node_copy (value) : NULL;
  gboolean is_text = old != NULL && old->kind == VC_NODE_TEXT;
  gboolean appends = strcmp (*keys, VC_KEY_END) == 0 && keys[1] == NULL;
  VcNode *node = old != NULL && !is_text ? vc_node_copy (old)
                                         : vc_node_new (appends ? VC_NODE_LIST : VC_NODE_MAP);
  node->flow &= node->items->len > 0;
  if (appends && is_text && !vc_node_is_blank (old) && !vc_node_is_null (old))
    add_item (node, NULL, vc_node_copy (old));

  int index = position (node, *keys);
  VcNode *item = changed (index >= 0 ? node->items->pdata[index] : NULL, keys + 1, value);
  if (index < 0 || node->kind == VC_NODE_MAP)
    {
      add_item (node, *keys, item);
      return node;
    }
  g_ptr_array_remove_index (node->items, (guint) index);
  if (item != NULL)
    g_ptr_array_insert (node->items, index, item);
  return node;
}

/* Can the change under @keys be made inside the text of @node, or must @node be written anew? */
static gboolean
can_enter (const VcNode *node, const char *const *keys, const VcNode *value)
{
  if (*keys == NULL || node->kind == VC_NODE_TEXT || node->alias)
    return FALSE;
  if (node->items->len == 0)
    return node->span.end - node->span.start > strlen ("[ ]");
  gboolean removes = value == NULL && keys[1] == NULL;
  if (removes && node->kind == VC_NODE_MAP
      && vc_node_key (node, (guint) position (node, *keys))->borrowed)
    return FALSE;
  return !removes || node->flow || node->items->len > 1;
}

gboolean
vc_document_set (VcDocument *document, const char *const *keys, const VcNode *value, GError **error)
{
  if (value == NULL && vc_node_follow (document->root, keys) == NULL)
    return TRUE;
  g_auto (Change) change = change_begin (document);
  VcNode *parent = document->root;
  const char *const *rest = keys;
  for (;; rest++)
    {
      int index = position (parent, *rest);
      VcNode *old = index >= 0 ? parent->items->pdata[index] : NULL;
      gboolean own
          = old != NULL && !(parent->keys && vc_node_key (parent, (guint) index)->borrowed);
      change.line = own ? old->line : parent->line;
      if (own && can_enter (old, rest + 1, value))
        {
          parent = old;
          continue;
        }
      g_autoptr (VcNode) item = changed (old, rest + 1, value);
      g_autoptr (VcNode) key = parent->kind == VC_NODE_MAP ? vc_node_new_text (*rest) : NULL;
      if (item == NULL)
        vc_splice_remove (&change.splicer, parent, (guint) index);
      else if (own)
        vc_splice_replace (&change.splicer, parent, (guint) index, item);
      else
        vc_splice_append (&change.splicer, parent, key, item);
      break;
    }
  VcNode *root = changed (document->root, keys, value);
  vc_node_free (document->root);
  document->root = root;
  return change_commit (&change, error);
}

gboolean
vc_document_rename (VcDocument *document, const char *const *keys, const char *name, GError **error)
{
  g_auto (Change) change = change_begin (document);
  const VcNode *map = document->root;
  for (; keys[1] != NULL; keys++)
    map = vc_node_item (map, (guint) position (map, *keys));
  VcNode *key = map->keys->pdata[position (map, *keys)];
  g_free (key->text);
  key->text = g_strdup (name);
  change.line = key->line;
  g_autoptr (GString) out = g_string_new (NULL);
  vc_emit_inline (out, &change.splicer.style, key, TRUE, NULL);
  vc_edits_replace (change.splicer.edits, key->span, out->str);
  return change_commit (&change, error);
}

gboolean
vc_document_reorder (VcDocument *document, const char *const *keys, const GArray *order,
                     GError **error)
{
  g_auto (Change) change = change_begin (document);
  const VcNode *list = vc_node_follow (document->root, keys);
  change.line = list->line;
  if (!list->alias)
    vc_splice_reorder (&change.splicer, list, order);
  g_autofree gpointer *items = g_memdup2 (list->items->pdata, order->len * sizeof (gpointer));
  for (guint i = 0; i < order->len; i++)
    list->items->pdata[i] = items[g_array_index (order, guint, i)];
  return change_commit (&change, error);
}

/* What an alias or `<<` brought in is not @written here, and changes with its anchor. */
static void
retext (Change *change, VcNode *parent, GHashTable *texts, gboolean written)
{
  if (parent->items == NULL)
    return;
  for (guint i = 0; i < parent->items->len; i++)
    {
      VcNode *item = parent->items->pdata[i];
      gboolean own
          = written && !item->alias && !(parent->keys && vc_node_key (parent, i)->borrowed);
      const char *text = g_hash_table_lookup (texts, item);
      if (text == NULL && g_hash_table_contains (texts, item))
        {
          vc_splice_remove (&change->splicer, parent, i);
          change->line = item->line;
          continue;
        }
      retext (change, item, texts, own);
      if (text == NULL)
        continue;
      g_autoptr (VcNode) value = vc_node_new_text (text);
      if (own)
        vc_splice_replace (&change->splicer, parent, i, value);
      g_free (item->text);
      item->text = g_strdup (text);
      change->line = item->line;
    }
  for (guint i = parent->kind == VC_NODE_LIST ? parent->items->len : 0; i-- > 0;)
    if (g_hash_table_contains (texts, parent->items->pdata[i])
        && g_hash_table_lookup (texts, parent->items->pdata[i]) == NULL)
      g_ptr_array_remove_index (parent->items, i);
}

gboolean
vc_document_retext (VcDocument *document, GHashTable *texts, GError **error)
{
  g_auto (Change) change = change_begin (document);
  retext (&change, document->root, texts, TRUE);
  return change_commit (&change, error);
}
