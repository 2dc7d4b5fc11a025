#include "store/cache.h"

struct VcCache
{
  char *path;
};

VcCache *
vc_cache_new (const char *path)
{
  VcCache *cache = g_new0 (VcCache, 1);
  cache->path = path != NULL ? g_canonicalize_filename (path, NULL)
                             : g_build_filename (g_get_user_cache_dir (), "vendorctl", NULL);
  return cache;
}

void
vc_cache_free (VcCache *cache)
{
  g_free (cache->path);
  g_free (cache);
}
