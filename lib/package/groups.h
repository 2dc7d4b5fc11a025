/* Steps that share files, directly or through other steps, form a group. What becomes of a step
 * depends only on its group. */
#pragma once

#include "package/steps/step.h"

/* Links each of @steps (VcSteps) to its neighbours in its group, through `earlier` and `later`. */
void vc_steps_group (const GPtrArray *steps);
