/* A package's base is its pin, together with the change that each step makes to it. Every merge
 * starts from there.
 *
 * If the pin's own tree cannot be fetched, its commit in the upstream is used, and the other way
 * round. If neither can be fetched, these calls fail with VC_ERROR_MISSING. */
#pragma once

#include "package/series.h"

/* Sets the `effect` and `base` of @series for @step. They stay NULL if the step changes nothing on
 * the base, or fails there. */
gboolean vc_base_find_effect (VcSeries *series, const VcStep *step, GError **error);

/* The series that ran the steps on the base. Its result lacks the steps that fail there.
 * Borrowed. */
const VcSeries *vc_base_series (VcPackage *package, GError **error);

void vc_base_free (VcBase *base);
