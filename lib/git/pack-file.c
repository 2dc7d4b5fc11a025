#include "git/pack-file.h"

#include "git/sha1.h"

#include <stdlib.h>
#include <string.h>

enum
{
  IDS_START = 8 + 256 * 4, /* in an index, after its header and its table of first bytes */
  BYTES_PER_OBJECT = GIT_OID_RAWSZ + 4 + 4,
};

static guint64
big_endian (const guint8 *bytes, guint size)
{
  guint64 number = 0;
  while (size-- > 0)
    number = number << 8 | *bytes++;
  return number;
}

static const guint8 *
index_of (const VcPackFile *pack)
{
  return (const guint8 *) g_mapped_file_get_contents (pack->index);
}

/* Where the index's table of 64-bit offsets starts. The 32-bit ones end there. */
static gsize
large_offsets (const VcPackFile *pack)
{
  return IDS_START + (gsize) pack->count * BYTES_PER_OBJECT;
}

const git_oid *
vc_pack_index_ids (const guint8 *index, gsize size, guint *count)
{
  *count = 0;
  if (size < IDS_START || memcmp (index, VC_PACK_INDEX_HEADER, 8) != 0)
    return NULL;
  guint claimed = (guint) big_endian (index + IDS_START - 4, 4);
  if (IDS_START + (gsize) claimed * BYTES_PER_OBJECT > size)
    return NULL;
  *count = claimed;
  return (const git_oid *) (index + IDS_START);
}

static gboolean
read_heads (VcPackFile *pack)
{
  if (vc_pack_index_ids (index_of (pack), g_mapped_file_get_length (pack->index), &pack->count)
          == NULL
      || g_mapped_file_get_length (pack->data) <= VC_SHA1_SIZE)
    return FALSE;
  pack->bytes.data = (const guint8 *) g_mapped_file_get_contents (pack->data);
  pack->bytes.size = g_mapped_file_get_length (pack->data) - VC_SHA1_SIZE;
  pack->bytes.mapped = TRUE;
  return TRUE;
}

VcPackFile *
vc_pack_file_open (const char *index_path)
{
  g_autofree char *data_path
      = g_strdup_printf ("%.*spack", (int) (strlen (index_path) - strlen ("idx")), index_path);
  VcPackFile *pack = g_new0 (VcPackFile, 1);
  pack->index = g_mapped_file_new (index_path, FALSE, NULL);
  pack->data = g_mapped_file_new (data_path, FALSE, NULL);
  if (pack->index != NULL && pack->data != NULL && read_heads (pack))
    return pack;
  vc_pack_file_free (pack);
  return NULL;
}

void
vc_pack_file_free (VcPackFile *pack)
{
  g_clear_pointer (&pack->index, g_mapped_file_unref);
  g_clear_pointer (&pack->data, g_mapped_file_unref);
  g_free (pack);
}

const git_oid *
vc_pack_file_id (const VcPackFile *pack, guint number)
{
  return (const git_oid *) (index_of (pack) + IDS_START + (gsize) number * GIT_OID_RAWSZ);
}

gsize
vc_pack_file_offset (const VcPackFile *pack, guint number)
{
  gsize large = large_offsets (pack);
  guint64 offset = big_endian (index_of (pack) + large - (gsize) (pack->count - number) * 4, 4);
  if (offset <= G_MAXINT32)
    return offset;
  gsize far = large + (offset & G_MAXINT32) * 8;
  if (far + 8 > g_mapped_file_get_length (pack->index))
    return G_MAXSIZE;
  return big_endian (index_of (pack) + far, 8);
}

static int
compare_ids (const void *a, const void *b)
{
  return memcmp (a, b, GIT_OID_RAWSZ);
}

GBytes *
vc_pack_file_read_whole (VcPackFile *pack, const git_oid *id, git_object_t *type)
{
  const guint8 *ids = index_of (pack) + IDS_START;
  const guint8 *found = bsearch (id, ids, pack->count, GIT_OID_RAWSZ, compare_ids);
  if (found == NULL)
    return NULL;
  gsize offset = vc_pack_file_offset (pack, (guint) ((found - ids) / GIT_OID_RAWSZ));
  VcPacked entry;
  if (!vc_packed_at (&pack->bytes, offset, &entry) || entry.type >= GIT_OBJECT_OFS_DELTA)
    return NULL;
  *type = entry.type;
  return vc_packed_inflate (&pack->bytes, &entry, NULL, NULL);
}
