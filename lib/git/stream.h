/* A connection to git-upload-pack over SSH or git://, through libgit2's transports. Only the bytes
 * come from there, because libgit2's own client cannot leave out history. */
#pragma once

#include <glib.h>

typedef struct VcGitStream VcGitStream;

/* An SSH host must be in ~/.ssh/known_hosts. It logs in with the agent, then with the usual keys in
 * ~/.ssh. No call waits longer than @stall_seconds. Failures give VC_ERROR_MISSING, and do not name
 * @url. */
VcGitStream *vc_git_stream_open (const char *url, gint64 stall_seconds, GError **error);
void vc_git_stream_close (VcGitStream *stream);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitStream, vc_git_stream_close)

/* A connection serves one request. */
gboolean vc_git_stream_write (VcGitStream *stream, GBytes *data, GError **error);

/* Gives the number of bytes: 0 at the end, -1 on failure. *@bytes lasts until the next call. */
gssize vc_git_stream_read (VcGitStream *stream, const char **bytes, GError **error);
