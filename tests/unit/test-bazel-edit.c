/* The edits to Bazel files that a recipe cannot ask for: versions of modules, tags, and pins that
 * move together. */
#include "base/error.h"
#include "base/text.h"
#include "deps/modules.h"
#include "deps/rewire.h"

#include <string.h>

#define OLD_COMMIT "abcd111111111111111111111111111111111111"
#define NEW_COMMIT "2222222222222222222222222222222222222222"
#define OLD_HASH OLD_COMMIT "111111111111111111111111"
#define NEW_HASH NEW_COMMIT "222222222222222222222222"
#define LOAD_GIT "load('@bazel_tools//tools/build_defs/repo:git.bzl', 'git_repository')\n"
#define LOAD_HTTP "load('@bazel_tools//tools/build_defs/repo:http.bzl', 'http_archive')\n"

static const VcDepsOptions options = { .skip_cmake = TRUE };

static void
put (VcOverlay *files, const char *path, const char *text)
{
  g_assert_true (vc_overlay_write (files, path, g_bytes_new (text, strlen (text)), NULL));
}

static void
assert_file (VcOverlay *files, const char *path, const char *expected)
{
  g_autoptr (VcFile) file = NULL;
  g_assert_true (vc_tree_read (vc_overlay_tree (files), path, &file, NULL));
  gsize size;
  const char *data = vc_text_of (file->data, &size);
  g_autofree char *text = g_strndup (data, size);
  g_assert_cmpstr (text, ==, expected);
}

static void
put_module (VcOverlay *files, const char *name, const char *version, const char *arguments,
            const char *rest)
{
  g_autofree char *path = g_strdup_printf ("r/modules/%s/%s/MODULE.bazel", name, version);
  g_autofree char *text = g_strdup_printf ("module(name = '%s', %s)\n%s\n", name, arguments, rest);
  put (files, path, text);
  g_autofree char *source_path = g_strdup_printf ("r/modules/%s/%s/source.json", name, version);
  g_autofree char *source = g_strdup_printf (
      "{\"url\": \"https://h/%s-%s.tgz\", \"patches\": {\"theirs.patch\": \"\"}}", name, version);
  put (files, source_path, source);
  g_autofree char *patch = g_strdup_printf ("r/modules/%s/%s/patches/theirs.patch", name, version);
  put (files, patch, "");
}

/* A project with a registry of its own, in which the file at @path holds @text. */
static VcOverlay *
project_new (const char *path, const char *text)
{
  g_autoptr (VcTree) empty = vc_empty_tree_new ();
  VcOverlay *files = vc_overlay_new (empty);
  put (files, ".bazelrc", "common --registry=file://%workspace%/r\n");
  put (files, ".bazelversion", "7.1.0\n");
  put (files, "BUILD", "");
  put (files, "ours.patch", "");
  put (files, "r/modules/lib/metadata.json",
       "{\"versions\": [\"0.9\", \"1.10\", \"1.0\", \"1.2\", \"1.3\", \"2.0-rc1\", \"2.0\"],"
       " \"yanked_versions\": {\"1.3\": \"it leaks\"}}");
  put_module (files, "lib", "1.0", "", "");
  put_module (files, "lib", "1.2", "bazel_compatibility = ['>=7.1.0', '-7.0.0']",
              "bazel_dep(name = 'twin', version = '1.2')");
  put_module (files, "lib", "1.3", "", "");
  put_module (files, "lib", "1.10", "bazel_compatibility = ['>=8.0.0']", "");
  put_module (files, "lib", "2.0", "compatibility_level = 2", "");
  put_module (files, "twin", "1.0", "", "");
  put_module (files, "twin", "1.2", "", "");
  put_module (files, "user", "1.0", "", "bazel_dep(name = 'lib', version = '1.2')");
  put (files, path, text);
  return files;
}

/* Chooses the declarations whose @names are given with spaces between. */
static VcRewiring *
choose (VcOverlay *files, const char *names)
{
  VcRewiring *rewiring = vc_rewiring_new (files, &options, NULL);
  g_auto (GStrv) words = g_strsplit (names, " ", 0);
  for (char **name = words; *name != NULL; name++)
    g_assert_true (vc_rewiring_choose (rewiring, *name, NULL));
  return rewiring;
}

/* In @marked, each `{old|new}` is a change. This gives the text before it, or else after it. */
static char *
side_of (const char *marked, gboolean after)
{
  g_autoptr (GRegex) change = g_regex_new ("{([^{}|]*)\\|([^{}]*)}", 0, 0, NULL);
  return g_regex_replace (change, marked, -1, 0, after ? "\\2" : "\\1", 0, NULL);
}

static void
check_version (const char *names, const char *marked)
{
  g_autofree char *before = side_of (marked, FALSE), *after = side_of (marked, TRUE);
  g_autoptr (VcOverlay) files = project_new ("MODULE.bazel", before);
  g_autoptr (VcRewiring) rewiring = choose (files, names);
  g_autoptr (GError) error = NULL;
  for (guint i = 0; i < rewiring->chosen->len && error == NULL; i++)
    vc_rewire_set_version (rewiring, i, "1.2", &error);
  g_assert_no_error (error);
  assert_file (files, "MODULE.bazel", after);
}

static void
test_version_lands_where_it_is_written (void)
{
  check_version ("lib", "bazel_dep(name = 'lib', version = '{1.0|1.2}')  # see v{1.0|1.2}\n");
  check_version (
      "lib",
      "V = '{1.0|1.2}'\nbazel_dep(name = 'lib', version = V)\n"
      "single_version_override(module_name = 'lib', version = V, patches = ['//:ours.patch'])\n");
  check_version ("lib", "bazel_dep(name = 'lib')\n"
                        "single_version_override(module_name = 'lib', version = '{1.0|1.2}')\n");
  check_version ("lib",
                 "bazel_dep(name = 'lib', version = '{1.0|1.2}')\n"
                 "single_version_override(module_name = 'lib', patches = ['//:ours.patch'])\n");
}

static void
test_shared_version_changes_only_for_all (void)
{
  check_version ("lib", "V = '1.0'\nbazel_dep(name = 'lib', version = {V|'1.2'})\n"
                        "bazel_dep(name = 'twin', version = V)\n");
  check_version ("lib twin",
                 "V = '{1.0|1.2}'\n[bazel_dep(name = n, version = V) for n in ('lib', 'twin')]\n");
}

static void
test_version_in_an_included_file (void)
{
  g_autoptr (VcOverlay) files = project_new ("MODULE.bazel", "include('//:a.MODULE.bazel')\n");
  put (files, "a.MODULE.bazel", "bazel_dep(name = 'lib', version = '1.0')\n");
  g_autoptr (VcRewiring) rewiring = choose (files, "lib");
  g_assert_true (vc_rewire_set_version (rewiring, 0, "1.2", NULL));
  assert_file (files, "a.MODULE.bazel", "bazel_dep(name = 'lib', version = '1.2')\n");
}

static void
test_refused_version_names_its_cause (void)
{
#define LIB "bazel_dep(name = 'lib', version = '1.2')\n"
#define USER "bazel_dep(name = 'user', version = '1.0')\n"
  static const char *const cases[][3] = {
    { LIB USER, "1.0", "user@1.0 asks for 1.2" },
    { LIB USER, "2.0", "compatibility level" },
    { LIB, "1.10", "`>=8.0.0`, and the project uses Bazel 7.1.0" },
    { LIB, "7", "no registry has" },
    { USER, "1.3", "only other modules ask for lib" },
    { LIB "multiple_version_override(module_name = 'lib', versions = ['1.2'])", "1.3",
      "multiple_version_override" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (VcOverlay) files = project_new ("MODULE.bazel", cases[i][0]);
      g_autoptr (VcRewiring) rewiring = choose (files, "lib");
      g_autoptr (GError) error = NULL;
      g_assert_false (vc_rewire_set_version (rewiring, 0, cases[i][1], &error));
      g_assert_nonnull (strstr (error->message, cases[i][2]));
      assert_file (files, "MODULE.bazel", cases[i][0]);
    }
}

static void
test_registry_gives_other_versions (void)
{
  g_autoptr (VcOverlay) files
      = project_new ("MODULE.bazel", "bazel_dep(name = 'lib', version = '1.0')\n"
                                     "single_version_override(module_name = 'lib', version = "
                                     "'1.0', patches = ['//:ours.patch'])\n");
  VcTree *tree = vc_overlay_tree (files);
  g_autoptr (VcRewiring) rewiring = choose (files, "lib");
  const VcDeclaration *module = rewiring->chosen->pdata[0];
  g_assert_false (module->indirect);
  g_assert_true (((VcCarriedPatch *) module->patches->pdata[0])->from_registry);
  g_assert_false (((VcCarriedPatch *) module->patches->pdata[1])->from_registry);

  g_autoptr (GPtrArray) newer = vc_module_newer_versions (module, tree, &options, NULL);
  g_ptr_array_add (newer, NULL);
  g_assert_cmpstrv (newer->pdata, ((const char *[]){ "1.2", "1.10", "2.0", NULL }));

  VcDeclaration *other = vc_module_at_version (module, "1.2", tree, &options, NULL);
  g_assert_cmpstr (other->pin.urls[0], ==, "https://h/lib-1.2.tgz");
  g_assert_cmpuint (other->patches->len, ==, 1);
  g_assert_cmpstr (((VcCarriedPatch *) other->patches->pdata[0])->path, ==,
                   "r/modules/lib/1.2/patches/theirs.patch");
  vc_declaration_unref (other);

  for (const char *const *bad = (const char *[]){ "1.3", "7", "../twin/1.0", NULL }; *bad != NULL;
       bad++)
    {
      g_autoptr (GError) error = NULL;
      g_assert_null (vc_module_at_version (module, *bad, tree, &options, &error));
      g_assert_error (error, VC_ERROR, VC_ERROR_INVALID);
    }
}

static void
check_git (const char *tag, const char *marked)
{
  g_autofree char *before = side_of (marked, FALSE), *after = side_of (marked, TRUE);
  g_autoptr (VcOverlay) files = project_new ("WORKSPACE", before);
  g_autoptr (VcRewiring) rewiring = choose (files, "lib");
  g_assert_true (
      vc_rewire_repin (rewiring, 0, &(VcPin){ .commit = NEW_COMMIT, .ref = (char *) tag }, NULL));
  assert_file (files, "WORKSPACE", after);
}

#define GIT LOAD_GIT "git_repository(name = 'lib', remote = 'https://h/lib', "
#define MOVED_COMMIT "commit = '{" OLD_COMMIT "|" NEW_COMMIT "}')"

static void
test_git_pin_keeps_its_form (void)
{
  check_git ("v1.2.1", "V = '{1.2|1.2.1}'\n" GIT "tag = 'v' + V)\n");
  check_git (NULL, GIT "{tag = 'v1.2'|commit = \"" NEW_COMMIT "\"})\n");
  check_git ("v2.0", GIT "{branch = 'main'|commit = \"" NEW_COMMIT "\"})\n");
}

static void
test_comment_does_not_name_the_old_tag (void)
{
  check_git ("v2.0", GIT MOVED_COMMIT "  # {v1.2|v2.0}\n");
  check_git ("v2.0", GIT MOVED_COMMIT "  # Lib LTS {1.2|v2.0}\n");
  check_git (NULL, GIT MOVED_COMMIT "{  # main, 2024-01-02|}\n");
  check_git ("v2.0", GIT MOVED_COMMIT "  # needs gcc 9.1\n");
  check_git ("v2.0", GIT MOVED_COMMIT "  # gcc 9.1\n");
}

static gboolean
move (VcRewiring *rewiring, guint index, const char *url, GError **error)
{
  VcPin pin = { .urls = (char *[]){ (char *) url, NULL }, .sha256 = NEW_HASH, .strip_prefix = "" };
  return vc_rewire_repin (rewiring, index, &pin, error);
}

#define VARIANTS(version, hash)                                                                    \
  LOAD_HTTP "V = '" version                                                                        \
            "'\n[http_archive(name = os, url = 'https://h/%s-%s.tgz' % (os, V), sha256 = hash)\n"  \
            " for os, hash in [('linux', '" hash "'), ('mac', '" hash "')]]\n"

static void
test_variants_move_together (void)
{
  g_autoptr (VcOverlay) files = project_new ("WORKSPACE", VARIANTS ("1.0", OLD_HASH));
  g_autoptr (VcRewiring) rewiring = choose (files, "linux mac");
  g_assert_true (move (rewiring, 1, "https://h/mac-2.0.tgz", NULL));
  g_assert_true (move (rewiring, 0, "https://h/linux-2.0.tgz", NULL));
  assert_file (files, "WORKSPACE", VARIANTS ("2.0", NEW_HASH));

  /* One that has moved is not taken along again. */
  g_autoptr (GError) error = NULL;
  g_assert_false (move (rewiring, 1, "https://h/mac-3.0.tgz", &error));
  g_assert_nonnull (strstr (error->message, "without also changing linux"));
}

static void
test_shared_patch_has_one_strip_level (void)
{
  for (guint first = 0; first < 2; first++)
    {
      g_autoptr (VcOverlay) files
          = project_new ("MODULE.bazel", "bazel_dep(name = 'lib', version = '1.0')\n");
      put (files, "WORKSPACE",
           LOAD_HTTP "http_archive(name = 'lib', url = 'https://h/lib-1.0.tgz')\n");
      g_autoptr (VcRewiring) rewiring = choose (files, "lib");
      g_assert_true (vc_rewire_add_patch (rewiring, first, "ours.patch", NULL));
      g_assert_true (vc_rewire_add_patch (rewiring, 1 - first, "ours.patch", NULL));
      const VcDeclaration *archive = rewiring->chosen->pdata[0],
                          *module = rewiring->chosen->pdata[1];
      g_assert_cmpuint (((VcCarriedPatch *) archive->patches->pdata[0])->strip, ==,
                        ((VcCarriedPatch *) module->patches->pdata[1])->strip);
    }
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/bazel-edit/version-lands-where-it-is-written",
                   test_version_lands_where_it_is_written);
  g_test_add_func ("/bazel-edit/shared-version-changes-only-for-all",
                   test_shared_version_changes_only_for_all);
  g_test_add_func ("/bazel-edit/version-in-an-included-file", test_version_in_an_included_file);
  g_test_add_func ("/bazel-edit/refused-version-names-its-cause",
                   test_refused_version_names_its_cause);
  g_test_add_func ("/bazel-edit/registry-gives-other-versions", test_registry_gives_other_versions);
  g_test_add_func ("/bazel-edit/git-pin-keeps-its-form", test_git_pin_keeps_its_form);
  g_test_add_func ("/bazel-edit/comment-does-not-name-the-old-tag",
                   test_comment_does_not_name_the_old_tag);
  g_test_add_func ("/bazel-edit/variants-move-together", test_variants_move_together);
  g_test_add_func ("/bazel-edit/shared-patch-has-one-strip-level",
                   test_shared_patch_has_one_strip_level);
  return g_test_run ();
}
