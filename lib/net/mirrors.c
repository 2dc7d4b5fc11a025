#include "net/mirrors.h"

#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "net/forge.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>

typedef struct
{
  char *location;       /* rewritten */
  VcMirrorIndex *index; /* NULL for a plain folder */
  GError *error;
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
find_by_url (const VcMirrorIndex *index, char *const *urls)
{
  const VcMirrorFile *found = NULL;
  for (; *urls != NULL; urls++)
    {
      g_autofree char *url = vc_url_redact (*urls);
      const GPtrArray *files = vc_mirror_index_files_with (index, url);
      for (guint i = 0; files != NULL && i < files->len; i++)
        if (found == NULL || found->pinned)
          found = files->pdata[i];
    }
  return found;
}

static gboolean
is_doubtful (const VcMirrorFile *file, const VcDownload *download)
{
  if (download->pinned || download->integrity != NULL)
    return !came_from (file, download->urls);
  return vc_mirror_file_is_vague (file);
}

static const VcMirrorFile *
find_listed (const VcMirrorIndex *index, const VcDownload *download)
{
  if (!download->pinned && download->integrity == NULL)
    return find_by_url (index, download->urls);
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
guess_by_name (GPtrArray *candidates, const Mirror *mirror, const VcDownload *download)
{
  gboolean local = !vc_url_has_scheme (mirror->location);
  const VcMirrorCopy guess = { .sha256 = download->sha256 };
  for (char **url = download->urls; *url != NULL; url++)
    {
      g_autofree char *name = vc_url_file_name (*url);
      g_autofree char *decoded = g_uri_unescape_string (name, "/");
      if (local || mirror->index == NULL)
        propose (candidates, mirror, decoded != NULL ? decoded : name, guess);
      g_autofree char *saved = saved_name (*url, name);
      if (saved != NULL && (local || mirror->index == NULL))
        propose (candidates, mirror, saved, guess);
      if (!local)
        continue;
      propose (candidates, mirror, name, guess);
      /* A run that was killed may have stored it without getting to the index. */
      g_autofree char *stored
          = g_strjoin ("/", VC_MIRROR_FILES, vc_digest_hex (&guess.sha256).text, name, NULL);
      if (download->pinned)
        propose (candidates, mirror, stored, guess);
    }
}

/* The mirror may have been filled when the URL was pinned by another kind of hash. */
static void
guess_by_url (GPtrArray *candidates, const Mirror *mirror, const VcDownload *download)
{
  if (mirror->index == NULL || download->pinned)
    return;
  const VcMirrorFile *file = find_by_url (mirror->index, download->urls);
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
      const Mirror *mirror = &g_array_index (opened, Mirror, i);
      const VcMirrorFile *file
          = mirror->index != NULL ? find_listed (mirror->index, download) : NULL;
      if (file != NULL)
        propose (
            candidates, mirror, file->path,
            (VcMirrorCopy){ NULL, file->sha256, TRUE, is_doubtful (file, download), file->urls });
      else if (g_error_matches (mirror->error, VC_ERROR, VC_ERROR_MISSING))
        g_string_append_printf (notes, "\n  %s", vc_error_text (mirror->error));
      else if (download->pinned || download->integrity != NULL)
        {
          guess_by_url (candidates, mirror, download);
          guess_by_name (candidates, mirror, download);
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
