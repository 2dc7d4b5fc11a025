/* What a source's recipe gives: its steps, then its `dependencies:`, on top of a tree. */
#pragma once

#include "package/steps/step.h"

/* @base is the source's origin, or a tree that stands in for it. */
VcOverlay *vc_result_build (const VcContext *context, const VcSource *source, VcTree *base,
                            GError **error);
