/* Applying patches: offsets yes, fuzz when asked, all or nothing, and safe to do twice. */
#pragma once

#include "patch/patch.h"
#include "patch/verdict.h"
#include "tree/overlay.h"

/* Changes @overlay, or leaves it alone if the patch is there already or fails. *@verdict becomes
 * `clean`, `moved` or `upstreamed`. A patch that does not fit gives VC_ERROR_CONFLICT, or
 * VC_ERROR_PARTLY if some of it is there already, or VC_ERROR_REFUSED if it is unsafe. The error
 * has a failure for each hunk, whose place is in the patch. @failed_paths, unless NULL, gains the
 * paths of those hunks, as new strings. */
gboolean vc_patch_apply (const VcPatch *patch, const VcPatchOptions *options, VcOverlay *overlay,
                         VcVerdict *verdict, GPtrArray *failed_paths, GError **error);

/* The same for VcPatches that may build on each other, of which the first few or all may be there
 * already. @options and @fits have one item for each. The last must do more than swap names. */
gboolean vc_patches_apply (const GPtrArray *patches, const VcPatchOptions *options,
                           VcOverlay *overlay, VcVerdict *fits, GError **error);

/* Adds the caller's advice to a conflict for which the engine had none. */
void vc_patch_hint (GError **error, const char *advice);
