/* zlib streams that are in memory as a whole. */
#pragma once

#include <glib.h>

/* Unpacks the stream at the start of @in, which must give exactly @size bytes (less than 4 GB).
 * Gives how much of @in it took, or 0 if it is no such stream. */
gsize vc_inflate (const guint8 *in, gsize available, guint8 *out, gsize size);

guint32 vc_crc32 (const guint8 *data, gsize size);
