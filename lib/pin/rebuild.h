/* Making a download again. Code hosts make their archives and patches when they are asked for, so
 * the bytes of one that is gone or has changed can often be worked out. */
#pragma once

#include "git/archive.h"
#include "pin/context.h"

/* The `rebuild` of a VcExplainer, whose data is the VcContext. */
void vc_rebuild (const VcRebuilding *rebuilding, gconstpointer context);

/* Opens the repository behind @download, and sets *@ref to its commit's name there. Gives NULL with
 * no error if none is known. */
VcGitRepo *vc_download_upstream (const VcContext *context, const VcDownload *download, char **ref,
                                 GError **error);

/* Writes an archive of @commit to the cache's scratch, and gives its path. With @gzips, the user's
 * gzip packs it, since zlib gives other bytes. */
char *vc_write_forge_archive (const VcContext *context, VcGitRepo *repo, const VcCommitId *commit,
                              VcGitArchiveForm *form, gboolean gzips, GError **error);
