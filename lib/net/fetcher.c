#include "net/fetcher.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integrity.h"
#include "base/parallel.h"
#include "base/url.h"
#include "net/search.h"

#include <pthread.h>
#include <string.h>

typedef struct
{
  gpointer value;
  GDestroyNotify free_value;
} Shared;

struct VcFetcher
{
  VcFetchSettings settings;
  VcHttp *http;
  VcMirrors *mirrors;
  pthread_mutex_t mutex;
  GHashTable *shared;
  GHashTable *failed;   /* a VcDownload for each search that failed, so that it is not run again */
  GHashTable *checked;  /* the same for each that found the right `integrity`, or ran ahead */
  GHashTable *unproven; /* the hashes of the downloads that are */
};

static void
free_shared (gpointer data)
{
  Shared *shared = data;
  shared->free_value (shared->value);
  g_free (shared);
}

VcFetcher *
vc_fetcher_new (const VcFetchSettings *settings)
{
  VcFetcher *fetcher = g_new0 (VcFetcher, 1);
  fetcher->settings = *settings;
  fetcher->http = vc_http_new (settings->progress, settings->offline);
  fetcher->mirrors = vc_mirrors_new (fetcher);
  fetcher->shared = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_shared);
  fetcher->failed
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) vc_download_free);
  fetcher->checked
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) vc_download_free);
  fetcher->unproven = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  pthread_mutex_init (&fetcher->mutex, NULL);
  return fetcher;
}

void
vc_fetcher_free (VcFetcher *fetcher)
{
  g_hash_table_unref (fetcher->shared);
  g_hash_table_unref (fetcher->failed);
  g_hash_table_unref (fetcher->checked);
  g_hash_table_unref (fetcher->unproven);
  pthread_mutex_destroy (&fetcher->mutex);
  vc_mirrors_free (fetcher->mirrors);
  vc_http_free (fetcher->http);
  g_free (fetcher);
}

const VcFetchSettings *
vc_fetcher_settings (const VcFetcher *fetcher)
{
  return &fetcher->settings;
}

VcHttp *
vc_fetcher_http (const VcFetcher *fetcher)
{
  return fetcher->http;
}

guint
vc_fetcher_jobs (const VcFetcher *fetcher)
{
  return fetcher->settings.jobs != 0 ? fetcher->settings.jobs : VC_DOWNLOADS_AT_ONCE;
}

char *
vc_fetcher_rewrite (const VcFetcher *fetcher, const char *location)
{
  const char *replacement = "";
  gsize longest = 0;
  for (char *const *rule = fetcher->settings.rewrites; rule != NULL && *rule != NULL; rule++)
    {
      gsize length = strcspn (*rule, "=");
      if (length >= longest && strncmp (location, *rule, length) == 0)
        {
          longest = length;
          replacement = *rule + length + 1;
        }
    }
  return g_strconcat (replacement, location + longest, NULL);
}

char *
vc_fetcher_describe_stores (const VcFetcher *fetcher)
{
  GString *line = g_string_new ("searched: the cache ");
  g_string_append (line, vc_cache_path (fetcher->settings.cache));
  char *const *mirror = fetcher->settings.mirrors;
  if (mirror == NULL || *mirror == NULL)
    g_string_append (line, " (no mirror was given)");
  for (; mirror != NULL && *mirror != NULL; mirror++)
    {
      g_autofree char *shown = vc_url_redact (*mirror);
      g_string_append_printf (line, ", the mirror %s", shown);
    }
  return g_string_free (line, FALSE);
}

gpointer
vc_fetcher_share (VcFetcher *fetcher, const char *key, gpointer value, GDestroyNotify free_value)
{
  pthread_mutex_lock (&fetcher->mutex);
  const Shared *earlier = g_hash_table_lookup (fetcher->shared, key);
  if (earlier == NULL)
    g_hash_table_insert (fetcher->shared, g_strdup (key),
                         g_memdup2 (&(Shared){ value, free_value }, sizeof (Shared)));
  pthread_mutex_unlock (&fetcher->mutex);
  if (earlier == NULL)
    return value;
  free_value (value);
  return earlier->value;
}

VcDownload *
vc_download_new (const char *label, char *const *urls, const VcDigest *sha256)
{
  VcDownload *download = g_new0 (VcDownload, 1);
  download->label = g_strdup (label);
  download->urls = urls != NULL ? g_strdupv ((char **) urls) : g_new0 (char *, 1);
  download->pinned = sha256 != NULL;
  if (sha256 != NULL)
    download->sha256 = *sha256;
  return download;
}

static void
forget_outcome (VcDownload *download)
{
  g_clear_pointer (&download->path, g_free);
  g_clear_error (&download->error);
  download->absent = FALSE;
  download->unproven = FALSE;
}

void
vc_download_free (VcDownload *download)
{
  forget_outcome (download);
  g_free (download->label);
  g_free (download->upstream_git);
  g_free (download->upstream_ref);
  g_free (download->strip_prefix);
  vc_http_access_clear (&download->access);
  g_strfreev (download->urls);
  g_free (download->integrity);
  g_free (download);
}

void
vc_download_set_integrity (VcDownload *download, const char *integrity)
{
  if (integrity == NULL)
    return;
  if (vc_integrity_to_digest (integrity, &download->sha256))
    download->pinned = TRUE;
  else
    {
      g_free (download->integrity);
      download->integrity = g_strdup (integrity);
    }
}

char *
vc_download_key (const VcDownload *download)
{
  g_autofree char *urls = g_strjoinv ("\n", download->urls);
  return g_strjoin ("\n", download->pinned ? vc_digest_hex (&download->sha256).text : "", urls,
                    download->integrity, NULL);
}

static char *
hashes_of (const VcDownload *download)
{
  return g_strconcat (download->pinned ? vc_digest_hex (&download->sha256).text : "",
                      download->integrity, NULL);
}

gboolean
vc_fetcher_is_unproven (VcFetcher *fetcher, const VcDownload *download)
{
  g_autofree char *hashes = hashes_of (download);
  pthread_mutex_lock (&fetcher->mutex);
  gboolean unproven = g_hash_table_contains (fetcher->unproven, hashes);
  pthread_mutex_unlock (&fetcher->mutex);
  return unproven;
}

static void
copy_outcome (const VcDownload *from, VcDownload *to)
{
  to->error = from->error != NULL ? g_error_copy (from->error) : NULL;
  to->absent = from->absent;
  if (from->path == NULL)
    return;
  to->path = g_strdup (from->path);
  to->sha256 = from->sha256;
  to->unproven = from->unproven;
}

static void
record_outcome (GHashTable *records, const char *key, const VcDownload *download)
{
  VcDownload *record = vc_download_new (NULL, NULL, NULL);
  copy_outcome (download, record);
  g_hash_table_insert (records, g_strdup (key), record);
}

static void
search_once (VcFetcher *fetcher, VcDownload *download, VcFetchFlags flags)
{
  g_autofree char *content = vc_download_key (download);
  g_autofree char *key = g_strjoin ("\n", download->label, content, NULL);
  pthread_mutex_lock (&fetcher->mutex);
  const VcDownload *earlier = g_hash_table_lookup (fetcher->failed, key);
  /* The caller's SHA-256 will show that it is still the file whose other hashes were checked. A
   * file with no hash that was fetched ahead is not fetched again. */
  if (earlier == NULL && (flags == VC_FETCH_CALLER_VERIFIES || !vc_download_has_hash (download)))
    earlier = g_hash_table_lookup (fetcher->checked, key);
  if (earlier != NULL)
    copy_outcome (earlier, download);
  pthread_mutex_unlock (&fetcher->mutex);
  if (earlier != NULL)
    return;

  vc_search (fetcher, fetcher->mirrors, download, flags);
  pthread_mutex_lock (&fetcher->mutex);
  if (download->unproven)
    g_hash_table_add (fetcher->unproven, hashes_of (download));
  /* With an onlooker, it is a build that asks, and that may well ask again. */
  if (download->error != NULL && download->onlooker == NULL)
    record_outcome (fetcher->failed, key, download);
  else if (download->error == NULL && (download->integrity != NULL || (flags & VC_FETCH_AHEAD)))
    record_outcome (fetcher->checked, key, download);
  pthread_mutex_unlock (&fetcher->mutex);
}

typedef struct
{
  VcFetcher *fetcher;
  VcDownload *const *downloads;
  VcFetchFlags flags;
} Batch;

static gboolean
fetch_one (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Batch *batch = data;
  VcDownload *download = batch->downloads[index];
  forget_outcome (download);
  if (download->urls[0] == NULL)
    vc_error_set (&download->error, VC_ERROR_INVALID, "%s has no URL", download->label);
  else if (download->integrity != NULL && !vc_integrity_is_valid (download->integrity))
    vc_error_set (&download->error, VC_ERROR_INVALID, "%s: \"%s\" is no hash", download->label,
                  download->integrity);
  else
    search_once (batch->fetcher, download, batch->flags);
  VcFetchWatcher *watcher = batch->fetcher->settings.watcher;
  if (watcher != NULL)
    watcher->download (watcher, download);
  return TRUE;
}

gboolean
vc_fetch_all (VcFetcher *fetcher, VcDownload *const *downloads, gsize count, VcFetchFlags flags,
              GError **error)
{
  vc_parallel (count, vc_fetcher_jobs (fetcher), fetch_one, &(Batch){ fetcher, downloads, flags },
               NULL);

  GError *all = NULL;
  gboolean missing = FALSE, all_hashed = TRUE;
  for (gsize i = 0; i < count; i++)
    {
      const GError *failure = downloads[i]->error;
      if (failure == NULL)
        continue;
      vc_error_collect (&all, g_error_copy (failure));
      missing |= failure->code == VC_ERROR_MISSING;
      all_hashed &= vc_download_has_hash (downloads[i]);
      /* Any other failure is graver than a missing file. */
      if (all->code == VC_ERROR_MISSING)
        all->code = failure->code;
    }
  if (all == NULL)
    return TRUE;
  /* Only a hash can vouch for a file that is found by its name. */
  const char *plain_folder
      = "; a plain folder that holds the file under its URL's name will do too";
  if (missing && fetcher->settings.offline)
    vc_error_hint (&all,
                   "where there is a network, run this once without --offline, or fill a mirror "
                   "for --mirror with `vendorctl mirror add`%s",
                   all_hashed ? plain_folder : "");
  else if (missing)
    vc_error_hint (&all, "--mirror and --rewrite name other places to look");
  g_propagate_error (error, all);
  return FALSE;
}

GBytes *
vc_fetch_bytes (VcFetcher *fetcher, VcDownload *download, GError **error)
{
  if (!vc_fetch_all (fetcher, &download, 1, VC_FETCH_DEFAULT, error))
    return NULL;
  g_autoptr (GBytes) bytes = vc_read_file (download->path, error);
  if (bytes == NULL)
    return NULL;
  VcDigest sha256 = vc_digest_of_bytes (bytes);
  if (!vc_digest_equal (&sha256, &download->sha256))
    return vc_fail_null (error, VC_ERROR_MISMATCH, "%s changed while it was read", download->path);
  return g_steal_pointer (&bytes);
}
