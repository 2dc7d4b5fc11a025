/* A Debian source package: a .dsc, or a folder with debian/ that has its tarballs beside it. */
#include "jobs/import/readers.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "patch/series-file.h"
#include "tree/writer.h"

#include <fcntl.h>
#include <string.h>

#define TARBALL "\\.tar\\.(?:gz|bz2|xz|lzma|zst)"

typedef struct
{
  VcDraft *draft;
  const char *path; /* the .dsc or the changelog */
  char *home;       /* the folder of the tarballs */
  char *name, *version;
  GHashTable *files; /* the name of each file of the package, to its SHA-256 or NULL */
  VcNode *main;
  GHashTable *components; /* a folder to the VcNode of its source */
} Package;

static void
package_clear (Package *package)
{
  g_free (package->home);
  g_free (package->name);
  g_free (package->version);
  g_hash_table_unref (package->files);
  g_hash_table_unref (package->components);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Package, package_clear)

static gboolean
lies_beside_tarball (const char *folder)
{
  g_autofree char *parent = g_path_get_dirname (folder);
  g_autoptr (GDir) names = g_dir_open (parent, 0, NULL);
  for (const char *name; names != NULL && (name = g_dir_read_name (names)) != NULL;)
    if (strstr (name, ".orig.tar.") != NULL)
      return TRUE;
  return FALSE;
}

gboolean
vc_debian_knows (const char *path)
{
  if (g_str_has_suffix (path, ".dsc"))
    return TRUE;
  /* Many projects keep a debian folder in their own checkout. */
  return vc_import_has (path, "debian/changelog") && lies_beside_tarball (path);
}

/* The first group of @pattern in @text, or NULL. */
static char *
capture (const char *pattern, const char *text)
{
  g_autoptr (GRegex) regex = g_regex_new (pattern, G_REGEX_MULTILINE | G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) match = NULL;
  return g_regex_match (regex, text, 0, &match) ? g_match_info_fetch (match, 1) : NULL;
}

/* Keeps upstream's part of a version such as 1:2.4-3. */
static gboolean
set_identity (Package *package, const char *name, const char *version, GError **error)
{
  if (name != NULL && version != NULL)
    package->version = capture ("^(?:\\d+:)?([^/]+?)(?:-[^-]+)?$", version);
  package->name = g_strdup (name);
  return package->version != NULL
         || vc_fail_at (error, VC_ERROR_INVALID, package->path, 0,
                        "it does not give a source package's name and version");
}

static gboolean
read_control (Package *package, GError **error)
{
  g_autofree char *text = vc_import_read_text (package->path, error);
  if (text == NULL)
    return FALSE;
  g_autofree char *name = capture ("^Source:[ \\t]*([a-z0-9][-+.a-z0-9]*)\\s*$", text);
  g_autofree char *version = capture ("^Version:[ \\t]*(\\S+)", text);
  g_autofree char *list = capture ("^Checksums-Sha256:[ \\t\\r]*\\n((?:[ \\t][^\\n]*\\n?)+)", text);
  if (!set_identity (package, name, version, error))
    return FALSE;
  if (list == NULL)
    return vc_fail_at (error, VC_ERROR_INVALID, package->path, 0, "it has no Checksums-Sha256");
  g_auto (GStrv) lines = g_strsplit (g_strchomp (list), "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) words = g_regex_split_simple ("\\s+", g_strstrip (*line), G_REGEX_RAW, 0);
      if (g_strv_length (words) != 3 || !vc_text_is_hex (words[0], 64)
          || strchr (words[2], '/') != NULL)
        return vc_fail_at (error, VC_ERROR_INVALID, package->path, 0,
                           "a line of Checksums-Sha256 is not a hash, a size and a file's name");
      if (!g_str_has_suffix (words[2], ".asc"))
        g_hash_table_insert (package->files, g_strdup (words[2]), g_strdup (words[0]));
    }
  return TRUE;
}

static gboolean
read_changelog (Package *package, GError **error)
{
  g_autofree char *text = vc_import_read_text (package->path, error);
  if (text == NULL)
    return FALSE;
  g_autofree char *name = capture ("\\A\\s*([a-z0-9][-+.a-z0-9]*) \\(", text);
  g_autofree char *version = capture ("\\A\\s*\\S+ \\(([^)\\s]+)\\)", text);
  if (!set_identity (package, name, version, error))
    return FALSE;
  g_autofree char *stem = g_strdup_printf ("%s_%s.orig", package->name, package->version);
  g_autoptr (GDir) home = g_dir_open (package->home, 0, NULL);
  for (const char *file; home != NULL && (file = g_dir_read_name (home)) != NULL;)
    if (g_str_has_prefix (file, stem) && !g_str_has_suffix (file, ".asc"))
      g_hash_table_insert (package->files, g_strdup (file), NULL);
  if (g_hash_table_size (package->files) > 0)
    return TRUE;
  vc_error_set (error, VC_ERROR_INVALID, "there is no %s.tar.* in %s", stem, package->home);
  vc_error_hint (error, "put upstream's tarball there, as for dpkg-source, or give the .dsc");
  return FALSE;
}

/* The names of the package's files that match @pattern, in byte order. They are borrowed. */
static GPtrArray *
find_files (const Package *package, const char *pattern)
{
  GPtrArray *found = g_ptr_array_new ();
  GHashTableIter each;
  g_hash_table_iter_init (&each, package->files);
  for (gpointer name; g_hash_table_iter_next (&each, &name, NULL);)
    if (g_regex_match_simple (pattern, name, G_REGEX_RAW, 0))
      g_ptr_array_add (found, name);
  g_ptr_array_sort (found, vc_path_compare);
  return found;
}

static VcNode *
add_tarball (const Package *package, const char *name, const char *file, GError **error)
{
  g_autofree char *path = g_build_filename (package->home, file, NULL);
  const char *hash = g_hash_table_lookup (package->files, file);
  VcDigest digest;
  if (hash != NULL)
    vc_digest_parse (hash, &digest);
  else if (!vc_digest_of_file (path, &digest, error))
    return NULL;
  VcNode *source = vc_draft_add_source (package->draft, name, package->version);
  vc_draft_set_location (package->draft, source, "archive", path);
  vc_draft_set (source, "sha256", vc_digest_hex (&digest).text);
  return source;
}

static gboolean
add_components (Package *package, GError **error)
{
  g_autoptr (GPtrArray) files = find_files (package, "\\.orig-[-A-Za-z0-9]+" TARBALL "$");
  for (guint i = 0; i < files->len; i++)
    {
      g_autofree char *folder = capture ("\\.orig-([-A-Za-z0-9]+)" TARBALL "$", files->pdata[i]);
      g_autofree char *name = g_strconcat (package->name, "-", folder, NULL);
      g_autofree char *into = vc_path_join (package->name, folder);
      VcNode *source = add_tarball (package, name, files->pdata[i], error);
      if (source == NULL)
        return FALSE;
      vc_draft_set (source, "into", into);
      g_hash_table_insert (package->components, g_steal_pointer (&folder), source);
    }
  return TRUE;
}

/* dpkg-source drops what upstream's tarball has in debian/, in .pc/ and in a component's folder. */
static gboolean
exclude_replaced (const Package *package, const char *file, GError **error)
{
  g_autofree char *path = g_build_filename (package->home, file, NULL);
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    {
      vc_draft_leave_out (package->draft, package->path, 0,
                          "%s is not here: if it has a debian folder, add `exclude: debian`", file);
      return TRUE;
    }
  g_autoptr (VcTree) tree = vc_archive_tree_new (path, NULL, NULL, package->draft->context->jobs);
  g_autoptr (GPtrArray) paths = vc_tree_list (tree, "", error);
  g_autoptr (VcNode) excluded = vc_node_new (VC_NODE_LIST);
  g_autofree char *last = NULL;
  for (guint i = 0; paths != NULL && i < paths->len; i++)
    {
      g_autofree char *top = g_strndup (paths->pdata[i], strcspn (paths->pdata[i], "/"));
      if (g_strcmp0 (top, last) == 0
          || !(g_strv_contains (VC_KEYS ("debian", ".pc"), top)
               || g_hash_table_contains (package->components, top)))
        continue;
      g_ptr_array_add (excluded->items, vc_node_new_text (top));
      g_free (last);
      last = g_steal_pointer (&top);
    }
  if (excluded->items->len > 0)
    vc_node_set (package->main, "exclude", g_steal_pointer (&excluded));
  return paths != NULL;
}

/* Makes the folder for the files of the Debian tarball @file. */
static gboolean
make_unpack_folder (VcDraft *draft, const char *file, GError **error)
{
  if (!draft->is_lasting)
    {
      g_autofree char *made = g_build_filename (g_get_tmp_dir (), "vendorctl-XXXXXX", NULL);
      if (g_mkdtemp (made) == NULL)
        return vc_fail_errno (error, "cannot make a folder in %s", g_get_tmp_dir ());
      draft->unpacked = vc_real_path (made);
      return TRUE;
    }
  g_autofree char *name = capture ("^(.*)" TARBALL "$", file);
  g_autofree char *folder = g_build_filename (draft->step_folder, name, NULL);
  if (g_file_test (folder, G_FILE_TEST_EXISTS) || g_file_test (folder, G_FILE_TEST_IS_SYMLINK))
    return vc_fail (error, VC_ERROR_INVALID, "%s is there already, and %s would be unpacked to it",
                    folder, file);
  if (!vc_make_folders (folder, error))
    return FALSE;
  draft->unpacked = g_steal_pointer (&folder);
  return TRUE;
}

/* A step cannot take its file from an archive, so the Debian tarball is unpacked. */
static gboolean
unpack (const Package *package, const char *file, GError **error)
{
  VcDraft *draft = package->draft;
  VcDigest digest;
  vc_digest_parse (g_hash_table_lookup (package->files, file), &digest);
  g_autofree char *path = g_build_filename (package->home, file, NULL);
  g_autoptr (VcTree) tree = vc_archive_tree_new (path, &digest, "", 1);
  g_autoptr (GPtrArray) verified = vc_tree_list (tree, "", error);
  if (verified == NULL || !make_unpack_folder (draft, file, error))
    return FALSE;
  VC_AUTO_FD int folder = open (draft->unpacked, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0)
    return vc_fail_errno (error, "cannot open %s", draft->unpacked);
  g_autoptr (VcWriter) writer = vc_writer_new (folder, g_get_real_time (), 1);
  g_autoptr (VcManifest) written
      = vc_tree_write_out (tree, writer, error) ? vc_writer_finish (writer, error) : NULL;
  return written != NULL;
}

/* Adds the patch at @path to each source whose files it changes. */
static gboolean
share_patch (const Package *package, const char *path, GError **error)
{
  g_autoptr (VcPatch) patch = vc_import_read_patch (path, error);
  if (patch == NULL)
    return FALSE;
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  vc_patch_paths (patch, &(VcPatchOptions){ .strip = 1 }, paths);
  g_ptr_array_sort (paths, vc_path_compare);
  g_autoptr (GHashTable) steps = g_hash_table_new (NULL, NULL); /* by source */
  for (guint i = 0; i < paths->len; i++)
    {
      const char *file = paths->pdata[i];
      if (i > 0 && strcmp (file, paths->pdata[i - 1]) == 0)
        continue;
      g_autofree char *top = g_strndup (file, strcspn (file, "/"));
      VcNode *component = g_hash_table_lookup (package->components, top);
      VcNode *source = component != NULL ? component : package->main;
      VcNode *step = g_hash_table_lookup (steps, source);
      if (step == NULL)
        {
          step = vc_draft_patch (package->draft, "patch", path, component != NULL ? 2 : 1, 0);
          vc_node_set (step, "paths", vc_node_new (VC_NODE_LIST));
          g_hash_table_insert (steps, source, vc_draft_add_step (source, step));
        }
      g_autofree char *pattern
          = vc_glob_escape (component != NULL ? vc_path_below (file, top) : file);
      g_ptr_array_add (vc_node_get (step, "paths")->items, vc_node_new_text (pattern));
    }
  g_autoptr (GList) made = g_hash_table_get_values (steps);
  if (made != NULL && made->next == NULL)
    vc_node_set (made->data, "paths", NULL);
  return TRUE;
}

static gboolean
add_series (const Package *package, const char *debian, GError **error)
{
  g_autofree char *patches = g_build_filename (debian, "patches", NULL);
  const char *name = vc_import_has (patches, "debian.series") ? "debian.series" : "series";
  g_autofree char *path = g_build_filename (patches, name, NULL);
  if (!g_file_test (path, G_FILE_TEST_EXISTS))
    return TRUE;
  if (g_hash_table_size (package->components) == 0)
    {
      vc_draft_add_step (package->main, vc_draft_patch (package->draft, "series", path, 1, 0));
      return TRUE;
    }
  /* Each component is a source with steps of its own. */
  if (package->draft->is_lasting)
    vc_say (
        package->draft->context->progress, VC_SAY_NOTICE,
        "%s has several tarballs, so each patch is a step of its own; if `rebase` or `save` adds, "
        "drops or moves a patch, make the same change in debian/patches",
        package->name);
  g_autoptr (GBytes) text = vc_read_file (path, error);
  g_autoptr (GPtrArray) entries = text != NULL ? vc_series_file_parse (text, path, error) : NULL;
  for (guint i = 0; entries != NULL && i < entries->len; i++)
    {
      const VcSeriesLine *entry = entries->pdata[i];
      g_autofree char *patch = g_canonicalize_filename (entry->name, patches);
      if (!share_patch (package, patch, error))
        return FALSE;
    }
  return entries != NULL;
}

static void
set_upstream (const Package *package, const char *debian)
{
  g_autofree char *path = g_build_filename (debian, "upstream", "metadata", NULL);
  g_autofree char *text = vc_import_read_text (path, NULL);
  g_autofree char *git
      = text != NULL ? capture ("^Repository:[ \\t]*[\"']?(https://\\S+\\.git)\\b", text) : NULL;
  if (git != NULL)
    vc_node_set (package->main, "upstream", vc_node_new_map ("git", git, NULL));
}

/* Adds the debian folder that lies in @folder, and its series. */
static gboolean
add_packaging (const Package *package, const char *folder, GError **error)
{
  g_autofree char *debian = g_build_filename (folder, "debian", NULL);
  if (!g_file_test (debian, G_FILE_TEST_IS_DIR) || g_file_test (debian, G_FILE_TEST_IS_SYMLINK))
    return vc_fail_at (error, VC_ERROR_INVALID, package->path, 0,
                       "the package's `debian` is not a folder");
  package->draft->root = g_strdup (folder);
  set_upstream (package, debian);
  /* A Debian tarball may hold binary files for upstream's folders too. */
  gboolean is_tarball = package->draft->unpacked != NULL;
  vc_draft_add_step (package->main, is_tarball ? vc_draft_copy (package->draft, folder, ".")
                                               : vc_draft_copy (package->draft, debian, "debian"));
  g_autofree char *path = g_build_filename (debian, "source", "format", NULL);
  g_autofree char *format = vc_import_read_text (path, NULL);
  if (is_tarball || (format != NULL && strstr (format, "(quilt)") != NULL))
    return add_series (package, debian, error);
  vc_draft_leave_out (
      package->draft, package->path, 0,
      "changes outside debian/ and any patches in it: the format is not 3.0 (quilt)");
  return TRUE;
}

/* Format 1.0 has all changes in one diff, and leaves further patches to debian/rules. */
static void
add_diff (const Package *package, const char *file)
{
  g_autofree char *path = g_build_filename (package->home, file, NULL);
  VcNode *step = vc_draft_patch (package->draft, "patch", path, 1, 0);
  vc_draft_set (step, "sha256", g_hash_table_lookup (package->files, file));
  vc_draft_add_step (package->main, step);
  vc_draft_leave_out (package->draft, package->path, 0,
                      "the executable bit of debian/rules, and any patches that it applies");
}

static gboolean
add_sources (Package *package, const char *unpacked, GError **error)
{
  g_autoptr (GPtrArray) origs = find_files (package, "\\.orig" TARBALL "$");
  g_autoptr (GPtrArray) tarballs = find_files (package, TARBALL "$");
  g_autoptr (GPtrArray) packaging = find_files (package, "\\.debian" TARBALL "$");
  g_autoptr (GPtrArray) diffs = find_files (package, "\\.diff\\.gz$");
  gboolean is_native = unpacked == NULL && tarballs->len == 1 && diffs->len == 0 && origs->len == 0
                       && packaging->len == 0;
  if (!is_native && (origs->len != 1 || (unpacked == NULL && packaging->len + diffs->len != 1)))
    return vc_fail_at (error, VC_ERROR_INVALID, package->path, 0,
                       "the package needs one upstream tarball and one set of Debian's changes");
  const char *file = is_native ? tarballs->pdata[0] : origs->pdata[0];
  package->main = add_tarball (package, package->name, file, error);
  if (package->main == NULL || is_native)
    return package->main != NULL;
  if (diffs->len > 0)
    {
      add_diff (package, diffs->pdata[0]);
      return TRUE;
    }
  if (!add_components (package, error) || !exclude_replaced (package, file, error))
    return FALSE;
  if (unpacked != NULL)
    return add_packaging (package, unpacked, error);
  return unpack (package, packaging->pdata[0], error)
         && add_packaging (package, package->draft->unpacked, error);
}

gboolean
vc_debian_read (VcDraft *draft, const char *path, GError **error)
{
  gboolean is_folder = g_file_test (path, G_FILE_TEST_IS_DIR);
  g_autofree char *changelog = g_build_filename (path, "debian", "changelog", NULL);
  g_auto (Package) package
      = { .draft = draft,
          .path = is_folder ? changelog : path,
          .home = g_path_get_dirname (path),
          .files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
          .components = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  if (is_folder)
    return read_changelog (&package, error) && add_sources (&package, path, error);
  return read_control (&package, error) && add_sources (&package, NULL, error);
}
