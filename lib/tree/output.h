/* One new file on its way to disk, hashed as it goes. For the writer. */
#pragma once

#include "tree/cursor.h"
#include "tree/writer.h"

/* Where one thread writes. With a cursor whose root is -1, files are only hashed. */
typedef struct
{
  VcCursor cursor;
  gint64 time;
} VcOutput;

/* Both write the file that has @entry's path, mode and size, and fill in the rest of @entry. */
gboolean vc_output_write (VcOutput *output, VcEntry *entry, const void *data, GError **error);
gboolean vc_output_stream (VcOutput *output, VcEntry *entry, const VcIncoming *incoming,
                           GError **error);
