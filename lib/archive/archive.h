/* A tar (plain, gzip, xz, bzip2 or zstd) or zip archive as a tree. The kind is told by content. */
#pragma once

#include "store/cache.h"
#include "tree/tree.h"

/* Opens nothing until the tree is used. Every pass over the archive checks @sha256 (unless NULL),
 * and fails with VC_ERROR_MISMATCH before it gives out a file. @strip_prefix is the folder that
 * becomes the root: "" for none, NULL for the single top folder if there is one. */
VcTree *vc_archive_tree_new (const char *path, const VcDigest *sha256, const char *strip_prefix,
                             guint jobs);

/* An unverified archive that stands in for one with @strip_prefix. Its single top folder may have
 * another name, as another version's has. The calls below do not take this tree. */
VcTree *vc_archive_tree_new_like (const char *path, const char *strip_prefix, guint jobs);

/* The folder that was stripped, or "". Borrowed. */
const char *vc_archive_tree_prefix (VcTree *tree, GError **error);

/* For a pinned archive: writing it out leaves landmarks in @cache. With them, a peek quickly gives
 * what is probably the content of @path, unverified; else NULL. See archive/landmarks.h. */
void vc_archive_tree_use_cache (VcTree *tree, VcCache *cache);
GBytes *vc_archive_tree_peek (VcTree *tree, const char *path, guint64 size);
