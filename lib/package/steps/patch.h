/* The patch behind a `patch` step. */
#pragma once

#include "package/steps/step.h"
#include "patch/patch.h"

/* Reads or fetches the step's file, and parses it. Sets *@options unless that is NULL; they borrow
 * from @step. */
VcPatch *vc_step_patch (const VcContext *context, const VcStep *step, VcPatchOptions *options,
                        GError **error);
