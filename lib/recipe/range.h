/* Ranges of versions, such as "<2.5" and ">=2.4 <3". All terms of a range must hold. */
#pragma once

#include "recipe/node.h"

/* Sets *@holds to whether @version lies in one of @ranges, a text or a list of them. Fails if one
 * is no range, or compares what has no order. */
gboolean vc_ranges_hold (const VcNode *ranges, const char *version, gboolean *holds,
                         GError **error);

/* Is one of @ranges just @version, with no other version in it? */
gboolean vc_ranges_name (const VcNode *ranges, const char *version);

/* A list of @ranges and @version. */
VcNode *vc_ranges_add (const VcNode *ranges, const char *version);

/* 2.10 is the same as v2.10.0, but not as 2.10+dfsg. */
gboolean vc_version_is_same (const char *a, const char *b);
