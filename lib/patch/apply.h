/* Applying patches. A hunk may be found at another line, but its context must match unless fuzz is
 * allowed. A patch applies whole or not at all, and applying it twice changes nothing. */
#pragma once

#include "patch/patch.h"
#include "patch/verdict.h"
#include "tree/overlay.h"

/* Applies @patch to @overlay, and sets *@verdict to `clean`, `moved` or `upstreamed`. If the patch
 * is there already or fails, @overlay is unchanged.
 *
 * The error is VC_ERROR_CONFLICT if the patch does not fit, VC_ERROR_PARTLY if some of it is there
 * already, and VC_ERROR_REFUSED if it is unsafe. It has a failure for each hunk, at that hunk's
 * line in the patch. The paths of those hunks are added to @failed_paths as new strings, unless
 * that is NULL. */
gboolean vc_patch_apply (const VcPatch *patch, const VcPatchOptions *options, VcOverlay *overlay,
                         VcVerdict *verdict, GPtrArray *failed_paths, GError **error);

/* The same for VcPatches that may build on each other. The first few, or all, may be there already.
 * @options and @fits have one item for each patch. The last patch must do more than swap the names
 * of files, or there is no telling whether it is there. */
gboolean vc_patches_apply (const GPtrArray *patches, const VcPatchOptions *options,
                           VcOverlay *overlay, VcVerdict *fits, GError **error);

/* Adds @advice as a hint to a conflict, unless that has a hint already. */
void vc_patch_hint (GError **error, const char *advice);
