#include "net/mirrors.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "net/forge.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

enum
{
  MOST_LISTED_FILES = 500000,
};

typedef struct
{
  char *location;       /* rewritten */
  VcMirrorIndex *index; /* NULL for a plain folder */
  GError *error;
  GHashTable *below; /* see list_below; NULL until it is needed */
} Mirror;

struct VcMirrors
{
  VcFetcher *fetcher;
  pthread_mutex_t mutex;
  GArray *opened; /* Mirrors */
};

char *
vc_mirror_resolve (VcFetcher *fetcher, const char *location)
{
  g_autofree char *rewritten = vc_fetcher_rewrite (fetcher, location);
  if (!vc_url_has_scheme (rewritten))
    return g_canonicalize_filename (rewritten, NULL);
  g_autofree char *path = vc_url_local_path (rewritten);
  return path != NULL ? g_canonicalize_filename (path, NULL) : g_steal_pointer (&rewritten);
}

static GBytes *
read_local_index (const char *path, gboolean *absent, GError **error)
{
  struct stat status = { 0 };
  *absent = stat (path, &status) != 0 && (errno == ENOENT || errno == ENOTDIR);
  if (status.st_size > VC_MAX_MIRROR_INDEX_BYTES)
    return vc_fail_null (error, VC_ERROR_REFUSED, "%s is larger than the limit of %d MiB", path,
                         VC_MAX_MIRROR_INDEX_BYTES >> 20);
  return vc_read_file (path, error);
}

gboolean
vc_mirror_read_index (VcFetcher *fetcher, const char *location, VcMirrorIndex **index,
                      GError **error)
{
  g_autofree char *place = vc_mirror_locate (location, VC_MIRROR_INDEX);
  g_auto (VcHttpAnswer) answer = { 0 };
  g_autoptr (GError) failure = NULL;
  g_autoptr (GBytes) text = vc_url_has_scheme (place)
                                ? vc_http_read (vc_fetcher_http (fetcher),
                                                &(VcHttpRequest){ .url = place, .to_mirror = TRUE },
                                                VC_MAX_MIRROR_INDEX_BYTES, &answer, &failure)
                                : read_local_index (place, &answer.absent, &failure);
  g_autofree char *shown = vc_url_redact (place);
  *index = text != NULL ? vc_mirror_index_parse (text, shown, &failure) : NULL;
  if (*index != NULL || answer.absent)
    return TRUE;
  /* A bucket that may not be listed answers so for what it lacks. */
  if (answer.status == 403)
    failure->code = VC_ERROR_SYSTEM;
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

VcMirrorIndex *
vc_mirror_require_index (VcFetcher *fetcher, const char *location, GError **error)
{
  VcMirrorIndex *index = NULL;
  g_autofree char *shown = vc_url_redact (location);
  if (vc_mirror_read_index (fetcher, location, &index, error) && index == NULL)
    {
      vc_error_set (
          error, g_file_test (location, G_FILE_TEST_IS_DIR) ? VC_ERROR_MISMATCH : VC_ERROR_INVALID,
          "%s is no mirror: it has no " VC_MIRROR_INDEX, shown);
      vc_error_hint (error, "`vendorctl mirror add` makes one");
    }
  return index;
}

static void
clear_mirror (gpointer data)
{
  Mirror *mirror = data;
  g_free (mirror->location);
  g_clear_pointer (&mirror->index, vc_mirror_index_free);
  g_clear_error (&mirror->error);
  g_clear_pointer (&mirror->below, g_hash_table_unref);
}

VcMirrors *
vc_mirrors_new (VcFetcher *fetcher)
{
  VcMirrors *mirrors = g_new0 (VcMirrors, 1);
  mirrors->fetcher = fetcher;
  pthread_mutex_init (&mirrors->mutex, NULL);
  return mirrors;
}

void
vc_mirrors_free (VcMirrors *mirrors)
{
  g_clear_pointer (&mirrors->opened, g_array_unref);
  pthread_mutex_destroy (&mirrors->mutex);
  g_free (mirrors);
}

static Mirror
open_mirror (VcFetcher *fetcher, const char *location)
{
  Mirror mirror = { .location = vc_mirror_resolve (fetcher, location) };
  if (!vc_url_has_scheme (mirror.location) && !g_file_test (mirror.location, G_FILE_TEST_IS_DIR))
    vc_error_set (&mirror.error, VC_ERROR_MISSING, "%s is no folder", mirror.location);
  else
    vc_mirror_read_index (fetcher, mirror.location, &mirror.index, &mirror.error);
  if (mirror.error != NULL)
    vc_say (vc_fetcher_settings (fetcher)->progress, VC_SAY_NOTICE, "a mirror cannot be read: %s",
            vc_error_text (mirror.error));
  return mirror;
}

static const GArray *
open_all (VcMirrors *mirrors)
{
  pthread_mutex_lock (&mirrors->mutex);
  if (mirrors->opened == NULL)
    {
      mirrors->opened = g_array_new (FALSE, FALSE, sizeof (Mirror));
      g_array_set_clear_func (mirrors->opened, clear_mirror);
      char *const *location = vc_fetcher_settings (mirrors->fetcher)->mirrors;
      for (; location != NULL && *location != NULL; location++)
        {
          Mirror mirror = open_mirror (mirrors->fetcher, *location);
          g_array_append_val (mirrors->opened, mirror);
        }
    }
  pthread_mutex_unlock (&mirrors->mutex);
  return mirrors->opened;
}

static void
free_candidate (gpointer candidate)
{
  g_free (((VcMirrorCopy *) candidate)->location);
  g_free (candidate);
}

static void
propose (GPtrArray *candidates, const Mirror *mirror, const char *path, VcMirrorCopy candidate)
{
  candidate.location = vc_mirror_locate (mirror->location, path);
  gboolean known = FALSE;
  for (guint i = 0; i < candidates->len && !known; i++)
    known = strcmp (((VcMirrorCopy *) candidates->pdata[i])->location, candidate.location) == 0;
  if (known)
    g_free (candidate.location);
  else
    g_ptr_array_add (candidates, g_memdup2 (&candidate, sizeof candidate));
}

/* A local path differs from machine to machine, so there the file's name must do. */
static gboolean
came_from (const VcMirrorFile *file, char *const *urls)
{
  for (; *urls != NULL; urls++)
    {
      g_autofree char *url = vc_url_redact (*urls);
      g_autofree char *name = vc_url_file_name (url);
      g_autofree char *stored_name = vc_url_file_name (file->urls[0]);
      if (g_strv_contains ((const char *const *) file->urls, url)
          || ((*url == '/' || *file->urls[0] == '/') && strcmp (name, stored_name) == 0))
        return TRUE;
    }
  return FALSE;
}

/* What was first seen at the URL, else what a pinned declaration got from it. */
static const VcMirrorFile *
find_by_url (const VcMirrorIndex *index, const VcDownload *download)
{
  char *const *urls = download->urls;
  gboolean prefers_recorded = download->onlooker != NULL;
  const VcMirrorFile *found = NULL;
  for (; *urls != NULL; urls++)
    {
      g_autofree char *url = vc_url_redact (*urls);
      const GPtrArray *files = vc_mirror_index_files_with (index, url);
      for (guint i = 0; files != NULL && i < files->len; i++)
        if (found == NULL || found->pinned
            || (((const VcMirrorFile *) files->pdata[i])->is_recorded && prefers_recorded))
          found = files->pdata[i];
    }
  return found;
}

static gboolean
is_doubtful (const VcMirrorFile *file, const VcDownload *download)
{
  if (vc_download_has_hash (download))
    return !came_from (file, download->urls);
  return vc_mirror_file_is_vague (file);
}

static const VcMirrorFile *
find_listed (const VcMirrorIndex *index, const VcDownload *download)
{
  if (!vc_download_has_hash (download))
    return find_by_url (index, download);
  const GPtrArray *files = vc_mirror_index_files_with (
      index, download->pinned ? vc_digest_hex (&download->sha256).text : download->integrity);
  for (guint i = 0; files != NULL && i < files->len; i++)
    if (came_from (files->pdata[i], download->urls))
      return files->pdata[i];
  return files != NULL ? files->pdata[0] : NULL;
}

/* A forge tells browsers to save .../NAME/archive/v1.2.tar.gz as NAME-1.2.tar.gz. Else NULL. */
static char *
saved_name (const char *url, const char *name)
{
  g_autoptr (VcForgeUrl) forge = vc_forge_parse (url);
  if (forge == NULL || forge->release)
    return NULL;
  g_autofree char *project = g_path_get_basename (forge->project);
  return g_strconcat (project, "-", name + (name[0] == 'v' && g_ascii_isdigit (name[1])), NULL);
}

static void
list_under (GHashTable *table, const char *name, const char *path)
{
  if (!g_hash_table_contains (table, name))
    g_hash_table_insert (table, g_strdup (name), g_ptr_array_new_with_free_func (g_free));
  g_ptr_array_add (g_hash_table_lookup (table, name), g_strdup (path));
}

/* Maps the name of each file in a subfolder to its paths. One in a folder that is named for its
 * hash, as in Bazel's cache, is listed under that name too. Gives FALSE at the limit. */
static gboolean
list_below (const Mirror *mirror, const char *folder, guint *count)
{
  g_autofree char *place = vc_mirror_locate (mirror->location, folder);
  g_autoptr (GDir) names = g_dir_open (place, 0, NULL);
  for (const char *name; names != NULL && (name = g_dir_read_name (names)) != NULL;)
    {
      g_autofree char *path = vc_path_join (folder, name);
      g_autofree char *whole = g_build_filename (place, name, NULL);
      struct stat status;
      if (++*count > MOST_LISTED_FILES)
        return FALSE;
      if (strcmp (name, ".git") == 0 || lstat (whole, &status) != 0)
        continue;
      if (S_ISDIR (status.st_mode) && !list_below (mirror, path, count))
        return FALSE;
      if (S_ISDIR (status.st_mode) || *folder == '\0')
        continue;
      list_under (mirror->below, name, path);
      if (vc_text_is_hex (vc_path_name (folder), 64))
        list_under (mirror->below, vc_path_name (folder), path);
    }
  return TRUE;
}

static void
guess_below (VcMirrors *mirrors, GPtrArray *candidates, Mirror *mirror, const char *name,
             const VcDigest *sha256)
{
  pthread_mutex_lock (&mirrors->mutex);
  if (mirror->below == NULL)
    {
      mirror->below = g_hash_table_new_full (g_str_hash, g_str_equal, g_free,
                                             (GDestroyNotify) g_ptr_array_unref);
      if (!list_below (mirror, "", &(guint){ 0 }))
        vc_say (vc_fetcher_settings (mirrors->fetcher)->progress, VC_SAY_NOTICE,
                "%s has more than %d files, and only so many are looked at", mirror->location,
                MOST_LISTED_FILES);
    }
  pthread_mutex_unlock (&mirrors->mutex);
  const GPtrArray *paths = g_hash_table_lookup (mirror->below, name);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    propose (candidates, mirror, paths->pdata[i],
             (VcMirrorCopy){ .sha256 = *sha256, .is_namesake = TRUE });
}

static void
guess_by_name (VcMirrors *mirrors, GPtrArray *candidates, Mirror *mirror,
               const VcDownload *download)
{
  gboolean local = !vc_url_has_scheme (mirror->location);
  const VcMirrorCopy guess = { .sha256 = download->sha256 };
  const VcHex hash = vc_digest_hex (&guess.sha256);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  for (char **url = download->urls; *url != NULL && (local || mirror->index == NULL); url++)
    {
      g_autofree char *name = vc_url_file_name (*url);
      char *decoded = g_uri_unescape_string (name, "/");
      g_ptr_array_add (names, decoded != NULL ? decoded : g_strdup (name));
      char *saved = saved_name (*url, name);
      if (saved != NULL)
        g_ptr_array_add (names, saved);
      if (local)
        g_ptr_array_add (names, g_strdup (name));
      /* A run that was killed may have stored it without getting to the index. */
      if (local && download->pinned)
        g_ptr_array_add (names, g_strjoin ("/", VC_MIRROR_FILES, hash.text, name, NULL));
    }
  for (guint i = 0; i < names->len; i++)
    propose (candidates, mirror, names->pdata[i], guess);
  if (!local || mirror->index != NULL)
    return;
  g_ptr_array_insert (names, 0, g_strdup (hash.text));
  for (guint i = 0; i < names->len; i++)
    guess_below (mirrors, candidates, mirror, names->pdata[i], &guess.sha256);
}

/* The mirror may have been filled when the URL was pinned by another kind of hash. */
static void
guess_by_url (GPtrArray *candidates, const Mirror *mirror, const VcDownload *download)
{
  if (mirror->index == NULL || download->pinned)
    return;
  const VcMirrorFile *file = find_by_url (mirror->index, download);
  if (file != NULL && file->integrity == NULL)
    propose (candidates, mirror, file->path, (VcMirrorCopy){ 0 });
}

GPtrArray *
vc_mirrors_candidates (VcMirrors *mirrors, const VcDownload *download, GString *notes)
{
  GPtrArray *candidates = g_ptr_array_new_with_free_func (free_candidate);
  const GArray *opened = open_all (mirrors);
  for (guint i = 0; i < opened->len; i++)
    {
      Mirror *mirror = &g_array_index (opened, Mirror, i);
      const VcMirrorFile *file
          = mirror->index != NULL ? find_listed (mirror->index, download) : NULL;
      if (file != NULL)
        propose (candidates, mirror, file->path,
                 (VcMirrorCopy){ NULL, file->sha256, TRUE, is_doubtful (file, download), file->urls,
                                 FALSE });
      else if (g_error_matches (mirror->error, VC_ERROR, VC_ERROR_MISSING))
        g_string_append_printf (notes, "\n  %s", vc_error_text (mirror->error));
      else if (vc_download_has_hash (download))
        {
          guess_by_url (candidates, mirror, download);
          guess_by_name (mirrors, candidates, mirror, download);
        }
    }
  return candidates;
}

gboolean
vc_mirrors_cover (VcMirrors *mirrors, const char *url)
{
  g_autofree char *shown = vc_url_redact (url);
  const GArray *opened = open_all (mirrors);
  for (guint i = 0; i < opened->len; i++)
    {
      const VcMirrorIndex *index = g_array_index (opened, Mirror, i).index;
      for (guint k = 0; index != NULL && k < index->files->len; k++)
        {
          const char *registry = ((const VcMirrorFile *) index->files->pdata[k])->registry;
          if (registry != NULL && g_str_has_prefix (shown, registry))
            return TRUE;
        }
    }
  return FALSE;
}
