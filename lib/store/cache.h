/* The cache, which several processes share. Nothing in it is trusted or irreplaceable. */
#pragma once

#include "base/digest.h"

typedef struct VcCache VcCache;

/* @path NULL means `vendorctl` under the XDG cache folder. Touches nothing until it is used. */
VcCache *vc_cache_new (const char *path);
void vc_cache_free (VcCache *cache);

/* Small derived records, such as a tree's index, filed under an @area (a folder name) and a @key.
 * Reading gives NULL for one that is absent or damaged. Writing is atomic, and a cache that cannot
 * be written to is no failure. Any thread may call. */
GBytes *vc_cache_get_record (VcCache *cache, const char *area, const VcDigest *key);
void vc_cache_put_record (VcCache *cache, const char *area, const VcDigest *key, GBytes *data);
