/* How a tree would differ after it is committed and cloned, because of upstream's own .gitignore
 * and .gitattributes files in it. */
#pragma once

#include "tree/manifest.h"

/* The texts of the notices for the tree at @root, which has @files. They are read from @tree.
 * After a change to a tree, @written holds the paths that are new, and spares reading the others;
 * for a new tree it is NULL. */
GPtrArray *vc_commit_notices (const VcManifest *files, VcTree *tree, const char *root,
                              const GPtrArray *written, guint jobs, GError **error);

/* The same for a tree with @files that lies in @folder of the tree at @root, whose rules count too.
 * Both are read from the disk. */
GPtrArray *vc_commit_notices_inside (const char *root, const char *folder, const VcManifest *files,
                                     guint jobs, GError **error);
