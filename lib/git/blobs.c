#include "git/blobs.h"

#include "git/packed.h"

#include <stdlib.h>
#include <string.h>

enum
{
  LONGEST_CHAIN = 4, /* entries, with the whole one at its end */
  /* An index has a header, a count for each first byte, then all ids, all CRCs and all offsets. */
  IDS_START = 8 + 256 * 4,
  BYTES_AN_OBJECT = GIT_OID_RAWSZ + 4 + 4,
};

struct VcGitBlobs
{
  GMappedFile *index_file, *pack_file;
  VcPackBytes pack;
  gsize count;
  const guint8 *ids, *offsets;
};

static guint32
number_at (const guint8 *at)
{
  guint32 number;
  memcpy (&number, at, sizeof number);
  return GUINT32_FROM_BE (number);
}

VcGitBlobs *
vc_git_blobs_open (const char *index)
{
  g_autofree char *path
      = g_strdup_printf ("%.*spack", (int) (strlen (index) - strlen ("idx")), index);
  g_autoptr (VcGitBlobs) blobs = g_new0 (VcGitBlobs, 1);
  if ((blobs->index_file = g_mapped_file_new (index, FALSE, NULL)) == NULL
      || (blobs->pack_file = g_mapped_file_new (path, FALSE, NULL)) == NULL)
    return NULL;
  const guint8 *data = (const guint8 *) g_mapped_file_get_contents (blobs->index_file);
  gsize size = g_mapped_file_get_length (blobs->index_file);
  gsize pack_size = g_mapped_file_get_length (blobs->pack_file);
  if (size < IDS_START || memcmp (data, VC_PACK_INDEX_HEADER, 8) != 0 || pack_size < GIT_OID_RAWSZ
      || (blobs->count = number_at (data + IDS_START - 4)) > (size - IDS_START) / BYTES_AN_OBJECT)
    return NULL;
  blobs->ids = data + IDS_START;
  blobs->offsets = blobs->ids + blobs->count * (GIT_OID_RAWSZ + 4);
  blobs->pack.data = (const guint8 *) g_mapped_file_get_contents (blobs->pack_file);
  blobs->pack.size = pack_size - GIT_OID_RAWSZ;
  blobs->pack.mapped = TRUE;
  return g_steal_pointer (&blobs);
}

void
vc_git_blobs_free (VcGitBlobs *blobs)
{
  g_clear_pointer (&blobs->index_file, g_mapped_file_unref);
  g_clear_pointer (&blobs->pack_file, g_mapped_file_unref);
  g_free (blobs);
}

static int
compare_ids (const void *a, const void *b)
{
  return memcmp (a, b, GIT_OID_RAWSZ);
}

GBytes *
vc_git_blobs_read (VcGitBlobs *blobs, const git_oid *id)
{
  const guint8 *found = bsearch (id->id, blobs->ids, blobs->count, GIT_OID_RAWSZ, compare_ids);
  if (found == NULL)
    return NULL;
  /* The top bit leads to a table of offsets past 2 GB. */
  gsize offset = number_at (blobs->offsets + (found - blobs->ids) / GIT_OID_RAWSZ * 4);
  VcPacked chain[LONGEST_CHAIN];
  gsize length = 0;
  do
    {
      if (offset > G_MAXINT32 || length == LONGEST_CHAIN
          || !vc_packed_at (&blobs->pack, offset, &chain[length]))
        return NULL;
      offset = chain[length].base_offset;
    }
  while (chain[length++].type == GIT_OBJECT_OFS_DELTA);
  if (chain[--length].type != GIT_OBJECT_BLOB)
    return NULL;

  GBytes *content = vc_packed_inflate (&blobs->pack, &chain[length], NULL, NULL);
  while (content != NULL && length > 0)
    {
      g_autoptr (GBytes) base = content;
      g_autoptr (GBytes) delta = vc_packed_inflate (&blobs->pack, &chain[--length], NULL, NULL);
      content = delta != NULL ? vc_packed_apply_delta (base, delta, NULL) : NULL;
    }
  return content;
}
