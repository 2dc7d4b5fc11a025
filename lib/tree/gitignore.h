/* What a tree's own .gitignore files would keep out of a commit. */
#pragma once

#include "tree/manifest.h"

/* The paths, borrowed from @files, after @stamp if that path is kept out too. The .gitignore files
 * are read from @tree. */
GPtrArray *vc_gitignored (const VcManifest *files, VcTree *tree, const char *stamp, GError **error);
