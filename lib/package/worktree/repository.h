/* With --git, a worktree holds a git repository that we made. Its first commit is the pin, and the
 * commits of package/commits.h follow. A record in `.git` names the commit that equals the result
 * of the steps.
 *
 * If HEAD is any other commit, the repository is "unsaved": it has the user's work. Only `save
 * --commits` or --force goes on from there. */
#pragma once

#include "package/commits.h"
#include "package/worktree/worktree.h"

/* Does the folder @root hold a repository that vendorctl made? */
gboolean vc_repository_is_ours (const char *root);

/* Is it ours, and has its HEAD moved from the recorded commit? */
gboolean vc_repository_is_unsaved (const char *root);

/* Call this before changing the files or the steps of @root. It fails with VC_ERROR_REFUSED if git
 * is in the middle of something there, such as a rebase. Without @force, it also fails if the
 * repository is unsaved. */
gboolean vc_repository_check_saved (const char *root, gboolean force, GError **error);

/* Fails if @root has a `.git` that is not ours. */
gboolean vc_repository_check_room (const char *root, GError **error);

/* The calls below need the worktree's lock. The folder must hold the result of the steps, though it
 * may have edits. */

/* Makes the repository, or brings it up to date. An unsaved one is left alone with a notice; with
 * @force its commits are set aside in a branch. */
gboolean vc_repository_update (VcWorktree *worktree, gboolean force, GError **error);

/* Was the record written for the stamp that the recipe gives now? If so, the repository is up to
 * date, and no step has to run to show that. */
gboolean vc_repository_fits_stamp (const VcWorktree *worktree);

/* The VcStepCommits that the worktree's steps give. */
GPtrArray *vc_repository_expected (VcWorktree *worktree, GError **error);

/* Are those @commits what the steps gave when the record was written? */
gboolean vc_repository_was_made_of (const VcWorktree *worktree, const GPtrArray *commits);

/* The commits after the pin, as VcStepCommits that are named by their ids. Fails with
 * VC_ERROR_REFUSED on what steps cannot hold: a merge, another first commit, an empty commit, a
 * submodule, or work that is not committed. */
GPtrArray *vc_repository_read (const VcWorktree *worktree, GError **error);

/* Records that the steps now give HEAD. @lags says that the folder still lacks other changes to the
 * recipe. HEAD then counts as saved too, but the next `apply` writes the history again. */
gboolean vc_repository_mark_saved (VcWorktree *worktree, gboolean lags, GError **error);
