/* Commits, folders and files of a repository, by id. Any thread may call. */
#pragma once

#include "git/store.h"

/* Visited in one walk over folders. A few objects can describe billions. */
#define VC_MAX_GIT_ENTRIES 6000000

/* One that is not at hand gives VC_ERROR_MISSING, which names it as @what unless that is NULL. */
GBytes *vc_git_read (VcGitRepo *repo, const git_oid *id, git_object_t type, const char *what,
                     GError **error);

/* Gets those of the blobs @ids (git_oids; it changes the list) that are not at hand, in one
 * request. Where single blobs are not to be had, it tries @commit (may be NULL) to @depth with all
 * files. What is still missing then fails when it is read. */
gboolean vc_git_fetch_blobs (VcGitRepo *repo, GArray *ids, const VcCommitId *commit,
                             VcGitDepth depth, GError **error);

typedef struct
{
  git_oid id, tree;
  guint number; /* from 0, in the order in which the repository's commits were read */
  gint64 time;
  char *message; /* as stored */
  guint parent_count;
  git_oid parents[];
} VcGitNode;

/* A commit that is at hand. It lasts as long as @repo. */
const VcGitNode *vc_git_node (VcGitRepo *repo, const git_oid *id, GError **error);

/* The same, where @id may also be that of a tag of the commit. */
const VcGitNode *vc_git_tagged_node (VcGitRepo *repo, const git_oid *id, GError **error);

/* If *@id is that of a tag, changes it to that of what is tagged. */
gboolean vc_git_follow_tag (VcGitRepo *repo, git_oid *id);

/* vc_git_tagged_node after vc_git_fetch. */
const VcGitNode *vc_git_fetch_node (VcGitRepo *repo, const VcCommitId *commit, VcGitDepth depth,
                                    GError **error);

/* The commit of vc_git_set_base, if it is at hand; else NULL. */
const VcGitNode *vc_git_base_node (VcGitRepo *repo);

typedef struct
{
  const char *name;
  git_filemode_t mode;
  git_oid id;
} VcGitEntry;

/* What git calls a tree. */
typedef struct
{
  GBytes *data;
  const char *unsafe; /* a name that must not reach a disk, or NULL */
  guint count;
  VcGitEntry entries[]; /* in byte order of their names */
} VcGitFolder;

VcGitFolder *vc_git_folder (VcGitRepo *repo, const git_oid *id, GError **error);
void vc_git_folder_unref (VcGitFolder *folder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitFolder, vc_git_folder_unref)

/* The same for the folder at @path, failing with VC_ERROR_REFUSED if it is unsafe. */
VcGitFolder *vc_git_safe_folder (VcGitRepo *repo, const git_oid *id, const char *path,
                                 GError **error);

/* The entry called @name, or NULL. */
const VcGitEntry *vc_git_folder_find (const VcGitFolder *folder, const char *name);

/* Results that are worked out from objects, and so never go stale. They last as long as @repo.
 * Recalling gives NULL for an unknown @key. Remembering takes over @value, and gives what is kept.
 */
gconstpointer vc_git_recall (VcGitRepo *repo, const void *key, gsize key_size);
gconstpointer vc_git_remember (VcGitRepo *repo, const void *key, gsize key_size, gpointer value);

/* These give NULL if @data, which a NUL must follow, is malformed. Free a node with g_free. */
VcGitNode *vc_git_node_parse (GBytes *data);
VcGitFolder *vc_git_folder_parse (GBytes *data);
