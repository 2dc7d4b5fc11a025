/* The one user of libyaml: its events become VcNodes. */
#include "recipe/node.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

#include <string.h>
#include <yaml.h>

typedef struct
{
  yaml_parser_t parser;
  yaml_event_t event;
  const char *file;
  GBytes *bytes;
  const char *text;
  gsize start, size;
  gsize character, offset; /* one place, as libyaml counts and in bytes */
  GHashTable *anchors;     /* name to VcNode */
  GPtrArray *merged;       /* what stood under `<<`, which anchors may point into */
  gsize nodes, text_bytes;
  char *masked; /* see mask_surrogates */
} Reader;

static gboolean
fail (const Reader *reader, GError **error, const char *message)
{
  return vc_fail_at (error, VC_ERROR_INVALID, reader->file, reader->event.start_mark.line + 1, "%s",
                     message);
}

static gboolean
explain (const Reader *reader, GError **error)
{
  const yaml_parser_t *parser = &reader->parser;
  if (parser->error == YAML_READER_ERROR)
    {
      vc_error_set_at (error, VC_ERROR_INVALID, reader->file,
                       vc_text_line_at (reader->bytes, reader->start + parser->problem_offset),
                       "%s", parser->problem);
      vc_error_hint (error, "save it as plain text in UTF-8");
      return FALSE;
    }

  vc_error_set_at (error, VC_ERROR_INVALID, reader->file, parser->problem_mark.line + 1,
                   "this is not YAML: %s", parser->problem);
  const char *at
      = g_utf8_offset_to_pointer (reader->text + reader->start, (glong) parser->problem_mark.index);
  char found = at < reader->text + reader->size ? *at : '\0';
  if (found == '\t')
    vc_error_hint (error, "indent with spaces, not tabs");
  else if (memmem (reader->text, reader->size, ":\xc2\xa0", 3) != NULL)
    vc_error_hint (error, "a colon is followed by a no-break space; type an ordinary one");
  else if (found == '{' && at > reader->text && at[-1] == '$')
    vc_error_hint (error, "inside [] or {}, put a value that has ${...} in quotes");
  else if (parser->context != NULL)
    vc_error_hint (error, "that was %s from line %zu; check the indentation and the quotes",
                   parser->context, parser->context_mark.line + 1);
  else
    vc_error_hint (error, "check the indentation, and put a value that has \": \" in quotes");
  return FALSE;
}

static gboolean
next (Reader *reader, GError **error)
{
  yaml_event_delete (&reader->event);
  return yaml_parser_parse (&reader->parser, &reader->event) || explain (reader, error);
}

/* libyaml counts characters. Marks come nearly in order, so walking from the last is linear. */
static gsize
offset_of (Reader *reader, yaml_mark_t mark)
{
  const char *at = g_utf8_offset_to_pointer (reader->text + reader->offset,
                                             (glong) mark.index - (glong) reader->character);
  reader->character = mark.index;
  reader->offset = (gsize) (at - reader->text);
  return reader->offset;
}

/* Counts @node, with all in it, against the limits. */
static gboolean
charge (Reader *reader, const VcNode *node, guint depth, GError **error)
{
  reader->text_bytes += node->text != NULL ? strlen (node->text) : 0;
  if (depth > VC_MAX_YAML_DEPTH)
    return fail (reader, error,
                 "values are nested deeper than the limit of " G_STRINGIFY (VC_MAX_YAML_DEPTH));
  if (++reader->nodes > VC_MAX_YAML_NODES)
    return fail (reader, error,
                 "with its aliases expanded, the file has more values than the limit "
                 "of " G_STRINGIFY (VC_MAX_YAML_NODES));
  if (reader->text_bytes > VC_MAX_YAML_BYTES)
    return fail (reader, error, "with its aliases expanded, the file is past the limit of 16 MiB");
  for (guint i = 0; node->items != NULL && i < node->items->len; i++)
    if (!charge (reader, vc_node_item (node, i), depth + 1, error)
        || (node->keys != NULL && !charge (reader, vc_node_key (node, i), depth + 1, error)))
      return FALSE;
  return TRUE;
}

/* Replaces `<<` by those keys of the maps under it that @map does not have. */
static gboolean
expand_merge (Reader *reader, VcNode *map, GHashTable *seen, GError **error)
{
  int index = vc_node_find (map, "<<");
  if (index < 0 || !vc_node_key (map, (guint) index)->plain)
    return TRUE;
  VcNode *value = g_ptr_array_steal_index (map->items, (guint) index);
  g_ptr_array_add (reader->merged, value);
  g_ptr_array_add (reader->merged, g_ptr_array_steal_index (map->keys, (guint) index));

  for (guint i = 0; i < (value->kind == VC_NODE_LIST ? value->items->len : 1); i++)
    {
      const VcNode *other = value->kind == VC_NODE_LIST ? vc_node_item (value, i) : value;
      if (other->kind != VC_NODE_MAP)
        return vc_node_fail (other, error, "`<<` takes a map, or a list of maps");
      if (!charge (reader, other, 0, error))
        return FALSE;
      for (guint j = 0; j < other->keys->len; j++)
        if (g_hash_table_add (seen, vc_node_key (other, j)->text))
          {
            VcNode *key = vc_node_copy (vc_node_key (other, j));
            key->borrowed = TRUE;
            g_ptr_array_add (map->keys, key);
            g_ptr_array_add (map->items, vc_node_copy (vc_node_item (other, j)));
          }
    }
  return TRUE;
}

static gboolean
finish_map (Reader *reader, VcNode *map, GError **error)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < map->keys->len; i++)
    {
      const VcNode *key = vc_node_key (map, i);
      if (key->kind != VC_NODE_TEXT)
        return vc_node_fail (key, error, "a key must be a text");
      if (!g_hash_table_add (seen, key->text))
        {
          vc_node_fail (key, error, "the key \"%s\" is repeated", key->text);
          vc_error_hint (error, "it is also on line %u",
                         vc_node_key (map, (guint) vc_node_find (map, key->text))->line);
          return FALSE;
        }
    }
  return expand_merge (reader, map, seen, error);
}

static VcNode *read_node (Reader *reader, guint depth, GError **error);

static gboolean
read_items (Reader *reader, VcNode *node, guint depth, GError **error)
{
  while (next (reader, error))
    {
      if (reader->event.type == YAML_SEQUENCE_END_EVENT
          || reader->event.type == YAML_MAPPING_END_EVENT)
        {
          if (node->flow)
            node->span.end = offset_of (reader, reader->event.end_mark);
          return node->kind != VC_NODE_MAP || finish_map (reader, node, error);
        }
      VcNode *item = read_node (reader, depth + 1, error);
      if (item == NULL)
        return FALSE;
      gboolean is_key = node->keys != NULL && node->keys->len == node->items->len;
      g_ptr_array_add (is_key ? node->keys : node->items, item);
      node->span.end = item->span.end;
    }
  return FALSE;
}

static void
place (Reader *reader, VcNode *node)
{
  node->file = reader->file;
  node->line = (guint) reader->event.start_mark.line + 1;
  node->span.start = offset_of (reader, reader->event.start_mark);
  node->span.end = offset_of (reader, reader->event.end_mark);
  /* A block text takes in the blank lines after it. */
  while (node->span.end > node->span.start && g_ascii_isspace (reader->text[node->span.end - 1]))
    node->span.end--;
}

/* JSON writes an emoji as two \u escapes, which libyaml refuses. It gets a copy of such a file with
 * harmless escapes of the same length, and Jansson decodes the strings. NULL for any other file. */
static char *
mask_surrogates (const char *text, gsize size)
{
  if (memmem (text, size, "\\ud", 3) == NULL && memmem (text, size, "\\uD", 3) == NULL)
    return NULL;
  g_autoptr (json_t) json = json_loadb (text, size, 0, NULL);
  char *masked = json != NULL ? g_strndup (text, size) : NULL;
  for (char *at = masked; at != NULL && (at = strstr (at, "\\u")) != NULL; at += 2)
    if (g_ascii_tolower (at[2]) == 'd')
      at[2] = 'e';
  return masked;
}

static void
decode_json_string (const Reader *reader, VcNode *node)
{
  g_autoptr (json_t) string = json_loadb (reader->text + node->span.start,
                                          node->span.end - node->span.start, JSON_DECODE_ANY, NULL);
  g_free (node->text);
  node->text = g_strdup (json_string_value (string));
}

static VcNode *
read_alias (Reader *reader, guint depth, GError **error)
{
  const VcNode *anchored = g_hash_table_lookup (reader->anchors, reader->event.data.alias.anchor);
  if (anchored == NULL)
    {
      fail (reader, error, "this alias has no finished anchor before it");
      vc_error_hint (error, "put a value that starts with * in quotes");
      return NULL;
    }
  if (!charge (reader, anchored, depth, error))
    return NULL;
  VcNode *node = vc_node_copy (anchored);
  node->alias = TRUE;
  place (reader, node);
  return node;
}

static VcNode *
read_node (Reader *reader, guint depth, GError **error)
{
  const yaml_event_t *event = &reader->event;
  g_autoptr (VcNode) node = NULL;
  const yaml_char_t *anchor, *tag;
  switch (event->type)
    {
    case YAML_ALIAS_EVENT:
      return read_alias (reader, depth, error);
    case YAML_SEQUENCE_START_EVENT:
      node = vc_node_new (VC_NODE_LIST);
      node->flow = event->data.sequence_start.style == YAML_FLOW_SEQUENCE_STYLE;
      anchor = event->data.sequence_start.anchor;
      tag = event->data.sequence_start.tag;
      break;
    case YAML_MAPPING_START_EVENT:
      node = vc_node_new (VC_NODE_MAP);
      node->flow = event->data.mapping_start.style == YAML_FLOW_MAPPING_STYLE;
      anchor = event->data.mapping_start.anchor;
      tag = event->data.mapping_start.tag;
      break;
    default:
      node = vc_node_new_text ((const char *) event->data.scalar.value);
      anchor = event->data.scalar.anchor;
      tag = event->data.scalar.tag;
      node->plain = tag == NULL && event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE;
    }
  place (reader, node);
  gboolean has_nul = node->text != NULL && strlen (node->text) != event->data.scalar.length;
  if (reader->masked != NULL && node->text != NULL && !node->plain)
    decode_json_string (reader, node);

  g_autofree char *name = g_strdup ((const char *) anchor);
  if (has_nul)
    fail (reader, error, "a text cannot hold a NUL character");
  else if (tag != NULL && strcmp ((const char *) tag, YAML_STR_TAG) != 0)
    {
      fail (reader, error, "YAML tags have no meaning here");
      vc_error_hint (error, "put a value that starts with ! in quotes");
    }
  else if (charge (reader, node, depth, error)
           && (node->kind == VC_NODE_TEXT || read_items (reader, node, depth, error)))
    {
      if (name != NULL)
        g_hash_table_replace (reader->anchors, g_steal_pointer (&name), node);
      return g_steal_pointer (&node);
    }
  return NULL;
}

static gboolean
skip (Reader *reader, guint events, GError **error)
{
  return events == 0 || (next (reader, error) && skip (reader, events - 1, error));
}

static VcNode *
read_document (Reader *reader, GError **error)
{
  if (!skip (reader, 2, error))
    return NULL;
  if (reader->event.type == YAML_STREAM_END_EVENT)
    {
      VcNode *empty = vc_node_new (VC_NODE_MAP);
      empty->file = reader->file;
      empty->line = 1;
      empty->span = (VcSpan){ reader->size, reader->size };
      return empty;
    }
  g_autoptr (VcNode) root = next (reader, error) ? read_node (reader, 0, error) : NULL;
  if (root == NULL || !skip (reader, 2, error))
    return NULL;
  if (reader->event.type == YAML_STREAM_END_EVENT)
    return g_steal_pointer (&root);
  fail (reader, error, "a second YAML document starts here");
  vc_error_hint (error, "take out the `---`");
  return NULL;
}

VcNode *
vc_node_parse (GBytes *text, const char *file, GError **error)
{
  Reader reader = { .file = vc_text_intern (file), .bytes = text };
  reader.text = vc_text_of (text, &reader.size);
  if (reader.size > VC_MAX_YAML_BYTES)
    return vc_fail_null (error, VC_ERROR_INVALID, "%s is past the limit of 16 MiB", file);
  if (!vc_text_start (text, file, &reader.start, error))
    return NULL;
  reader.offset = reader.start;
  reader.anchors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  reader.merged = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_node_free);

  yaml_parser_initialize (&reader.parser);
  yaml_parser_set_encoding (&reader.parser, YAML_UTF8_ENCODING);
  const char *body = reader.text + reader.start;
  reader.masked = mask_surrogates (body, reader.size - reader.start);
  yaml_parser_set_input_string (&reader.parser,
                                (const guchar *) (reader.masked != NULL ? reader.masked : body),
                                reader.size - reader.start);
  VcNode *root = read_document (&reader, error);
  yaml_event_delete (&reader.event);
  yaml_parser_delete (&reader.parser);
  g_hash_table_unref (reader.anchors);
  g_ptr_array_unref (reader.merged);
  g_free (reader.masked);
  return root;
}
