#include "tree/manifest.h"

#include "base/path.h"
#include "tree/overlay.h"

#include <string.h>

#define NANOSECONDS G_GINT64_CONSTANT (1000000000)

VcSeen
vc_seen_of (const struct stat *status)
{
  return (VcSeen){ status->st_ino, status->st_ctim.tv_sec * NANOSECONDS + status->st_ctim.tv_nsec };
}

void
vc_seen_settle (VcSeen *seen, gint64 now)
{
  /* Two ticks of the slowest kernel clock, or of a file system that counts whole seconds. */
  gint64 margin = seen->ctime % NANOSECONDS == 0 ? 2 * NANOSECONDS : NANOSECONDS / 50;
  if (seen->ctime > now * 1000 - margin)
    *seen = (VcSeen){ 0 };
}

VcEntry
vc_entry_of (const char *path, const VcFile *file)
{
  return (VcEntry){
    .path = path,
    .mode = file->mode,
    .size = g_bytes_get_size (file->data),
    .digest = vc_digest_of_bytes (file->data),
  };
}

gboolean
vc_entry_equal (const VcEntry *a, const VcEntry *b)
{
  if (a == NULL || b == NULL)
    return a == b;
  return a->mode == b->mode && vc_digest_equal (&a->digest, &b->digest);
}

static VcManifest *
new_with_room (guint count)
{
  VcManifest *manifest = g_atomic_rc_box_new0 (VcManifest);
  manifest->entries = g_array_sized_new (FALSE, FALSE, sizeof (VcEntry), count);
  manifest->paths = g_string_chunk_new (16384);
  return manifest;
}

VcManifest *
vc_manifest_new (void)
{
  return new_with_room (0);
}

VcManifest *
vc_manifest_new_like (VcManifest *lender)
{
  VcManifest *manifest = new_with_room (lender->entries->len);
  manifest->lender = vc_manifest_ref (lender);
  return manifest;
}

VcManifest *
vc_manifest_ref (VcManifest *manifest)
{
  return g_atomic_rc_box_acquire (manifest);
}

static void
clear_manifest (gpointer data)
{
  VcManifest *manifest = data;
  g_array_unref (manifest->entries);
  g_string_chunk_free (manifest->paths);
  g_bytes_unref (manifest->stored);
  g_clear_pointer (&manifest->lender, vc_manifest_unref);
}

void
vc_manifest_unref (VcManifest *manifest)
{
  g_atomic_rc_box_release_full (manifest, clear_manifest);
}

void
vc_manifest_add (VcManifest *manifest, const VcEntry *entry)
{
  VcEntry copy = *entry;
  copy.path = g_string_chunk_insert (manifest->paths, entry->path);
  g_array_append_val (manifest->entries, copy);
}

void
vc_manifest_borrow (VcManifest *manifest, const VcEntry *entry)
{
  g_array_append_vals (manifest->entries, entry, 1);
}

void
vc_manifest_sort (VcManifest *manifest)
{
  G_STATIC_ASSERT (G_STRUCT_OFFSET (VcEntry, path) == 0);
  g_array_sort (manifest->entries, vc_path_compare);
}

/* The index of the first entry that does not come before @path. */
static guint
lower_bound (const VcManifest *manifest, const char *path)
{
  guint low = 0;
  for (guint high = manifest->entries->len; low < high;)
    {
      guint middle = low + (high - low) / 2;
      if (strcmp (vc_manifest_at (manifest, middle)->path, path) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

VcEntry *
vc_manifest_find (const VcManifest *manifest, const char *path)
{
  guint index = lower_bound (manifest, path);
  if (index == manifest->entries->len || strcmp (vc_manifest_at (manifest, index)->path, path) != 0)
    return NULL;
  return vc_manifest_at (manifest, index);
}

guint
vc_manifest_below (const VcManifest *manifest, const char *folder, guint *first)
{
  *first = 0;
  if (*folder == '\0')
    return manifest->entries->len;
  g_autofree char *bound = g_strconcat (folder, "/", NULL);
  *first = lower_bound (manifest, bound);
  bound[strlen (folder)]++;
  return lower_bound (manifest, bound) - *first;
}

void
vc_manifest_list (const VcManifest *manifest, const char *folder, GPtrArray *paths)
{
  guint first;
  guint count = vc_manifest_below (manifest, folder, &first);
  for (guint i = first; i < first + count; i++)
    g_ptr_array_add (paths, g_strdup (vc_manifest_at (manifest, i)->path));
}

gboolean
vc_join_next (VcJoin *join)
{
  join->path = NULL;
  for (gsize i = 0; i < G_N_ELEMENTS (join->of); i++)
    {
      join->entry[i] = NULL;
      if (join->of[i] == NULL || join->next[i] == join->of[i]->entries->len)
        continue;
      VcEntry *entry = vc_manifest_at (join->of[i], join->next[i]);
      int order = -1;
      if (join->path != NULL)
        order = entry->path == join->path ? 0 : strcmp (entry->path, join->path);
      if (order < 0)
        {
          memset (join->entry, 0, sizeof join->entry);
          join->path = entry->path;
        }
      if (order <= 0)
        join->entry[i] = entry;
    }
  for (gsize i = 0; i < G_N_ELEMENTS (join->of); i++)
    join->next[i] += join->entry[i] != NULL;
  return join->path != NULL;
}

VcManifest *
vc_manifest_change (VcManifest *manifest, const GPtrArray *changes)
{
  g_autoptr (VcManifest) changed = vc_manifest_new ();
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      VcEntry entry = { .path = change->path, .mode = VC_MODE_OTHER };
      if (change->after != NULL)
        entry = vc_entry_of (change->path, change->after);
      vc_manifest_add (changed, &entry);
    }

  VcManifest *result = vc_manifest_new_like (manifest);
  for (VcJoin join = { .of = { manifest, changed } }; vc_join_next (&join);)
    if (join.entry[1] == NULL)
      vc_manifest_borrow (result, join.entry[0]);
    else if (join.entry[1]->mode != VC_MODE_OTHER)
      vc_manifest_add (result, join.entry[1]);
  return result;
}

VcDigest
vc_manifest_digest (const VcManifest *manifest, char *const *ignore)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  for (guint i = 0; i < manifest->entries->len; i++)
    {
      const VcEntry *entry = vc_manifest_at (manifest, i);
      if (entry->mode == VC_MODE_OTHER || vc_globs_match (ignore, entry->path))
        continue;
      const char *letter = entry->mode == VC_MODE_LINK ? "l" : "f";
      vc_hasher_add (hasher, entry->mode == VC_MODE_EXEC ? "x" : letter, 1);
      vc_hasher_add_text (hasher, entry->path);
      vc_hasher_add (hasher, &entry->digest, sizeof entry->digest);
    }
  return vc_hasher_finish (hasher);
}

/* Stored: the count, then for each entry this and its path with a NUL. All is little-endian. */
typedef struct
{
  guint64 mode, size, inode, ctime;
  VcDigest digest;
} Stored;

void
vc_manifest_write (const VcManifest *manifest, GByteArray *out)
{
  guint32 count = GUINT32_TO_LE (manifest->entries->len);
  g_byte_array_append (out, (const guint8 *) &count, sizeof count);
  for (guint i = 0; i < manifest->entries->len; i++)
    {
      const VcEntry *entry = vc_manifest_at (manifest, i);
      Stored stored
          = { GUINT64_TO_LE (entry->mode), GUINT64_TO_LE (entry->size),
              GUINT64_TO_LE (entry->seen.inode), GUINT64_TO_LE (entry->seen.ctime), entry->digest };
      g_byte_array_append (out, (const guint8 *) &stored, sizeof stored);
      g_byte_array_append (out, (const guint8 *) entry->path, (guint) strlen (entry->path) + 1);
    }
}

VcManifest *
vc_manifest_parse (GBytes *bytes, gsize *offset)
{
  gsize size;
  const char *data = g_bytes_get_data (bytes, &size);
  guint32 count;
  if (size < *offset + sizeof count)
    return NULL;
  memcpy (&count, data + *offset, sizeof count);
  count = GUINT32_FROM_LE (count);
  *offset += sizeof count;
  if (count > size / sizeof (Stored))
    return NULL;

  g_autoptr (VcManifest) manifest = vc_manifest_new ();
  manifest->stored = g_bytes_ref (bytes);
  g_array_set_size (manifest->entries, count);
  for (guint i = 0; i < count; i++)
    {
      Stored stored;
      if (size - *offset <= sizeof stored)
        return NULL;
      memcpy (&stored, data + *offset, sizeof stored);
      const char *path = data + *offset + sizeof stored;
      const char *end = memchr (path, '\0', (gsize) (data + size - path));
      if (end == NULL || !vc_path_is_valid (path)
          || (i > 0 && strcmp (vc_manifest_at (manifest, i - 1)->path, path) >= 0))
        return NULL;
      *vc_manifest_at (manifest, i) = (VcEntry){
        .path = path,
        .mode = (VcMode) GUINT64_FROM_LE (stored.mode),
        .size = GUINT64_FROM_LE (stored.size),
        .digest = stored.digest,
        .seen = { GUINT64_FROM_LE (stored.inode), (gint64) GUINT64_FROM_LE (stored.ctime) },
      };
      *offset = (gsize) (end + 1 - data);
    }
  return g_steal_pointer (&manifest);
}
