/* Writes VcNodes as YAML or JSON that reads back the same. */
#pragma once

#include "recipe/node.h"

typedef struct
{
  const char *eol;
  const char *unit; /* one level of indentation */
  gboolean json;
} VcYamlStyle;

/* Does @node go on the same line as its key, even in block style? */
gboolean vc_emit_is_inline (const VcNode *node);

/* Writes @node in flow style, with brackets. @in_flow says that it stands inside brackets already,
 * which changes how a text is quoted. If @indent is not NULL, it is the indentation of the current
 * line, and each item gets a line of its own. */
void vc_emit_inline (GString *out, const VcYamlStyle *style, const VcNode *node, gboolean in_flow,
                     const char *indent);

/* Write one item in flow or block style. @key is a text for a map, and NULL for a list. A block
 * item starts where @out ends, in the column of @indent, and has no final line end. */
void vc_emit_flow_item (GString *out, const VcYamlStyle *style, const VcNode *key,
                        const VcNode *value, const char *indent);
void vc_emit_block_item (GString *out, const VcYamlStyle *style, const VcNode *key,
                         const VcNode *value, const char *indent);

/* Each item of @node on a new line. */
void vc_emit_block (GString *out, const VcYamlStyle *style, const VcNode *node, const char *indent);
