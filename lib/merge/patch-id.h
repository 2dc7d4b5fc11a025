/* Telling that two lists of VcChanges are the same change, made at different places. */
#pragma once

#include "base/digest.h"
#include "tree/overlay.h"

/* A patch id: equal for VcChanges that remove and add the same lines in the same files, whatever
 * their places and white space. With @reverse, the id of the changes that undo these. */
VcDigest vc_changes_id (const GPtrArray *changes, gboolean reverse);

/* A number that VcChanges with equal patch ids share, and that takes no diff. Those that undo them
 * have its negative. */
gint64 vc_changes_weight (const GPtrArray *changes);
