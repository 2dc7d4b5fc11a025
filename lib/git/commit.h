/* Commits in the user's own checkout. No hook is run, and nothing is signed. */
#pragma once

#include "git/git.h"

typedef struct VcCommitter VcCommitter;

/* For the work tree that holds @folder. Fails with VC_ERROR_INVALID if there is none, if it is in
 * the middle of a merge or the like, or if git's settings name no author. */
VcCommitter *vc_committer_new (const char *folder, GError **error);
void vc_committer_free (VcCommitter *committer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCommitter, vc_committer_free)

/* Fails with VC_ERROR_REFUSED unless each of @paths, which are absolute and have no symlinks, is as
 * the last commit has it. A later commit of them then holds no work of the user's. */
gboolean vc_committer_check_clean (VcCommitter *committer, const GPtrArray *paths, GError **error);

/* Commits just those files, as they are now. Whatever else is staged stays so. */
gboolean vc_committer_commit (VcCommitter *committer, const GPtrArray *paths, const char *message,
                              VcCommitId *id, GError **error);
