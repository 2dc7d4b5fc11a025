#include "steps/kinds.h"

const VcStepClass vc_backport_step = { NULL, NULL };
