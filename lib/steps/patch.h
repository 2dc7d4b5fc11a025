/* The patch behind a `patch` step. */
#pragma once

#include "patch/patch.h"
#include "steps/step.h"

/* The step's strip, fuzz, dir and direction. They borrow from @step. */
VcPatchOptions vc_step_patch_options (const VcStep *step);

/* Reads or fetches the step's file, and parses it. Sets *@options unless that is NULL. */
VcPatch *vc_step_patch (const VcContext *context, const VcStep *step, VcPatchOptions *options,
                        GError **error);
