/* Do upstream's files hold a step's change already? This is asked apart from the merge's rules, and
 * more strictly, because a yes drops the step. It always compares with the base, so text that
 * merely looks like the change proves nothing. */
#pragma once

#include "merge/merge.h"

/* Has upstream made all of the change, even where that made @merge conflict? */
gboolean vc_merge_is_made (const VcMerge *merge);

/* Would @merge add a hunk that upstream has at another place, and so make it twice? */
gboolean vc_merge_repeats (const VcMerge *merge);
