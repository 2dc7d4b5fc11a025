/* Fetching side by side, before the work starts, so that one run names all that is missing. */
#pragma once

#include "package/package.h"

/* Fetches the pins of @pinned, and the steps of @packages, which it loads. Both hold the VcPackages
 * of sources. */
gboolean vc_prefetch (const VcContext *context, const GPtrArray *packages, const GPtrArray *pinned,
                      VcFetchFlags flags, GError **error);

/* Puts all that `apply` needs for @recipes (VcRecipes) in the cache. */
gboolean vc_fetch_recipes (const VcContext *context, const GPtrArray *recipes, GError **error);
