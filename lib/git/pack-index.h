/* Makes a pack's index, as `git index-pack` does. libgit2's indexer works on one thread, and alone
 * takes longer than git's whole fetch. See gitformat-pack(5). */
#pragma once

#include "git/store.h"

#define VC_MAX_GIT_DELTA_DEPTH 4095 /* the most that git makes */

/* Works out the id of each object in the pack @data from its content, refusing those that were made
 * to collide, and sets @checksum to the pack's own. With @mapped, @data is a mapped file whose
 * pages may be dropped. A pack that is not sound gives VC_ERROR_MISMATCH. */
GBytes *vc_git_index (GBytes *data, gboolean mapped, guint jobs, git_oid *checksum, GError **error);
