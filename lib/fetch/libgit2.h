/* The one door to libgit2. */
#pragma once

#include <git2.h>
#include <git2/sys/transport.h>
#include <glib.h>

/* Call before any other function of libgit2; any thread may, any number of times. The first call
 * takes some milliseconds. The user's and the system's git settings are never read. */
void vc_libgit2_init (void);

/* Sets VC_ERROR_SYSTEM with libgit2's last message after this one, and gives FALSE. */
gboolean vc_libgit2_fail (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_packbuilder, git_packbuilder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_patch, git_patch_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_repository, git_repository_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (git_buf, git_buf_dispose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (git_merge_file_result, git_merge_file_result_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (git_strarray, git_strarray_dispose)
