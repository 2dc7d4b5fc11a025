/* A git commit as a tree, with files exactly as stored. */
#pragma once

#include "fetch/git.h"
#include "tree/tree.h"

/* Fetches @commit, and with @submodules those that it pins. Reading a Git LFS pointer fails. */
VcTree *vc_git_tree_new (VcGitRepo *repo, const VcCommitId *commit, gboolean submodules,
                         GError **error);
