/* A YAML text under edit. Each change is made to the text and to its value, and is refused unless
 * the new text reads back as the new value. After a failure, only free the document. */
#pragma once

#include "recipe/node.h"

typedef struct
{
  GBytes *text;
  VcNode *root; /* a map; replaced by each change */
} VcDocument;

/* The keys that lead to a value: VC_KEYS ("sources", name, "sha256"). The items of a list go by
 * their positions, from "0", and VC_KEY_END appends to it. */
#define VC_KEYS(...) ((const char *const[]){ __VA_ARGS__, NULL })
#define VC_KEY_END "-"

VcDocument *vc_document_new (GBytes *text, const char *file, GError **error);
void vc_document_free (VcDocument *document);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcDocument, vc_document_free)

/* The value that @keys, which end with NULL, lead to from @node; or NULL. */
const VcNode *vc_node_follow (const VcNode *node, const char *const *keys);

/* Puts a copy of @value there, making what is missing on the way. NULL removes. */
gboolean vc_document_set (VcDocument *document, const char *const *keys, const VcNode *value,
                          GError **error);

/* Gives the last of @keys, which exists, another @name. */
gboolean vc_document_rename (VcDocument *document, const char *const *keys, const char *name,
                             GError **error);

/* Puts the items of the list under @keys in @order, as base/order.h has it. */
gboolean vc_document_reorder (VcDocument *document, const char *const *keys, const GArray *order,
                              GError **error);

/* Makes many changes with one parse. @texts maps text VcNodes of the document to their new texts.
 * Mapping an item of a list to NULL removes it, but that is not allowed for the last item. */
gboolean vc_document_retext (VcDocument *document, GHashTable *texts, GError **error);
