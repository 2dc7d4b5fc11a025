/* Which folder of its upstream repository a pin's tree is. */
#pragma once

#include "pin/pin.h"

/* What `strip_prefix` says below an archive's top folder, as a clean path. For a commit that is all
 * of it. */
char *vc_pin_below_top (const VcPin *pin);

/* The folder of the repository, often "". Usually it is vc_pin_below_top. But an archive may have
 * no top folder, or several above the repository's root, so that is checked against @layout, the
 * whole tree of any commit near the pin. The first answer is kept. @layout may be NULL. Borrowed.
 */
const char *vc_pin_folder (VcPin *pin, VcTree *layout);
