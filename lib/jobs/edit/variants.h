/* A tree is made with one value of each option, but its patches serve the other values too. Each
 * mix of values is a variant, and these calls keep `save` from breaking the other variants. */
#pragma once

#include "jobs/edit/edited.h"

/* Fails if folding the edits of @edited into the step @amended would break another variant.
 * @rewritten maps the `order` of each patch that changes to its new VcStep, or to NULL if it is
 * taken out. */
gboolean vc_check_other_variants (const VcEdited *edited, const VcRecipeStep *amended,
                                  GHashTable *rewritten, GError **error);

/* A `when` for a new last patch that makes @changes, which leaves the patch out of the variants
 * that it does not fit. NULL if it fits them all. */
VcNode *vc_when_for_new_patch (const VcEdited *edited, const GPtrArray *changes);

/* Fails if a variant that works now would break once the edited package has @steps (VcSteps). A
 * step that only that variant has is taken to stay behind the step before it. Variants with another
 * of the source's `versions` are tried only with @in_all_versions. */
gboolean vc_check_variants_with (const VcEdited *edited, const GPtrArray *steps,
                                 gboolean in_all_versions, GError **error);
