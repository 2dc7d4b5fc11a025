/* `check --history`: the upstream commits at which verdicts turned. */
#pragma once

#include "jobs/check/resolutions.h"
#include "jobs/check/row.h"
#include "package/series.h"

/* Fills in the `history` of @rows, after @series has run. @rows has an item for each step of the
 * package: its VcRow, or NULL if the step was not run.
 *
 * The turns in the package's own upstream come first, and then those of a `fixed_by` in another
 * source. */
gboolean vc_find_turning_points (const VcSeries *series, VcResolutions *resolutions,
                                 const GPtrArray *rows, GError **error);
