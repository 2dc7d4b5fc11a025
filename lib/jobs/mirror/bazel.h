/* The bazelrc with which an unchanged project builds from a mirror. */
#pragma once

#include "store/mirror.h"

/* @location is an absolute folder or an HTTP(S) URL. Files that the bazelrc names are written to
 * the folder @helpers. Collects an error in @unserved for each thing that @location cannot serve.
 */
char *vc_mirror_config_bazel (const VcMirrorIndex *index, const char *location, const char *helpers,
                              GError **unserved, GError **error);
