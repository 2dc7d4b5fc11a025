/* A git commit as a tree, with files exactly as stored. Reading a Git LFS pointer, or a folder with
 * an unsafe name in it, gives VC_ERROR_REFUSED. */
#pragma once

#include "git/git.h"
#include "tree/overlay.h"

/* Fetches all files of @commit, and those of its @submodules unless that is NULL. */
VcTree *vc_git_tree_new (VcGitRepo *repo, const VcCommitId *commit,
                         const VcSubmoduleChoice *submodules, GError **error);

/* The same for a job that reads few files: they are fetched when they are read, together with all
 * that vc_tree_want has named, and submodules when one is entered. Cheap enough to make one for
 * each commit of a history. */
VcTree *vc_git_tree_new_sparse (VcGitRepo *repo, const VcCommitId *commit,
                                const VcSubmoduleChoice *submodules, GError **error);

/* The sparse tree of @commit's first parent; an empty one if it has none. */
VcTree *vc_git_parent_tree_new (VcGitRepo *repo, const VcCommitId *commit, GError **error);

/* The VcChanges from @commit's first parent to @commit, in byte order, of the files that match
 * @patterns (NULL for all). A rename is a deletion and an addition: tree/rename.h pairs them.
 * Submodules are left out; the path of one that changes goes to *@submodule, unless that is NULL.
 */
GPtrArray *vc_git_changes (VcGitRepo *repo, const VcCommitId *commit, char *const *patterns,
                           char **submodule, GError **error);

/* The path of the first file that @commit, which is at hand, keeps in Git LFS; or NULL. */
char *vc_git_find_lfs_file (VcGitRepo *repo, const VcCommitId *commit);
