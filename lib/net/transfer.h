/* One file from one place into the cache, hashed while it streams. */
#pragma once

#include "net/fetcher.h"

/* A file in the cache's scratch, which the caller may publish. */
typedef struct
{
  char *path;
  VcDigest sha256;
} VcDraft;

/* Removes the file if it is still there. */
void vc_draft_clear (VcDraft *draft);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcDraft, vc_draft_clear)

/* Gives whatever came, also if it is not @expected (which may be NULL). With @expected the caller
 * holds the lock on that download, and what a failed or killed run got is not fetched again. Sets
 * *@absent if the server has no such file. @onlooker is as in a VcDownload. */
gboolean vc_draft_download (VcFetcher *fetcher, const VcHttpRequest *request,
                            const VcDigest *expected, const VcHttpSink *onlooker, VcDraft *draft,
                            gboolean *absent, GError **error);

/* Copies the file at @from to a new file at @to, and gives the digest of what was written. After a
 * failure, @to is gone. */
gboolean vc_copy_hashed (const char *from, const char *to, VcDigest *sha256, GError **error);
