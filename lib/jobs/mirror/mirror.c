#include "jobs/mirror/mirror.h"

static void
free_item (gpointer data)
{
  VcMirrorItem *item = data;
  g_free (item->name);
  g_strfreev (item->urls);
  g_free (item->reason);
  g_free (item);
}

VcMirrorReport *
vc_mirror_report_new (void)
{
  VcMirrorReport *report = g_new (VcMirrorReport, 1);
  for (VcItemState state = 0; state < VC_ITEM_STATES; state++)
    report->items[state] = g_ptr_array_new_with_free_func (free_item);
  return report;
}

void
vc_mirror_report_free (VcMirrorReport *report)
{
  for (VcItemState state = 0; state < VC_ITEM_STATES; state++)
    g_ptr_array_unref (report->items[state]);
  g_free (report);
}

void
vc_mirror_report_add (VcMirrorReport *report, VcItemState state, VcMirrorItem item)
{
  item.name = g_strdup (item.name);
  item.urls = g_strdupv (item.urls);
  item.reason = g_strdup (item.reason);
  g_ptr_array_add (report->items[state], g_memdup2 (&item, sizeof item));
}

gboolean
vc_mirror_report_is_fine (const VcMirrorReport *report)
{
  for (VcItemState state = VC_ITEM_DAMAGED; state < VC_ITEM_STATES; state++)
    if (report->items[state]->len > 0)
      return FALSE;
  return TRUE;
}
