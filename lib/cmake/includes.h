/* Names that mean something to include() and project(). */
#pragma once

#include "cmake/syntax.h"

/* Is @call an include() that may read something other than a module of CMake's or a file whose name
 * is in the set @known? */
gboolean vc_cmake_includes_other_code (const VcCmakeFile *file, const VcCmakeCall *call,
                                       GHashTable *known);

/* Is @variable one that names files for project() to include, such as CMAKE_TOOLCHAIN_FILE? */
gboolean vc_cmake_is_hook (const char *variable);
