/* Which of the user's commits came from which step. Nothing in a commit says so, and nothing rests
 * on the answer but which files and keys are kept: a step only stays if it gives its commit. */
#pragma once

#include "package/commits.h"

/* For each of the VcStepCommits in @commits, the one in @expected that it came from, or NULL. None
 * is given twice. */
GPtrArray *vc_commits_match (const GPtrArray *commits, const GPtrArray *expected);
