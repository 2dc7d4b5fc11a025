/* The one door to libgit2, which is loaded when it is first called. */
#pragma once

#include "base/lazy.h"

#include <git2.h>
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif
#include <git2/sys/transport.h>
#include <glib.h>

#define git_buf_dispose VC_LAZY (GIT2, git_buf_dispose)
#define git_credential_ssh_key_from_agent VC_LAZY (GIT2, git_credential_ssh_key_from_agent)
#define git_credential_ssh_key_new VC_LAZY (GIT2, git_credential_ssh_key_new)
#define git_credential_username_new VC_LAZY (GIT2, git_credential_username_new)
#define git_diff_buffers VC_LAZY (GIT2, git_diff_buffers)
#define git_diff_options_init VC_LAZY (GIT2, git_diff_options_init)
#define git_error_last VC_LAZY (GIT2, git_error_last)
#define git_error_set_str VC_LAZY (GIT2, git_error_set_str)
#define git_libgit2_init VC_LAZY (GIT2, git_libgit2_init)
#define git_libgit2_opts VC_LAZY (GIT2, git_libgit2_opts)
#define git_object_free VC_LAZY (GIT2, git_object_free)
#define git_object_id VC_LAZY (GIT2, git_object_id)
#define git_object_peel VC_LAZY (GIT2, git_object_peel)
#define git_object_type2string VC_LAZY (GIT2, git_object_type2string)
#define git_odb_add_backend VC_LAZY (GIT2, git_odb_add_backend)
#define git_odb_add_disk_alternate VC_LAZY (GIT2, git_odb_add_disk_alternate)
#define git_odb_backend_one_pack VC_LAZY (GIT2, git_odb_backend_one_pack)
#define git_odb_exists VC_LAZY (GIT2, git_odb_exists)
#define git_odb_exists_prefix VC_LAZY (GIT2, git_odb_exists_prefix)
#define git_odb_free VC_LAZY (GIT2, git_odb_free)
#define git_odb_hash VC_LAZY (GIT2, git_odb_hash)
#define git_odb_new VC_LAZY (GIT2, git_odb_new)
#define git_odb_object_data VC_LAZY (GIT2, git_odb_object_data)
#define git_odb_object_free VC_LAZY (GIT2, git_odb_object_free)
#define git_odb_object_size VC_LAZY (GIT2, git_odb_object_size)
#define git_odb_object_type VC_LAZY (GIT2, git_odb_object_type)
#define git_odb_read VC_LAZY (GIT2, git_odb_read)
#define git_oid_equal VC_LAZY (GIT2, git_oid_equal)
#define git_oid_fromstr VC_LAZY (GIT2, git_oid_fromstr)
#define git_oid_fromstrp VC_LAZY (GIT2, git_oid_fromstrp)
#define git_oid_tostr VC_LAZY (GIT2, git_oid_tostr)
#define git_packbuilder_free VC_LAZY (GIT2, git_packbuilder_free)
#define git_packbuilder_insert VC_LAZY (GIT2, git_packbuilder_insert)
#define git_packbuilder_name VC_LAZY (GIT2, git_packbuilder_name)
#define git_packbuilder_new VC_LAZY (GIT2, git_packbuilder_new)
#define git_packbuilder_set_threads VC_LAZY (GIT2, git_packbuilder_set_threads)
#define git_packbuilder_write VC_LAZY (GIT2, git_packbuilder_write)
#define git_reference_free VC_LAZY (GIT2, git_reference_free)
#define git_reference_name VC_LAZY (GIT2, git_reference_name)
#define git_remote_connect_options_init VC_LAZY (GIT2, git_remote_connect_options_init)
#define git_remote_create_detached VC_LAZY (GIT2, git_remote_create_detached)
#define git_remote_free VC_LAZY (GIT2, git_remote_free)
#define git_repository_commondir VC_LAZY (GIT2, git_repository_commondir)
#define git_repository_discover VC_LAZY (GIT2, git_repository_discover)
#define git_repository_free VC_LAZY (GIT2, git_repository_free)
#define git_repository_open_bare VC_LAZY (GIT2, git_repository_open_bare)
#define git_repository_path VC_LAZY (GIT2, git_repository_path)
#define git_repository_wrap_odb VC_LAZY (GIT2, git_repository_wrap_odb)
#define git_revparse_ext VC_LAZY (GIT2, git_revparse_ext)
#define git_smart_subtransport_git VC_LAZY (GIT2, git_smart_subtransport_git)
#define git_smart_subtransport_ssh VC_LAZY (GIT2, git_smart_subtransport_ssh)
#define git_strarray_dispose VC_LAZY (GIT2, git_strarray_dispose)
#define git_tag_list VC_LAZY (GIT2, git_tag_list)
#define git_transport_smart VC_LAZY (GIT2, git_transport_smart)

/* Call before any other function of libgit2; any thread may, any number of times. The first call
 * takes some milliseconds. The user's and the system's git settings are never read. */
void vc_libgit2_init (void);

/* Sets VC_ERROR_SYSTEM with libgit2's last message after this one, and gives FALSE. */
gboolean vc_libgit2_fail (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_packbuilder, git_packbuilder_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_repository, git_repository_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (git_buf, git_buf_dispose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (git_strarray, git_strarray_dispose)
