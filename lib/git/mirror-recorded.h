/* What a mirror's recorded clones hold. A build's git asks for the tips of refs, so only those are
 * listed, and by their full names. The commit that the build then checks out may be any in their
 * packs. */
#pragma once

#include "git/mirror-index.h"

/* Is @id in the pack of @entry, which was read with an index? It is not if the pack's own index
 * cannot be read. Any thread may call. */
gboolean vc_git_recorded_has (const VcGitMirrorEntry *entry, const VcCommitId *id);

/* Sets *@commit to what the tag, branch or short id @revision means in the clones that were
 * recorded from @location. Gives the ref's full name, "" if it goes through no ref, or NULL if they
 * do not have it. Borrowed. */
const char *vc_git_recorded_resolve (const VcGitMirrorIndex *index, const char *location,
                                     const char *revision, VcCommitId *commit);
