/* Packs as the cache and the mirrors keep them: a pack-NAME.pack and a pack-NAME.idx in a folder.
 */
#pragma once

#include "git/store.h"

typedef struct
{
  char name[41];   /* git's checksum of it */
  VcDigest digest; /* the SHA-256 of the two files' SHA-256s, the pack's first */
} VcGitPack;

#define VC_PACK_DATA "pack"
#define VC_PACK_INDEX "idx"

/* @ending is one of those two. @folder may be a URL. */
char *vc_git_pack_path (const VcGitPack *pack, const char *folder, const char *ending);

/* From the hex digits of its members, either of which may be NULL. */
gboolean vc_git_pack_parse (const char *name, const char *digest, VcGitPack *pack);

/* Fails with VC_ERROR_MISMATCH if the files in @folder are absent or damaged. */
gboolean vc_git_pack_verify (const VcGitPack *pack, const char *folder, GError **error);

/* Copies it from a folder, or from a mirror's URL, into the empty folder @to, and verifies it. */
gboolean vc_git_pack_copy (const VcGitPack *pack, VcFetcher *fetcher, const char *from,
                           const char *to, GError **error);

/* Renames its files into @to, which it makes. */
gboolean vc_git_pack_move (const VcGitPack *pack, const char *from, const char *to, GError **error);

/* Packs the objects @ids, a set of git_oids, into @folder. */
gboolean vc_git_pack_build (VcGitStore *store, GHashTable *ids, const char *folder, VcGitPack *pack,
                            GError **error);

/* The size of its two files in @folder; 0 if that is a URL. */
guint64 vc_git_pack_size (const VcGitPack *pack, const char *folder);

/* Indexes the file @path, which came from outside, and gives it its place in the same folder. */
gboolean vc_git_pack_adopt (const char *path, guint jobs, VcGitPack *pack, GError **error);

/* Empties the file @path in a folder that it makes. The sink then writes to it, and its data is
 * @fd, for the caller to close. */
gboolean vc_git_pack_sink (const char *path, int *fd, VcHttpSink *sink, GError **error);
