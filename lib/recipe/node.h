/* YAML (and so JSON) values that know where they were written. */
#pragma once

#include "base/text.h"

#define VC_MAX_YAML_BYTES (16 << 20) /* of a file, and of its texts once aliases are expanded */
#define VC_MAX_YAML_NODES 1000000    /* with aliases expanded */
#define VC_MAX_YAML_DEPTH 64

typedef enum
{
  VC_NODE_TEXT,
  VC_NODE_LIST,
  VC_NODE_MAP,
} VcNodeKind;

typedef struct
{
  VcNodeKind kind;
  char *text;
  char *raw;        /* the text before `${...}` was filled in; NULL if that changed nothing */
  gboolean plain;   /* the text was written without quotes */
  GPtrArray *keys;  /* of a map: a text VcNode for each item */
  GPtrArray *items; /* VcNodes of a list or map */
  const char *file; /* lasts as long as the program */
  guint line;

  VcSpan span;         /* a block list or map ends where its last item does */
  gboolean flow;       /* a list or map in brackets */
  gboolean alias;      /* @span is that of an alias; the items' spans are those under its anchor */
  gboolean borrowed;   /* a key that `<<` brought in */
  gboolean of_version; /* a name under `drop` that an entry of `versions` brought in */
} VcNode;

/* Reads one document. Aliases and `<<` are expanded, and a repeated key is an error. An empty
 * document gives an empty map. */
VcNode *vc_node_parse (GBytes *text, const char *file, GError **error);

VcNode *vc_node_new (VcNodeKind kind);
VcNode *vc_node_new_text (const char *text);
/* A number or a boolean, which is written without quotes. */
VcNode *vc_node_new_plain (const char *text);
/* A map of texts from key, value, key, value, ..., NULL. Keys with a NULL value are left out. */
VcNode *vc_node_from_pairs (const char *const *pairs);
#define vc_node_new_map(...) vc_node_from_pairs ((const char *const[]){ __VA_ARGS__ })
VcNode *vc_node_copy (const VcNode *node);
void vc_node_free (VcNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcNode, vc_node_free)

/* Puts @value, which it takes over, under @key. NULL removes the key. */
void vc_node_set (VcNode *map, const char *key, VcNode *value);

/* The position of @key, or -1. @map may be NULL, or no map. */
int vc_node_find (const VcNode *map, const char *key);
/* The value under @key, or NULL. */
const VcNode *vc_node_get (const VcNode *map, const char *key);
/* The text under @key, or NULL. */
const char *vc_node_text (const VcNode *map, const char *key);
/* A text, or a list of them, as a new list. NULL for NULL. */
GStrv vc_node_texts (const VcNode *node);

/* The number of items, and one of them. A text counts as a list of itself, and NULL as empty. */
guint vc_node_count (const VcNode *node);
const VcNode *vc_node_item (const VcNode *node, guint index);
const VcNode *vc_node_key (const VcNode *map, guint index);

/* Sets VC_ERROR_INVALID, with @node's file and line before the message. Gives FALSE. */
gboolean vc_node_fail (const VcNode *node, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Was nothing written here; was it an unquoted `null` or `~`? */
gboolean vc_node_is_blank (const VcNode *node);
gboolean vc_node_is_null (const VcNode *node);

/* A table for fast look-ups, which maps each key of @map (borrowed) to its position plus one. */
GHashTable *vc_node_index (const VcNode *map);

/* Adds a hint that names the one of @words, or of the keys of @table, that @word probably means. If
 * none is close, the hint lists them all. */
void vc_hint_nearest (GError **error, const char *word, const char *const *words);
void vc_hint_nearest_key (GError **error, const char *word, GHashTable *table);
