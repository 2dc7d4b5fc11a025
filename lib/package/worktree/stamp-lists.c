/* The long parts of a stamp: the tree's files, how the origin differs from them, and contents. */
#include "package/worktree/stamp.h"

#include "base/json.h"
#include "base/path.h"

#include <string.h>

/* The mode of each letter. The last says that there is no file. */
static const char letters[] = "fxl-";
static const VcMode modes[] = { VC_MODE_FILE, VC_MODE_EXEC, VC_MODE_LINK, VC_MODE_OTHER };

GHashTable *
vc_contents_new (void)
{
  return g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref);
}

void
vc_contents_add (GHashTable *contents, GBytes *data)
{
  VcDigest digest = vc_digest_of_bytes (data);
  g_hash_table_insert (contents, g_strdup (vc_digest_hex (&digest).text), g_bytes_ref (data));
}

GBytes *
vc_contents_find (GHashTable *contents, const VcDigest *digest)
{
  return contents != NULL ? g_hash_table_lookup (contents, vc_digest_hex (digest).text) : NULL;
}

/* Starts an item of the array that @out ends in, up to its opening quote. */
static void
begin_item (GString *out)
{
  g_string_append (out, out->str[out->len - 1] == '[' ? "\n    \"" : ",\n    \"");
}

static void
write_entry (GString *out, const VcEntry *entry)
{
  gsize kind = 0;
  while (modes[kind] != entry->mode)
    kind++;
  char start[sizeof (VcHex) + 32];
  g_snprintf (start, sizeof start, "%c %s %" G_GUINT64_FORMAT " ", letters[kind],
              vc_digest_hex (&entry->digest).text, entry->size);
  begin_item (out);
  g_string_append (out, start);
  g_string_append_uri_escaped (out, entry->path, VC_STAMP_PLAIN, FALSE);
  g_string_append_c (out, '"');
}

static void
write_contents (GString *out, GHashTable *contents)
{
  g_autoptr (GList) digests = g_list_sort (g_hash_table_get_keys (contents), (GCompareFunc) strcmp);
  for (const GList *digest = digests; digest != NULL; digest = digest->next)
    {
      gsize size;
      const guchar *data = g_bytes_get_data (g_hash_table_lookup (contents, digest->data), &size);
      g_autofree char *encoded = g_base64_encode (data, size);
      begin_item (out);
      g_string_append_c (g_string_append (out, encoded), '"');
    }
}

void
vc_stamp_write_lists (const VcStamp *stamp, GString *out)
{
  if (stamp->files == NULL)
    return;
  g_string_append (out, ",\n  \"files\": [");
  for (guint i = 0; i < stamp->files->entries->len; i++)
    write_entry (out, vc_manifest_at (stamp->files, i));
  if (stamp->origin != NULL)
    {
      g_string_append (out, "\n  ],\n  \"before\": [");
      for (VcJoin join = { .of = { stamp->origin, stamp->files } }; vc_join_next (&join);)
        if (!vc_entry_equal (join.entry[0], join.entry[1]))
          write_entry (out,
                       join.entry[0] != NULL ? join.entry[0] : &(VcEntry){ .path = join.path });
    }
  if (stamp->contents != NULL)
    {
      g_string_append (out, "\n  ],\n  \"contents\": [");
      write_contents (out, stamp->contents);
    }
  g_string_append (out, "\n  ]");
}

/* Adds the entry that @line describes, if it is well formed and comes after those in @files. */
static gboolean
read_entry (const char *line, VcManifest *files)
{
  g_auto (GStrv) words = g_strsplit (line != NULL ? line : "", " ", 4);
  if (g_strv_length (words) != 4 || strlen (words[0]) != 1 || strchr (letters, *words[0]) == NULL)
    return FALSE;
  g_autofree char *path = g_uri_unescape_string (words[3], NULL);
  VcEntry entry = { .path = path, .mode = modes[strchr (letters, *words[0]) - letters] };
  guint count = files->entries->len;
  if (path == NULL || !vc_path_is_valid (path) || !vc_digest_parse (words[1], &entry.digest)
      || !g_ascii_string_to_unsigned (words[2], 10, 0, G_MAXUINT64, &entry.size, NULL)
      || (count > 0 && strcmp (vc_manifest_at (files, count - 1)->path, path) >= 0))
    return FALSE;
  vc_manifest_add (files, &entry);
  return TRUE;
}

static VcManifest *
read_entries (const json_t *lines)
{
  g_autoptr (VcManifest) files = vc_manifest_new ();
  for (gsize i = 0; i < json_array_size (lines); i++)
    if (!read_entry (json_string_value (json_array_get (lines, i)), files))
      return NULL;
  return json_is_array (lines) ? g_steal_pointer (&files) : NULL;
}

/* @files with the entries of @instead in the place of their own. @instead may be NULL. */
static VcManifest *
present_files (const VcManifest *files, const VcManifest *instead)
{
  VcManifest *present = vc_manifest_new ();
  for (VcJoin join = { .of = { files, instead } }; vc_join_next (&join);)
    {
      const VcEntry *entry = join.entry[join.entry[1] != NULL];
      if (entry->mode != VC_MODE_OTHER)
        vc_manifest_add (present, entry);
    }
  return present;
}

static GHashTable *
read_contents (const json_t *items)
{
  GHashTable *contents = vc_contents_new ();
  for (gsize i = 0; i < json_array_size (items); i++)
    {
      const char *encoded = json_string_value (json_array_get (items, i));
      gsize size = 0;
      guchar *decoded = g_base64_decode (encoded != NULL ? encoded : "", &size);
      /* As for every file that is read, a NUL follows the data. */
      char *text = g_realloc (decoded, size + 1);
      text[size] = '\0';
      g_autoptr (GBytes) data = g_bytes_new_take (text, size);
      vc_contents_add (contents, data);
    }
  return contents;
}

void
vc_stamp_read_lists (VcStamp *stamp)
{
  g_autoptr (GBytes) text = g_steal_pointer (&stamp->unread);
  if (text == NULL)
    return;
  g_autoptr (json_t) json
      = json_loadb (g_bytes_get_data (text, NULL), g_bytes_get_size (text), 0, NULL);
  g_autoptr (VcManifest) files = read_entries (json_object_get (json, "files"));
  if (files == NULL || !vc_stamp_describes (stamp, files))
    return;
  stamp->files = present_files (files, NULL);
  g_autoptr (VcManifest) before = read_entries (json_object_get (json, "before"));
  if (before != NULL)
    stamp->origin = present_files (files, before);
  if (json_object_get (json, "contents") != NULL)
    stamp->contents = read_contents (json_object_get (json, "contents"));
}
