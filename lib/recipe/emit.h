/* Writes VcNodes as YAML or JSON that reads back the same. */
#pragma once

#include "recipe/node.h"

typedef struct
{
  const char *eol;
  const char *unit; /* one level of indentation */
  gboolean json;
} VcYamlStyle;

/* Is @node written on its key's line even outside brackets? */
gboolean vc_emit_is_inline (const VcNode *node);

/* @node in brackets, or as a text that stands inside them if @in_flow. With @indent, that of the
 * line that it starts on, each item gets a line of its own. */
void vc_emit_inline (GString *out, const VcYamlStyle *style, const VcNode *node, gboolean in_flow,
                     const char *indent);

/* One item of a map (@key is a text), or of a list (@key is NULL), in the same two forms. A block
 * item starts at the cursor, whose column is @indent, and does not end its last line. */
void vc_emit_flow_item (GString *out, const VcYamlStyle *style, const VcNode *key,
                        const VcNode *value, const char *indent);
void vc_emit_block_item (GString *out, const VcYamlStyle *style, const VcNode *key,
                         const VcNode *value, const char *indent);

/* Each item of @node on a new line. */
void vc_emit_block (GString *out, const VcYamlStyle *style, const VcNode *node, const char *indent);
