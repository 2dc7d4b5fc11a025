/* Finds out what is at a location that nobody has pinned yet. */
#pragma once

#include "pin/context.h"
#include "recipe/recipe.h"

/* Members that do not apply, or cannot be worked out, are NULL. */
typedef struct
{
  VcPin pin; /* with no location */
  char *name, *license;
} VcProbe;

/* @location is a URL or an absolute path. With @ref, it is a git repository. */
VcProbe *vc_probe (const VcContext *context, const char *location, const char *ref, GError **error);
void vc_probe_free (VcProbe *probe);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcProbe, vc_probe_free)
