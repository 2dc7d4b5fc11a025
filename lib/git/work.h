/* The repository that `apply --git` puts in a folder. Files go in byte for byte. Nothing here
 * writes a file outside `.git`, and no hook is run. */
#pragma once

#include "git/git.h"
#include "tree/overlay.h"

typedef struct VcGitWork VcGitWork;

/* What a new commit says, in the form that git stores. */
typedef struct
{
  const char *author, *date, *text;
} VcGitWords;

/* For the repository whose work tree is @root. With @create, it is made if it is not there. */
VcGitWork *vc_git_work_open (const char *root, gboolean create, GError **error);
void vc_git_work_free (VcGitWork *work);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitWork, vc_git_work_free)

/* FALSE if there is no commit yet. */
gboolean vc_git_work_head (VcGitWork *work, VcCommitId *head);

/* Fails with VC_ERROR_REFUSED in the middle of a rebase, a merge or the like. */
gboolean vc_git_work_check_idle (VcGitWork *work, GError **error);

/* Fails with VC_ERROR_REFUSED if a file that git knows, or has staged, differs from HEAD. */
gboolean vc_git_work_check_committed (VcGitWork *work, GError **error);

/* Starts a new history, whose first commit has all of @files. Sets *@tree to the id of those. */
gboolean vc_git_work_begin (VcGitWork *work, VcTree *files, VcGitWords words, guint jobs,
                            VcCommitId *tree, GError **error);

/* Adds a commit that makes @changes (VcChanges) to that history. */
gboolean vc_git_work_commit (VcGitWork *work, const GPtrArray *changes, VcGitWords words,
                             GError **error);

/* Points HEAD's branch and the index at the end of that history, and the tag @tag at its start.
 * @unedited is the set of the paths that are known to be on disk as they are in the last commit. */
gboolean vc_git_work_publish (VcGitWork *work, const char *tag, GHashTable *unedited,
                              VcCommitId *head, GError **error);

/* Makes a new branch at HEAD, called @prefix and a number, and gives its name. */
char *vc_git_work_keep_head (VcGitWork *work, const char *prefix, GError **error);
