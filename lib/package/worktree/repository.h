/* A worktree may hold a git repository of ours, with the pin as its first commit and then the
 * commits of package/commits.h. A record in `.git` says which commit has just what the steps give.
 * Any other HEAD has work of the user's, which only `save --commits` or --force moves past. */
#pragma once

#include "package/commits.h"
#include "package/worktree/worktree.h"

/* Does the folder @root hold a repository that vendorctl made? */
gboolean vc_repository_is_ours (const char *root);

/* Is it ours, with a HEAD that is not the commit that the steps were last known to give? */
gboolean vc_repository_is_unsaved (const char *root);

/* For a job that is about to change the files or the steps of @root. Fails with VC_ERROR_REFUSED if
 * git is in the middle of something there or, without @force, if it is unsaved. */
gboolean vc_repository_check_saved (const char *root, gboolean force, GError **error);

/* Fails if @root has a `.git` that is not ours. */
gboolean vc_repository_check_room (const char *root, GError **error);

/* The rest need the lock, and a folder that has what the steps give, perhaps with edits. */

/* Makes the repository, or brings it up to date. An unsaved one is left alone with a notice; with
 * @force its commits are set aside in a branch. */
gboolean vc_repository_update (VcWorktree *worktree, gboolean force, GError **error);

/* Is the record of this very stamp? It then takes no steps to tell that there is nothing to do. */
gboolean vc_repository_fits_stamp (const VcWorktree *worktree);

/* The VcStepCommits that the worktree's steps give. */
GPtrArray *vc_repository_expected (VcWorktree *worktree, GError **error);

/* Are those @commits what the steps gave when the record was written? */
gboolean vc_repository_was_made_of (const VcWorktree *worktree, const GPtrArray *commits);

/* The commits after the pin, as VcStepCommits that are named by their ids. Fails with
 * VC_ERROR_REFUSED on what steps cannot hold: a merge, another first commit, an empty commit, a
 * submodule, or work that is not committed. */
GPtrArray *vc_repository_read (const VcWorktree *worktree, GError **error);

/* Records that the steps now give HEAD. If the folder @lags behind them, HEAD counts as saved, and
 * the next `apply` writes the history again. */
gboolean vc_repository_mark_saved (VcWorktree *worktree, gboolean lags, GError **error);
