/* What a rebase does with each step. */
#pragma once

#include "base/json.h"
#include "jobs/check/survey.h"
#include "jobs/rebase/rebase.h"
#include "recipe/edit.h"

typedef struct VcRebaser VcRebaser;

/* Fills in @rebase, and makes its changes in @edit and @batch. @folder and @request are for
 * vc_rebase_resolve. All is borrowed. */
VcRebaser *vc_rebaser_new (VcRebase *rebase, const VcRecipe *recipe, VcRecipeEdit *edit,
                           VcBatch *batch, const char *folder, const json_t *request);
void vc_rebaser_free (VcRebaser *rebaser);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRebaser, vc_rebaser_free)

/* Decides on the steps of @round. Gives FALSE with no error when it stops for a person. */
gboolean vc_rebaser_visit (VcRebaser *rebaser, const VcRound *round, GError **error);

/* Puts the decisions into the edit and the batch. */
gboolean vc_rebaser_finish (VcRebaser *rebaser, GError **error);
