#include "package/declared.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/project.h"
#include "base/text.h"
#include "base/url.h"
#include "package/series.h"
#include "pin/move.h"

#include <string.h>

static VcPackage *
open_package (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
              GError **error)
{
  VcPin *pin = vc_declared_open (context, declaration, declarer, declaration->name, NULL, error);
  return pin != NULL ? vc_package_of_declaration (declaration, declarer, pin) : NULL;
}

/* The files of a download as the build gets them, with its patches and added files. */
static VcTree *
open_for_finder (const VcDeclaration *declaration, VcTree *declarer, gpointer context,
                 GError **error)
{
  g_autoptr (VcPackage) package = open_package (context, declaration, declarer, error);
  if (package == NULL)
    return NULL;
  vc_deps_want (package->pin->tree);
  return vc_package_build (package, error);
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
    .definitions = context->definitions,
    .preset = context->preset,
  };
}

VcDeps *
vc_declared_find (const VcContext *context, VcTree *tree, gboolean recursive, GError **error)
{
  VcDepsOptions options = vc_declared_options (context, recursive);
  return vc_deps_find (tree, &options, error);
}

VcDownload *
vc_declared_download (const VcDeclaration *declaration)
{
  if (vc_declaration_bundled (declaration) != NULL)
    return NULL;
  return vc_pin_download (&declaration->pin, declaration->name);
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

  g_autofree char *inside = vc_path_of_link_target (path, file->data);
  if (inside == NULL || depth == VC_MAX_PATH_DEPTH)
    return vc_fail_null (error, VC_ERROR_REFUSED, "the symlink %s leads to no file of the tree",
                         path);
  return read_declarer (declarer, inside, depth + 1, error);
}

/* Archives can only be read from disk. So one that lies inside @declarer is copied to the cache
 * first. */
static char *
copy_bundled (const VcContext *context, const char *path, VcTree *declarer, GError **error)
{
  g_autoptr (VcFile) file = read_declarer (declarer, path, 0, error);
  g_autofree char *folder = file != NULL ? vc_cache_scratch (context->cache, error) : NULL;
  if (folder == NULL)
    return NULL;
  gsize size;
  const void *data = g_bytes_get_data (file->data, &size);
  g_autofree char *copy = g_build_filename (folder, vc_path_name (path), NULL);
  return vc_write_file (copy, data, size, error) ? g_steal_pointer (&copy) : NULL;
}

static gboolean
check_pin (const VcDeclaration *declaration, GError **error)
{
  const VcPin *pin = &declaration->pin;
  gboolean has_url
      = pin->kind == VC_PIN_GIT ? pin->git != NULL : pin->urls != NULL && pin->urls[0] != NULL;
  if (!has_url)
    return vc_fail_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                       "%s has no URL", declaration->name);
  if (pin->sha256 != NULL && *pin->sha256 != '\0' && !vc_text_is_hex (pin->sha256, 64))
    return vc_fail_at (error, VC_ERROR_MISMATCH, declaration->file, declaration->line,
                       "the hash of %s is not 64 hex digits", declaration->name);
  return TRUE;
}

static void
replace_text (char **text, const char *other)
{
  if (other == NULL)
    return;
  g_free (*text);
  *text = g_strdup (other);
}

gboolean
vc_declared_check_readable (const VcContext *context, const VcDeclaration *declaration,
                            GError **error)
{
  const VcPin *pin = &declaration->pin;
  gboolean has_hash = (pin->sha256 != NULL && *pin->sha256 != '\0') || pin->integrity != NULL;
  if (!context->has_recipe || (has_hash && pin->kind == VC_PIN_ARCHIVE)
      || vc_declaration_bundled (declaration) != NULL)
    return TRUE;
  for (char **url = pin->urls; url != NULL && *url != NULL; url++)
    if (!vc_check_readable (context->readable, *url, error))
      {
        vc_error_locate (error, declaration->file, declaration->line);
        return FALSE;
      }
  return TRUE;
}

VcPin *
vc_declared_open (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                  const char *name, const VcPin *upstream, GError **error)
{
  if (!check_pin (declaration, error) || !vc_declared_check_readable (context, declaration, error))
    return NULL;
  g_auto (VcPin) pin = vc_declared_pin (declaration);
  if (upstream != NULL)
    {
      replace_text (&pin.upstream_git, upstream->upstream_git);
      replace_text (&pin.upstream_ref, upstream->upstream_ref);
    }
  if (pin.strip_prefix != NULL)
    {
      g_autofree char *written = pin.strip_prefix;
      if ((pin.strip_prefix = vc_path_clean (written, error)) == NULL)
        return NULL;
    }
  const char *bundled = vc_declaration_bundled (declaration);
  if (bundled != NULL)
    {
      g_autofree char *copy = copy_bundled (context, bundled, declarer, error);
      if (copy == NULL)
        return NULL;
      g_strfreev (pin.urls);
      pin.urls = g_strdupv ((char *[]){ copy, NULL });
    }
  return vc_pin_open (context, name, &pin);
}

static GBytes *
read_elsewhere (const VcContext *context, const VcCarriedPatch *patch, GError **error)
{
  const VcElsewhere *elsewhere = &patch->elsewhere;
  g_autoptr (VcTree) tree
      = elsewhere->download != NULL
            ? open_for_finder (elsewhere->download, elsewhere->tree, (VcContext *) context, error)
            : vc_tree_ref (elsewhere->tree);
  g_autoptr (VcFile) file = tree != NULL ? read_declarer (tree, elsewhere->path, 0, error) : NULL;
  if (file != NULL)
    return g_bytes_ref (file->data);
  vc_error_within (error, "for the patch %s", patch->label);
  return NULL;
}

const char *
vc_declared_lost_patch (const VcDeclaration *declaration)
{
  for (guint i = 0; i < declaration->patches->len; i++)
    {
      const VcCarriedPatch *patch = declaration->patches->pdata[i];
      if (patch->lost)
        return patch->label;
    }
  return NULL;
}

GBytes *
vc_carried_read (const VcContext *context, const VcCarriedPatch *patch, VcTree *declarer,
                 GError **error)
{
  if (is_remote (patch))
    return fetch_extra (context, patch->label, patch->integrity, error);
  if (patch->elsewhere.path != NULL)
    return read_elsewhere (context, patch, error);
  if (patch->path == NULL)
    {
      g_autofree char *label = vc_url_redact (patch->label);
      return vc_fail_null (error, VC_ERROR_CONFLICT, "the patch %s is not in this tree", label);
    }
  g_autoptr (VcFile) file = read_declarer (declarer, patch->path, 0, error);
  return file != NULL ? g_bytes_ref (file->data) : NULL;
}

VcFile *
vc_added_read (const VcContext *context, const VcAddedFile *added, VcTree *declarer, GError **error)
{
  if (added->from != NULL)
    {
      g_autoptr (VcFile) file = read_declarer (declarer, added->from, 0, error);
      if (file == NULL || added->mode == 0)
        return g_steal_pointer (&file);
      return vc_file_new (added->mode, g_bytes_ref (file->data));
    }
  GBytes *data = added->content != NULL
                     ? g_bytes_new (added->content, strlen (added->content))
                     : fetch_extra (context, added->url, added->integrity, error);
  VcMode mode = added->mode != 0 ? added->mode : VC_MODE_FILE;
  return data != NULL ? vc_file_new (mode, data) : NULL;
}

gboolean
vc_declared_check_understood (const VcDeclaration *declaration, GError **error)
{
  const char *lost = vc_declared_lost_patch (declaration);
  if (lost != NULL)
    return vc_fail_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                       "the patch %s of %s is in a repository that cannot be read", lost,
                       declaration->name);
  if (!declaration->unread)
    return TRUE;
  vc_error_set_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                   "the build changes %s with %s, which is not understood, so it is not known "
                   "whether that fits another version",
                   declaration->name, declaration->opaque);
  vc_error_hint (error, "`vendorctl deps -v` shows the command, and the forms that are understood");
  return FALSE;
}

static gboolean
rejects_patches (const VcDeclaration *declaration)
{
  for (guint i = 0; i < declaration->added->len; i++)
    if (((const VcAddedFile *) declaration->added->pdata[i])->rejects_patches)
      return TRUE;
  return FALSE;
}

gboolean
vc_declared_check_module_file (const VcDeclaration *before, const VcDeclaration *after,
                               GError **error)
{
  if (!rejects_patches (after) || rejects_patches (before))
    return TRUE;
  vc_error_set_at (error, VC_ERROR_CONFLICT, before->file, before->line,
                   "the change to the MODULE.bazel of %s does not fit the registry's copy of that "
                   "file, which Bazel patches too",
                   before->name);
  vc_error_hint (error, "from Bazel 8.5 on, only the registry's copy is patched; if you use such a "
                        "release, name it in .bazelversion, and make the change to that copy");
  return FALSE;
}

gboolean
vc_declared_check_patches (const VcContext *context, const VcDeclaration *declaration,
                           VcTree *declarer, GError **error)
{
  g_autoptr (VcPackage) package = open_package (context, declaration, declarer, error);
  g_auto (VcSeries) series = { .package = package, .quiet = TRUE };
  return package != NULL && vc_series_run (&series, error);
}

static gboolean
check_publishable (char *const *urls, GError **error)
{
  for (; *urls != NULL; urls++)
    {
      g_autofree char *shown = vc_url_redact (*urls);
      if (strcmp (shown, *urls) != 0)
        {
          vc_error_set (error, VC_ERROR_REFUSED,
                        "%s holds credentials, which would be written into a build file", shown);
          vc_error_hint (error, "put them in ~/.netrc");
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
vc_declared_complete (const VcPin *old, const VcDeclaration *declaration, VcPin *moved,
                      GError **error)
{
  /* CMake drops the top folder by itself. */
  if (moved->strip_prefix == NULL && declaration->system == VC_SYSTEM_CMAKE)
    moved->strip_prefix = g_strdup ("");
  if (!check_publishable (moved->urls, error) || !vc_pin_complete (old, moved, error))
    return FALSE;
  if (moved->strip_prefix == NULL)
    moved->strip_prefix = g_strdup ("");
  /* Build tools take a local archive as a URL. */
  for (char **url = moved->urls; *url != NULL; url++)
    if (g_path_is_absolute (*url))
      {
        g_autofree char *path = *url;
        *url = g_filename_to_uri (path, NULL, NULL);
      }
  return TRUE;
}

void
vc_declared_notice_patched (VcProgress *progress, const VcDeclaration *declaration)
{
  g_autofree char *place
      = g_strdup_printf ("%s:%u: %s", declaration->file, declaration->line, declaration->name);
  if (vc_declared_looseness (declaration) != NULL)
    vc_say (progress, VC_SAY_NOTICE,
            "%s: %s, so the patch may stop fitting; pinning it to a hash or a commit prevents that",
            place,
            declaration->pin.kind == VC_PIN_GIT ? "follows a tag or a branch, which can move"
                                                : "has no hash");
  if (declaration->system_switch != NULL)
    vc_say (progress, VC_SAY_NOTICE,
            "%s: %s swaps it for a system library, which would skip the patch", place,
            declaration->system_switch);
  if (declaration->opaque != NULL)
    vc_say (progress, VC_SAY_NOTICE,
            "%s: the build also changes it with %s; the patch was tried without that", place,
            declaration->opaque);
}
