/* Ranges of versions, such as "<2.5" and ">=2.4 <3". All terms of a range must hold. */
#pragma once

#include "recipe/node.h"

/* Sets *@holds to whether @version lies in one of @ranges, which is a text or a list of them. Fails
 * if a range is malformed, or compares versions that have no order. */
gboolean vc_ranges_hold (const VcNode *ranges, const char *version, gboolean *holds,
                         GError **error);

/* Does the range that holds @version name it exactly? Both "2.4" and "<3 =2.4" name 2.4, but "<3"
 * does not. */
gboolean vc_ranges_name (const VcNode *ranges, const char *version);

/* A range that names exactly @new. It keeps the bounds of the range in @ranges that holds @old, so
 * "<3 =2.4" becomes "<3 =2.5". @ranges may be NULL. */
VcNode *vc_ranges_move (const VcNode *ranges, const char *old, const char *new);

/* Does a range name @old exactly, with bounds that allow @new too? A step with such a range goes
 * along when its source moves to @new. */
gboolean vc_ranges_follow (const VcNode *ranges, const char *old, const char *new);

/* A new list that has @ranges and then @range. Takes over @range. */
VcNode *vc_ranges_add (const VcNode *ranges, VcNode *range);

/* 2.10 is the same as v2.10.0, but not as 2.10+dfsg. */
gboolean vc_version_is_same (const char *a, const char *b);
