/* What a user must know after an edit to build files. */
#pragma once

#include "package/build-files.h"

/* Tells if the file of @change says that it is generated. */
void vc_notice_if_generated (VcProgress *progress, const VcChange *change);
/* Tells if @moved takes its version from CMake's cache. */
void vc_notice_cached_version (VcProgress *progress, const VcDeclaration *moved);
