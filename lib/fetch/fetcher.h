/* Gets pinned files from the cache, the mirrors or their origins, in that order. */
#pragma once

#include "base/digest.h"
#include "base/progress.h"
#include "store/cache.h"

/* All borrowed. The lists are NULL-terminated, or NULL. */
typedef struct
{
  VcCache *cache;
  VcProgress *progress;
  char *const *mirrors;  /* folders and URLs */
  char *const *rewrites; /* "FROM=TO" */
  gboolean offline;
  guint jobs; /* 0 unless the user asked for a number */
} VcFetchSettings;

typedef struct VcFetcher VcFetcher;

/* Touches neither disk nor network until it is used. Any thread may fetch. */
VcFetcher *vc_fetcher_new (const VcFetchSettings *settings);
void vc_fetcher_free (VcFetcher *fetcher);
const VcFetchSettings *vc_fetcher_settings (const VcFetcher *fetcher);

typedef enum
{
  VC_FETCH_DEFAULT = 0,
  /* A local file is handed over without being hashed, because the caller hashes it as it reads.
   * On a mismatch the caller fetches again without this flag, which repairs or explains. */
  VC_FETCH_CALLER_VERIFIES = 1 << 0,
  /* Copy it into the cache even if it could be read in place. */
  VC_FETCH_KEEP = 1 << 1,
} VcFetchFlags;

typedef struct
{
  char *label;     /* what it is for, in messages */
  GStrv urls;      /* URLs and local paths, tried in order */
  gboolean pinned; /* if not, fetching sets @sha256 to what came */
  VcDigest sha256;

  char *path;    /* set by fetching: a local file with the content */
  GError *error; /* or why there is none */
} VcDownload;

/* @sha256 may be NULL. */
VcDownload *vc_download_new (const char *label, char *const *urls, const VcDigest *sha256);
void vc_download_free (VcDownload *download);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcDownload, vc_download_free)

/* Fetches side by side and goes on after a failure; @error then names every failure. */
gboolean vc_fetch_all (VcFetcher *fetcher, VcDownload *const *downloads, gsize count,
                       VcFetchFlags flags, GError **error);

/* Fetches one small file, and gives its verified content. */
GBytes *vc_fetch_bytes (VcFetcher *fetcher, VcDownload *download, GError **error);
