/* The smallest changes to a YAML text that replace, add or remove one item of a list or map. They
 * follow the usual layouts; document.c checks the result. */
#pragma once

#include "recipe/emit.h"

typedef struct
{
  const char *text;
  gsize start, size; /* @start is after any byte order mark */
  VcYamlStyle style;
  VcEdits *edits;
} VcSplicer;

void vc_splice_replace (const VcSplicer *splicer, const VcNode *parent, guint index,
                        const VcNode *value);
/* @key is NULL for a list. */
void vc_splice_append (const VcSplicer *splicer, const VcNode *parent, const VcNode *key,
                       const VcNode *value);
/* Not for the only item of a block list or map. */
void vc_splice_remove (const VcSplicer *splicer, const VcNode *parent, guint index);
/* Puts the items of the list @parent in @order, as base/order.h has it, with their comments. */
void vc_splice_reorder (const VcSplicer *splicer, const VcNode *parent, const GArray *order);

/* The indentation of the line that holds @offset. */
char *vc_splice_indent (const VcSplicer *splicer, gsize offset);
