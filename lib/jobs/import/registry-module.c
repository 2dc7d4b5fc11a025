/* A module of a Bazel registry: modules/NAME/VERSION/source.json. */
#include "jobs/import/readers.h"

#include "base/error.h"
#include "base/file.h"
#include "base/integrity.h"
#include "base/path.h"
#include "base/project.h"
#include "base/url.h"
#include "deps/bazel/module.h"
#include "jobs/import/import.h"
#include "net/forge.h"

#include <string.h>

typedef struct
{
  VcDraft *draft;
  const char *folder; /* the version's */
  const char *path;   /* of source.json */
  json_t *json;
} Module;

gboolean
vc_registry_module_knows (const char *path)
{
  if (strcmp (vc_path_name (path), "source.json") == 0)
    return TRUE;
  if (vc_import_has (path, "source.json"))
    return vc_import_has (path, "../metadata.json") || vc_import_has (path, "../../../modules");
  g_autofree char *parent = g_path_get_dirname (path);
  return vc_import_has (path, "metadata.json") && strcmp (vc_path_name (parent), "modules") == 0;
}

/* The folder of the newest version of the module at @folder that is not yanked. */
static char *
newest_version (const char *folder, GError **error)
{
  g_autofree char *path = g_build_filename (folder, "metadata.json", NULL);
  g_autoptr (json_t) metadata = vc_import_read_json (path, error);
  if (metadata == NULL)
    return NULL;
  const json_t *versions = json_object_get (metadata, "versions");
  const json_t *yanked = json_object_get (metadata, "yanked_versions");
  const char *newest = NULL;
  for (gsize i = 0; i < json_array_size (versions); i++)
    {
      const char *version = json_string_value (json_array_get (versions, i));
      if (version != NULL && json_object_get (yanked, version) == NULL
          && (newest == NULL || vc_module_version_compare (version, newest) > 0))
        newest = version;
    }
  if (newest == NULL)
    return vc_fail_at_null (error, VC_ERROR_INVALID, path, 0,
                            "it lists no version that is not yanked");
  return g_canonicalize_filename (newest, folder);
}

/* The registry's own mirrors come first, as they do for Bazel. */
static GPtrArray *
archive_urls (const Module *module, const char *url)
{
  GPtrArray *urls = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *path = g_build_filename (module->draft->root, "bazel_registry.json", NULL);
  g_autoptr (json_t) settings = vc_import_read_json (path, NULL);
  const json_t *mirrors = json_object_get (settings, "mirrors");
  for (gsize i = 0; i < json_array_size (mirrors); i++)
    if (json_is_string (json_array_get (mirrors, i)))
      g_ptr_array_add (urls, g_build_path ("/", json_string_value (json_array_get (mirrors, i)),
                                           strstr (url, "://") + 3, NULL));
  g_ptr_array_add (urls, g_strdup (url));
  const json_t *others = json_object_get (module->json, "mirror_urls");
  for (gsize i = 0; i < json_array_size (others); i++)
    if (json_is_string (json_array_get (others, i)))
      g_ptr_array_add (urls, g_strdup (json_string_value (json_array_get (others, i))));
  return urls;
}

/* Where the URL does not tell the repository, the module's metadata may. */
static void
set_upstream (const Module *module, VcNode *source, const char *url)
{
  g_autoptr (VcForgeUrl) forge = vc_forge_parse (url);
  g_autofree char *path = g_build_filename (module->folder, "..", "metadata.json", NULL);
  g_autoptr (json_t) metadata = forge == NULL ? vc_import_read_json (path, NULL) : NULL;
  const char *repository
      = json_string_value (json_array_get (json_object_get (metadata, "repository"), 0));
  if (repository == NULL || !g_str_has_prefix (repository, "github:"))
    return;
  g_autofree char *git
      = g_strdup_printf ("https://github.com/%s.git", strchr (repository, ':') + 1);
  vc_node_set (source, "upstream", vc_node_new_map ("git", git, NULL));
}

static gboolean
pin_archive (const Module *module, VcNode *source, GError **error)
{
  const char *url = vc_json_get_text (module->json, "url");
  const char *integrity = vc_json_get_text (module->json, "integrity");
  if (url == NULL || !vc_url_has_scheme (url) || integrity == NULL
      || !vc_integrity_is_valid (integrity))
    return vc_fail_at (error, VC_ERROR_INVALID, module->path, 0,
                       "an archive needs a `url` and a valid `integrity`");
  g_autoptr (GPtrArray) urls = archive_urls (module, url);
  vc_draft_set_locations (module->draft, source, "archive", urls);
  vc_draft_set (source, "integrity", integrity);
  /* Bazel keeps a single top folder unless it is told otherwise. */
  vc_draft_set (source, "strip_prefix", ".");
  set_upstream (module, source, url);
  return TRUE;
}

static gboolean
pin_commit (const Module *module, VcNode *source, GError **error)
{
  const char *remote = vc_json_get_text (module->json, "remote");
  const char *commit = vc_json_get_text (module->json, "commit");
  if (remote == NULL || commit == NULL || !vc_text_is_hex (commit, 40))
    return vc_fail_at (error, VC_ERROR_INVALID, module->path, 0,
                       "a git repository needs a `remote` and a full `commit` to be pinned");
  vc_draft_set_location (module->draft, source, "git", remote);
  vc_draft_set (source, "commit", commit);
  gboolean submodules = json_is_true (json_object_get (module->json, "init_submodules"));
  vc_node_set (source, "submodules", vc_node_new_plain (submodules ? "true" : "false"));
  return TRUE;
}

static gboolean
pin (const Module *module, VcNode *source, GError **error)
{
  const char *type = vc_json_get_text (module->json, "type");
  if (type == NULL || strcmp (type, "archive") == 0)
    return pin_archive (module, source, error);
  if (strcmp (type, "git_repository") == 0)
    return pin_commit (module, source, error);
  return vc_fail_at (error, VC_ERROR_INVALID, module->path, 0,
                     "a source of the type \"%s\" cannot be pinned", type);
}

/* The path of the file @name in the version's folder @kind. @integrity may be NULL. */
static char *
find_file (const Module *module, const char *kind, const char *name, const char *integrity,
           GError **error)
{
  g_autofree char *relative = vc_path_join (kind, name);
  g_autofree char *path = g_canonicalize_filename (relative, module->folder);
  if (!vc_folder_holds (module->draft->root, path))
    return vc_fail_at_null (error, VC_ERROR_REFUSED, module->path, 0,
                            "%s leads out of the registry", relative);
  if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
    return vc_fail_at_null (error, VC_ERROR_INVALID, module->path, 0, "there is no file %s",
                            relative);
  if (integrity != NULL && vc_integrity_is_valid (integrity))
    {
      g_autofree char *actual = vc_integrity_of_file (integrity, path, error);
      if (actual == NULL)
        return NULL;
      if (strcmp (actual, integrity) != 0)
        vc_draft_leave_out (module->draft, module->path, 0,
                            "the hash of %s: the file does not have it, so Bazel would refuse it",
                            relative);
    }
  return g_steal_pointer (&path);
}

/* Bazel takes the number in quotes too. */
static gboolean
read_strip (const Module *module, guint64 *strip)
{
  const json_t *level = json_object_get (module->json, "patch_strip");
  if (json_is_string (level))
    return g_ascii_string_to_unsigned (json_string_value (level), 10, 0, VC_MAX_PATH_DEPTH, strip,
                                       NULL);
  *strip = (guint64) json_integer_value (level);
  return (level == NULL || json_is_integer (level)) && *strip <= VC_MAX_PATH_DEPTH;
}

/* Adds a step for each file under @kind, which is "overlay" or "patches". */
static gboolean
add_steps (const Module *module, VcNode *source, const char *kind, GError **error)
{
  json_t *files = json_object_get (module->json, kind);
  guint64 strip;
  if (!read_strip (module, &strip))
    return vc_fail_at (error, VC_ERROR_INVALID, module->path, 0,
                       "`patch_strip` must be a whole number");
  if (files != NULL && !json_is_object (files))
    return vc_fail_at (error, VC_ERROR_INVALID, module->path, 0, "`%s` must map files to hashes",
                       kind);
  for (void *at = json_object_iter (files); at != NULL; at = json_object_iter_next (files, at))
    {
      const char *name = json_object_iter_key (at);
      g_autofree char *path
          = find_file (module, kind, name, json_string_value (json_object_iter_value (at)), error);
      if (path == NULL)
        return FALSE;
      if (strcmp (kind, "patches") == 0)
        vc_draft_add_step (source, vc_draft_patch (module->draft, "patch", path, (guint) strip, 0));
      /* The registry's own MODULE.bazel takes the place of the overlay's, unless a patch needs it.
       */
      else if (strcmp (name, "MODULE.bazel") != 0
               || json_object_size (json_object_get (module->json, "patches")) > 0)
        vc_draft_add_step (source, vc_draft_copy (module->draft, path, name));
    }
  return TRUE;
}

static gboolean
add_module_file (const Module *module, VcNode *source, GError **error)
{
  g_autofree char *path = find_file (module, "", "MODULE.bazel", NULL, error);
  if (path == NULL)
    return FALSE;
  VcNode *step = vc_draft_add_step (source, vc_draft_copy (module->draft, path, "MODULE.bazel"));
  vc_draft_set (step, "name", VC_MODULE_FILE_STEP);
  return TRUE;
}

static void
note_unknown_keys (const Module *module)
{
  const char *const *known
      = VC_KEYS ("type", "url", "mirror_urls", "integrity", "archive_type", "strip_prefix",
                 "overlay", "patches", "patch_strip", "remote", "commit", "init_submodules",
                 "shallow_since", "verbose", "docs_url");
  for (void *at = json_object_iter (module->json); at != NULL;
       at = json_object_iter_next (module->json, at))
    if (!g_strv_contains (known, json_object_iter_key (at)))
      vc_draft_leave_out (module->draft, module->path, 0, "the key `%s`",
                          json_object_iter_key (at));
}

static char *
version_folder (const char *path, GError **error)
{
  if (!g_file_test (path, G_FILE_TEST_IS_DIR))
    return g_path_get_dirname (path);
  return vc_import_has (path, "source.json") ? g_strdup (path) : newest_version (path, error);
}

gboolean
vc_registry_module_read (VcDraft *draft, const char *path, GError **error)
{
  g_autofree char *folder = version_folder (path, error);
  if (folder == NULL)
    return FALSE;
  g_autofree char *file = g_build_filename (folder, "source.json", NULL);
  g_autoptr (json_t) json = vc_import_read_json (file, error);
  if (json == NULL)
    return FALSE;
  const Module module = { draft, folder, file, json };
  g_autofree char *home = g_path_get_dirname (folder);
  g_autofree char *modules = g_path_get_dirname (home);
  gboolean in_registry = strcmp (vc_path_name (modules), "modules") == 0;
  draft->root = in_registry ? g_path_get_dirname (modules) : g_strdup (home);

  /* 1.2.bcr.3 is the registry's third revision of upstream's 1.2. */
  g_auto (GStrv) version = g_strsplit (vc_path_name (folder), ".bcr.", 2);
  VcNode *source = vc_draft_add_source (draft, vc_path_name (home), version[0]);
  if (!pin (&module, source, error))
    return FALSE;
  const char *prefix = vc_json_get_text (json, "strip_prefix");
  if (prefix != NULL && *prefix != '\0')
    vc_draft_set_versioned (source, "strip_prefix", prefix);
  note_unknown_keys (&module);
  return add_steps (&module, source, "overlay", error)
         && add_steps (&module, source, "patches", error)
         && add_module_file (&module, source, error);
}
