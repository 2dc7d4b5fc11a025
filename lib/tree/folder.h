/* A folder on disk as a tree, and the safe way to change one. */
#pragma once

#include "tree/tree.h"

/* Fails with VC_ERROR_INVALID if @path is not a folder. */
VcTree *vc_folder_tree_new (const char *path, GError **error);

/* Makes @changes (VcChanges) in the folder at @path. All new content is on disk before the first
 * file is replaced, so a failure such as a full disk changes nothing. Folders left empty go. */
gboolean vc_folder_change (const char *path, const GPtrArray *changes, GError **error);

/* The same for a caller who has the folder to itself. New files get @time, as a VcWriter's do. */
gboolean vc_folder_change_locked (const char *path, const GPtrArray *changes, gint64 time,
                                  GError **error);
