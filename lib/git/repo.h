/* The inside of a VcGitRepo, for the git files of this folder. */
#pragma once

#include "git/cache.h"
#include "git/remote.h"

#include <pthread.h>

typedef struct VcGitMemory VcGitMemory;

struct VcGitRepo
{
  VcFetcher *fetcher;
  const VcFetchSettings *settings;
  char *location; /* as it was given */
  char *name;
  char *path; /* of an origin that is local after --rewrite; else NULL */
  VcGitStore *store;
  VcGitMemory *memory;

  pthread_mutex_t mutex; /* recursive; it guards the rest */
  git_repository *local; /* once it is open */
  VcGitRemote *remote;   /* NULL if the origin is local */
  VcGitCache *cache;
  GHashTable *resolved; /* revision to VcGitTarget */
  char *base;           /* see vc_git_set_base; or NULL */
  gboolean has_tags;    /* the offer of @remote lists all tags */
  gboolean hushed;      /* for now, its server is not to be asked */
};

VcGitMemory *vc_git_memory_new (void);
void vc_git_memory_free (VcGitMemory *memory);

/* Holds the mutex until the end of the block. */
#define VC_GIT_LOCKED(repo)                                                                        \
  G_GNUC_UNUSED __attribute__ ((cleanup (vc_git_unlock))) VcGitRepo *locked = vc_git_lock (repo)
VcGitRepo *vc_git_lock (VcGitRepo *repo);
void vc_git_unlock (VcGitRepo **repo);

/* Opens the local origin. The caller holds the mutex. */
git_repository *vc_git_local (VcGitRepo *repo, GError **error);

/* Names something that the cache keeps about the repository. */
VcDigest vc_git_key (const VcGitRepo *repo, const char *what);

/* Must its server be left alone? The caller holds the mutex. */
gboolean vc_git_is_offline (const VcGitRepo *repo);

/* Sets VC_ERROR_MISSING for @what, which only the origin could give when we are offline. */
gboolean vc_git_fail_offline (const VcGitRepo *repo, const char *what, GError **error);

void vc_git_tell_watcher (const VcGitRepo *repo, const char *revision, VcGitDepth depth);

/* Fetches the history of all branches and tags. The caller holds the mutex. */
gboolean vc_git_fetch_all_history (VcGitRepo *repo, GError **error);

/* Fetches all that @wants, which are VcCommitIds of commits and tags, lead to. */
gboolean vc_git_fetch_clone (VcGitRepo *repo, const GArray *wants, GError **error);

typedef struct
{
  VcCommitId commit;
  char ref[]; /* the full name of the ref that leads there, or "" */
} VcGitTarget;

/* Sets *@commit to that of vc_git_set_base, if it is known without asking a server. */
gboolean vc_git_find_base (VcGitRepo *repo, VcCommitId *commit);

/* vc_git_resolve in full. Borrowed. */
const VcGitTarget *vc_git_target (VcGitRepo *repo, const char *revision, GError **error);
