/* The `copy` step, beyond its row in kinds.h. */
#pragma once

#include "package/steps/step.h"

/* Adds the local file or folder that @step copies to @hasher. */
gboolean vc_copy_hash (const VcStep *step, VcHasher *hasher, GError **error);
