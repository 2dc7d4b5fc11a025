/* Locks between processes, also on file systems where flock(2) does not work. */
#pragma once

#include "base/progress.h"

typedef struct VcLock VcLock;

/* Waits for its turn, saying so if that takes a while. The lock is a file at @path that exists
 * only while it is held; one that a dead process left is taken over. Its folder must exist. */
VcLock *vc_lock_take (const char *path, VcProgress *progress, GError **error);
void vc_lock_release (VcLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcLock, vc_lock_release)
