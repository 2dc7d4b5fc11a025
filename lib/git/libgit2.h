/* The one door to libgit2, which is loaded when it is first called. */
#pragma once

#include "base/lazy.h"

#include <git2.h>
#if __has_include(<git2/sys/errors.h>)
#include <git2/sys/errors.h>
#endif
#include <glib.h>

#define git_buf_dispose VC_LAZY (GIT2, git_buf_dispose)
#define git_commit_create_v VC_LAZY (GIT2, git_commit_create_v)
#define git_config_add_file_ondisk VC_LAZY (GIT2, git_config_add_file_ondisk)
#define git_config_free VC_LAZY (GIT2, git_config_free)
#define git_config_get_string_buf VC_LAZY (GIT2, git_config_get_string_buf)
#define git_error_last VC_LAZY (GIT2, git_error_last)
#define git_index_add_bypath VC_LAZY (GIT2, git_index_add_bypath)
#define git_index_free VC_LAZY (GIT2, git_index_free)
#define git_index_get_bypath VC_LAZY (GIT2, git_index_get_bypath)
#define git_index_read VC_LAZY (GIT2, git_index_read)
#define git_index_remove_bypath VC_LAZY (GIT2, git_index_remove_bypath)
#define git_index_write VC_LAZY (GIT2, git_index_write)
#define git_libgit2_init VC_LAZY (GIT2, git_libgit2_init)
#define git_libgit2_opts VC_LAZY (GIT2, git_libgit2_opts)
#define git_object_free VC_LAZY (GIT2, git_object_free)
#define git_object_id VC_LAZY (GIT2, git_object_id)
#define git_object_lookup VC_LAZY (GIT2, git_object_lookup)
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
#define git_reference_free VC_LAZY (GIT2, git_reference_free)
#define git_reference_list VC_LAZY (GIT2, git_reference_list)
#define git_reference_name VC_LAZY (GIT2, git_reference_name)
#define git_repository_commondir VC_LAZY (GIT2, git_repository_commondir)
#define git_repository_config VC_LAZY (GIT2, git_repository_config)
#define git_repository_discover VC_LAZY (GIT2, git_repository_discover)
#define git_repository_free VC_LAZY (GIT2, git_repository_free)
#define git_repository_head VC_LAZY (GIT2, git_repository_head)
#define git_repository_head_unborn VC_LAZY (GIT2, git_repository_head_unborn)
#define git_repository_index VC_LAZY (GIT2, git_repository_index)
#define git_repository_open_bare VC_LAZY (GIT2, git_repository_open_bare)
#define git_repository_open_ext VC_LAZY (GIT2, git_repository_open_ext)
#define git_repository_path VC_LAZY (GIT2, git_repository_path)
#define git_repository_state VC_LAZY (GIT2, git_repository_state)
#define git_repository_workdir VC_LAZY (GIT2, git_repository_workdir)
#define git_revparse_ext VC_LAZY (GIT2, git_revparse_ext)
#define git_revparse_single VC_LAZY (GIT2, git_revparse_single)
#define git_signature_free VC_LAZY (GIT2, git_signature_free)
#define git_signature_now VC_LAZY (GIT2, git_signature_now)
#define git_status_file VC_LAZY (GIT2, git_status_file)
#define git_strarray_dispose VC_LAZY (GIT2, git_strarray_dispose)
#define git_tag_list VC_LAZY (GIT2, git_tag_list)
#define git_tree_create_updated VC_LAZY (GIT2, git_tree_create_updated)

/* Call before any other function of libgit2; any thread may, any number of times. The first call
 * takes some milliseconds. The user's and the system's git settings are not read. */
void vc_libgit2_init (void);

/* Sets VC_ERROR_SYSTEM with libgit2's last message after this one, and gives FALSE. */
gboolean vc_libgit2_fail (GError **error, const char *format, ...) G_GNUC_PRINTF (2, 3);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_object, git_object_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_odb, git_odb_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_reference, git_reference_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_repository, git_repository_free)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (git_buf, git_buf_dispose)
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (git_strarray, git_strarray_dispose)
