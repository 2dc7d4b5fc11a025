/* `dependencies:` in a recipe: patching, repinning and vendoring what a build downloads. */
#pragma once

#include "package/steps/step.h"

/* Makes the changes for all of @source's dependencies in @overlay, where its steps have run. */
gboolean vc_dependencies_apply (const VcContext *context, const VcSource *source,
                                VcOverlay *overlay, GError **error);
