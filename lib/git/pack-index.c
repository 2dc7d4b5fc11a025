#include "git/pack-index.h"

#include "base/error.h"
#include "base/parallel.h"
#include "git/inflate.h"
#include "git/packed.h"
#include "git/sha1.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum
{
  HEADER_SIZE = 12,
  SMALLEST_ENTRY = 9,
  TURN_BYTES = 512 << 10,
};

typedef struct Entry Entry;
struct Entry
{
  VcPacked packed;
  guint32 crc;
  git_oid id;
  Entry *deltas, *next; /* those that name this one by offset; the next with the same base */
  atomic_bool claimed;
};

typedef struct
{
  VcPackBytes bytes;
  Entry *entries;
  guint count;
  GHashTable *deltas_by_id;

  pthread_mutex_t mutex; /* guards the reading position */
  gsize at;
  guint read;
} Pack;

static int
compare_offsets (const void *offset, const void *entry)
{
  return (*(const gsize *) offset > ((const Entry *) entry)->packed.offset)
         - (*(const gsize *) offset < ((const Entry *) entry)->packed.offset);
}

static gboolean
read_header (Pack *pack, Entry *entry)
{
  VcPacked *packed = &entry->packed;
  if (!vc_packed_at (&pack->bytes, pack->at, packed))
    return FALSE;
  if (packed->type == GIT_OBJECT_OFS_DELTA)
    {
      Entry *base = bsearch (&packed->base_offset, pack->entries, pack->read, sizeof (Entry),
                             compare_offsets);
      if (base == NULL)
        return FALSE;
      entry->next = base->deltas;
      base->deltas = entry;
    }
  else if (packed->type == GIT_OBJECT_REF_DELTA)
    {
      entry->next = g_hash_table_lookup (pack->deltas_by_id, packed->base_id);
      g_hash_table_insert (pack->deltas_by_id, (gpointer) packed->base_id, entry);
    }
  return TRUE;
}

static gboolean
is_delta (const Entry *entry)
{
  return entry->packed.type >= GIT_OBJECT_OFS_DELTA;
}

static gboolean
identify (Entry *entry, git_object_t type, GBytes *content, GError **error)
{
  gsize size;
  const void *data = g_bytes_get_data (content, &size);
  return git_odb_hash (&entry->id, size > 0 ? data : "", size, type) == 0
         || vc_fail (error, VC_ERROR_MISMATCH, "the pack has an object that was made to collide");
}

/* An entry's end shows only by unpacking it, so threads take turns at that, and hash side by side.
 * A turn covers about as many bytes as any other, which keeps them from waiting. */
static gboolean
read_next (G_GNUC_UNUSED gsize index, gpointer data, GError **error)
{
  Pack *pack = data;
  g_autoptr (GPtrArray) contents = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
  gboolean fine = TRUE;
  pthread_mutex_lock (&pack->mutex);
  Entry *first = &pack->entries[pack->read];
  for (gsize bytes = 0; fine && bytes < TURN_BYTES && pack->read < pack->count; pack->read++)
    {
      Entry *entry = &pack->entries[pack->read];
      GBytes *content = read_header (pack, entry) || vc_pack_fail (error)
                            ? vc_packed_inflate (&pack->bytes, &entry->packed, &pack->at, error)
                            : NULL;
      if ((fine = content != NULL))
        g_ptr_array_add (contents, content);
      bytes += entry->packed.size;
    }
  gsize end = pack->at;
  pthread_mutex_unlock (&pack->mutex);
  for (guint i = 0; fine && i < contents->len; i++)
    {
      Entry *entry = first + i;
      gsize next = i + 1 < contents->len ? entry[1].packed.offset : end;
      entry->crc = vc_crc32 (pack->bytes.data + entry->packed.offset, next - entry->packed.offset);
      fine = is_delta (entry) || identify (entry, entry->packed.type, contents->pdata[i], error);
    }
  return fine;
}

/* A delta that waits its turn. */
typedef struct
{
  Entry *entry;
  GBytes *base;
  guint depth;
} Pending;

static void
clear_pending (gpointer pending)
{
  g_bytes_unref (((Pending *) pending)->base);
}

static void
add_pending (Pack *pack, GArray *stack, const Entry *base, GBytes *content, guint depth)
{
  Entry *lists[] = { base->deltas, g_hash_table_lookup (pack->deltas_by_id, &base->id) };
  for (gsize i = 0; i < G_N_ELEMENTS (lists); i++)
    for (Entry *delta = lists[i]; delta != NULL; delta = delta->next)
      if (!atomic_exchange (&delta->claimed, TRUE))
        g_array_append_vals (stack, &(Pending){ delta, g_bytes_ref (content), depth }, 1);
}

static gboolean
resolve_deltas (gsize index, gpointer data, GError **error)
{
  Pack *pack = data;
  const Entry *root = &pack->entries[index];
  if (is_delta (root) || (!root->deltas && !g_hash_table_contains (pack->deltas_by_id, &root->id)))
    return TRUE;
  g_autoptr (GArray) stack = g_array_new (FALSE, FALSE, sizeof (Pending));
  g_array_set_clear_func (stack, clear_pending);
  g_autoptr (GBytes) whole = vc_packed_inflate (&pack->bytes, &root->packed, NULL, error);
  if (whole == NULL)
    return FALSE;
  add_pending (pack, stack, root, whole, 1);
  while (stack->len > 0)
    {
      Pending next = g_array_index (stack, Pending, stack->len - 1);
      g_autoptr (GBytes) delta
          = next.depth <= VC_MAX_GIT_DELTA_DEPTH || vc_pack_fail (error)
                ? vc_packed_inflate (&pack->bytes, &next.entry->packed, NULL, error)
                : NULL;
      g_autoptr (GBytes) content
          = delta != NULL ? vc_packed_apply_delta (next.base, delta, error) : NULL;
      if (content == NULL || !identify (next.entry, root->packed.type, content, error))
        return FALSE;
      g_array_remove_index (stack, stack->len - 1);
      add_pending (pack, stack, next.entry, content, next.depth + 1);
    }
  return TRUE;
}

static gboolean
has_its_checksum (Pack *pack)
{
  VcSha1 *sha1 = vc_sha1_new ();
  for (gsize at = 0; at < pack->bytes.size; at += VC_PACK_RESIDENT_BYTES)
    {
      vc_sha1_add (sha1, pack->bytes.data + at,
                   MIN (pack->bytes.size - at, VC_PACK_RESIDENT_BYTES));
      vc_pack_note_read (&pack->bytes, VC_PACK_RESIDENT_BYTES);
    }
  guint8 digest[VC_SHA1_SIZE];
  vc_sha1_finish (sha1, digest);
  return memcmp (digest, pack->bytes.data + pack->bytes.size, sizeof digest) == 0;
}

/* The checksum takes one thread a while, so the others resolve deltas meanwhile. */
static gboolean
check_or_resolve (gsize index, gpointer pack, GError **error)
{
  return index > 0 ? resolve_deltas (index - 1, pack, error)
                   : has_its_checksum (pack) || vc_pack_fail (error);
}

static int
compare_ids (const void *a, const void *b)
{
  return memcmp (&((const Entry *) a)->id, &((const Entry *) b)->id, sizeof (git_oid));
}

/* Sorts the entries by id. An object that comes twice could be a delta of itself. */
static gboolean
sort_entries (Pack *pack)
{
  qsort (pack->entries, pack->count, sizeof (Entry), compare_ids);
  for (const Entry *entry = pack->entries; entry < pack->entries + pack->count; entry++)
    if ((is_delta (entry) && !entry->claimed)
        || (entry > pack->entries && compare_ids (entry - 1, entry) == 0))
      return FALSE;
  return TRUE;
}

static void
put_number (GByteArray *out, gsize number)
{
  g_byte_array_append (out, (const guint8 *) &(guint32){ GUINT32_TO_BE ((guint32) number) }, 4);
}

static GBytes *
write_index (const Pack *pack)
{
  const Entry *end = pack->entries + pack->count;
  GByteArray *out
      = g_byte_array_append (g_byte_array_new (), (const guint8 *) VC_PACK_INDEX_HEADER, 8);
  for (guint first = 0, count = 0; first < 256; put_number (out, count), first++)
    while (count < pack->count && pack->entries[count].id.id[0] == first)
      count++;
  for (const Entry *entry = pack->entries; entry < end; entry++)
    g_byte_array_append (out, entry->id.id, GIT_OID_RAWSZ);
  for (const Entry *entry = pack->entries; entry < end; entry++)
    put_number (out, entry->crc);
  g_autoptr (GByteArray) large = g_byte_array_new ();
  for (const Entry *entry = pack->entries; entry < end; entry++)
    {
      put_number (out, entry->packed.offset <= G_MAXINT32 ? entry->packed.offset
                                                          : 0x80000000U | large->len / 8);
      if (entry->packed.offset > G_MAXINT32)
        g_byte_array_append (
            large, (const guint8 *) &(guint64){ GUINT64_TO_BE (entry->packed.offset) }, 8);
    }
  g_byte_array_append (out, large->data, large->len);
  g_byte_array_append (out, pack->bytes.data + pack->bytes.size, VC_SHA1_SIZE);

  VcSha1 *sha1 = vc_sha1_new ();
  vc_sha1_add (sha1, out->data, out->len);
  g_byte_array_set_size (out, out->len + VC_SHA1_SIZE);
  vc_sha1_finish (sha1, out->data + out->len - VC_SHA1_SIZE);
  return g_byte_array_free_to_bytes (out);
}

GBytes *
vc_git_index (GBytes *data, gboolean mapped, guint jobs, git_oid *checksum, GError **error)
{
  Pack pack = { .bytes.mapped = mapped, .mutex = PTHREAD_MUTEX_INITIALIZER, .at = HEADER_SIZE };
  pack.bytes.data = g_bytes_get_data (data, &pack.bytes.size);
  if (pack.bytes.size < HEADER_SIZE + VC_SHA1_SIZE
      || memcmp (pack.bytes.data, "PACK\0\0\0\2", 8) != 0)
    return vc_fail_null (error, VC_ERROR_MISMATCH, "what came is no pack");
  pack.bytes.size -= VC_SHA1_SIZE;
  memcpy (checksum->id, pack.bytes.data + pack.bytes.size, VC_SHA1_SIZE);
  memcpy (&pack.count, pack.bytes.data + 8, 4);
  pack.count = GUINT32_FROM_BE (pack.count);
  if (pack.count > pack.bytes.size / SMALLEST_ENTRY)
    return vc_fail_null (error, VC_ERROR_MISMATCH, "the pack is cut off");

  vc_libgit2_init ();
  g_autofree Entry *entries = g_new0 (Entry, pack.count + 1);
  g_autoptr (GHashTable) by_id = g_hash_table_new (vc_oid_hash, vc_oid_equal);
  pack.entries = entries;
  pack.deltas_by_id = by_id;
  if (!vc_parallel (pack.count, jobs, read_next, &pack, error)
      || !vc_parallel (pack.count + 1, jobs, check_or_resolve, &pack, error))
    return NULL;
  return (pack.at == pack.bytes.size && sort_entries (&pack)) || vc_pack_fail (error)
             ? write_index (&pack)
             : NULL;
}
