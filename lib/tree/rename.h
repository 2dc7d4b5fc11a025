/* Renames, told by content as git does: at least half of a file stays the same. */
#pragma once

#include "tree/overlay.h"

/* Past this many pairs of files, only equal content or an equal file name makes a candidate. */
#define VC_MAX_RENAME_PAIRS 4000000

/* Pairs the deletions among @changes with the additions. Maps each old path to the VcChange that
 * adds its new path; both are borrowed from @changes. */
GHashTable *vc_renames_among (const GPtrArray *changes);

/* Finds where the files at @paths of @before, which @after lacks, have gone. Maps old paths to new
 * ones, both new strings. It reads the files that only @after has. */
GHashTable *vc_renames_between (VcTree *before, VcTree *after, const GPtrArray *paths,
                                GError **error);

/* The same for @folders, told by names alone: most of a folder's files turn up in a new one. */
GHashTable *vc_folder_renames_between (VcTree *before, VcTree *after, const GPtrArray *folders,
                                       GError **error);

/* The files of @after, other than @path, that may have taken in lines from @path: the new ones, and
 * those in its folder. With @same_type, only those whose names end as its name does. Both trees are
 * told that they will be read. The paths are new strings. */
GPtrArray *vc_files_related (VcTree *before, VcTree *after, const char *path, gboolean same_type,
                             GError **error);
