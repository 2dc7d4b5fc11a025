/* Which entries of a mirror answer a need. For the mirror files of this folder. */
#pragma once

#include "git/mirror-index.h"
#include "git/mirror.h"

/* What an entry says of the submodules that @need takes; NULL for all. */
char *vc_git_describe_choice (const VcGitNeed *need);

/* Is @need there, with its submodules, and are their packs sound? */
gboolean vc_git_mirror_has_sound (const VcGitMirrorIndex *index, const VcGitNeed *need);

/* Gives FALSE if its pack was counted before. */
gboolean vc_git_tally_add (VcGitTally *tally, const VcGitMirrorIndex *index,
                           const VcGitMirrorEntry *entry);
