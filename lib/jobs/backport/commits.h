/* Which commits a value of --commit stands for. */
#pragma once

#include "pin/upstream.h"

/* Adds the VcCommitIds that @text means in the upstream of @pin to @commits, oldest first.
 *   COMMIT  just that one
 *   A..B    those that B has and A lacks, less the merges
 *   REF     for a branch or a pull request, those that it has added to the default branch;
 *           for a tag, or the default branch itself, its last one */
gboolean vc_commits_named (VcPin *pin, const char *text, GArray *commits, GError **error);
