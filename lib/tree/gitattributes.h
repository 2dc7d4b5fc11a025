/* What a tree's own .gitattributes files would do to it, if it were committed inside a repository
 * and cloned with git's default settings on a system whose lines end with LF. */
#pragma once

#include "tree/manifest.h"

/* Adds paths, borrowed from @files: to @altered those of the files that would come out with other
 * bytes, and to @filtered those that git would hand to a filter program where that is installed.
 * With @only, which holds paths, no other file is looked at. Only files with an attribute that
 * converts them are read from @tree. */
gboolean vc_gitattributes_apply (const VcManifest *files, VcTree *tree, const GPtrArray *only,
                                 guint jobs, GPtrArray *altered, GPtrArray *filtered,
                                 GError **error);
