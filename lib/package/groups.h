/* Steps that share files, directly or through other steps, form a group. What becomes of a step
 * depends only on its group. */
#pragma once

#include "package/steps/step.h"

/* Sets the `earlier` and `later` of each of @steps, which are VcSteps. */
void vc_steps_group (const GPtrArray *steps);
