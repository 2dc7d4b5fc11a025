#include "base/order.h"

GArray *
vc_order_complete (const GArray *listed, guint count)
{
  g_autofree gboolean *is_listed = g_new0 (gboolean, count + 1);
  for (guint i = 0; i < listed->len; i++)
    is_listed[g_array_index (listed, guint, i)] = TRUE;
  GArray *order = g_array_sized_new (FALSE, FALSE, sizeof (guint), count);
  for (guint item = 0; item < count && !is_listed[item]; item++)
    g_array_append_val (order, item);
  for (guint i = 0; i < listed->len; i++)
    {
      guint item = g_array_index (listed, guint, i);
      g_array_append_val (order, item);
      for (item++; item < count && !is_listed[item]; item++)
        g_array_append_val (order, item);
    }
  return order;
}

gboolean
vc_order_spans (const char *text, const GArray *spans, const GArray *order, VcEdits *edits)
{
  gboolean moves = FALSE;
  for (guint i = 0; i < order->len; i++)
    {
      guint from = g_array_index (order, guint, i);
      if (from == i)
        continue;
      VcSpan span = g_array_index (spans, VcSpan, from);
      g_autofree char *item = g_strndup (text + span.start, span.end - span.start);
      vc_edits_replace (edits, g_array_index (spans, VcSpan, i), item);
      moves = TRUE;
    }
  return moves;
}
