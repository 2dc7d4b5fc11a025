/* `mirror config --for cmake`. */
#pragma once

#include "store/mirror.h"

/* A file for `cmake -C` that needs no @helpers. @location is the mirror's absolute folder or its
 * URL. Collects an error in @unserved for each thing that CMake cannot get from there. */
char *vc_mirror_config_cmake (const VcMirrorIndex *index, const char *location, const char *helpers,
                              GError **unserved, GError **error);
