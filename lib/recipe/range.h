/* Ranges of versions, such as "<2.5" and ">=2.4 <3". All terms of a range must hold. */
#pragma once

#include "recipe/node.h"

/* Sets *@holds to whether @version lies in one of @ranges, a text or a list of them. Fails if one
 * is no range, or compares what has no order. */
gboolean vc_ranges_hold (const VcNode *ranges, const char *version, gboolean *holds,
                         GError **error);

/* Does the one of @ranges that has @version name it, as "2.4" and "<3 =2.4" do? */
gboolean vc_ranges_name (const VcNode *ranges, const char *version);

/* A range that has @new alone, with the bounds of the one of @ranges that has @old. @ranges may be
 * NULL. */
VcNode *vc_ranges_move (const VcNode *ranges, const char *old, const char *new);

/* Do @ranges name @old, within bounds that have @new too? Such a step goes along to @new. */
gboolean vc_ranges_follow (const VcNode *ranges, const char *old, const char *new);

/* A list of @ranges and @range, which it takes over. */
VcNode *vc_ranges_add (const VcNode *ranges, VcNode *range);

/* 2.10 is the same as v2.10.0, but not as 2.10+dfsg. */
gboolean vc_version_is_same (const char *a, const char *b);
