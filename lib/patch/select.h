/* Taking only some of the files of a patch. */
#pragma once

#include "patch/patch.h"

/* Takes the diffs out of @patch that none of @patterns matches. Its text stays whole. Patterns
 * start at the tree's root. A rename is kept if either of its paths matches. Adds each pattern
 * (borrowed) that matches to the set @matched. */
void vc_patch_select (VcPatch *patch, const VcPatchOptions *options, char *const *patterns,
                      GHashTable *matched);

/* Takes the diffs of the file at @path out of @patch. */
void vc_patch_leave_out (VcPatch *patch, const VcPatchOptions *options, const char *path);

/* A VcPatch for each mail of @patch that has a diff. They borrow from @patch, and go with the list.
 */
GPtrArray *vc_patch_split (const VcPatch *patch);
