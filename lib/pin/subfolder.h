/* Which folder of its upstream repository a pin's tree is. */
#pragma once

#include "pin/pin.h"

/* What `strip_prefix` says below an archive's top folder, as a clean path. For a commit that is all
 * of it. */
char *vc_pin_below_top (const VcPin *pin);

/* The folder of the repository that the pin's tree is; often "". That is usually vc_pin_below_top,
 * but archives differ in how many top folders they have. So the guess is checked against @layout,
 * the whole tree of any nearby commit, unless that is NULL. The first answer is kept. Borrowed. */
const char *vc_pin_folder (VcPin *pin, VcTree *layout);
