/* `check --history`: the upstream commits at which verdicts turned. */
#pragma once

#include "jobs/check/judge.h"

/* Fills in the `history` of @results, which has a VcStepResult for each candidate of @judge's
 * trial. The turns of a `fixed_by` in another source come after those of its own upstream. */
gboolean vc_history_trace (const VcJudge *judge, const GPtrArray *results, GError **error);
