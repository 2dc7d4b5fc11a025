/* Locks between processes and threads. They need no flock(2), so they also hold on NFS and Lustre.
 */
#pragma once

#include "base/progress.h"

/* A holder on another machine counts as dead once it has given no sign of life for this long. */
#define VC_LOCK_SILENCE_SECONDS 30

typedef struct VcLock VcLock;

/* Waits for the lock, with a notice if that takes a while. The lock is a file at @path that exists
 * only while it is held. One that a dead process left is taken over. Its folder must exist. */
VcLock *vc_lock_take (const char *path, VcProgress *progress, GError **error);
void vc_lock_release (VcLock *lock);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcLock, vc_lock_release)

/* Removes the lock at @path if a dead process left it. */
void vc_lock_clear (const char *path);

/* Does a live process hold the lock at @path just now? */
gboolean vc_lock_is_held (const char *path);
