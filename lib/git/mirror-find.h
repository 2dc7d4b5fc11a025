/* Which entries of a mirror answer a need. For the mirror files of this folder. */
#pragma once

#include "git/mirror-index.h"
#include "git/mirror.h"

/* What an entry says of the submodules that @need takes; NULL for all. */
char *vc_git_describe_choice (const VcGitNeed *need);

/* Has @need been added, with its submodules, and are their packs sound? */
gboolean vc_git_mirror_has_sound (const VcGitMirrorIndex *index, const VcGitNeed *need);

/* The recorded entry whose pack has the commit of @need, or NULL. Sets *@commit to that commit, and
 * *@ref to the full name of the ref by which @need names it, or to "". */
const VcGitMirrorEntry *vc_git_mirror_find_holder (const VcGitMirrorIndex *index,
                                                   const VcGitNeed *need, VcCommitId *commit,
                                                   const char **ref);

/* Gives FALSE if its pack was counted before. */
gboolean vc_git_tally_add (VcGitTally *tally, const VcGitMirrorIndex *index,
                           const VcGitMirrorEntry *entry);
