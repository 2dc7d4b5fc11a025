/* Do upstream's files hold a step's change already? This is asked apart from the merge's rules, and
 * more strictly, because a yes drops the step. It always compares with the base, so text that
 * merely looks like the change proves nothing. */
#pragma once

#include "merge/merge.h"

/* Has upstream made all of the change, even where that made @merge conflict? */
gboolean vc_merge_is_made (const VcMerge *merge);

/* Would @merge add a hunk that upstream has at another place, and so make it twice? */
gboolean vc_merge_repeats (const VcMerge *merge);

/* At every conflict of @merge, do upstream's lines look more like the base's than like the
 * step's? Then a commit that once made the change is no proof that it is still made. */
gboolean vc_merge_looks_undone (const VcMerge *merge);

/* The runs of lines that the step of @file takes out, as GBytes, leaving out those with no words.
 * NULL if the step also puts something in. */
GPtrArray *vc_merged_file_removals (const VcMergedFile *file);
