#include "steps/kinds.h"

const VcStepClass vc_cmake_step = { NULL, NULL };
