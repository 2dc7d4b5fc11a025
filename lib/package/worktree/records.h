/* What the cache remembers about applied trees. Without it all gives the same, only slower. */
#pragma once

#include "package/worktree/stamp.h"
#include "tree/scan.h"

/* A tree's index: its files as @stamp describes them, and how they and its folders were last
 * seen. FALSE if there is none for that folder and stamp. */
gboolean vc_index_load (VcCache *cache, const char *root, const VcStamp *stamp, VcScan *index);
void vc_index_save (VcCache *cache, const char *root, const VcStamp *stamp, const VcScan *index);

/* Drops the index of the stamp @old, which may be NULL, now that the tree has @stamp. */
void vc_index_retire (VcCache *cache, const char *root, const VcStamp *old, const VcStamp *stamp);

/* The files of @stamp's origin, or NULL. */
VcManifest *vc_origin_files_load (VcCache *cache, const VcStamp *stamp);
void vc_origin_files_save (VcCache *cache, const VcStamp *stamp, const VcManifest *files);

/* Fills in what a @stamp of format 1 lacks and the cache has kept for it: its origin's files and
 * the path that --source gave. */
void vc_stamp_recall (VcCache *cache, VcStamp *stamp);

/* Keeps the originals of @changes (VcChanges), so that other steps need no archive. */
void vc_originals_save (VcCache *cache, const GPtrArray *changes);

/* For more files than this, one pass over an archive is faster than a peek at each. */
#define VC_MAX_PEEKS 16

/* The file that @entry describes, if the cache or a peek at @pin's archive gives it; else NULL.
 * @pin may be NULL. */
VcFile *vc_original_at_hand (VcCache *cache, const VcPin *pin, const VcEntry *entry);

/* A source's origin, whose files are @files. Each is read from @contents (a stamp's), the cache or
 * @folder if it has the right digest there, and else from @origin. @contents and @origin may be
 * NULL, and so may @pin if @origin is not its tree. */
VcTree *vc_vouched_tree_new (VcCache *cache, VcPin *pin, VcManifest *files, GHashTable *contents,
                             VcTree *folder, VcTree *origin);
