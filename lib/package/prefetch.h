/* Fetching side by side, before the work starts, so that one run names all that is missing. */
#pragma once

#include "package/steps/step.h"

/* Fetches the remote files and commits of the steps of @sources, and the pins of @pins (both
 * VcSources). */
gboolean vc_prefetch (const VcContext *context, const GPtrArray *sources, const GPtrArray *pins,
                      VcFetchFlags flags, GError **error);

/* Puts all that `apply` needs for @recipes (VcRecipes) in the cache. */
gboolean vc_fetch_recipes (const VcContext *context, const GPtrArray *recipes, GError **error);
