#include "store/mirror.h"

#include "base/error.h"
#include "base/integrity.h"
#include "base/json.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"

#include <string.h>

enum
{
  /* An index has the second only if it needs it, so that older releases can read the rest. */
  FIRST_FORMAT = 1,
  FORMAT = 2,
  LONGEST_NAME = 255,
  SLUG_DIGITS = 16,
};

static const char *const user_names[] = {
  [VC_FOR_RECIPE] = "recipe", [VC_FOR_BAZEL] = "bazel", [VC_FOR_CMAKE] = "cmake",
  [VC_FOR_PIP] = "pip",       [VC_FOR_GO] = "go",       [VC_FOR_OTHER] = "other",
};

static void
free_file (gpointer data)
{
  VcMirrorFile *file = data;
  g_free (file->name);
  g_strfreev (file->urls);
  g_free (file->integrity);
  g_free (file->path);
  g_free (file->registry);
  g_free (file);
}

VcMirrorIndex *
vc_mirror_index_new (void)
{
  VcMirrorIndex *index = g_new (VcMirrorIndex, 1);
  index->files = g_ptr_array_new_with_free_func (free_file);
  index->clonable = g_ptr_array_new_with_free_func (g_free);
  index->registries = g_ptr_array_new_with_free_func (g_free);
  index->recordings = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_recording_free);
  index->lookup
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  return index;
}

void
vc_mirror_index_free (VcMirrorIndex *index)
{
  g_hash_table_unref (index->lookup);
  g_ptr_array_unref (index->clonable);
  g_ptr_array_unref (index->registries);
  g_ptr_array_unref (index->recordings);
  g_ptr_array_unref (index->files);
  g_free (index);
}

const GPtrArray *
vc_mirror_index_files_with (const VcMirrorIndex *index, const char *text)
{
  const GPtrArray *files = g_hash_table_lookup (index->lookup, text);
  return files != NULL && files->len > 0 ? files : NULL;
}

void
vc_mirror_index_collect_recorded (const VcMirrorIndex *index, const char *text, GHashTable *set)
{
  const GPtrArray *files = vc_mirror_index_files_with (index, text);
  for (guint i = 0; files != NULL && i < files->len; i++)
    if (((const VcMirrorFile *) files->pdata[i])->is_recorded)
      g_hash_table_add (set, files->pdata[i]);
}

/* What tells one declaration from another. With no hash of its own, its content may change. */
static char *
identity (const VcMirrorFile *file)
{
  g_autofree char *urls = g_strjoinv ("\n", file->urls);
  const VcHex hex = vc_digest_hex (&file->sha256);
  const char *hash = file->integrity != NULL ? file->integrity : file->pinned ? hex.text : "";
  /* A recorded file is served by its URL alone, so it has one entry whoever asks. */
  return g_strjoin ("\n", "", file->is_recorded ? "recorded" : user_names[file->user], hash, urls,
                    NULL);
}

const VcMirrorFile *
vc_mirror_index_find (const VcMirrorIndex *index, const VcMirrorFile *file)
{
  g_autofree char *key = identity (file);
  const GPtrArray *files = vc_mirror_index_files_with (index, key);
  return files != NULL ? files->pdata[0] : NULL;
}

static GPtrArray *
list_under (VcMirrorIndex *index, const char *text)
{
  GPtrArray *files = g_hash_table_lookup (index->lookup, text);
  if (files == NULL)
    g_hash_table_insert (index->lookup, g_strdup (text), files = g_ptr_array_new ());
  return files;
}

gboolean
vc_mirror_file_is_vague (const VcMirrorFile *file)
{
  return strstr (file->urls[0], "=REDACTED") != NULL;
}

/* Bazel looks for the last part of the first URL, undecoded. */
char *
vc_mirror_content_path (const VcMirrorFile *file)
{
  g_autofree char *name = vc_url_file_name (file->urls[0]);
  gboolean usable = strlen (name) <= LONGEST_NAME && name[strspn (name, "./")] != '\0';
  return g_strjoin ("/", VC_MIRROR_FILES, vc_digest_hex (&file->sha256).text,
                    usable ? name : "download", NULL);
}

const VcMirrorFile *
vc_mirror_index_add (VcMirrorIndex *index, const VcMirrorFile *file)
{
  g_autofree char *key = identity (file);
  GPtrArray *same = list_under (index, key);
  VcMirrorFile *entry = same->len > 0 ? same->pdata[0] : NULL;
  if (entry != NULL)
    g_ptr_array_remove (list_under (index, vc_digest_hex (&entry->sha256).text), entry);
  else
    {
      entry = g_memdup2 (file, sizeof *file);
      entry->name = g_strdup (file->name);
      entry->urls = g_strdupv (file->urls);
      entry->integrity = g_strdup (file->integrity);
      entry->path = entry->registry = NULL;
      g_ptr_array_add (index->files, entry);
      g_ptr_array_add (same, entry);
      for (char **url = entry->urls; *url != NULL; url++)
        g_ptr_array_add (list_under (index, *url), entry);
      if (entry->integrity != NULL)
        g_ptr_array_add (list_under (index, entry->integrity), entry);
    }
  if (entry->registry == NULL)
    entry->registry = g_strdup (file->registry);
  if (entry->user == VC_FOR_OTHER)
    entry->user = file->user;
  entry->sha256 = file->sha256;
  entry->size = file->size;
  g_free (entry->path);
  entry->path = vc_mirror_content_path (entry);
  g_ptr_array_add (list_under (index, vc_digest_hex (&entry->sha256).text), entry);
  return entry;
}

const VcMirrorFile *
vc_mirror_index_latest (const VcMirrorIndex *index, const char *url)
{
  g_autofree char *shown = vc_url_redact (url);
  const GPtrArray *files = vc_mirror_index_files_with (index, shown);
  const VcMirrorFile *found = NULL;
  for (guint i = 0; files != NULL && i < files->len; i++)
    if (found == NULL || !found->is_recorded)
      found = files->pdata[i];
  return found;
}

GPtrArray *
vc_mirror_index_registries (const VcMirrorIndex *index, VcMirrorUser user)
{
  GPtrArray *registries = g_ptr_array_new ();
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      if (file->registry != NULL && (file->user == VC_FOR_GO) == (user == VC_FOR_GO)
          && !g_ptr_array_find_with_equal_func (registries, file->registry, g_str_equal, NULL))
        g_ptr_array_add (registries, file->registry);
    }
  return registries;
}

void
vc_mirror_merge_registries (GPtrArray *registries, const GPtrArray *more)
{
  for (guint i = 0; i < more->len; i++)
    {
      g_autofree char *shown = vc_url_redact (more->pdata[i]);
      if (!g_ptr_array_find_with_equal_func (registries, shown, g_str_equal, NULL))
        g_ptr_array_add (registries, g_steal_pointer (&shown));
    }
}

const VcRecording *
vc_mirror_index_recording (const VcMirrorIndex *index, const char *name)
{
  for (guint i = 0; i < index->recordings->len; i++)
    if (strcmp (((const VcRecording *) index->recordings->pdata[i])->name, name) == 0)
      return index->recordings->pdata[i];
  return NULL;
}

void
vc_mirror_index_put_recording (VcMirrorIndex *index, VcRecording *recording)
{
  g_ptr_array_remove (index->recordings,
                      (gpointer) vc_mirror_index_recording (index, recording->name));
  g_ptr_array_add (index->recordings, recording);
}

void
vc_mirror_index_copy_recording (VcMirrorIndex *index, const VcRecording *recording)
{
  g_autoptr (json_t) json = vc_recording_print (recording);
  vc_mirror_index_put_recording (index, vc_recording_parse (json));
}

char *
vc_mirror_registry_path (const char *url)
{
  VcDigest digest = vc_digest_of (url, strlen (url));
  return g_strdup_printf (VC_MIRROR_REGISTRIES "/%.*s", SLUG_DIGITS, vc_digest_hex (&digest).text);
}

char *
vc_mirror_registry_file_path (const VcMirrorFile *file)
{
  if (file->registry == NULL || !g_str_has_prefix (file->urls[0], file->registry))
    return NULL;
  const char *rest = file->urls[0] + strlen (file->registry);
  g_autofree char *clean = vc_path_clean (rest + strspn (rest, "/"), NULL);
  g_autofree char *folder = vc_mirror_registry_path (file->registry);
  return clean != NULL && *clean != '\0' ? vc_path_join (folder, clean) : NULL;
}

static void
free_place (gpointer place)
{
  g_free (((VcMirrorPlace *) place)->path);
  g_free (place);
}

GPtrArray *
vc_mirror_index_places (const VcMirrorIndex *index)
{
  GPtrArray *places = g_ptr_array_new_with_free_func (free_place);
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      char *paths[] = { g_strdup (file->path), vc_mirror_registry_file_path (file) };
      for (gsize k = 0; k < G_N_ELEMENTS (paths); k++)
        if (paths[k] == NULL || g_hash_table_contains (seen, paths[k]))
          g_free (paths[k]);
        else
          {
            g_hash_table_add (seen, paths[k]);
            g_ptr_array_add (
                places, g_memdup2 (&(VcMirrorPlace){ paths[k], file }, sizeof (VcMirrorPlace)));
          }
    }
  return places;
}

char *
vc_mirror_locate (const char *location, const char *path)
{
  g_autofree char *escaped
      = vc_url_has_scheme (location) ? g_uri_escape_string (path, "/", FALSE) : g_strdup (path);
  return g_strconcat (location, g_str_has_suffix (location, "/") ? "" : "/", escaped, NULL);
}

/* Borrows the strings. NULL unless @array is an array of strings. */
static char **
borrow_texts (const json_t *array)
{
  g_autofree char **texts = g_new0 (char *, json_array_size (array) + 1);
  for (gsize i = 0; i < json_array_size (array); i++)
    if ((texts[i] = (char *) json_string_value (json_array_get (array, i))) == NULL)
      return NULL;
  return json_is_array (array) ? g_steal_pointer (&texts) : NULL;
}

/* Paths are worked out again and never taken from the index, so none can lead out of the mirror. */
static gboolean
read_file_entry (VcMirrorIndex *index, json_t *json)
{
  VcMirrorFile file = { 0 };
  const char *user = NULL, *sha256 = NULL;
  json_t *urls = NULL;
  json_int_t size = 0;
  if (json_unpack (json, "{s:s, s:s, s:o, s:s, s:I, s:b, s?s, s?s, s?b}", "name", &file.name, "for",
                   &user, "urls", &urls, "sha256", &sha256, "size", &size, "pinned", &file.pinned,
                   "integrity", &file.integrity, "registry", &file.registry, "recorded",
                   &file.is_recorded)
      != 0)
    return FALSE;
  while (file.user < VC_MIRROR_USERS && strcmp (user_names[file.user], user) != 0)
    file.user++;
  g_autofree char **texts = borrow_texts (urls);
  file.urls = texts;
  file.size = (guint64) size;
  return file.user < VC_MIRROR_USERS && texts != NULL && *texts != NULL && size >= 0
         && vc_digest_parse (sha256, &file.sha256)
         && (file.integrity == NULL || vc_integrity_is_valid (file.integrity))
         && vc_mirror_index_add (index, &file) != NULL;
}

VcMirrorIndex *
vc_mirror_index_parse (GBytes *text, const char *name, GError **error)
{
  gsize size, start;
  const char *data = vc_text_of (text, &size);
  if (!vc_text_start (text, name, &start, error))
    return NULL;
  json_error_t fault;
  g_autoptr (json_t) root = json_loadb (data + start, size - start, 0, &fault);
  if (root == NULL)
    return vc_fail_at_null (error, VC_ERROR_MISMATCH, name, fault.line, "the index is damaged: %s",
                            fault.text);
  json_int_t format = json_integer_value (json_object_get (root, "format"));
  if (format > FORMAT)
    {
      vc_error_set (error, VC_ERROR_INVALID,
                    "%s has format %" JSON_INTEGER_FORMAT ", and this vendorctl reads up to %d",
                    name, format, FORMAT);
      vc_error_hint (error, "use a newer vendorctl");
      return NULL;
    }

  const json_t *files = json_object_get (root, "files");
  g_autofree char **clonable = borrow_texts (json_object_get (root, "clonable"));
  if (format < FIRST_FORMAT || !json_is_array (files) || clonable == NULL)
    return vc_fail_null (error, VC_ERROR_MISMATCH,
                         "%s: the index is damaged: it needs format, files and clonable", name);
  g_autoptr (VcMirrorIndex) index = vc_mirror_index_new ();
  for (char **url = clonable; *url != NULL; url++)
    g_ptr_array_add (index->clonable, g_strdup (*url));
  for (gsize i = 0; i < json_array_size (files); i++)
    if (!read_file_entry (index, json_array_get (files, i)))
      return vc_fail_null (error, VC_ERROR_MISMATCH, "%s: the index is damaged at file %zu", name,
                           i + 1);
  g_autofree char **registries = borrow_texts (json_object_get (root, "registries"));
  for (char **url = registries; url != NULL && *url != NULL; url++)
    g_ptr_array_add (index->registries, g_strdup (*url));
  const json_t *recordings = json_object_get (root, "recordings");
  for (gsize i = 0; i < json_array_size (recordings); i++)
    {
      VcRecording *recording = vc_recording_parse (json_array_get (recordings, i));
      if (recording == NULL)
        return vc_fail_null (error, VC_ERROR_MISMATCH, "%s: the index is damaged at recording %zu",
                             name, i + 1);
      vc_mirror_index_put_recording (index, recording);
    }
  return g_steal_pointer (&index);
}

GBytes *
vc_mirror_index_print (const VcMirrorIndex *index)
{
  json_t *files = json_array ();
  int format = index->recordings->len > 0 ? FORMAT : FIRST_FORMAT;
  for (guint i = 0; i < index->files->len; i++)
    {
      const VcMirrorFile *file = index->files->pdata[i];
      if (file->is_recorded)
        format = FORMAT;
      json_array_append_new (
          files,
          json_pack ("{s:o, s:s, s:o, s:s, s:I, s:b, s:s*, s:s*, s:o*, s:o}", "name",
                     vc_json_text (file->name), "for", user_names[file->user], "urls",
                     vc_json_texts (file->urls, -1), "sha256", vc_digest_hex (&file->sha256).text,
                     "size", (json_int_t) file->size, "pinned", file->pinned, "integrity",
                     file->integrity, "registry", file->registry, "recorded",
                     file->is_recorded ? json_true () : NULL, "path", vc_json_text (file->path)));
    }
  g_autoptr (json_t) root
      = json_pack ("{s:i, s:o, s:o}", "format", format, "files", files, "clonable",
                   vc_json_texts ((char **) index->clonable->pdata, index->clonable->len));
  if (index->registries->len > 0)
    json_object_set_new (
        root, "registries",
        vc_json_texts ((char **) index->registries->pdata, index->registries->len));
  g_autoptr (json_t) recordings = json_array ();
  for (guint i = 0; i < index->recordings->len; i++)
    json_array_append_new (recordings, vc_recording_print (index->recordings->pdata[i]));
  if (index->recordings->len > 0)
    json_object_set (root, "recordings", recordings);
  char *text = vc_json_dump (root);
  return g_bytes_new_take (text, strlen (text));
}
