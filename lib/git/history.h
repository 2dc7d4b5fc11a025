/* Commits and how they are related. Each function fetches what it needs. History that cannot be
 * had, as in a shallow clone, gives VC_ERROR_MISSING and never a guess. */
#pragma once

#include "git/git.h"

typedef struct
{
  VcCommitId id;
  VcCommitId *parents;
  guint parent_count;
  gint64 time;   /* when it was committed */
  char *subject; /* both are UTF-8 */
  char *message;
} VcCommit;

VcCommit *vc_git_commit (VcGitRepo *repo, const VcCommitId *id, GError **error);
void vc_commit_free (VcCommit *commit);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCommit, vc_commit_free)

/* Its author and date as git stores them, "Name <address> 946684800 +0100"; NULL if it has none. */
char *vc_git_author (VcGitRepo *repo, const VcCommit *commit);

/* A commit counts as its own ancestor. */
gboolean vc_git_is_ancestor (VcGitRepo *repo, const VcCommitId *ancestor, const VcCommitId *commit,
                             gboolean *answer, GError **error);

/* The newest common ancestor. Unrelated commits give VC_ERROR_INVALID. */
gboolean vc_git_merge_base (VcGitRepo *repo, const VcCommitId *a, const VcCommitId *b,
                            VcCommitId *base, GError **error);

typedef enum
{
  VC_WALK_FIRST_PARENTS, /* a merge stands for all that it brings in */
  VC_WALK_NO_MERGES,     /* the commits of all branches, less the merges */
} VcGitWalk;

/* The VcCommits of @since..@until that differ from their first parent in one of @paths, parents
 * before children. @paths holds files, folders and patterns (base/path.h); NULL stands for all. The
 * versions of the files named are fetched in one request. @since may be NULL. With @phrases, it
 * also gives the commits whose message holds one of them. */
GPtrArray *vc_git_search (VcGitRepo *repo, const VcCommitId *since, const VcCommitId *until,
                          VcGitWalk walk, const GPtrArray *paths, const char *const *phrases,
                          GError **error);
