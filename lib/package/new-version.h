/* A step that uses ${version} becomes another step when its source moves: it has other text, or
 * reads another file. The series judges the old step, since only that one has a base. A handler
 * then corrects the outcome by trying the new one. */
#pragma once

#include "package/series.h"

/* Tries @step as it is written in @moved, the same source with the new version filled in, and
 * corrects @outcome. If @step is a patch and there is no local file for the new version, the old
 * patch is the one that counts: @outcome stays, and *@lacks_file is set. */
gboolean vc_series_retry_moved (const VcSeries *series, const VcStep *step, const VcSource *moved,
                                VcOutcome *outcome, gboolean *lacks_file, GError **error);
