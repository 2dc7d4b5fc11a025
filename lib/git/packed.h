/* The entries of a pack that is in memory. See gitformat-pack(5). Any thread may call. */
#pragma once

#include "git/libgit2.h"

#include <stdatomic.h>

#define VC_MAX_GIT_OBJECT_BYTES (G_GUINT64_CONSTANT (2) << 30)
#define VC_PACK_INDEX_HEADER "\377tOc\0\0\0\2" /* 8 bytes */
#define VC_PACK_RESIDENT_BYTES (32 << 20)

typedef struct
{
  const guint8 *data;
  gsize size;      /* without the checksum */
  gboolean mapped; /* from a file, so that its pages may be dropped */
  atomic_size_t touched;
} VcPackBytes;

/* Pages that were read count as our memory, so this lets go of them now and then. */
void vc_pack_note_read (VcPackBytes *pack, gsize size);

/* Sets VC_ERROR_MISMATCH for a damaged pack. */
gboolean vc_pack_fail (GError **error);

typedef struct
{
  gsize offset, data_offset;
  gsize size; /* of the inflated data, also for a delta */
  git_object_t type;
  gsize base_offset;     /* of a GIT_OBJECT_OFS_DELTA */
  const guint8 *base_id; /* of a GIT_OBJECT_REF_DELTA */
} VcPacked;

/* Reads the header at @offset. Gives FALSE if it is none. */
gboolean vc_packed_at (const VcPackBytes *pack, gsize offset, VcPacked *entry);

/* A NUL follows the data that these give. Sets *@end, unless NULL, to the offset after @entry. */
GBytes *vc_packed_inflate (VcPackBytes *pack, const VcPacked *entry, gsize *end, GError **error);
GBytes *vc_packed_apply_delta (GBytes *base, GBytes *delta, GError **error);
