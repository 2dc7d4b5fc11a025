/* The releases that a pin could move to. */
#pragma once

#include "pin/upstream.h"

/* The version that the pin's tag, its recipe or the name of its file gives it, or NULL. It is
 * written with dots, as 8.12.0 for the tag curl-8_12_0. Borrowed. */
const char *vc_pin_version (const VcPin *pin);

/* Why a pin has no newer release, if that is not simply because it is the newest. */
typedef struct
{
  char *unknown; /* why nothing can be said: a phrase that follows "because"; or NULL */
  char *past;    /* the newest release, if the pin is a commit that comes after it; or NULL */
} VcStanding;

/* The release tags that are newer than @pin, oldest first, as new strings. */
GPtrArray *vc_pin_newer_releases (VcPin *pin, VcStanding *standing, GError **error);

/* The tag that the target `latest` stands for. Fails with VC_ERROR_INVALID if that is not known. */
char *vc_pin_latest_release (VcPin *pin, GError **error);
