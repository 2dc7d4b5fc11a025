/* Taking only some of the files of a patch. */
#pragma once

#include "patch/patch.h"

/* Removes the diffs from @patch that match none of @patterns; its `text` is not changed. Patterns
 * start at the tree's root. A rename is kept if either of its paths matches. Each pattern that
 * matches is added to the set @matched, borrowed. */
void vc_patch_select (VcPatch *patch, const VcPatchOptions *options, char *const *patterns,
                      GHashTable *matched);

/* Takes the diffs of the file at @path out of @patch. */
void vc_patch_leave_out (VcPatch *patch, const VcPatchOptions *options, const char *path);

/* A VcPatch for each mail of @patch that has a diff. They borrow from @patch, and are freed with
 * the list. */
GPtrArray *vc_patch_split (const VcPatch *patch);
