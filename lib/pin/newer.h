/* The releases that a pin could move to. */
#pragma once

#include "pin/upstream.h"

/* The version that the pin's tag, its recipe or the name of its file gives it, or NULL. It is
 * written with dots, as 8.12.0 for the tag curl-8_12_0. Borrowed. */
const char *vc_pin_version (const VcPin *pin);

/* The release tags that are newer than @pin, oldest first, as new strings. If there are none, and
 * that does not prove it up to date, *@unknown is set to the reason: a phrase that follows
 * "because". A commit that is past the newest release gets a reason too. */
GPtrArray *vc_pin_newer_releases (VcPin *pin, char **unknown, GError **error);

/* The tag that the target `latest` stands for. Fails with VC_ERROR_INVALID if that is not known. */
char *vc_pin_latest_release (VcPin *pin, GError **error);
