/* An archive as a tree. Its kind is told by content: see archive/format.h. */
#pragma once

#include "base/progress.h"
#include "store/cache.h"
#include "tree/tree.h"

/* Opens nothing until the tree is used. Every pass over the archive checks @sha256 (unless NULL),
 * and fails with VC_ERROR_MISMATCH before it gives out a file. @strip_prefix is the folder that
 * becomes the root: "" for none, NULL for the single top folder if there is one. */
VcTree *vc_archive_tree_new (const char *path, const VcDigest *sha256, const char *strip_prefix,
                             guint jobs);

/* Says which URL or path the archive came from. Only then are doubts about it told to @progress,
 * and is a single compressed file such as notes.gz read as a tree with the one file `notes`. */
void vc_archive_tree_set_origin (VcTree *tree, const char *location, VcProgress *progress);

/* An unverified archive that stands in for the one at @location with @strip_prefix. Its single top
 * folder may have another name, as another version's has. No other call here takes this tree. */
VcTree *vc_archive_tree_new_like (const char *path, const char *location, const char *strip_prefix,
                                  VcProgress *progress, guint jobs);

/* Its kind as a file's ending, such as "tar.gz", "zip" or "ar"; "gz" for a single compressed file.
 */
char *vc_archive_tree_kind (VcTree *tree, GError **error);

/* The folder that was stripped, or "". Borrowed. */
const char *vc_archive_tree_prefix (VcTree *tree, GError **error);

/* After that: is there `__MACOSX`, `._name` or `.git` at the archive's root? */
gboolean vc_archive_tree_has_litter (VcTree *tree);

/* For a pinned archive: writing it out leaves landmarks in @cache. With them, a peek quickly gives
 * what is probably the content of @path, unverified; else NULL. See archive/landmarks.h. Reading
 * from it leaves an extract there: see archive/extract.h. */
void vc_archive_tree_use_cache (VcTree *tree, VcCache *cache);
GBytes *vc_archive_tree_peek (VcTree *tree, const char *path, guint64 size);
