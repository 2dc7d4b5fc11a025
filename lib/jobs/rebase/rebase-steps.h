/* What a rebase does with each step. */
#pragma once

#include "base/json.h"
#include "jobs/check/matrix.h"
#include "jobs/rebase/rebase-answers.h"
#include "package/owner.h"

typedef struct VcRebaser VcRebaser;

/* Fills in @rebase, and makes its changes through @owner. @first_steps has the steps that the
 * rebase began with, as vc_rebase_list_steps gives them, if they have changed since; else it is
 * NULL. All is borrowed. */
VcRebaser *vc_rebaser_new (VcRebase *rebase, VcOwner *owner, VcAnswers *answers,
                           const json_t *first_steps);
void vc_rebaser_free (VcRebaser *rebaser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRebaser, vc_rebaser_free)

/* Says that upstream may have the new version of @package as @ref, which may be NULL. */
void vc_rebaser_name_target (VcRebaser *rebaser, const char *package, const char *ref);

/* Runs @series, and decides on its steps. Gives FALSE with no error when it stops for a person. */
gboolean vc_rebaser_run (VcRebaser *rebaser, const VcColumn *column, VcSeries *series,
                         GError **error);

/* Hands the decisions to the owner. */
gboolean vc_rebaser_finish (VcRebaser *rebaser, GError **error);
