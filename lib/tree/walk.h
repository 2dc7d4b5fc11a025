/* Visits the folders below a folder of the user's, the nearest first. */
#pragma once

#include "tree/cursor.h"

/* The limit for a search outside a project, where a folder may be as large as a whole disk. */
#define VC_MAX_SEARCHED_FOLDERS 2000

/* Is given a folder's path and its VcChildren. Gives whether to go on into its own folders. */
typedef gboolean (*VcFolderVisitor) (const char *folder, const GPtrArray *children, gpointer data);

/* Visits @root and at most @limit folders in all. It follows no symlink, and passes over `.git`,
 * our own folders, and those that cannot be read. */
void vc_walk (const char *root, guint limit, VcFolderVisitor visit, gpointer data);

/* Is a file called @name among @children? */
gboolean vc_children_have_file (const GPtrArray *children, const char *name);
