/* Says what came in place of a pinned download, and whether only its packing changed. */
#pragma once

#include "pin/context.h"

/* For VcFetchSettings. @context is borrowed, and need not be filled in yet. */
VcExplainer vc_explainer (const VcContext *context);
