/* `apply` reads the whole pin, so a bad one must fail `check` too, even if no step reads it. */
#pragma once

#include "package/package.h"

gboolean vc_check_whole_pin (const VcPackage *source, GError **error);
