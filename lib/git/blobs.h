/* A short cut to the files in a pack on disk, about twice as fast as libgit2's way through zlib.
 * Any thread may read. */
#pragma once

#include "git/libgit2.h"

typedef struct VcGitBlobs VcGitBlobs;

/* @index is the pack's .idx file. Gives NULL if either file is not as expected. */
VcGitBlobs *vc_git_blobs_open (const char *index);
void vc_git_blobs_free (VcGitBlobs *blobs);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcGitBlobs, vc_git_blobs_free)

/* What the pack has for the blob @id, unchecked, with a NUL after it. NULL for all that is left to
 * libgit2: other objects, long chains of deltas (it has a cache for them), and damage. */
GBytes *vc_git_blobs_read (VcGitBlobs *blobs, const git_oid *id);
