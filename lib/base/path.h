/* Paths inside a tree: relative, with single slashes and no "." or "..". The root is "". */
#pragma once

#include <glib.h>

#define VC_MAX_PATH_DEPTH 256

/* The stamp at the root of an applied tree. It is never one of the tree's files. */
#define VC_STAMP_NAME ".vendorctl"
/* These two exist only while a tree is being changed. */
#define VC_LOCK_NAME ".vendorctl-lock"
#define VC_STAGING_NAME ".vendorctl-staging"

/* In a project that is not in git: a rebase that has stopped, and dependencies under edit. */
#define VC_WORK_NAME ".vendorctl-work"

/* Holds what --force has taken out of trees. */
#define VC_DISCARDED_NAME ".vendorctl-discarded"

/* Drops "." and empty parts. Fails with VC_ERROR_REFUSED if @path is absolute, has "..", or is
 * nested too deep. */
char *vc_path_clean (const char *path, GError **error);

/* Is a part of @path ".git", in any letter case? No tree holds such a path. */
gboolean vc_path_has_git (const char *path);

/* Does @path have a ".git" part, or is it one of our own names at the root? */
gboolean vc_path_is_reserved (const char *path);

/* Is @path clean, not "" and not reserved? */
gboolean vc_path_is_valid (const char *path);

/* The rest of @path if it is @folder (giving "") or lies below it; else NULL. */
const char *vc_path_below (const char *path, const char *folder);

/* Joins two paths, either of which may be "" (@folder also NULL). */
char *vc_path_join (const char *folder, const char *path);

/* The folder that holds @path; "" at the root. */
char *vc_path_parent (const char *path);

/* The last part of @path. */
const char *vc_path_name (const char *path);

/* The path that the symlink at @path points to, if @target is its content. NULL if @target is
 * absolute or climbs above the root. */
char *vc_path_of_link_target (const char *path, GBytes *target);

/* Byte order, for g_ptr_array_sort on strings. */
int vc_path_compare (gconstpointer a, gconstpointer b);

/* The first of @paths, of which there is at least one, and how many follow: "a.c and 2 more". */
char *vc_paths_summary (const GPtrArray *paths);

/* Does @pattern match @path, or a folder above it? Patterns start at the root. `*`, `?` and `[]`
 * stay within one part, and a part that is two stars stands for any number of parts. */
gboolean vc_glob_match (const char *pattern, const char *path);

/* The same for a folder. It also matches if @pattern would match everything in it. */
gboolean vc_glob_match_folder (const char *pattern, const char *folder);

/* vc_glob_match for any pattern of a NULL-terminated list, which may be NULL. */
gboolean vc_globs_match (char *const *patterns, const char *path);

/* The pattern that matches just @path. */
char *vc_glob_escape (const char *path);
