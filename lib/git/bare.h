/* What real git sees of a mirror's repositories: their refs, and the files beside their packs that
 * let it clone from a folder or from a static web server. All of it follows from the entries. */
#pragma once

#include "git/mirror-index.h"
#include "git/protocol.h"

/* The VcGitMirrorEntries of @repository, which is a path from vc_git_mirror_path. Borrowed. */
GPtrArray *vc_git_bare_entries (const VcGitMirrorIndex *index, const char *repository);

/* The refs that those entries make. */
VcGitOffer vc_git_bare_offer (const GPtrArray *entries);

/* Maps the files' paths, from the mirror's root, to GStrings. @location narrows it to one
 * repository, and may be NULL. */
GHashTable *vc_git_bare_files (const VcGitMirrorIndex *index, const char *location);

/* Does a file with the content @held do the job of @text? It may say more, as it does while a
 * writer is between these files and the index. */
gboolean vc_git_bare_file_serves (GBytes *held, const GString *text);
