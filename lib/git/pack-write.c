#include "git/pack-write.h"

#include "base/error.h"
#include "git/pack-file.h"
#include "git/sha1.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum
{
  FLUSH_BYTES = 60 << 10,
};

typedef struct
{
  gsize offset;
  const git_oid *id;
} Place;

/* A pack to copy from. */
typedef struct
{
  VcPackFile *file;
  Place *places; /* in the order of the pack, and then its end */
} Source;

static void
source_free (gpointer data)
{
  Source *source = data;
  g_clear_pointer (&source->file, vc_pack_file_free);
  g_free (source->places);
  g_free (source);
}

static int
compare_places (const void *a, const void *b)
{
  gsize left = ((const Place *) a)->offset, right = ((const Place *) b)->offset;
  return (left > right) - (left < right);
}

static gboolean
read_places (Source *source)
{
  const VcPackFile *file = source->file;
  source->places = g_new (Place, (gsize) file->count + 1);
  for (guint i = 0; i < file->count; i++)
    {
      source->places[i] = (Place){ vc_pack_file_offset (file, i), vc_pack_file_id (file, i) };
      if (source->places[i].offset >= file->bytes.size)
        return FALSE;
    }
  qsort (source->places, file->count, sizeof (Place), compare_places);
  source->places[file->count].offset = file->bytes.size;
  return TRUE;
}

/* NULL if it cannot be read. */
static Source *
source_open (const char *index_path)
{
  Source *source = g_new0 (Source, 1);
  source->file = vc_pack_file_open (index_path);
  if (source->file != NULL && read_places (source))
    return source;
  source_free (source);
  return NULL;
}

typedef struct
{
  const VcHttpSink *sink;
  VcSha1 *sha1;
  GByteArray *pending;
  GHashTable *ids, *written;
} Output;

static gboolean
flush (Output *output, GError **error)
{
  GByteArray *pending = output->pending;
  vc_sha1_add (output->sha1, pending->data, pending->len);
  gboolean fine = output->sink->write (pending->data, pending->len, output->sink->data, error);
  g_byte_array_set_size (pending, 0);
  return fine;
}

static gboolean
put (Output *output, const guint8 *bytes, gsize size, GError **error)
{
  for (gsize done = 0; done < size; done += FLUSH_BYTES)
    {
      g_byte_array_append (output->pending, bytes + done, (guint) MIN (size - done, FLUSH_BYTES));
      if (output->pending->len >= FLUSH_BYTES && !flush (output, error))
        return FALSE;
    }
  return TRUE;
}

static void
put_header (Output *output, git_object_t type, gsize size)
{
  guint8 byte = (guint8) ((guint) type << 4 | (size & 0x0f));
  for (size >>= 4; size > 0; size >>= 7)
    {
      g_byte_array_append (output->pending, &(guint8){ byte | 0x80 }, 1);
      byte = size & 0x7f;
    }
  g_byte_array_append (output->pending, &byte, 1);
}

/* The object that the delta @entry starts from, or NULL. */
static const git_oid *
base_of (const Source *source, const VcPacked *entry)
{
  if (entry->type == GIT_OBJECT_REF_DELTA)
    return (const git_oid *) entry->base_id;
  const Place *base = bsearch (&(Place){ entry->base_offset, NULL }, source->places,
                               source->file->count, sizeof (Place), compare_places);
  return base != NULL ? base->id : NULL;
}

static gboolean
put_whole (Output *output, VcGitStore *store, const git_oid *id, GError **error)
{
  git_object_t type;
  g_autoptr (GBytes) data = NULL;
  if (!vc_git_store_read (store, id, &type, &data, error))
    return FALSE;
  if (data == NULL)
    return vc_fail (error, VC_ERROR_MISSING, "object %s is missing", vc_oid_text (id).text);
  gsize size;
  const guint8 *bytes = g_bytes_get_data (data, &size);
  uLongf packed_size = compressBound (size);
  g_autofree guint8 *packed = g_malloc (packed_size);
  compress (packed, &packed_size, bytes, size);
  put_header (output, type, size);
  return put (output, packed, packed_size, error);
}

/* Each object comes from the first pack that has it. Its base is then in that pack or an earlier
 * one, so the deltas cannot make a circle. */
static gboolean
copy_from (Output *output, Source *source, VcGitStore *store, GError **error)
{
  for (const Place *place = source->places; place < source->places + source->file->count; place++)
    {
      if (!g_hash_table_contains (output->ids, place->id)
          || !g_hash_table_add (output->written, (gpointer) place->id))
        continue;
      VcPacked entry;
      if (!vc_packed_at (&source->file->bytes, place->offset, &entry)
          || entry.data_offset > place[1].offset)
        return vc_pack_fail (error);
      gboolean is_delta = entry.type == GIT_OBJECT_OFS_DELTA || entry.type == GIT_OBJECT_REF_DELTA;
      const git_oid *base = is_delta ? base_of (source, &entry) : NULL;
      if (is_delta && (base == NULL || !g_hash_table_contains (output->ids, base)))
        {
          if (!put_whole (output, store, place->id, error))
            return FALSE;
          continue;
        }
      put_header (output, is_delta ? GIT_OBJECT_REF_DELTA : entry.type, entry.size);
      if (is_delta)
        g_byte_array_append (output->pending, base->id, GIT_OID_RAWSZ);
      gsize size = place[1].offset - entry.data_offset;
      if (!put (output, source->file->bytes.data + entry.data_offset, size, error))
        return FALSE;
      vc_pack_note_read (&source->file->bytes, size);
    }
  return TRUE;
}

static gboolean
put_objects (Output *output, const GPtrArray *sources, VcGitStore *store, GError **error)
{
  const guint32 header[] = { GUINT32_TO_BE (2), GUINT32_TO_BE (g_hash_table_size (output->ids)) };
  g_byte_array_append (output->pending, (const guint8 *) "PACK", 4);
  g_byte_array_append (output->pending, (const guint8 *) header, sizeof header);
  for (guint i = 0; i < sources->len; i++)
    if (!copy_from (output, sources->pdata[i], store, error))
      return FALSE;
  GHashTableIter each;
  g_hash_table_iter_init (&each, output->ids);
  for (gpointer id; g_hash_table_iter_next (&each, &id, NULL);)
    if (!g_hash_table_contains (output->written, id) && !put_whole (output, store, id, error))
      return FALSE;
  return flush (output, error);
}

gboolean
vc_git_pack_write (VcGitStore *store, GHashTable *ids, const VcHttpSink *sink, GError **error)
{
  g_autoptr (GPtrArray) paths = vc_git_store_packs (store);
  g_autoptr (GPtrArray) sources = g_ptr_array_new_with_free_func (source_free);
  g_autoptr (GHashTable) all = g_hash_table_new (vc_oid_hash, vc_oid_equal);
  for (guint i = 0; i < paths->len; i++)
    {
      Source *source = source_open (paths->pdata[i]);
      /* With a list of objects, the store is asked for those that no readable pack has. */
      if (source == NULL && ids == NULL)
        return vc_fail (error, VC_ERROR_MISMATCH, "%s cannot be read", (char *) paths->pdata[i]);
      if (source != NULL)
        g_ptr_array_add (sources, source);
      for (guint k = 0; ids == NULL && k < source->file->count; k++)
        g_hash_table_add (all, (gpointer) source->places[k].id);
    }

  g_autoptr (GByteArray) pending = g_byte_array_new ();
  g_autoptr (GHashTable) written = g_hash_table_new (vc_oid_hash, vc_oid_equal);
  Output output = { sink, vc_sha1_new (), pending, ids != NULL ? ids : all, written };
  gboolean fine = put_objects (&output, sources, store, error);
  guint8 checksum[VC_SHA1_SIZE];
  vc_sha1_finish (output.sha1, checksum);
  return fine && sink->write (checksum, sizeof checksum, sink->data, error);
}
