/* Landmarks let one file be read from the middle of a tar.gz in milliseconds. They are noted while
 * it is unpacked, and kept in the cache. */
#pragma once

#include "archive/read.h"
#include "store/cache.h"

/* After a pass that set @archive's marks. */
void vc_landmarks_save (VcCache *cache, const VcArchiveFile *archive);

/* What is probably the content of @path in @archive, or NULL. The archive is not verified, so the
 * caller must know the file's digest. */
GBytes *vc_landmarks_peek (VcCache *cache, const VcArchiveFile *archive, const char *path,
                           guint64 size);
