/* Git objects on disk, in any number of folders and packs. Any thread may call. */
#pragma once

#include "git/git.h"
#include "git/libgit2.h"

git_oid vc_oid_of (const VcCommitId *commit);
VcCommitId vc_oid_text (const git_oid *id);

/* For tables with git_oids as keys. */
guint vc_oid_hash (gconstpointer id);
gboolean vc_oid_equal (gconstpointer a, gconstpointer b);

typedef struct VcGitStore VcGitStore;

VcGitStore *vc_git_store_new (void);
void vc_git_store_free (VcGitStore *store);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitStore, vc_git_store_free)

/* @path is the `objects` folder of a repository, or the .idx file of a pack. */
void vc_git_store_add (VcGitStore *store, const char *path);

gboolean vc_git_store_has (VcGitStore *store, const git_oid *id);

/* Finds the one object whose id starts with the hex digits @prefix. */
gboolean vc_git_store_complete (VcGitStore *store, const char *prefix, git_oid *id);

/* Sets *@type and *@data, or *@data to NULL if the object is absent.
 * One that is damaged gives VC_ERROR_MISMATCH. A NUL follows the data. */
gboolean vc_git_store_read (VcGitStore *store, const git_oid *id, git_object_t *type, GBytes **data,
                            GError **error);

/* The paths of the .idx files of all its packs and those of its alternates, as new strings. */
GPtrArray *vc_git_store_packs (VcGitStore *store);
