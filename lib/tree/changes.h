/* Lists of VcChanges, in byte order of their paths. */
#pragma once

#include "tree/overlay.h"

/* Do both leave the same files at the same paths? */
gboolean vc_changes_equal (const GPtrArray *a, const GPtrArray *b);

/* Makes @changes in @overlay, or with @undo takes them back. */
gboolean vc_changes_replay (const GPtrArray *changes, gboolean undo, VcOverlay *overlay,
                            GError **error);
