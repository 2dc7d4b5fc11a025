/* Reads the whole pin and checks its patterns, as `apply` does. A bad pin must fail `check` too,
 * even if no step reads from it. */
#pragma once

#include "package/package.h"

gboolean vc_check_whole_pin (const VcPackage *source, GError **error);
