/* The repository behind an open pin: its commits and their files. */
#pragma once

#include "git/history.h"
#include "pin/pin.h"

#define VC_TAG_PREFIX "refs/tags/"

/* The upstream repository, opened when it is first asked for. Borrowed. Fails with
 * VC_ERROR_INVALID if the pin has none. */
VcGitRepo *vc_pin_repo (VcPin *pin, GError **error);

/* The pin's commit there: its ref, or else the tag with its version, which may be that in the name
 * of its file. Fails with VC_ERROR_INVALID if that is not known. */
gboolean vc_pin_commit (VcPin *pin, VcCommitId *commit, GError **error);

/* A repository as a tree that is one folder of it sees it. Every path that goes into or comes out
 * of the functions below counts from that folder, and files outside it do not exist. */
typedef struct
{
  VcGitRepo *repo;
  const char *folder; /* "" for the whole repository */
} VcHistory;

/* Sets *@history to that of @pin, from which it borrows. */
gboolean vc_pin_history (VcPin *pin, VcHistory *history, GError **error);

/* These do what their namesakes in git/tree.h and git/history.h do. The trees are sparse. */
VcTree *vc_history_tree (const VcHistory *history, const VcCommitId *commit, GError **error);
VcTree *vc_history_parent_tree (const VcHistory *history, const VcCommitId *commit, GError **error);
GPtrArray *vc_history_changes (const VcHistory *history, const VcCommitId *commit,
                               char *const *patterns, char **submodule, GError **error);
GPtrArray *vc_history_search (const VcHistory *history, const VcCommitId *since,
                              const VcCommitId *until, VcGitWalk walk, const GPtrArray *paths,
                              const char *const *phrases, GError **error);
