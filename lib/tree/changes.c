#include "tree/changes.h"

#include <string.h>

gboolean
vc_changes_equal (const GPtrArray *a, const GPtrArray *b)
{
  for (guint i = 0; a->len == b->len && i < a->len; i++)
    {
      const VcChange *left = a->pdata[i];
      const VcChange *right = b->pdata[i];
      if (strcmp (left->path, right->path) != 0 || !vc_file_equal (left->after, right->after))
        return FALSE;
    }
  return a->len == b->len;
}

gboolean
vc_changes_replay (const GPtrArray *changes, gboolean undo, VcOverlay *overlay, GError **error)
{
  /* Deleting comes first, to make room. */
  for (int creating = 0; creating < 2; creating++)
    for (guint i = 0; i < changes->len; i++)
      {
        const VcChange *change = changes->pdata[i];
        VcFile *file = undo ? change->before : change->after;
        if ((file != NULL) == creating && !vc_overlay_set (overlay, change->path, file, error))
          return FALSE;
      }
  return TRUE;
}
