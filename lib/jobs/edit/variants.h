/* A tree is made with one value of each option, but its patches serve the other values too. */
#pragma once

#include "jobs/edit/edited.h"

/* Fails if amending the step @amended with the edits of @edited would break a variant of the
 * recipe.
 * @rewritten maps the `order` of each patch that changes to its new VcStep, or to NULL if it goes.
 */
gboolean vc_check_other_variants (const VcEdited *edited, const VcRecipeStep *amended,
                                  GHashTable *rewritten, GError **error);

/* The `when` that keeps a new last patch with @changes from the variants that it does not fit. NULL
 * if it fits all. */
VcNode *vc_when_for_new_patch (const VcEdited *edited, const GPtrArray *changes);

/* Fails if a variant that works now would not once the edited package has the VcSteps in @steps. A
 * step that only the variant has stays behind the one before it. Other `versions` count only with
 * @in_all_versions. */
gboolean vc_check_variants_with (const VcEdited *edited, const GPtrArray *steps,
                                 gboolean in_all_versions, GError **error);
