/* The other versions of a package. Those of a Bazel module are in its registry, and those of any
 * other package in its upstream. */
#pragma once

#include "package/package.h"
#include "pin/newer.h"

/* Is it a module that comes from a registry, in a project's own checkout? */
gboolean vc_package_is_module (const VcPackage *package);

/* The name of its current version, for a report; NULL if that has no name. */
char *vc_package_current (const VcPackage *package);

/* The newer releases, as vc_pin_newer_releases gives them. For a module, the newer versions in its
 * registry. */
GPtrArray *vc_package_newer (const VcPackage *package, VcStanding *standing, GError **error);

/* The TARGET for one of those releases, written so that it cannot be taken for a local path. */
char *vc_package_release_target (const VcPackage *package, const char *release);

/* Does the TARGET @text mean a version in the registry of @package? */
gboolean vc_package_takes_from_registry (const VcPackage *package, const char *text);

/* Opens the registry's version @text, which may be `latest`, as a target. The target's `version` is
 * that of the module. */
VcPin *vc_package_open_module (VcPackage *package, const char *text, GError **error);
