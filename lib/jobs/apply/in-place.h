/* `apply --in-place`: the origin is the folder itself, less what earlier runs did to it. */
#pragma once

#include "jobs/apply/plan.h"

/* Sets the work's result, and plans the moves. With @force, the folder is the origin as it is. */
gboolean vc_in_place_plan (VcWork *work, gboolean force, VcPlan *plan, GError **error);
