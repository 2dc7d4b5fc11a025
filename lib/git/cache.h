/* The packs that the cache holds for one repository, and what each was fetched for. A pack is
 * hashed before it is first used, and one that is damaged is forgotten. One thread at a time. */
#pragma once

#include "git/pack.h"

typedef struct VcGitCache VcGitCache;

/* Packs that are found sound are added to @store, which it borrows. */
VcGitCache *vc_git_cache_new (const VcFetchSettings *settings, const VcDigest *key,
                              VcGitStore *store);
void vc_git_cache_free (VcGitCache *cache);

/* If the cache has @commit to @depth, puts it in the store. */
gboolean vc_git_cache_use_commit (VcGitCache *cache, const git_oid *commit, VcGitDepth depth);

/* The same for any one object. */
gboolean vc_git_cache_use_object (VcGitCache *cache, const git_oid *id);

/* The commits (git_oids) whose whole history is there. */
GArray *vc_git_cache_tips (VcGitCache *cache);

/* The folder of a pack that was fetched for @commit and @depth and has all of the set @ids; or
 * NULL. */
const char *vc_git_cache_find_pack (VcGitCache *cache, const git_oid *commit, VcGitDepth depth,
                                    GHashTable *ids, VcGitPack *pack);

/* Waits for the turn to add packs, and learns what other processes have added. */
VcLock *vc_git_cache_lock (VcGitCache *cache, GError **error);

/* Moves @pack, which vc_git_pack_adopt has just indexed, from @folder into the cache and the store.
 * The caller holds the lock. */
gboolean vc_git_cache_add (VcGitCache *cache, const VcGitPack *pack, const char *folder,
                           const git_oid *commit, VcGitDepth depth, GError **error);
