/* A rebase of several dependencies of a checkout, where one that cannot move stops no other. */
#pragma once

#include "jobs/rebase/rebase.h"

/* vc_rebase, without the targets that would fail if they were given alone. Their failures are
 * collected in @error, after the others have moved or the rebase has stopped. */
gboolean vc_rebase_each (const VcContext *context, const VcOperand *operand,
                         const VcRebaseOptions *options, GError **error);
