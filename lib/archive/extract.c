#include "archive/extract.h"

#define EXTRACT_AREA "extract-1"
/* All paths, the empty folders, the `.git` folders; and the path, mode and content of some files.
 */
#define RECORD_TYPE "(aayaayaaya(ayuay))"

static VcDigest
key_of (const VcArchiveFile *archive)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  vc_hasher_add (hasher, &archive->sha256, sizeof archive->sha256);
  vc_hasher_add_text (hasher, archive->strip_prefix != NULL ? archive->strip_prefix : "/");
  vc_hasher_add_text (hasher, archive->name);
  /* Another release may read an archive differently. */
  vc_hasher_add_text (hasher, VC_VERSION);
  return vc_hasher_finish (hasher);
}

VcExtract *
vc_extract_load (VcCache *cache, const VcArchiveFile *archive)
{
  VcDigest key = key_of (archive);
  g_autoptr (GBytes) bytes = vc_cache_get_own_record (cache, EXTRACT_AREA, &key);
  if (bytes == NULL)
    return NULL;
  g_autoptr (GVariant) record
      = g_variant_ref_sink (g_variant_new_from_bytes (G_VARIANT_TYPE (RECORD_TYPE), bytes, FALSE));
  VcExtract *extract = g_new (VcExtract, 1);
  g_autofree const char **paths = NULL;
  g_autoptr (GVariantIter) files = NULL;
  g_variant_get (record, "(^a&ay^aay^aaya(ayuay))", &paths, &extract->empty, &extract->git, &files);

  extract->listing = vc_manifest_new ();
  for (const char **path = paths; *path != NULL; path++)
    vc_manifest_add (extract->listing, &(VcEntry){ .path = *path });
  vc_manifest_sort (extract->listing);
  extract->files
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) vc_file_unref);
  char *path;
  guint32 mode;
  GVariant *content;
  while (g_variant_iter_next (files, "(^ayu@ay)", &path, &mode, &content))
    {
      g_hash_table_insert (extract->files, path,
                           vc_file_new ((VcMode) mode, g_variant_get_data_as_bytes (content)));
      g_variant_unref (content);
    }
  return extract;
}

void
vc_extract_free (VcExtract *extract)
{
  vc_manifest_unref (extract->listing);
  g_strfreev (extract->empty);
  g_strfreev (extract->git);
  g_hash_table_unref (extract->files);
  g_free (extract);
}

void
vc_extract_list_hollows (const VcExtract *extract, VcHollow kind, GPtrArray *paths)
{
  char *const *path = kind == VC_HOLLOW_EMPTY ? extract->empty : extract->git;
  for (; kind != VC_HOLLOW_SUBMODULE && *path != NULL; path++)
    g_ptr_array_add (paths, g_strdup (*path));
}

/* Takes over @paths. */
static GVariant *
pack_paths (GPtrArray *paths)
{
  GVariant *packed = g_variant_new_bytestring_array ((const char **) paths->pdata, paths->len);
  g_ptr_array_unref (paths);
  return packed;
}

static GVariant *
pack_hollows (const VcMembers *members, VcHollow kind)
{
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  vc_members_list_hollows (members, kind, paths);
  return pack_paths (paths);
}

void
vc_extract_save (VcCache *cache, const VcArchiveFile *archive, GHashTable *files)
{
  g_auto (GVariantBuilder) packed = G_VARIANT_BUILDER_INIT (G_VARIANT_TYPE ("a(ayuay)"));
  gsize size = 0;
  GHashTableIter each;
  g_hash_table_iter_init (&each, files);
  for (gpointer path, value; g_hash_table_iter_next (&each, &path, &value);)
    {
      const VcFile *file = value;
      if ((size += g_bytes_get_size (file->data)) > VC_MAX_EXTRACT_BYTES)
        return;
      g_variant_builder_add (
          &packed, "(^ayu@ay)", path, (guint32) file->mode,
          g_variant_new_from_bytes (G_VARIANT_TYPE_BYTESTRING, file->data, TRUE));
    }
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  vc_members_list (archive->members, "", paths);
  g_autoptr (GVariant) record = g_variant_ref_sink (g_variant_new (
      "(@aay@aay@aay@a(ayuay))", pack_paths (paths),
      pack_hollows (archive->members, VC_HOLLOW_EMPTY),
      pack_hollows (archive->members, VC_HOLLOW_GIT), g_variant_builder_end (&packed)));
  g_autoptr (GBytes) bytes = g_variant_get_data_as_bytes (record);
  VcDigest key = key_of (archive);
  vc_cache_put_record (cache, EXTRACT_AREA, &key, bytes);
}
