/* The releases that a pin could move to. */
#pragma once

#include "pin/upstream.h"

/* The version that the pin's tag or its recipe gives it, or NULL. Borrowed. */
const char *vc_pin_version (const VcPin *pin);

/* The release tags that are newer than @pin, oldest first, as new strings. If that cannot be told,
 * there are none, and *@unknown is set to the reason: a phrase that follows "because". */
GPtrArray *vc_pin_newer_releases (VcPin *pin, char **unknown, GError **error);
