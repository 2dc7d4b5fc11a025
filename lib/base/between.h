/* Relative paths. */
#pragma once

#include <glib.h>

/* The relative path from @folder to @path, or "." if they are the same. Both are absolute, or both
 * are paths in one tree. Neither has "." or "..", and the disk is not consulted. */
char *vc_path_between (const char *folder, const char *path);
