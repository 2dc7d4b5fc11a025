/* Ranges of versions, such as "<2.5" and ">=2.4 <3". All terms of a range must hold. */
#pragma once

#include "recipe/node.h"

/* Sets *@holds to whether @version lies in one of @ranges, a text or a list of them. Fails if one
 * is no range, or compares what has no order. */
gboolean vc_ranges_hold (const VcNode *ranges, const char *version, gboolean *holds,
                         GError **error);

/* @ranges, which is NULL for all versions, with @term added to each. */
VcNode *vc_ranges_narrow (const VcNode *ranges, const char *term);

/* Is @version later than @other? FALSE if one of them does not start with a number. */
gboolean vc_version_is_later (const char *version, const char *other);
