/* Putting some items of a list in a new order. */
#pragma once

#include "base/text.h"

/* Returns an order for all @count items, as their old positions (guints, from 0). The items in
 * @listed come in that order. Each of the others stays behind the item that was before it. */
GArray *vc_order_complete (const GArray *listed, guint count);

/* Adds the @edits that put the VcSpans in @spans of @text in @order. FALSE if none has to move. */
gboolean vc_order_spans (const char *text, const GArray *spans, const GArray *order,
                         VcEdits *edits);
