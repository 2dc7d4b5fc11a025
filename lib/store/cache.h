/* The cache, which several processes share. Nothing in it is trusted or irreplaceable. It holds
 * entries, each a file or a folder, filed under an area (a folder name) and a key. Any thread may
 * call. */
#pragma once

#include "base/digest.h"
#include "store/lock.h"

#define VC_CACHE_DOWNLOADS "downloads" /* keyed by their SHA-256 */
#define VC_CACHE_GIT "git"

typedef struct VcCache VcCache;

/* @path NULL means `vendorctl` under the XDG cache folder. Touches nothing until it is used. */
VcCache *vc_cache_new (const char *path);
void vc_cache_free (VcCache *cache);
const char *vc_cache_path (const VcCache *cache);

/* Small derived records, such as a tree's index. Reading gives NULL for one that is absent or
 * damaged. Writing is atomic, and a cache that cannot be written to is no failure. */
GBytes *vc_cache_get_record (VcCache *cache, const char *area, const VcDigest *key);
void vc_cache_put_record (VcCache *cache, const char *area, const VcDigest *key, GBytes *data);

/* Reads a record only if this user wrote it. Use it for records whose content cannot be
 * verified. */
GBytes *vc_cache_get_own_record (VcCache *cache, const char *area, const VcDigest *key);

/* Sets the permissions of @path, a new file or folder in the cache, so that everyone who may write
 * to the cache can use it. */
void vc_cache_share (const VcCache *cache, const char *path);

/* The path of an entry, which may not exist. No clean-up removes it before @cache is freed. */
char *vc_cache_entry (VcCache *cache, const char *area, const VcDigest *key);

/* Locks an entry, so that it can be created or changed. Makes the area's folder if need be. */
VcLock *vc_cache_lock (VcCache *cache, const char *area, const VcDigest *key, VcProgress *progress,
                       GError **error);

/* An unused path for a temporary file or folder. It is deleted when @cache is freed or, after a
 * kill, by the next run that uses the cache. */
char *vc_cache_scratch (VcCache *cache, GError **error);
gboolean vc_cache_is_scratch (VcCache *cache, const char *path);

/* Renames the file at @draft, a path in the cache, to an entry. Gives the entry's path. */
char *vc_cache_publish (VcCache *cache, const char *draft, const char *area, const VcDigest *key,
                        GError **error);

/* A clean-up removes entries until the cache is within these limits. */
typedef struct
{
  guint64 max_idle_seconds; /* since an entry was last used */
  guint64 max_bytes;        /* the entries used longest ago go first */
} VcCacheLimits;

typedef struct
{
  guint64 entries, bytes;
} VcCacheSize;

typedef struct
{
  VcCacheSize downloads, repositories, records; /* what is there afterwards */
  VcCacheSize removed;
  VcCacheSize in_use; /* past the limits, but spared for a running job */
} VcCacheUsage;

/* Measures the cache, and with @limits cleans it up. @dry_run only counts what would go. */
gboolean vc_cache_survey (VcCache *cache, const VcCacheLimits *limits, gboolean dry_run,
                          VcProgress *progress, VcCacheUsage *usage, GError **error);
