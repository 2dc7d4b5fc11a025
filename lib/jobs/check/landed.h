/* Whether upstream has taken a change, and kept it. */
#pragma once

#include "jobs/check/attempt.h"
#include "jobs/check/target.h"

/* Is @fix, a commit of @target's upstream, in @target? */
gboolean vc_fix_landed (const VcBackport *fix, const VcTarget *target, gboolean *answer,
                        GError **error);

/* Does @target's history hold @candidate, by ancestry or by patch id? @changes is what a patch does
 * to the pin, and @merge its conflict with @target. The answer is no for a target that has no
 * history. */
gboolean vc_candidate_landed (const VcCandidate *candidate, const GPtrArray *changes,
                              const VcMerge *merge, const VcTarget *target, gboolean *answer,
                              GError **error);
