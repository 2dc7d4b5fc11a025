/* The other versions of a package. Those of a Bazel module are in its registry, and those of any
 * other package in its upstream. */
#pragma once

#include "package/package.h"
#include "pin/newer.h"

/* Is it a module that comes from a registry, in a project's own checkout? */
gboolean vc_package_is_module (const VcPackage *package);

/* What its version is called, in a report; NULL if it has no name. */
char *vc_package_current (const VcPackage *package);

/* vc_pin_newer_releases; for a module, its registry's versions. */
GPtrArray *vc_package_newer (const VcPackage *package, VcStanding *standing, GError **error);

/* The TARGET that means one of those, whatever the disk holds. */
char *vc_package_release_target (const VcPackage *package, const char *release);

/* Does the TARGET @text mean a version in the registry of @package? */
gboolean vc_package_takes_from_registry (const VcPackage *package, const char *text);

/* The target for such a @text, which may be `latest`. Its `version` is the module's. */
VcPin *vc_package_open_module (VcPackage *package, const char *text, GError **error);
