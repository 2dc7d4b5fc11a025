/* The files beside its packs that let real git clone a mirror's repository, from a folder or from a
 * static web server. They all follow from the entries. */
#pragma once

#include "git/mirror-index.h"

/* Maps their paths, from the mirror's root, to GStrings. @location narrows it to one repository,
 * and may be NULL. */
GHashTable *vc_git_bare_files (const VcGitMirrorIndex *index, const char *location);

/* Does a file with the content @held do the job of @text? It may say more, as it does while a
 * writer is between these files and the index. */
gboolean vc_git_bare_file_serves (GBytes *held, const GString *text);
