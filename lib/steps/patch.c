#include "steps/kinds.h"

const VcStepClass vc_patch_step = { NULL, NULL };
