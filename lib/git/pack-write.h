/* Writes a pack out of others. Their entries are copied as they are, deltas too, which is many
 * times as fast as to search for deltas again. See gitformat-pack(5). */
#pragma once

#include "git/store.h"

/* Writes the objects @ids (a set of git_oids) of @store. With NULL, all that its packs hold. */
gboolean vc_git_pack_write (VcGitStore *store, GHashTable *ids, const VcHttpSink *sink,
                            GError **error);
