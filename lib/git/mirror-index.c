#include "git/mirror-index.h"

#include "base/error.h"
#include "base/file.h"
#include "base/json.h"
#include "base/text.h"
#include "base/url.h"
#include "git/mirror-recorded.h"
#include "git/mirror.h"
#include "store/mirror.h"

#include <pthread.h>
#include <string.h>

enum
{
  FORMAT = 1,
};

void
vc_git_mirror_entry_free (VcGitMirrorEntry *entry)
{
  g_free (entry->location);
  g_free (entry->revision);
  g_free (entry->ref);
  g_free (entry->lfs);
  g_free (entry->chosen);
  g_strfreev (entry->shallow);
  g_strfreev (entry->submodules);
  g_free (entry);
}

VcGitDepth
vc_git_mirror_entry_depth (const VcGitMirrorEntry *entry)
{
  return entry->depth == VC_GIT_CLONE && entry->shallow != NULL ? VC_GIT_COMMIT : entry->depth;
}

gboolean
vc_git_mirror_entry_holds (const VcGitMirrorEntry *entry, const VcCommitId *commit,
                           VcGitDepth depth)
{
  VcGitDepth held = depth == VC_GIT_CLONE ? entry->depth : vc_git_mirror_entry_depth (entry);
  if (!vc_git_depth_covers (held, depth))
    return FALSE;
  return strcmp (entry->commit.text, commit->text) == 0
         || strcmp (entry->tag.text, commit->text) == 0
         || (entry->is_recorded && vc_git_recorded_has (entry, commit));
}

/* The path follows the URL's, so that a submodule's relative URL also works in the mirror. It has
 * only characters that need no escaping in a URL, a shell or CMake. */
char *
vc_git_mirror_path (const char *location)
{
  g_autofree char *local = vc_url_local_path (location);
  g_autofree char *place
      = local != NULL ? g_strconcat ("local/", local, NULL) : g_strdup (location);
  char *host = vc_url_has_scheme (place) ? strstr (place, "://") + 3 : place;
  char *at = g_strrstr_len (host, (gssize) strcspn (host, "/"), "@");
  host = at != NULL ? at + 1 : host;
  if (local == NULL)
    host[strcspn (host, "?#")] = '\0';
  if (local == NULL && !vc_url_has_scheme (location) && strchr (host, ':') != NULL)
    *strchr (host, ':') = '/';

  GString *path = g_string_new (VC_GIT_MIRROR_FOLDER "/repos");
  g_auto (GStrv) parts = g_strsplit (host, "/", -1);
  for (char **part = parts; *part != NULL; part++)
    {
      if (**part == '\0' || strcmp (*part, ".git") == 0)
        continue;
      g_string_append_c (path, '/');
      for (const char *c = *part; *c != '\0'; c++)
        if (g_ascii_isalnum (*c) || *c == '-' || *c == '_' || (*c == '.' && c > *part))
          g_string_append_c (path, *c);
        else
          g_string_append_printf (path, "~%02x", (guchar) *c);
    }
  return g_string_free (g_string_append (path, g_str_has_suffix (path->str, ".git") ? "" : ".git"),
                        FALSE);
}

char *
vc_git_mirror_entry_folder (const VcGitMirrorEntry *entry, const char *mirror)
{
  if (entry->depth != VC_GIT_CLONE)
    return vc_mirror_locate (mirror, VC_GIT_MIRROR_FOLDER "/packs");
  g_autofree char *repository = vc_git_mirror_path (entry->location);
  g_autofree char *path = g_strconcat (repository, "/objects/pack", NULL);
  return vc_mirror_locate (mirror, path);
}

char *
vc_git_describe (const char *location, const char *revision, VcGitDepth depth)
{
  g_autofree char *shown = vc_url_redact (location);
  return g_strdup_printf ("%s at %s (%s)", shown, revision, vc_git_depth_name (depth));
}

gboolean
vc_git_mirror_entry_verify (const VcGitMirrorEntry *entry, const char *folder, GError **error)
{
  g_autofree char *place = vc_git_mirror_entry_folder (entry, folder);
  return vc_git_pack_verify (&entry->pack, place, error);
}

VcGitMirrorIndex *
vc_git_mirror_index_new (const char *mirror)
{
  VcGitMirrorIndex *index = g_new0 (VcGitMirrorIndex, 1);
  index->mirror = g_strdup (mirror);
  index->list = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_git_mirror_entry_free);
  pthread_mutex_init (&index->mutex, NULL);
  index->pack_indexes
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_bytes_unref);
  return index;
}

void
vc_git_mirror_index_free (VcGitMirrorIndex *index)
{
  g_hash_table_unref (index->pack_indexes);
  pthread_mutex_destroy (&index->mutex);
  g_ptr_array_unref (index->list);
  g_free (index->mirror);
  g_free (index);
}

/* Each item starts with a commit. */
static gboolean
parse_commits (const json_t *array, GStrv *list)
{
  if (array == NULL)
    return TRUE;
  *list = g_new0 (char *, json_array_size (array) + 1);
  for (gsize i = 0; i < json_array_size (array); i++)
    {
      const char *text = json_string_value (json_array_get (array, i));
      if (text == NULL || strspn (text, "0123456789abcdef") != GIT_OID_HEXSZ)
        return FALSE;
      (*list)[i] = g_strdup (text);
    }
  return json_is_array (array);
}

static VcGitMirrorEntry *
parse_pin (const json_t *object)
{
  g_autoptr (VcGitMirrorEntry) entry = g_new0 (VcGitMirrorEntry, 1);
  const char *commit = vc_json_get_text (object, "commit");
  entry->location = g_strdup (vc_json_get_text (object, "location"));
  entry->revision = g_strdup (vc_json_get_text (object, "revision"));
  entry->ref = g_strdup (vc_json_get_text (object, "ref"));
  entry->lfs = g_strdup (vc_json_get_text (object, "lfs"));
  entry->chosen = g_strdup (vc_json_get_text (object, "chosen"));
  entry->is_recorded = json_is_true (json_object_get (object, "recorded"));
  const char *tag = vc_json_get_text (object, "tag");
  gboolean valid = entry->location != NULL && entry->revision != NULL && entry->ref != NULL
                   && (tag == NULL || vc_commit_id_parse (tag, &entry->tag)) && commit != NULL
                   && vc_commit_id_parse (commit, &entry->commit)
                   && vc_git_depth_parse (vc_json_get_text (object, "depth"), &entry->depth)
                   && vc_git_pack_parse (vc_json_get_text (object, "pack"),
                                         vc_json_get_text (object, "digest"), &entry->pack)
                   && parse_commits (json_object_get (object, "shallow"), &entry->shallow)
                   && parse_commits (json_object_get (object, "submodules"), &entry->submodules);
  return valid ? g_steal_pointer (&entry) : NULL;
}

gboolean
vc_git_mirror_index_parse (VcGitMirrorIndex *index, GBytes *text, GError **error)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  g_autoptr (json_t) root = json_loadb (data, size, 0, NULL);
  g_autofree char *name = vc_url_redact (index->mirror);
  json_int_t format = json_integer_value (json_object_get (root, "format"));
  if (format > FORMAT)
    return vc_fail (error, VC_ERROR_INVALID, "the mirror %s needs a later vendorctl", name);

  const json_t *list = json_object_get (root, "pins");
  gboolean valid = format == FORMAT && json_is_array (list);
  for (gsize i = 0; valid && i < json_array_size (list); i++)
    {
      VcGitMirrorEntry *entry = parse_pin (json_array_get (list, i));
      if (!(valid = entry != NULL))
        break;
      entry->index = index;
      g_ptr_array_add (index->list, entry);
    }
  return valid
         || vc_fail (error, VC_ERROR_MISMATCH,
                     "%s/" VC_GIT_MIRROR_FOLDER "/" VC_GIT_MIRROR_INDEX " is damaged", name);
}

char *
vc_git_mirror_index_print (const VcGitMirrorIndex *index)
{
  json_t *list = json_array ();
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      json_array_append_new (
          list,
          json_pack ("{so so so ss ss ss ss so* so* so* so* ss* so*}", "location",
                     vc_json_text (entry->location), "revision", vc_json_text (entry->revision),
                     "ref", vc_json_text (entry->ref), "commit", entry->commit.text, "depth",
                     vc_git_depth_name (entry->depth), "pack", entry->pack.name, "digest",
                     vc_digest_hex (&entry->pack.digest).text, "shallow",
                     entry->shallow != NULL ? vc_json_texts (entry->shallow, -1) : NULL,
                     "submodules",
                     entry->submodules != NULL ? vc_json_texts (entry->submodules, -1) : NULL,
                     "chosen", entry->chosen != NULL ? vc_json_text (entry->chosen) : NULL, "lfs",
                     entry->lfs != NULL ? vc_json_text (entry->lfs) : NULL, "tag",
                     *entry->tag.text != '\0' ? entry->tag.text : NULL, "recorded",
                     entry->is_recorded ? json_true () : NULL));
    }
  g_autoptr (json_t) root = json_pack ("{si so}", "format", FORMAT, "pins", list);
  return vc_json_dump (root);
}

gboolean
vc_git_mirror_index_get (const VcGitMirrorIndex *index, VcFetcher *fetcher, const char *path,
                         GBytes **text, GError **error)
{
  g_autofree char *place = vc_mirror_locate (index->mirror, path);
  g_auto (VcHttpAnswer) answer = { 0 };
  g_autoptr (GError) fault = NULL;
  *text = vc_url_has_scheme (place)
              ? vc_http_read (vc_fetcher_http (fetcher),
                              &(VcHttpRequest){ .url = place, .to_mirror = TRUE, .decode = TRUE },
                              VC_MAX_MIRROR_INDEX_BYTES, &answer, &fault)
              : vc_read_file (place, &fault);
  if (*text != NULL
      || (vc_url_has_scheme (place) ? answer.absent : fault->code == VC_ERROR_INVALID))
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&fault));
  return FALSE;
}

VcGitMirrorIndex *
vc_git_mirror_index_read (VcFetcher *fetcher, const char *mirror, GError **error)
{
  g_autofree char *local = vc_url_local_path (mirror);
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_new (local != NULL ? local : mirror);
  index->fetcher = fetcher;
  g_autoptr (GBytes) text = NULL;
  return vc_git_mirror_index_get (index, fetcher, VC_GIT_MIRROR_FOLDER "/" VC_GIT_MIRROR_INDEX,
                                  &text, error)
                 && (text == NULL || vc_git_mirror_index_parse (index, text, error))
             ? g_steal_pointer (&index)
             : NULL;
}

typedef struct
{
  pthread_mutex_t mutex;
  VcGitMirrorIndex *index; /* NULL until it is read */
} Shared;

static void
free_shared (gpointer data)
{
  Shared *shared = data;
  g_clear_pointer (&shared->index, vc_git_mirror_index_free);
  pthread_mutex_destroy (&shared->mutex);
  g_free (shared);
}

/* To ask a recorded entry for a commit may take a download, which a declared one can spare. */
static int
compare_recorded (gconstpointer a, gconstpointer b)
{
  return (*(VcGitMirrorEntry *const *) a)->is_recorded
         - (*(VcGitMirrorEntry *const *) b)->is_recorded;
}

static VcGitMirrorIndex *
read_shared (VcFetcher *fetcher, const char *mirror)
{
  g_autofree char *location = vc_fetcher_rewrite (fetcher, mirror);
  g_autoptr (GError) fault = NULL;
  VcGitMirrorIndex *index = vc_git_mirror_index_read (fetcher, location, &fault);
  if (index == NULL)
    {
      vc_say (vc_fetcher_settings (fetcher)->progress, VC_SAY_NOTICE, "%s", vc_error_text (fault));
      return vc_git_mirror_index_new (location);
    }
  g_ptr_array_sort (index->list, compare_recorded);
  return index;
}

const VcGitMirrorIndex *
vc_git_mirror_index_of (VcFetcher *fetcher, const char *mirror)
{
  g_autofree char *key = g_strconcat ("git-pins ", mirror, NULL);
  Shared *shared = g_new0 (Shared, 1);
  pthread_mutex_init (&shared->mutex, NULL);
  shared = vc_fetcher_share (fetcher, key, shared, free_shared);

  pthread_mutex_lock (&shared->mutex);
  if (shared->index == NULL)
    shared->index = read_shared (fetcher, mirror);
  pthread_mutex_unlock (&shared->mutex);
  return shared->index;
}

gboolean
vc_git_mirror_entry_is_from (const VcGitMirrorEntry *entry, const char *location)
{
  g_autofree char *own = vc_git_mirror_path (entry->location);
  g_autofree char *other = vc_git_mirror_path (location);
  return strcmp (own, other) == 0;
}

gboolean
vc_git_mirror_entry_is_short_id (const VcGitMirrorEntry *entry)
{
  return *entry->ref == '\0'
         && g_ascii_strncasecmp (entry->commit.text, entry->revision, strlen (entry->revision))
                == 0;
}

const VcGitMirrorEntry *
vc_git_mirror_index_resolve (const VcGitMirrorIndex *index, const char *location,
                             const char *revision)
{
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      if (strcmp (entry->revision, revision) == 0
          && (vc_git_mirror_entry_is_short_id (entry)
              || vc_git_mirror_entry_is_from (entry, location)))
        return entry;
    }
  return NULL;
}
