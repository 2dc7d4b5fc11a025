/* Which files differ between two folders of a repository. It reads no file's content. */
#pragma once

#include "git/object.h"

/* Each side is a file, a symlink, a submodule or NULL. */
typedef gboolean (*VcGitVisit) (const char *path, const VcGitEntry *before, const VcGitEntry *after,
                                gpointer data, GError **error);

typedef struct
{
  VcGitRepo *repo;
  char *const *patterns; /* paths and patterns (base/path.h) that narrow it; NULL for all */
  VcGitVisit visit;
  gpointer data;
} VcGitDiff;

/* Either folder may be NULL, so this also lists one. Paths start with @path. */
gboolean vc_git_diff (const VcGitDiff *diff, const char *path, const git_oid *before,
                      const git_oid *after, GError **error);

/* From @node's first parent, if it has one, to @node. */
gboolean vc_git_diff_commit (const VcGitDiff *diff, const VcGitNode *node, GError **error);

/* Is @entry a file or a symlink? It may be NULL. */
gboolean vc_git_entry_is_blob (const VcGitEntry *entry);

/* A visitor that appends the ids of blobs to a GArray. */
gboolean vc_git_collect_blobs (const char *path, const VcGitEntry *before, const VcGitEntry *after,
                               gpointer ids, GError **error);
