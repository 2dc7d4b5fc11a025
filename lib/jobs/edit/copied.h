/* A source may copy the folder that holds its own patches into its tree, as a Debian package does.
 * That copy changes with each save. */
#pragma once

#include "package/package.h"

gboolean vc_copies_own_patches (const VcSource *source);

/* Fails if @changes touch such a copy of a patch or a series file. Saving them would change the
 * original, and so the new patch would no longer fit. */
gboolean vc_check_spares_copied_patches (const VcPackage *package, const GPtrArray *changes,
                                         GError **error);
