/* Git repositories: local ones read in place, remote ones through the cache. */
#pragma once

#include "fetch/fetcher.h"

/* A full commit id in lower-case hex. */
typedef struct
{
  char text[41];
} VcCommitId;

typedef enum
{
  VC_GIT_COMMIT,  /* the commit and its files */
  VC_GIT_PARENT,  /* its first parent too */
  VC_GIT_HISTORY, /* all its ancestors too */
} VcGitDepth;

typedef struct VcGitRepo VcGitRepo;

/* @location is a path or a URL. Nothing is fetched yet. */
VcGitRepo *vc_git_open (VcFetcher *fetcher, const char *location, GError **error);
VcGitRepo *vc_git_ref (VcGitRepo *repo);
void vc_git_unref (VcGitRepo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitRepo, vc_git_unref)

/* Finds the commit that @revision names: an id, a tag, a branch or HEAD. An unknown one gives
 * VC_ERROR_INVALID. */
gboolean vc_git_resolve (VcGitRepo *repo, const char *revision, VcCommitId *commit, GError **error);

/* Makes @commit readable to @depth, from the cache, the mirrors or the origin. */
gboolean vc_git_fetch (VcGitRepo *repo, const VcCommitId *commit, VcGitDepth depth, GError **error);

/* The names of all tags. */
GStrv vc_git_tags (VcGitRepo *repo, GError **error);
