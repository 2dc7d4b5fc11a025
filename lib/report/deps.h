/* The results of `deps`. */
#pragma once

#include "deps/deps.h"

/* What one tree declares. */
typedef struct
{
  const char *source; /* its name in the recipe; NULL without one */
  VcDeps *deps;
} VcDepsListing;

char *vc_report_deps (const VcDepsListing *listings, gsize count, gboolean json);
