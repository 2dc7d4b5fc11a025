#include "steps/kinds.h"

const VcStepClass vc_bazel_step = { NULL, NULL };
