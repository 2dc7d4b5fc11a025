/* EasyBuild gives a patch the lowest strip level at which one of its files is in the source. */
#pragma once

#include "patch/patch.h"

/* That level for the folder @dir of @tree; -1 if there is none. */
int vc_strip_level_in (const VcPatch *patch, VcTree *tree, const char *dir);

/* The same without the source, from the names in @patch and the @name and @version of the package.
 * Sets *@is_sure if they leave little doubt. */
guint vc_strip_level_guess (const VcPatch *patch, const char *name, const char *version,
                            gboolean *is_sure);
