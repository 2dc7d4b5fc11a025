/* A source may copy the folder that holds its own patches into its tree, as a Debian package does.
 * That copy changes with each save. */
#pragma once

#include "package/package.h"

gboolean vc_copies_own_patches (const VcSource *source);

/* Fails if one of @changes is to such a copy of a patch or a series file. A patch for that would
 * stop fitting once it was saved. */
gboolean vc_check_spares_copied_patches (const VcPackage *package, const GPtrArray *changes,
                                         GError **error);
