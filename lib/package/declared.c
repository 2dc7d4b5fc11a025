#include "package/declared.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "git/tree.h"
#include "pin/files.h"

#include <string.h>

enum
{
  GNU_PATCH_FUZZ = 2,
};

static VcTree *
open_for_finder (const VcDeclaration *declaration, VcTree *declarer, gpointer context,
                 GError **error)
{
  return vc_declared_tree (context, declaration, declarer, error);
}

VcDepsOptions
vc_declared_options (const VcContext *context, gboolean recursive)
{
  return (VcDepsOptions){
    .fetcher = context->fetcher,
    .registries = context->registries,
    .jobs = context->jobs,
    .open = recursive ? open_for_finder : NULL,
    .open_data = (VcContext *) context,
  };
}

VcDeps *
vc_declared_find (const VcContext *context, VcTree *tree, gboolean recursive, GError **error)
{
  VcDepsOptions options = vc_declared_options (context, recursive);
  return vc_deps_find (tree, &options, error);
}

static VcDownload *
download_of (const VcDeclaration *declaration, char *const *urls)
{
  VcDigest sha256;
  gboolean pinned = declaration->sha256 != NULL && vc_digest_parse (declaration->sha256, &sha256);
  VcDownload *download = vc_download_new (declaration->name, urls, pinned ? &sha256 : NULL);
  vc_download_set_integrity (download, declaration->integrity);
  return download;
}

VcDownload *
vc_declared_download (const VcDeclaration *declaration)
{
  if (declaration->kind == VC_DECLARED_GIT || vc_declaration_bundled (declaration) != NULL)
    return NULL;
  return download_of (declaration, declaration->urls);
}

static VcDownload *
extra_download (const char *url, const char *integrity)
{
  g_autofree char *name = vc_url_file_name (url);
  VcDownload *download = vc_download_new (name, (char *[]){ (char *) url, NULL }, NULL);
  vc_download_set_integrity (download, integrity);
  return download;
}

static gboolean
is_remote (const VcCarriedPatch *patch)
{
  return patch->path == NULL && (patch->integrity != NULL || vc_url_has_scheme (patch->label));
}

void
vc_declared_extra_downloads (const VcDeclaration *declaration, GPtrArray *downloads)
{
  for (guint i = 0; i < declaration->patches->len; i++)
    {
      const VcCarriedPatch *patch = declaration->patches->pdata[i];
      if (is_remote (patch))
        g_ptr_array_add (downloads, extra_download (patch->label, patch->integrity));
    }
  for (guint i = 0; i < declaration->added->len; i++)
    {
      const VcAddedFile *file = declaration->added->pdata[i];
      if (file->url != NULL)
        g_ptr_array_add (downloads, extra_download (file->url, file->integrity));
    }
}

static GBytes *
fetch_extra (const VcContext *context, const char *url, const char *integrity, GError **error)
{
  g_autoptr (VcDownload) download = extra_download (url, integrity);
  return vc_fetch_bytes (context->fetcher, download, error);
}

/* Builds read through symlinks, so this follows those that stay inside @declarer. */
static VcFile *
read_declarer (VcTree *declarer, const char *path, guint depth, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (!vc_tree_read (declarer, path, &file, error))
    return NULL;
  if (file == NULL)
    return vc_fail_null (error, VC_ERROR_CONFLICT, "the tree has no file %s", path);
  if (file->mode != VC_MODE_LINK)
    return g_steal_pointer (&file);

  gsize size;
  const char *data = g_bytes_get_data (file->data, &size);
  g_autofree char *target = g_strndup (data, size);
  g_autofree char *folder = g_strconcat ("/" VC_STAMP_NAME "/", path, "/..", NULL);
  g_autofree char *absolute = g_canonicalize_filename (target, folder);
  const char *inside = vc_path_below (absolute + 1, VC_STAMP_NAME);
  if (inside == NULL || depth == VC_MAX_PATH_DEPTH)
    return vc_fail_null (error, VC_ERROR_REFUSED, "the symlink %s leads to no file of the tree",
                         path);
  return read_declarer (declarer, inside, depth + 1, error);
}

/* An archive is read from a path, so one that the tree holds gets a copy in the cache. */
static VcDownload *
bundled_download (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                  GError **error)
{
  g_autoptr (VcFile) file
      = read_declarer (declarer, vc_declaration_bundled (declaration), 0, error);
  g_autofree char *folder = file != NULL ? vc_cache_scratch (context->cache, error) : NULL;
  if (folder == NULL)
    return NULL;
  gsize size;
  const void *data = g_bytes_get_data (file->data, &size);
  g_autofree char *copy
      = g_build_filename (folder, vc_path_name (vc_declaration_bundled (declaration)), NULL);
  return vc_write_file (copy, data, size, error)
             ? download_of (declaration, (char *[]){ copy, NULL })
             : NULL;
}

static VcTree *
open_commit (const VcContext *context, const VcDeclaration *declaration, GError **error)
{
  const char *location = g_hash_table_lookup (context->upstreams, declaration->name);
  const char *revision = declaration->commit != NULL ? declaration->commit : declaration->ref;
  if (revision != NULL && g_str_has_prefix (revision, "origin/"))
    revision += strlen ("origin/");
  VcCommitId commit;
  g_autoptr (VcGitRepo) repo
      = vc_git_open (context->fetcher, location != NULL ? location : declaration->git, error);
  if (repo == NULL || !vc_git_resolve (repo, revision != NULL ? revision : "HEAD", &commit, error))
    return NULL;
  g_autoptr (VcTree) tree = vc_git_tree_new (repo, &commit, declaration->submodules, error);
  return tree != NULL ? vc_narrow_tree_new (tree, declaration->strip_prefix, NULL, NULL) : NULL;
}

static VcTree *
open_file (const VcContext *context, const VcDeclaration *declaration, VcDownload *download,
           GError **error)
{
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_autoptr (VcOverlay) overlay = vc_overlay_new (empty);
  g_autofree char *name = declaration->file_name != NULL ? g_strdup (declaration->file_name)
                                                         : vc_url_file_name (download->urls[0]);
  GBytes *data = vc_fetch_bytes (context->fetcher, download, error);
  g_autoptr (VcFile) file
      = data != NULL ? vc_file_new (declaration->executable ? VC_MODE_EXEC : VC_MODE_FILE, data)
                     : NULL;
  return file != NULL && vc_overlay_set (overlay, name, file, error)
             ? vc_tree_ref (vc_overlay_tree (overlay))
             : NULL;
}

gboolean
vc_declared_copy (VcTree *files, const char *folder, VcOverlay *overlay, GError **error)
{
  g_autoptr (GPtrArray) paths = vc_tree_list (files, "", error);
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      g_autoptr (VcFile) file = NULL;
      g_autofree char *path = vc_path_join (folder, paths->pdata[i]);
      if (!vc_tree_read (files, paths->pdata[i], &file, error)
          || !vc_overlay_set (overlay, path, file, error))
        return FALSE;
    }
  return paths != NULL;
}

static VcTree *
move_into (VcTree *files, const char *folder, GError **error)
{
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  g_autoptr (VcOverlay) overlay = vc_overlay_new (empty);
  vc_tree_want (files, "**");
  return vc_declared_copy (files, folder, overlay, error) ? vc_tree_ref (vc_overlay_tree (overlay))
                                                          : NULL;
}

VcTree *
vc_declared_origin (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                    GError **error)
{
  gboolean git = declaration->kind == VC_DECLARED_GIT;
  if (git ? declaration->git == NULL : declaration->urls == NULL || declaration->urls[0] == NULL)
    return vc_fail_at_null (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                            "%s has no URL", declaration->name);
  if (git)
    return open_commit (context, declaration, error);
  if (declaration->sha256 != NULL && *declaration->sha256 != '\0'
      && !vc_text_is_hex (declaration->sha256, 64))
    return vc_fail_at_null (error, VC_ERROR_MISMATCH, declaration->file, declaration->line,
                            "the hash of %s is not 64 hex digits", declaration->name);

  g_autoptr (VcDownload) download = vc_declaration_bundled (declaration) != NULL
                                        ? bundled_download (context, declaration, declarer, error)
                                        : vc_declared_download (declaration);
  if (download == NULL)
    return NULL;
  if (declaration->kind == VC_DECLARED_FILE)
    return open_file (context, declaration, download, error);
  /* CMake drops a single top folder by itself; Bazel only what it is told to. */
  const char *prefix = declaration->system == VC_SYSTEM_BAZEL ? "" : NULL;
  g_autofree char *given = NULL;
  if (declaration->strip_prefix != NULL
      && (prefix = given = vc_path_clean (declaration->strip_prefix, error)) == NULL)
    return NULL;
  g_autoptr (VcTree) files = vc_origin_open_archive (context, g_steal_pointer (&download), prefix);
  return files != NULL && declaration->add_prefix != NULL
             ? move_into (files, declaration->add_prefix, error)
             : g_steal_pointer (&files);
}

/* Projects keep empty patches as placeholders, some with a line of prose, and Bazel takes them. */
static VcPatch *
parse_carried (GBytes *text, const char *name, GError **error)
{
  gsize size;
  const char *data = vc_text_of (text, &size);
  static const char *const marks[] = { "@@", "diff -", "+++", "***" };
  for (gsize i = 0; i < G_N_ELEMENTS (marks); i++)
    if (memmem (data, size, marks[i], strlen (marks[i])) != NULL || memchr (data, '\0', size))
      return vc_patch_parse (text, name, error);
  VcPatch *patch = g_new (VcPatch, 1);
  *patch = (VcPatch){ g_strdup (name), g_bytes_ref (text), size, g_ptr_array_new () };
  return patch;
}

VcPatch *
vc_carried_patch (const VcContext *context, const VcCarriedPatch *patch, VcTree *declarer,
                  VcPatchOptions *options, GError **error)
{
  *options = (VcPatchOptions){ .strip = patch->strip,
                               .fuzz = patch->applier == VC_APPLIER_GNU ? GNU_PATCH_FUZZ : 0,
                               .applier = patch->applier };
  g_autofree char *label = vc_url_redact (patch->label);
  if (is_remote (patch))
    {
      g_autoptr (GBytes) text = fetch_extra (context, patch->label, patch->integrity, error);
      return text != NULL ? parse_carried (text, label, error) : NULL;
    }
  if (patch->path == NULL)
    return vc_fail_null (error, VC_ERROR_CONFLICT, "the patch %s is not in this tree", label);
  g_autoptr (VcFile) file = read_declarer (declarer, patch->path, 0, error);
  return file != NULL ? parse_carried (file->data, patch->path, error) : NULL;
}

gboolean
vc_carried_apply (const VcContext *context, const VcCarriedPatch *patch, VcTree *declarer,
                  VcOverlay *overlay, VcPatchFit *fit, GError **error)
{
  VcPatchOptions options;
  g_autoptr (VcPatch) parsed = vc_carried_patch (context, patch, declarer, &options, error);
  *fit = VC_PATCH_CLEAN;
  return parsed != NULL
         && (parsed->files->len == 0
             || vc_patch_apply (parsed, &options, overlay, fit, NULL, error));
}

static VcFile *
added_content (const VcContext *context, const VcAddedFile *added, VcTree *declarer, GError **error)
{
  if (added->from != NULL)
    return read_declarer (declarer, added->from, 0, error);
  GBytes *data = added->content != NULL
                     ? g_bytes_new (added->content, strlen (added->content))
                     : fetch_extra (context, added->url, added->integrity, error);
  return data != NULL ? vc_file_new (VC_MODE_FILE, data) : NULL;
}

gboolean
vc_declared_add_files (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                       gboolean early, VcOverlay *overlay, GError **error)
{
  for (guint i = 0; i < declaration->added->len; i++)
    {
      const VcAddedFile *added = declaration->added->pdata[i];
      if (!added->early != !early)
        continue;
      g_autoptr (VcFile) file = added_content (context, added, declarer, error);
      if (file == NULL || !vc_overlay_set (overlay, added->path, file, error))
        return FALSE;
    }
  return TRUE;
}

void
vc_declared_want (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                  VcTree *origin)
{
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < declaration->added->len; i++)
    g_ptr_array_add (paths, g_strdup (((VcAddedFile *) declaration->added->pdata[i])->path));
  for (guint i = 0; i < declaration->patches->len; i++)
    {
      /* A patch that cannot be read fails when it is applied. */
      VcPatchOptions options;
      g_autoptr (VcPatch) patch
          = vc_carried_patch (context, declaration->patches->pdata[i], declarer, &options, NULL);
      if (patch != NULL)
        vc_patch_paths (patch, &options, paths);
    }
  for (guint i = 0; i < paths->len; i++)
    vc_tree_want (origin, paths->pdata[i]);
}

VcOverlay *
vc_declared_patched (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                     VcTree *origin, GError **error)
{
  g_autoptr (VcOverlay) overlay = vc_overlay_new (origin);
  vc_declared_want (context, declaration, declarer, origin);
  if (!vc_declared_add_files (context, declaration, declarer, TRUE, overlay, error))
    return NULL;
  VcPatchFit fit;
  for (guint i = 0; i < declaration->patches->len; i++)
    if (!vc_carried_apply (context, declaration->patches->pdata[i], declarer, overlay, &fit, error))
      return NULL;
  return g_steal_pointer (&overlay);
}

VcTree *
vc_declared_tree (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                  GError **error)
{
  g_autoptr (VcTree) origin = vc_declared_origin (context, declaration, declarer, error);
  if (origin == NULL)
    return NULL;
  vc_deps_want (origin);
  g_autoptr (VcOverlay) overlay
      = vc_declared_patched (context, declaration, declarer, origin, error);
  if (overlay == NULL
      || !vc_declared_add_files (context, declaration, declarer, FALSE, overlay, error))
    return NULL;
  return vc_tree_ref (vc_overlay_tree (overlay));
}
