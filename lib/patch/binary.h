/* git's binary patches: blob ids, and zlib data in base 85 that is a whole file or a delta. */
#pragma once

#include "patch/patch.h"

/* git's SHA-1 id for a file that holds @data. */
char *vc_blob_id (GBytes *data);

/* Is @id the blob id of @data? It may be shortened. FALSE if @id is NULL. */
gboolean vc_blob_is (GBytes *data, const char *id);

/* What @binary makes of @base; NULL if it is a delta for something else. */
GBytes *vc_binary_apply (const VcBinary *binary, GBytes *base);

/* Adds a "literal" section that holds @data. */
void vc_binary_write (GString *out, const char *data, gsize size);
