/* Small files that may be compressed, such as patches. */
#pragma once

#include <glib.h>

/* Decompresses @data if its content says gzip, xz, bzip2, zstd or another kind that
 * archive/decompress.h knows; a NUL then follows the result. Otherwise it gives a new reference to
 * @data. Fails with VC_ERROR_REFUSED if the result would have more than @limit bytes, and with
 * VC_ERROR_INVALID if @data is damaged or goes on after that. @name is for the message. */
GBytes *vc_uncompress (GBytes *data, gsize limit, const char *name, GError **error);
