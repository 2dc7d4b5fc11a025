/* Git repositories: local ones read in place, remote ones through the cache and the mirrors.
 * Every object is checked against its id in the run that reads it. Any thread may call. */
#pragma once

#include "net/fetcher.h"

/* A full commit id in lower-case hex. */
typedef struct
{
  char text[41];
} VcCommitId;

/* Takes exactly 40 hex digits of either case. */
gboolean vc_commit_id_parse (const char *hex, VcCommitId *commit);

/* How much of a commit a job needs. */
typedef enum
{
  VC_GIT_COMMIT,  /* all its files */
  VC_GIT_NAMES,   /* the names of its files; content comes when it is read */
  VC_GIT_PARENT,  /* the same for its parents too, and the files that it changes */
  VC_GIT_HISTORY, /* the names in all its ancestors; content comes when it is read */
  VC_GIT_CLONE,   /* all its ancestors with all their files */
  VC_GIT_LOOSE,   /* no commit, but single files; only the cache holds such */
} VcGitDepth;

/* Is all of @wanted a part of @held? */
gboolean vc_git_depth_covers (VcGitDepth held, VcGitDepth wanted);

/* Its name in stored files, and back. */
const char *vc_git_depth_name (VcGitDepth depth);
gboolean vc_git_depth_parse (const char *name, VcGitDepth *depth);

/* Which submodules of a commit are taken. { 0 } stands for all, nested ones too. */
typedef struct
{
  GStrv paths;       /* only those at or below these; NULL for all */
  gboolean top_only; /* not the submodules of submodules */
} VcSubmoduleChoice;

typedef struct VcGitRepo VcGitRepo;

/* @location is a path or a URL. Nothing is read or fetched yet. */
VcGitRepo *vc_git_open (VcFetcher *fetcher, const char *location, GError **error);
VcGitRepo *vc_git_ref (VcGitRepo *repo);
void vc_git_unref (VcGitRepo *repo);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitRepo, vc_git_unref)

/* Its location without credentials, for messages. */
const char *vc_git_name (const VcGitRepo *repo);

/* Is it read from a folder on this machine? */
gboolean vc_git_is_local (const VcGitRepo *repo);

/* Finds the commit that @revision names, such as an id, a tag, a branch, HEAD or v1.0~2. An
 * unknown one gives VC_ERROR_INVALID. A full id is taken as it is. */
gboolean vc_git_resolve (VcGitRepo *repo, const char *revision, VcCommitId *commit, GError **error);

/* Makes @commit readable to @depth, from the cache, the mirrors or the origin. If the origin does
 * not have it, that gives VC_ERROR_INVALID; if the origin cannot be asked, VC_ERROR_MISSING. */
gboolean vc_git_fetch (VcGitRepo *repo, const VcCommitId *commit, VcGitDepth depth, GError **error);

/* Says that the files which are read from other commits will be read from @revision too, as the
 * base of a merge. They then come in the same requests. It may be NULL, and need not exist. */
void vc_git_set_base (VcGitRepo *repo, const char *revision);

/* The names of all tags. */
GStrv vc_git_tags (VcGitRepo *repo, GError **error);

/* Like vc_git_resolve and a fetch of its names, for a job that can do without the commit: no mirror
 * need hold it, and a server that this run has not spoken to is left alone. */
gboolean vc_git_glance (VcGitRepo *repo, const char *revision, VcCommitId *commit);

/* Gives a notice if @ref is a tag that no longer names @commit. Without @insist, it asks only an
 * origin that is local or that this run has spoken to, so call it after fetching. */
void vc_git_notice_moved_tag (VcGitRepo *repo, const char *ref, const VcCommitId *commit,
                              gboolean insist);
