/* What the cache remembers about applied trees. These records only save time: every command gives
 * the same result without them. */
#pragma once

#include "package/worktree/stamp.h"
#include "tree/scan.h"

/* A tree's index lists the files of @stamp, with the times and inodes that they and their folders
 * had at the last scan. Loading returns FALSE if there is no index for this folder and stamp. */
gboolean vc_index_load (VcCache *cache, const char *root, const VcStamp *stamp, VcScan *index);
void vc_index_save (VcCache *cache, const char *root, const VcStamp *stamp, const VcScan *index);

/* Drops the index of the stamp @old, which may be NULL, now that the tree has @stamp. */
void vc_index_retire (VcCache *cache, const char *root, const VcStamp *old, const VcStamp *stamp);

/* A tree's origin is what it holds before any step. These load and save the list of those files;
 * loading returns NULL if there is none. */
VcManifest *vc_origin_files_load (VcCache *cache, const VcStamp *stamp);
void vc_origin_files_save (VcCache *cache, const VcStamp *stamp, const VcManifest *files);

/* A stamp of format 1 lacks its origin's files and the path that --source gave. This fills them in
 * from the cache, if they are there. */
void vc_stamp_recall (VcCache *cache, VcStamp *stamp);

/* Saves each file of @changes (VcChanges) as it was before the steps. When the steps change, they
 * can then run without the archive. */
void vc_originals_save (VcCache *cache, const GPtrArray *changes);

/* A peek reads one file of an archive without unpacking the rest. For more files than this, one
 * pass over the whole archive is faster. */
#define VC_MAX_PEEKS 16

/* The file that @entry describes, if the cache or a peek at @pin's archive gives it; else NULL.
 * @pin may be NULL. */
VcFile *vc_original_at_hand (VcCache *cache, const VcPin *pin, const VcEntry *entry);

/* A tree of a source's origin that avoids reading the archive. @files has the digest of each file,
 * so a copy from anywhere can be verified. The tree looks in a stamp's @contents, in the cache and
 * in @folder, and only then in @origin.
 *
 * @contents and @origin may be NULL. @pin is for peeks, and is NULL unless @origin is its tree. */
VcTree *vc_vouched_tree_new (VcCache *cache, VcPin *pin, VcManifest *files, GHashTable *contents,
                             VcTree *folder, VcTree *origin);
