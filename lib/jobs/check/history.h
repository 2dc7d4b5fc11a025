/* `check --history`: the upstream commits at which verdicts turned. */
#pragma once

#include "jobs/check/resolutions.h"
#include "jobs/check/row.h"
#include "package/series.h"

/* Fills in the `history` of @rows, which has a VcRow for each step of the @series that has run. The
 * turns of a `fixed_by` in another source come after those of the package's own upstream. */
gboolean vc_history_trace (const VcSeries *series, VcResolutions *resolutions,
                           const GPtrArray *rows, GError **error);
