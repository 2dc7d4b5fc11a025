/* One pack that holds a commit to a depth, and needs no other. */
#pragma once

#include "git/pack.h"

typedef struct
{
  VcGitPack pack;
  char *folder;  /* in the cache */
  GStrv shallow; /* commits whose parents the origin lacks; NULL if none */
} VcGitExport;

/* @wants has the VcCommitIds of commits or tags; only a clone may have several. It fetches what it
 * takes. Where a depth leaves files to come when they are read, it takes those that are at hand. A
 * clone of an origin that lacks older files becomes a shallow one. */
gboolean vc_git_export (VcGitRepo *repo, const GArray *wants, VcGitDepth depth, VcGitExport *export,
                        GError **error);
void vc_git_export_clear (VcGitExport *export);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcGitExport, vc_git_export_clear)
