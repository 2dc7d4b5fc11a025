/* A connection to git-upload-pack: through the user's own ssh, or by git://. */
#pragma once

#include "net/fetcher.h"

typedef struct VcGitStream VcGitStream;

/* No call waits longer than a download may stall, unless ssh may be asking the user something.
 * Failures give VC_ERROR_MISSING, and do not name @url. */
VcGitStream *vc_git_stream_open (VcFetcher *fetcher, const char *url, GError **error);
void vc_git_stream_close (VcGitStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitStream, vc_git_stream_close)

/* A connection serves one request. */
gboolean vc_git_stream_write (VcGitStream *stream, GBytes *data, GError **error);

/* Gives the number of bytes: 0 at the end, -1 on failure. *@bytes lasts until the next call. */
gssize vc_git_stream_read (VcGitStream *stream, const char **bytes, GError **error);
