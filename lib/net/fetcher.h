/* Gets files from the cache, the mirrors or their origins, in that order. */
#pragma once

#include "base/digest.h"
#include "base/progress.h"
#include "net/http.h"
#include "store/cache.h"

#define VC_DOWNLOADS_AT_ONCE 64 /* unless -j says otherwise */

typedef struct VcDownload VcDownload;
typedef struct VcFetchWatcher VcFetchWatcher;

/* What came in place of a download. */
typedef enum
{
  VC_CAME_OTHER,
  VC_CAME_ARCHIVE, /* a whole one */
  VC_CAME_PATCH,
} VcCame;

/* A download with a hash that none of its URLs has given. */
typedef struct
{
  const VcDownload *download;
  gboolean was_answered;   /* a server has said that it is gone, or has given something else */
  const char *wrong_patch; /* the path of that, if it is a patch */
  GString *notes;          /* takes a line for each thing that was tried in vain */
  /* Takes over the file at @path, which was made from @source. Gives TRUE if it has the hash. */
  gboolean (*offer) (const char *path, const char *source, gpointer data);
  gpointer data;
} VcRebuilding;

/* Deals with a wrong hash. That takes trees and git, so it is given from above: see pin/mismatch.h.
 */
typedef struct
{
  /* What kind of thing the file at @path is. */
  char *(*describe) (const char *path, VcCame *kind);
  /* How that archive's files compare with the upstream commit; NULL if none is known. */
  char *(*compare) (const VcDownload *download, const char *path, gconstpointer data);
  /* Offers the files that the download may have been. */
  void (*rebuild) (const VcRebuilding *rebuilding, gconstpointer data);
  gconstpointer data;
} VcExplainer;

/* All borrowed. The lists are NULL-terminated, or NULL. */
typedef struct
{
  VcCache *cache;
  VcProgress *progress;
  char *const *mirrors;      /* folders and URLs */
  char *const *rewrites;     /* "FROM=TO" */
  const GPtrArray *readable; /* the folders whose files may be described in an error */
  gboolean offline;
  guint jobs;              /* 0 unless the user asked for a number */
  VcFetchWatcher *watcher; /* or NULL */
  VcExplainer explainer;   /* may be all NULL */
} VcFetchSettings;

typedef struct VcFetcher VcFetcher;

/* Touches neither disk nor network until it is used. Any thread may fetch. */
VcFetcher *vc_fetcher_new (const VcFetchSettings *settings);
void vc_fetcher_free (VcFetcher *fetcher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcFetcher, vc_fetcher_free)

const VcFetchSettings *vc_fetcher_settings (const VcFetcher *fetcher);
VcHttp *vc_fetcher_http (const VcFetcher *fetcher);

/* How many transfers to run at once. */
guint vc_fetcher_jobs (const VcFetcher *fetcher);

/* @location under the longest --rewrite that fits it. The result may be a local path. */
char *vc_fetcher_rewrite (const VcFetcher *fetcher, const char *location);

/* Where an offline run has looked, as a line for an error. */
char *vc_fetcher_describe_stores (const VcFetcher *fetcher);

/* Keeps @value under @key for as long as the fetcher lives, unless one is there already; then it
 * frees @value. Gives the one that is kept. */
gpointer vc_fetcher_share (VcFetcher *fetcher, const char *key, gpointer value,
                           GDestroyNotify free_value);

typedef enum
{
  VC_FETCH_DEFAULT = 0,
  /* A local file is handed over without being hashed, because the caller hashes it as it reads.
   * On a mismatch the caller fetches again without this flag, which repairs or explains. */
  VC_FETCH_CALLER_VERIFIES = 1 << 0,
  /* Copy it into the cache even if it could be read in place. */
  VC_FETCH_KEEP = 1 << 1,
  /* Ask a git source's server whether its tag has moved, also if the commit is at hand. */
  VC_FETCH_ASK_TAGS = 1 << 2,
  /* This run will ask for it again. Even with no hash, it is then not downloaded twice. */
  VC_FETCH_AHEAD = 1 << 3,
} VcFetchFlags;

struct VcDownload
{
  char *label;     /* what it is for, in messages */
  GStrv urls;      /* URLs and local paths, tried in order */
  gboolean pinned; /* if not, fetching sets @sha256 to what came */
  VcDigest sha256;
  char *integrity; /* a hash of another kind that it must have (base/integrity.h), or NULL */
  /* With no hash, a download comes from a mirror's record of its URL, else from the origin, and
   * from the cache only when offline. One that never changes is taken from the cache first. */
  gboolean immutable;
  gboolean optional; /* the job can do without it, so no mirror is incomplete for that */
  char *upstream_git, *upstream_ref; /* NULL to guess them from the URLs */
  char *strip_prefix;                /* tells the name of its top folder; or NULL */
  VcHttpAccess access;               /* for its own URLs */
  /* If set, it also gets the bytes as they come from a server. It cannot take any back, so its
   * `restart` is called when they turn out not to be the file. */
  const VcHttpSink *onlooker;

  char *path;    /* set by fetching: a local file with the content */
  GError *error; /* or why there is none */
  /* With @error: each origin says that it has no such file. Offline: each said so before, or a
   * mirror holds the registry that it would be in. */
  gboolean absent;
  /* With @path: it was taken by its hash alone, since none of its URLs was ever seen to give it.
   * Nothing records it as theirs, so the next fetch that is online asks them. */
  gboolean unproven;
};

/* @sha256 may be NULL. */
VcDownload *vc_download_new (const char *label, char *const *urls, const VcDigest *sha256);
void vc_download_free (VcDownload *download);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcDownload, vc_download_free)

static inline gboolean
vc_download_has_hash (const VcDownload *download)
{
  return download->pinned || download->integrity != NULL;
}

/* Equal for downloads with the same URLs and hashes. */
char *vc_download_key (const VcDownload *download);

/* Pins it to a hash of any kind, such as "sha512-<base64>". NULL does nothing. */
void vc_download_set_integrity (VcDownload *download, const char *integrity);

/* Fetches side by side and goes on after a failure; @error then names every failure. Wrong content
 * gives VC_ERROR_MISMATCH, and none VC_ERROR_MISSING. */
gboolean vc_fetch_all (VcFetcher *fetcher, VcDownload *const *downloads, gsize count,
                       VcFetchFlags flags, GError **error);

/* Has this run fetched something with the hashes of @download as `unproven`? Only the hashes are
 * compared, so @download need not have been fetched, and need not have URLs. */
gboolean vc_fetcher_is_unproven (VcFetcher *fetcher, const VcDownload *download);

/* Fetches one small file, and gives its verified content. */
GBytes *vc_fetch_bytes (VcFetcher *fetcher, VcDownload *download, GError **error);

/* Is told what a job asks for, which is how a mirror learns what to hold. Any thread may call. */
struct VcFetchWatcher
{
  /* After each fetch, whatever its outcome. */
  void (*download) (VcFetchWatcher *self, const VcDownload *download);
  /* Before each fetch of a commit. @location is as given to vc_git_open; @depth is a VcGitDepth. */
  void (*commit) (VcFetchWatcher *self, const char *location, const char *commit, guint depth);
};
