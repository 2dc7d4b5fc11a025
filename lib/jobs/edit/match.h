/* Guesses which of the user's commits came from which step, since nothing in a commit says so. A
 * wrong guess cannot give a wrong tree, because a step is only kept if it still gives its commit.
 * The guess only decides which patch files and recipe keys are reused. */
#pragma once

#include "package/commits.h"

/* For each of the VcStepCommits in @commits, the one in @expected that it came from, or NULL. None
 * is given twice. */
GPtrArray *vc_commits_match (const GPtrArray *commits, const GPtrArray *expected);
