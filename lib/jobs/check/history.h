/* `check --history`: the upstream commits at which verdicts turned. */
#pragma once

#include "jobs/check/resolutions.h"
#include "jobs/check/row.h"
#include "package/series.h"

/* Fills in the `history` of @rows. That list has a place for each step of the package, which holds
 * the step's VcRow, or NULL if @series has not run it. The
 * turns of a `fixed_by` in another source come after those of the package's own upstream. */
gboolean vc_find_turning_points (const VcSeries *series, VcResolutions *resolutions,
                                 const GPtrArray *rows, GError **error);
