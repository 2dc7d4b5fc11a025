/* The settings of one configuration, from CMakePresets.json and from -D. */
#pragma once

#include "tree/tree.h"

/* The name under which the settings, and then the cache, note that the entry @name has no type. */
char *vc_cmake_untyped_mark (const char *name);

/* The `settings` of a VcCmakeSetup. Each of @definitions is NAME=VALUE or NAME:TYPE=VALUE, and wins
 * over the configure preset called @preset. Either may be NULL. */
GHashTable *vc_cmake_settings (VcTree *tree, const char *preset, char *const *definitions,
                               GError **error);
