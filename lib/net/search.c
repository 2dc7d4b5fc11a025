/* A hash alone does not show that a file is the one meant: people change a URL and forget its hash.
 * So the cache records what each URL gave, and content that is known only from other URLs comes
 * last, when no origin can be asked. */
#include "net/search.h"

#include "base/error.h"
#include "base/integrity.h"
#include "base/project.h"
#include "base/text.h"
#include "base/url.h"
#include "net/release-name.h"
#include "net/search-parts.h"
#include "net/transfer.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* For a URL and the hash that was asked of it: the SHA-256 of what it gave, or nothing for a 404.
 */
#define SEEN "urls"
/* The same for a URL that gave an archive with another hash. */
#define REFUTED "wrong-urls"
/* For a SHA-256: the file name in the last URL that gave it. */
#define NAMES "names"

static gboolean
is_over (const VcSearch *search)
{
  return search->download->path != NULL || search->download->error != NULL;
}

static gboolean
is_left_to_caller (const VcSearch *search)
{
  return (search->flags & VC_FETCH_CALLER_VERIFIES) != 0 && search->download->pinned;
}

static VcDigest
seen_key (const VcDownload *download, const char *url)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  /* Two URLs may differ only in a value that looks secret. Only a hash can make up for that. */
  g_autofree char *name = vc_download_has_hash (download) ? vc_url_redact (url) : g_strdup (url);
  vc_hasher_add_text (hasher, name);
  vc_hasher_add_text (hasher, download->pinned ? vc_digest_hex (&download->sha256).text
                                               : download->integrity);
  return vc_hasher_finish (hasher);
}

/* In place of a URL: the record then says under which SHA-256 the cache has a hash of another kind.
 */
#define ANY_URL ""

static void
remember (const VcSearch *search, const char *area, const char *url, const VcDigest *sha256)
{
  VcDigest key = seen_key (search->download, url);
  g_autoptr (GBytes) record = g_bytes_new (sha256, sha256 != NULL ? sizeof *sha256 : 0);
  vc_cache_put_record (search->settings->cache, area, &key, record);
  if (sha256 == NULL || search->download->pinned || !vc_download_has_hash (search->download))
    return;
  /* A dependency's `pin` goes into its build file as a SHA-256, and is then asked for by that. */
  key = seen_key (&(VcDownload){ .pinned = TRUE, .sha256 = *sha256 }, url);
  vc_cache_put_record (search->settings->cache, area, &key, record);
}

static void
remember_origin (const VcSearch *search, const char *url)
{
  const VcDigest *sha256 = &search->download->sha256;
  remember (search, SEEN, url, sha256);
  char *name = vc_url_file_name (url);
  g_autoptr (GBytes) record = g_bytes_new_take (name, strlen (name));
  vc_cache_put_record (search->settings->cache, NAMES, sha256, record);
}

/* Is content that came from @known another release than the download's URLs name? Then its hash
 * was most likely left behind when they changed. */
static gboolean
is_other_release (VcSearch *search, char *const *known)
{
  const char *found = NULL;
  for (char **url = search->download->urls; *url != NULL; url++)
    for (char *const *other = known; other != NULL && *other != NULL; other++)
      {
        g_autofree char *name = vc_url_file_name (*url);
        g_autofree char *other_name = vc_url_file_name (*other);
        if (strcmp (name, other_name) == 0)
          return FALSE;
        if (vc_names_other_release (*url, *other))
          found = *other;
      }
  if (found == NULL)
    return FALSE;
  g_autofree char *name = vc_url_file_name (found);
  if (!search->stale)
    g_string_append_printf (search->notes, "\n  its hash is that of %s", name);
  search->stale = TRUE;
  return TRUE;
}

/* How the file's hash differs from what is asked, or NULL. @expected may be NULL. */
static char *
find_fault (const VcDownload *download, const char *path, const VcDigest *sha256,
            const VcDigest *expected)
{
  if (expected != NULL && !vc_digest_equal (sha256, expected))
    return vc_describe_hashes (sha256, NULL);
  if (download->integrity == NULL)
    return NULL;
  g_autofree char *integrity = vc_integrity_of_file (download->integrity, path, NULL);
  if (g_strcmp0 (integrity, download->integrity) == 0)
    return NULL;
  return integrity != NULL ? vc_describe_hashes (NULL, integrity)
                           : g_strdup ("a hash of another kind");
}

/* Is @location a local file that the download itself names, outside the folders that are allowed?
 */
static gboolean
is_private (const VcSearch *search, const char *location)
{
  const VcFetchSettings *settings = search->settings;
  for (char **url = search->download->urls; *url != NULL; url++)
    {
      g_autofree char *path = vc_url_local_path (*url);
      if (g_strcmp0 (path, location) == 0)
        return !vc_cache_is_scratch (settings->cache, path)
               && !vc_folders_hold (settings->readable, path);
    }
  return FALSE;
}

/* Takes the file at @path, or says what it is instead. A @draft is moved into the cache. */
static gboolean
judge (VcSearch *search, const char *location, const char *path, const VcDigest *sha256,
       const VcDigest *expected, VcDraft *draft)
{
  VcDownload *download = search->download;
  g_autofree char *fault = find_fault (download, path, sha256, expected);
  if (fault == NULL)
    {
      download->sha256 = *sha256;
      download->path = draft == NULL
                           ? g_strdup (path)
                           : vc_cache_publish (search->settings->cache, path, VC_CACHE_DOWNLOADS,
                                               sha256, &download->error);
      search->published = draft != NULL && download->path != NULL;
      return TRUE;
    }
  if (is_private (search, location))
    {
      g_string_append_printf (search->notes,
                              "\n  %s has another hash; it lies outside the project, and only "
                              "--allow-read shows more",
                              location);
      return FALSE;
    }
  const VcExplainer *explainer = &search->settings->explainer;
  VcCame came = VC_CAME_OTHER;
  g_autofree char *kind
      = explainer->describe != NULL ? explainer->describe (path, &came) : g_strdup ("a file");
  g_autofree char *shown = vc_url_redact (location);
  g_string_append_printf (search->notes, "\n  %s gave %s\n    with %s", shown, kind, fault);
  if (came != VC_CAME_OTHER)
    {
      char **kept = came == VC_CAME_ARCHIVE ? &search->wrong_archive : &search->wrong_patch;
      g_free (*kept);
      *kept = draft != NULL ? g_steal_pointer (&draft->path) : g_strdup (path);
    }
  return FALSE;
}

typedef enum
{
  FOUND, /* or the search ended in an error */
  WRONG,
  ABSENT,
  FAILED,
} Outcome;

static Outcome
note_failure (VcSearch *search, GError *error, gboolean absent, gboolean quiet_if_absent)
{
  if (error->code == VC_ERROR_SYSTEM || error->code == VC_ERROR_REFUSED)
    {
      vc_error_within (&error, "%s", search->download->label);
      search->download->error = error;
      return FOUND;
    }
  if (!absent || !quiet_if_absent)
    g_string_append_printf (search->notes, "\n  %s", vc_error_text (error));
  g_error_free (error);
  return absent ? ABSENT : FAILED;
}

static Outcome
try_file (VcSearch *search, const char *path, const VcDigest *expected, gboolean guess)
{
  VcDownload *download = search->download;
  GError *error = NULL;
  struct stat status;
  gboolean readable = access (path, R_OK) == 0 && stat (path, &status) == 0;
  if (!readable || !S_ISREG (status.st_mode))
    {
      gboolean absent = readable || errno == ENOENT || errno == ENOTDIR || errno == ENAMETOOLONG;
      vc_error_set (&error, VC_ERROR_MISSING, "%s: %s", path,
                    readable ? "it is not a file" : strerror (errno));
      return note_failure (search, error, absent, guess);
    }
  if (is_left_to_caller (search) && download->integrity == NULL)
    {
      download->path = g_strdup (path);
      return FOUND;
    }

  g_auto (VcDraft) draft = { 0 };
  gboolean keep = (search->flags & VC_FETCH_KEEP) != 0;
  if (keep ? (draft.path = vc_cache_scratch (search->settings->cache, &error)) == NULL
                 || !vc_copy_hashed (path, draft.path, &draft.sha256, &error)
           : !vc_digest_of_file (path, &draft.sha256, &error))
    return note_failure (search, error, FALSE, FALSE);
  return judge (search, path, keep ? draft.path : path, &draft.sha256, expected,
                keep ? &draft : NULL)
             ? FOUND
             : WRONG;
}

static void
try_cache_entry (VcSearch *search, const VcDigest *sha256)
{
  VcDownload *download = search->download;
  g_autofree char *path = vc_cache_entry (search->settings->cache, VC_CACHE_DOWNLOADS, sha256);
  if (access (path, R_OK) != 0)
    return;
  VcDigest found = *sha256;
  gboolean trusted = is_left_to_caller (search);
  g_autofree char *fault = trusted || vc_digest_of_file (path, &found, NULL)
                               ? find_fault (download, path, &found, sha256)
                               : g_strdup ("no content");
  if (fault == NULL)
    {
      download->sha256 = found;
      download->path = g_steal_pointer (&path);
    }
  else if (!vc_digest_equal (&found, sha256))
    {
      vc_say (search->settings->progress, VC_SAY_NOTICE, "%s: the cache's copy was damaged",
              download->label);
      unlink (path);
    }
}

/* Tries what @url gave when it was fetched with the hashes of @as. */
static void
try_seen (VcSearch *search, const VcDownload *as, const char *url)
{
  const VcDownload *download = search->download;
  VcDigest key = seen_key (as, url);
  g_autoptr (GBytes) record = vc_cache_get_record (search->settings->cache, SEEN, &key);
  if (record == NULL || g_bytes_get_size (record) != sizeof (VcDigest))
    return;
  const VcDigest *given = g_bytes_get_data (record, NULL);
  if (!download->pinned || vc_digest_equal (given, &download->sha256))
    try_cache_entry (search, given);
}

/* Gives the number of URLs that are known to have no such file. */
static guint
try_cache (VcSearch *search)
{
  guint absences = 0;
  for (char **url = search->download->urls; *url != NULL && !is_over (search); url++)
    {
      VcDigest key = seen_key (search->download, *url);
      g_autoptr (GBytes) record = vc_cache_get_record (search->settings->cache, SEEN, &key);
      if (record != NULL && g_bytes_get_size (record) == sizeof (VcDigest))
        try_cache_entry (search, g_bytes_get_data (record, NULL));
      else if (record != NULL)
        absences++;
      /* `add` and `rebase` fetch a URL before they know its hash. */
      else if (vc_download_has_hash (search->download))
        try_seen (search, &(VcDownload){ 0 }, *url);
    }
  return absences;
}

static Outcome
try_url (VcSearch *search, const char *url, const VcDigest *expected, gboolean mirror,
         gboolean guess)
{
  VcDownload *download = search->download;
  VcProgress *progress = search->settings->progress;
  GError *error = NULL;
  if (download->pinned && search->lock == NULL)
    {
      search->lock = vc_cache_lock (search->settings->cache, VC_CACHE_DOWNLOADS, &download->sha256,
                                    progress, &error);
      if (search->lock == NULL)
        return note_failure (search, error, FALSE, FALSE);
      /* Whoever held the lock may have fetched it. */
      try_cache (search);
      if (is_over (search))
        return FOUND;
    }

  g_autofree char *shown = vc_url_redact (url);
  vc_say (progress, guess || download->immutable ? VC_SAY_DETAIL : VC_SAY_STATUS, "Fetching %s",
          shown);
  const VcHttpRequest request = { .url = url,
                                  .access = mirror ? NULL : &download->access,
                                  .to_mirror = mirror,
                                  .label = download->label };
  g_auto (VcDraft) draft = { 0 };
  gboolean absent = FALSE;
  if (!vc_draft_download (search->fetcher, &request, download->pinned ? expected : NULL,
                          mirror ? NULL : download->onlooker, &draft, &absent, &error))
    return note_failure (search, error, absent, guess);
  return judge (search, url, draft.path, &draft.sha256, expected, &draft) ? FOUND : WRONG;
}

static void
try_mirrors (VcSearch *search, const GPtrArray *candidates, gboolean doubtful)
{
  VcDownload *download = search->download;
  for (guint i = 0; i < candidates->len && !is_over (search); i++)
    {
      const VcMirrorCopy *candidate = candidates->pdata[i];
      if (candidate->doubtful != doubtful
          || (doubtful && vc_download_has_hash (download)
              && is_other_release (search, candidate->urls)))
        continue;
      const VcDigest *expected = candidate->listed || download->pinned ? &candidate->sha256 : NULL;
      Outcome outcome
          = vc_url_has_scheme (candidate->location)
                ? try_url (search, candidate->location, expected, TRUE, !candidate->listed)
                : try_file (search, candidate->location, expected, !candidate->listed);
      search->damaged |= outcome == WRONG && !candidate->is_namesake;
      if (outcome == WRONG && candidate->listed)
        vc_say (search->settings->progress, VC_SAY_NOTICE, "%s: a mirror's copy is damaged",
                download->label);
      /* With no hash of its own, it must stay what the mirror first saw. */
      if (outcome != FOUND && candidate->listed && !vc_download_has_hash (download))
        search->first_seen = &candidate->sha256;
      if (search->published && !doubtful)
        remember_origin (search, download->urls[0]);
    }
}

static void
try_origins (VcSearch *search, gboolean local_only)
{
  VcDownload *download = search->download;
  const VcDigest *expected = download->pinned ? &download->sha256 : search->first_seen;
  search->absences = 0;
  for (char **url = download->urls; *url != NULL && !is_over (search); url++)
    {
      g_autofree char *location = vc_fetcher_rewrite (search->fetcher, *url);
      g_autofree char *path
          = vc_url_has_scheme (location) ? vc_url_local_path (location) : g_strdup (location);
      if (path == NULL && local_only)
        return;
      if (path == NULL && search->settings->offline)
        {
          g_autofree char *shown = vc_url_redact (location);
          g_string_append_printf (search->notes, "\n  %s", shown);
          continue;
        }
      Outcome outcome = path != NULL ? try_file (search, path, expected, local_only)
                                     : try_url (search, location, expected, FALSE, FALSE);
      search->mismatch |= outcome == WRONG;
      search->absences += outcome == ABSENT;
      if (search->published)
        remember_origin (search, *url);
      else if (outcome == WRONG && path == NULL && search->wrong_archive != NULL
               && vc_download_has_hash (download))
        remember (search, REFUTED, *url, NULL);
      else if (outcome == ABSENT && path == NULL && download->immutable)
        remember (search, SEEN, *url, NULL);
    }
}

static gboolean
take_rebuilt (const char *path, const char *source, gpointer data)
{
  VcSearch *search = data;
  VcDownload *download = search->download;
  g_auto (VcDraft) draft = { .path = g_strdup (path) };
  if (!vc_digest_of_file (path, &draft.sha256, NULL))
    return FALSE;
  g_autofree char *fault
      = find_fault (download, path, &draft.sha256, download->pinned ? &download->sha256 : NULL);
  if (fault != NULL)
    return FALSE;
  judge (search, source, path, &draft.sha256, NULL, &draft);
  for (char **url = download->urls; search->published && *url != NULL; url++)
    remember_origin (search, *url);
  vc_say (search->settings->progress, search->mismatch ? VC_SAY_NOTICE : VC_SAY_STATUS,
          "%s: made from %s, and it has the pinned hash", download->label, source);
  return TRUE;
}

static void
try_rebuilding (VcSearch *search)
{
  const VcExplainer *explainer = &search->settings->explainer;
  const VcRebuilding rebuilding
      = { search->download,
          !search->settings->offline && (search->mismatch || search->absences > 0),
          search->mismatch ? search->wrong_patch : NULL,
          search->notes,
          take_rebuilt,
          search };
  if (!is_over (search) && vc_download_has_hash (search->download) && explainer->rebuild != NULL)
    explainer->rebuild (&rebuilding, explainer->data);
}

static gboolean
is_refuted (VcSearch *search)
{
  for (char **url = search->download->urls; *url != NULL; url++)
    {
      VcDigest key = seen_key (search->download, *url);
      g_autoptr (GBytes) record = vc_cache_get_record (search->settings->cache, REFUTED, &key);
      if (record == NULL)
        continue;
      g_autofree char *shown = vc_url_redact (*url);
      g_string_append_printf (search->notes, "\n  %s gave another archive in an earlier run",
                              shown);
      return TRUE;
    }
  return FALSE;
}

static gboolean
is_cached_as_other_release (VcSearch *search)
{
  g_autoptr (GBytes) record
      = vc_cache_get_record (search->settings->cache, NAMES, &search->download->sha256);
  if (record == NULL)
    return FALSE;
  gsize size;
  const char *data = vc_text_of (record, &size);
  g_autofree char *name = g_strndup (data, size);
  return is_other_release (search, (char *[]){ name, NULL });
}

static void
try_doubtful (VcSearch *search, const GPtrArray *candidates)
{
  VcDownload *download = search->download;
  if (search->settings->offline && download->pinned)
    try_cache_entry (search, &download->sha256);
  else if (search->settings->offline && vc_download_has_hash (download))
    try_seen (search, download, ANY_URL);
  if (download->path != NULL && is_cached_as_other_release (search))
    g_clear_pointer (&download->path, g_free);
  try_mirrors (search, candidates, TRUE);
  g_autofree char *shown = vc_url_redact (download->urls[0]);
  download->unproven = download->path != NULL && vc_download_has_hash (download);
  if (download->unproven)
    vc_say (search->settings->progress, VC_SAY_NOTICE,
            "%s: taken by its hash alone, since %s was never seen to give it", download->label,
            shown);
}

static void
run (VcSearch *search, VcMirrors *mirrors)
{
  VcDownload *download = search->download;
  gboolean offline = search->settings->offline;
  /* Without a hash, only the file itself can say whether a copy is out of date. */
  if (vc_download_has_hash (download))
    try_cache (search);
  else
    try_origins (search, TRUE);
  if (is_over (search))
    return;

  g_autoptr (GPtrArray) candidates = vc_mirrors_candidates (mirrors, download, search->notes);
  try_mirrors (search, candidates, FALSE);
  guint known_absences = 0;
  if (search->first_seen != NULL && !is_over (search))
    try_cache_entry (search, search->first_seen);
  else if (!vc_download_has_hash (download) && (offline || download->immutable))
    known_absences = try_cache (search);
  try_origins (search, FALSE);
  try_rebuilding (search);
  if (!is_over (search) && !search->mismatch && !is_refuted (search))
    try_doubtful (search, candidates);
  if (is_over (search))
    return;

  guint count = g_strv_length (download->urls);
  download->absent = candidates->len == 0 || vc_download_has_hash (download);
  download->absent
      &= search->absences == count
         || (offline && (known_absences == count || vc_mirrors_cover (mirrors, download->urls[0])));
  vc_search_give_up (search);
}

void
vc_search (VcFetcher *fetcher, VcMirrors *mirrors, VcDownload *download, VcFetchFlags flags)
{
  g_autoptr (GString) notes = g_string_new (NULL);
  VcSearch search = { fetcher, vc_fetcher_settings (fetcher), download, flags, .notes = notes };
  run (&search, mirrors);
  if (search.published && !download->pinned && vc_download_has_hash (download))
    remember (&search, SEEN, ANY_URL, &download->sha256);
  g_free (search.wrong_archive);
  g_free (search.wrong_patch);
  g_clear_pointer (&search.lock, vc_lock_release);
  if (download->path != NULL && search.mismatch)
    vc_say (search.settings->progress, VC_SAY_NOTICE, "%s: passed over wrong content%s",
            download->label, notes->str);
}
