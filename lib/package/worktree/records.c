#include "package/worktree/records.h"

#include "base/error.h"
#include "base/file.h"
#include "pin/files.h"

#include <stdatomic.h>
#include <string.h>

/* The number changes with a record's layout, so that releases can share a cache. */
#define INDEX_AREA "index-1"
#define ORIGIN_AREA "origin-2"
#define ORIGINAL_AREA "original-1"

/* These hold what a stamp of format 1 lacks. */
#define RECALLED_ORIGIN_AREA "origin-1"
#define STAND_IN_AREA "stand-in-1"

static VcDigest
index_key (const char *root, const VcStamp *stamp)
{
  g_autofree char *absolute = g_canonicalize_filename (root, NULL);
  const VcDigest parts[] = { vc_digest_of (absolute, strlen (absolute)), vc_stamp_origin (stamp),
                             stamp->steps, stamp->tree };
  return vc_digest_of (parts, sizeof parts);
}

static void
put (VcCache *cache, const char *area, VcDigest key, GByteArray *record)
{
  g_autoptr (GBytes) bytes = g_byte_array_free_to_bytes (record);
  vc_cache_put_record (cache, area, &key, bytes);
}

gboolean
vc_index_load (VcCache *cache, const char *root, const VcStamp *stamp, VcScan *index)
{
  VcDigest key = index_key (root, stamp);
  gsize offset = 0;
  g_autoptr (GBytes) record = vc_cache_get_own_record (cache, INDEX_AREA, &key);
  if (record != NULL && (index->files = vc_manifest_parse (record, &offset)) != NULL
      && (index->folders = vc_manifest_parse (record, &offset)) != NULL)
    return TRUE;
  vc_scan_clear (index);
  return FALSE;
}

void
vc_index_save (VcCache *cache, const char *root, const VcStamp *stamp, const VcScan *index)
{
  GByteArray *record = g_byte_array_new ();
  vc_manifest_write (index->files, record);
  vc_manifest_write (index->folders, record);
  put (cache, INDEX_AREA, index_key (root, stamp), record);
}

void
vc_index_retire (VcCache *cache, const char *root, const VcStamp *old, const VcStamp *stamp)
{
  if (old == NULL)
    return;
  VcDigest key = index_key (root, old);
  VcDigest current = index_key (root, stamp);
  g_autofree char *path = vc_cache_entry (cache, INDEX_AREA, &key);
  if (!vc_digest_equal (&key, &current))
    vc_remove_all (path, NULL);
}

static VcManifest *
load_origin (VcCache *cache, const char *area, const VcStamp *stamp)
{
  VcDigest key = vc_stamp_origin (stamp);
  gsize offset = 0;
  g_autoptr (GBytes) record = vc_cache_get_own_record (cache, area, &key);
  return record != NULL ? vc_manifest_parse (record, &offset) : NULL;
}

VcManifest *
vc_origin_files_load (VcCache *cache, const VcStamp *stamp)
{
  return load_origin (cache, ORIGIN_AREA, stamp);
}

void
vc_origin_files_save (VcCache *cache, const VcStamp *stamp, const VcManifest *files)
{
  GByteArray *record = g_byte_array_new ();
  vc_manifest_write (files, record);
  put (cache, ORIGIN_AREA, vc_stamp_origin (stamp), record);
}

void
vc_stamp_recall (VcCache *cache, VcStamp *stamp)
{
  if (stamp->format != 1 || stamp->from == VC_MADE_FROM_PIN || stamp->origin != NULL)
    return;
  stamp->origin = load_origin (cache, RECALLED_ORIGIN_AREA, stamp);
  g_autoptr (GBytes) path = vc_cache_get_own_record (cache, STAND_IN_AREA, &stamp->stand_in);
  if (path != NULL && stamp->stand_in_path == NULL)
    stamp->stand_in_path = g_strndup (g_bytes_get_data (path, NULL), g_bytes_get_size (path));
}

static void
save_original (VcCache *cache, GBytes *data)
{
  VcDigest key = vc_digest_of_bytes (data);
  g_autoptr (GBytes) kept = vc_cache_get_record (cache, ORIGINAL_AREA, &key);
  if (kept == NULL)
    vc_cache_put_record (cache, ORIGINAL_AREA, &key, data);
}

void
vc_originals_save (VcCache *cache, const GPtrArray *changes)
{
  for (guint i = 0; i < changes->len; i++)
    {
      const VcChange *change = changes->pdata[i];
      if (change->before != NULL)
        save_original (cache, change->before->data);
    }
}

typedef struct
{
  VcTree tree;
  VcCache *cache;
  VcPin *pin;
  VcManifest *files;
  GHashTable *contents;
  VcTree *folder, *origin;
  atomic_uint peeks;
} Vouched;

static gboolean
accept (const VcEntry *entry, GBytes *data, VcFile **file)
{
  if (data == NULL || g_bytes_get_size (data) != entry->size)
    return FALSE;
  VcDigest digest = vc_digest_of_bytes (data);
  if (vc_digest_equal (&digest, &entry->digest))
    *file = vc_file_new (entry->mode, g_bytes_ref (data));
  return *file != NULL;
}

static gboolean
read_kept (VcCache *cache, const VcEntry *entry, VcFile **file)
{
  g_autoptr (GBytes) kept = vc_cache_get_record (cache, ORIGINAL_AREA, &entry->digest);
  return accept (entry, kept, file);
}

static gboolean
read_peeked (const VcPin *pin, const VcEntry *entry, VcFile **file)
{
  g_autoptr (GBytes) peeked = vc_pin_peek (pin, entry->path, entry->size);
  if (accept (entry, peeked, file))
    save_original (pin->context->cache, peeked);
  return *file != NULL;
}

VcFile *
vc_original_at_hand (VcCache *cache, const VcPin *pin, const VcEntry *entry)
{
  VcFile *file = NULL;
  if (!read_kept (cache, entry, &file) && pin != NULL)
    read_peeked (pin, entry, &file);
  return file;
}

static gboolean
vouched_read (VcTree *tree, const char *path, VcFile **file, GError **error)
{
  Vouched *vouched = (Vouched *) tree;
  VcCache *cache = vouched->cache;
  const VcEntry *entry = vc_manifest_find (vouched->files, path);
  if (entry == NULL)
    return TRUE;

  g_autoptr (VcFile) found = NULL;
  if (accept (entry, vc_contents_find (vouched->contents, &entry->digest), file)
      || read_kept (cache, entry, file)
      || (vouched->folder != NULL && vc_tree_read (vouched->folder, path, &found, NULL)
          && found != NULL && accept (entry, found->data, file)))
    return TRUE;

  if (vouched->origin == NULL)
    {
      vc_error_set (error, VC_ERROR_MISSING, "the original of %s is no longer at hand", path);
      vc_error_hint (error, "give --source with what the tree was made from; or, for --in-place, "
                            "unpack the tree afresh");
      return FALSE;
    }
  if (vouched->pin != NULL && vouched->peeks++ < VC_MAX_PEEKS
      && read_peeked (vouched->pin, entry, file))
    return TRUE;
  g_clear_pointer (&found, vc_file_unref);
  if (!vc_tree_read (vouched->origin, path, &found, error))
    return FALSE;
  if (found == NULL || !accept (entry, found->data, file))
    return vc_fail (error, VC_ERROR_MISMATCH,
                    "%s has changed in the source since that was first read", path);
  save_original (cache, found->data);
  return TRUE;
}

static gboolean
vouched_list (VcTree *tree, const char *folder, GPtrArray *paths, G_GNUC_UNUSED GError **error)
{
  vc_manifest_list (((Vouched *) tree)->files, folder, paths);
  return TRUE;
}

static void
vouched_want (VcTree *tree, const char *pattern)
{
  const Vouched *vouched = (Vouched *) tree;
  if (vouched->origin != NULL)
    vc_tree_want (vouched->origin, pattern);
}

static void
vouched_clear (VcTree *tree)
{
  Vouched *vouched = (Vouched *) tree;
  g_clear_pointer (&vouched->pin, vc_pin_unref);
  vc_manifest_unref (vouched->files);
  g_clear_pointer (&vouched->contents, g_hash_table_unref);
  g_clear_pointer (&vouched->folder, vc_tree_unref);
  g_clear_pointer (&vouched->origin, vc_tree_unref);
}

VcTree *
vc_vouched_tree_new (VcCache *cache, VcPin *pin, VcManifest *files, GHashTable *contents,
                     VcTree *folder, VcTree *origin)
{
  static const VcTreeClass class = {
    .read = vouched_read, .list = vouched_list, .want = vouched_want, .clear = vouched_clear
  };
  Vouched *vouched = vc_tree_alloc (&class, sizeof (Vouched));
  vouched->cache = cache;
  vouched->pin = pin != NULL ? vc_pin_ref (pin) : NULL;
  vouched->files = vc_manifest_ref (files);
  vouched->contents = contents != NULL ? g_hash_table_ref (contents) : NULL;
  vouched->folder = folder != NULL ? vc_tree_ref (folder) : NULL;
  vouched->origin = origin != NULL ? vc_tree_ref (origin) : NULL;
  return &vouched->tree;
}
