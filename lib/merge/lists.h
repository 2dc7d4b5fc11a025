/* Merges the lists of Bazel and CMake files by their items, where lines are not enough. */
#pragma once

#include "merge/regions.h"

/* Settles those of @regions in which the step only adds, removes or replaces items, by making the
 * same changes to upstream's list. That list may be elsewhere in the file, so regions may be added
 * or joined. Does nothing unless @path names a build file and all three versions parse.
 * Gives TRUE if upstream had made some of those changes already. */
gboolean vc_lists_settle (const char *path, VcFile *const versions[VC_MERGE_SIDES],
                          GArray *regions);
