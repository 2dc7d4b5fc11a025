/* The results of `deps`. */
#pragma once

#include "deps/deps.h"

/* What one tree declares. */
typedef struct
{
  const char *source; /* its name in the recipe; NULL without one */
  VcDeps *deps;
} VcDepsListing;

typedef struct
{
  gboolean json;
  gboolean verbose; /* show all that is unresolved, however much has one cause */
  guint width;      /* of the terminal; 0 for no limit */
} VcDepsStyle;

char *vc_report_deps (const VcDepsListing *listings, gsize count, const VcDepsStyle *style);
