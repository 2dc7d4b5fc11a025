#include "fetch/git-index.h"

#include "base/error.h"
#include "base/inflate.h"
#include "base/parallel.h"
#include "base/sha1.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum
{
  HEADER_SIZE = 12,
  SMALLEST_ENTRY = 9,
  RESIDENT_BYTES = 32 << 20,
};

typedef struct Entry Entry;
struct Entry
{
  gsize offset, data_offset, size; /* @size is that of the unpacked data, also for a delta */
  git_object_t type;
  guint32 crc;
  git_oid id;
  Entry *deltas, *next; /* those that name this one by offset; the next with the same base */
  atomic_bool claimed;
};

typedef struct
{
  const guint8 *data;
  gsize size; /* without the checksum */
  gboolean mapped;
  atomic_size_t touched;
  Entry *entries;
  guint count;
  GHashTable *deltas_by_id;

  pthread_mutex_t mutex; /* guards the reading position */
  gsize at;
  guint read;
} Pack;

static gboolean
fail_unsound (GError **error)
{
  return vc_fail (error, VC_ERROR_MISMATCH, "the pack is damaged");
}

/* Pages that were read count as our memory until we let go of them. */
static void
note_read (Pack *pack, gsize size)
{
  if (pack->mapped && atomic_fetch_add (&pack->touched, size) > RESIDENT_BYTES)
    {
      atomic_store (&pack->touched, 0);
      madvise ((void *) pack->data, pack->size, MADV_DONTNEED);
    }
}

/* Seven bits a byte, lowest first, going on from bit @shift of *@number. */
static gboolean
take_size (const guint8 **at, const guint8 *end, guint shift, gsize *number)
{
  do
    {
      if (*at == end || shift > 35)
        return FALSE;
      *number |= (gsize) (**at & 0x7f) << shift;
      shift += 7;
    }
  while (*(*at)++ & 0x80);
  return TRUE;
}

static guint8 *
allocate (gsize size, GError **error)
{
  if (size > VC_MAX_GIT_OBJECT_BYTES)
    return vc_fail_null (error, VC_ERROR_REFUSED, "a git object is past the limit of %d GB",
                         (int) (VC_MAX_GIT_OBJECT_BYTES >> 30));
  guint8 *data = g_try_malloc (size + 1);
  return data ? data : vc_fail_null (error, VC_ERROR_SYSTEM, "a git object does not fit in memory");
}

/* Sets *@end, unless it is NULL, to the offset after the entry. */
static GBytes *
unpack (Pack *pack, const Entry *entry, gsize *end, GError **error)
{
  g_autofree guint8 *data = allocate (entry->size, error);
  if (data == NULL)
    return NULL;
  gsize taken = vc_inflate (pack->data + entry->data_offset, pack->size - entry->data_offset, data,
                            entry->size);
  note_read (pack, taken);
  if (end != NULL)
    *end = entry->data_offset + taken;
  return taken > 0 || fail_unsound (error) ? g_bytes_new_take (g_steal_pointer (&data), entry->size)
                                           : NULL;
}

static int
compare_offsets (const void *offset, const void *entry)
{
  return (*(const gsize *) offset > ((const Entry *) entry)->offset)
         - (*(const gsize *) offset < ((const Entry *) entry)->offset);
}

static gboolean
link_by_offset (Pack *pack, Entry *entry, const guint8 **at, const guint8 *end)
{
  gsize distance = 0;
  for (gboolean more = TRUE; more; distance += more)
    {
      if (*at == end || distance > pack->size)
        return FALSE;
      distance = distance << 7 | (**at & 0x7f);
      more = (*(*at)++ & 0x80) != 0;
    }
  gsize offset = entry->offset - distance;
  Entry *base = bsearch (&offset, pack->entries, pack->read, sizeof (Entry), compare_offsets);
  if (base != NULL)
    {
      entry->next = base->deltas;
      base->deltas = entry;
    }
  return base != NULL;
}

static gboolean
read_header (Pack *pack, Entry *entry)
{
  const guint8 *at = pack->data + pack->at;
  const guint8 *end = pack->data + pack->size;
  if (at == end)
    return FALSE;
  entry->offset = pack->at;
  entry->type = *at >> 4 & 7;
  entry->size = *at & 0x0f;
  if (((*at++ & 0x80) && !take_size (&at, end, 4, &entry->size))
      || (entry->type == GIT_OBJECT_OFS_DELTA && !link_by_offset (pack, entry, &at, end)))
    return FALSE;
  if (entry->type == GIT_OBJECT_REF_DELTA)
    {
      if (end - at < GIT_OID_RAWSZ)
        return FALSE;
      entry->next = g_hash_table_lookup (pack->deltas_by_id, at);
      g_hash_table_insert (pack->deltas_by_id, (gpointer) at, entry);
      at += GIT_OID_RAWSZ;
    }
  entry->data_offset = (gsize) (at - pack->data);
  return entry->type != 0 && entry->type != 5;
}

static gboolean
is_delta (const Entry *entry)
{
  return entry->type >= GIT_OBJECT_OFS_DELTA;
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
 */
static gboolean
read_next (G_GNUC_UNUSED gsize index, gpointer data, GError **error)
{
  Pack *pack = data;
  pthread_mutex_lock (&pack->mutex);
  Entry *entry = &pack->entries[pack->read];
  g_autoptr (GBytes) content = read_header (pack, entry) || fail_unsound (error)
                                   ? unpack (pack, entry, &pack->at, error)
                                   : NULL;
  gsize end = pack->at;
  pack->read++;
  pthread_mutex_unlock (&pack->mutex);
  if (content == NULL)
    return FALSE;
  entry->crc = vc_crc32 (pack->data + entry->offset, end - entry->offset);
  return is_delta (entry) || identify (entry, entry->type, content, error);
}

/* The bytes of an operand are there only where a bit of the instruction says so. */
static gsize
take_operand (const guint8 **at, const guint8 *end, guint bits, guint count)
{
  gsize operand = 0;
  for (guint i = 0; i < count; i++)
    if ((bits >> i & 1) && *at < end)
      operand |= (gsize) * (*at)++ << 8 * i;
  return operand;
}

static GBytes *
apply_delta (GBytes *base, GBytes *delta, GError **error)
{
  gsize base_size, delta_size, claimed = 0, size = 0, made = 0;
  const guint8 *old = g_bytes_get_data (base, &base_size);
  const guint8 *at = g_bytes_get_data (delta, &delta_size);
  const guint8 *end = delta_size > 0 ? at + delta_size : at;
  gboolean sound
      = take_size (&at, end, 0, &claimed) && take_size (&at, end, 0, &size) && claimed == base_size;
  g_autofree guint8 *out = sound || fail_unsound (error) ? allocate (size, error) : NULL;
  if (out == NULL)
    return NULL;
  while (sound && at < end)
    {
      guint code = *at++;
      gboolean copies = (code & 0x80) != 0;
      gsize from = copies ? take_operand (&at, end, code, 4) : 0;
      gsize count = copies ? take_operand (&at, end, code >> 4, 3) : code;
      count = copies && count == 0 ? 0x10000 : count;
      sound = count > 0 && count <= size - made
              && from + count <= (copies ? base_size : (gsize) (end - at));
      if (sound)
        {
          memcpy (out + made, copies ? old + from : at, count);
          at += copies ? 0 : count;
          made += count;
        }
    }
  return (sound && made == size) || fail_unsound (error)
             ? g_bytes_new_take (g_steal_pointer (&out), size)
             : NULL;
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
  g_autoptr (GBytes) whole = unpack (pack, root, NULL, error);
  if (whole == NULL)
    return FALSE;
  add_pending (pack, stack, root, whole, 1);
  while (stack->len > 0)
    {
      Pending next = g_array_index (stack, Pending, stack->len - 1);
      g_autoptr (GBytes) delta = next.depth <= VC_MAX_GIT_DELTA_DEPTH || fail_unsound (error)
                                     ? unpack (pack, next.entry, NULL, error)
                                     : NULL;
      g_autoptr (GBytes) content = delta != NULL ? apply_delta (next.base, delta, error) : NULL;
      if (content == NULL || !identify (next.entry, root->type, content, error))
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
  for (gsize at = 0; at < pack->size; at += RESIDENT_BYTES)
    {
      vc_sha1_add (sha1, pack->data + at, MIN (pack->size - at, RESIDENT_BYTES));
      note_read (pack, RESIDENT_BYTES);
    }
  guint8 digest[VC_SHA1_SIZE];
  vc_sha1_finish (sha1, digest);
  return memcmp (digest, pack->data + pack->size, sizeof digest) == 0;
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
      = g_byte_array_append (g_byte_array_new (), (const guint8 *) "\377tOc\0\0\0\2", 8);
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
      put_number (out, entry->offset <= G_MAXINT32 ? entry->offset : 0x80000000U | large->len / 8);
      if (entry->offset > G_MAXINT32)
        g_byte_array_append (large, (const guint8 *) &(guint64){ GUINT64_TO_BE (entry->offset) },
                             8);
    }
  g_byte_array_append (out, large->data, large->len);
  g_byte_array_append (out, pack->data + pack->size, VC_SHA1_SIZE);

  VcSha1 *sha1 = vc_sha1_new ();
  vc_sha1_add (sha1, out->data, out->len);
  g_byte_array_set_size (out, out->len + VC_SHA1_SIZE);
  vc_sha1_finish (sha1, out->data + out->len - VC_SHA1_SIZE);
  return g_byte_array_free_to_bytes (out);
}

GBytes *
vc_git_index (GBytes *data, gboolean mapped, guint jobs, git_oid *checksum, GError **error)
{
  Pack pack = { .mapped = mapped, .mutex = PTHREAD_MUTEX_INITIALIZER, .at = HEADER_SIZE };
  pack.data = g_bytes_get_data (data, &pack.size);
  if (pack.size < HEADER_SIZE + VC_SHA1_SIZE || memcmp (pack.data, "PACK\0\0\0\2", 8) != 0)
    return vc_fail_null (error, VC_ERROR_MISMATCH, "what came is no pack");
  pack.size -= VC_SHA1_SIZE;
  memcpy (checksum->id, pack.data + pack.size, VC_SHA1_SIZE);
  memcpy (&pack.count, pack.data + 8, 4);
  pack.count = GUINT32_FROM_BE (pack.count);
  if (pack.count > pack.size / SMALLEST_ENTRY)
    return vc_fail_null (error, VC_ERROR_MISMATCH, "the pack is cut off");

  vc_libgit2_init ();
  g_autofree Entry *entries = g_new0 (Entry, pack.count + 1);
  g_autoptr (GHashTable) by_id = g_hash_table_new (vc_oid_hash, vc_oid_equal);
  pack.entries = entries;
  pack.deltas_by_id = by_id;
  if (!vc_parallel (pack.count, jobs, read_next, &pack, error)
      || !vc_parallel (pack.count, jobs, resolve_deltas, &pack, error))
    return NULL;
  return (pack.at == pack.size && has_its_checksum (&pack) && sort_entries (&pack))
                 || fail_unsound (error)
             ? write_index (&pack)
             : NULL;
}
