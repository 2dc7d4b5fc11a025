/* `export --as bazel`. The folder is a package for any workspace. It holds no file called
 * WORKSPACE, since Bazel 5 and 6 load nothing from below one. */
#include "jobs/export/export.h"

#include "base/error.h"
#include "base/url.h"
#include "jobs/export/pin.h"
#include "starlark/edit.h"

#include <string.h>

#define HEADER "# Written by `vendorctl export --as bazel`.\n"

/* The text of each file, around what the sources add. */
static const char repositories_start[] = HEADER
    "\n"
    "load(\"@bazel_tools//tools/build_defs/repo:git.bzl\", \"git_repository\")\n"
    "load(\"@bazel_tools//tools/build_defs/repo:http.bzl\", \"http_archive\", \"http_file\")\n"
    "\n"
    "def _label(package, name):\n"
    "    return package + name if package else Label(name)\n"
    "\n"
    "def vendored_repositories(package = None):\n"
    "    \"\"\"Declares each source of the recipe, with its patches.\n"
    "\n"
    "    Args:\n"
    "      package: this folder's label, such as \"//third_party/x\". Only Bazel 5 needs it.\n"
    "    \"\"\"\n";

static const char extension_text[]
    = HEADER "\n"
             "load(\":repositories.bzl\", \"vendored_repositories\")\n"
             "\n"
             "def _vendored(_ctx):\n"
             "    vendored_repositories()\n"
             "\n"
             "vendored = module_extension(implementation = _vendored)\n";

#define COPY_NOTE                                                                                  \
  "# Copy these lines into your project, and put this folder's path after each //.\n\n"

static const char workspace_text[]
    = HEADER COPY_NOTE "load(\"//:repositories.bzl\", \"vendored_repositories\")\n"
                       "\n"
                       "vendored_repositories(package = \"//\")\n";

static const char module_start[]
    = HEADER COPY_NOTE "vendored = use_extension(\"//:extension.bzl\", \"vendored\")\n";

static GPtrArray *
texts_new (void)
{
  return g_ptr_array_new_null_terminated (1, g_free, TRUE);
}

/* Both take over @value. */
static void
add_code (GPtrArray *arguments, const char *key, char *value)
{
  g_ptr_array_add (arguments, g_strconcat (key, " = ", value, NULL));
  g_free (value);
}

static void
add_list (GPtrArray *arguments, const char *key, GPtrArray *value)
{
  add_code (arguments, key, vc_starlark_join ("[]", (const char **) value->pdata, value->len > 1));
  g_ptr_array_unref (value);
}

static void
add_text (GPtrArray *arguments, const char *key, const char *text)
{
  add_code (arguments, key, vc_starlark_quote (text));
}

static char *
repository_name (const VcSource *source)
{
  g_autofree char *name
      = g_strconcat (g_ascii_isalpha (*source->name) ? "" : "repo_", source->name, NULL);
  return g_strdup (g_strcanon (name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.", '_'));
}

/* Bazel takes only one hash. */
static void
add_hash (GPtrArray *arguments, const VcPin *pin)
{
  if (pin->sha256 != NULL)
    {
      add_text (arguments, "sha256", pin->sha256);
      return;
    }
  g_autofree char *strongest = g_strndup (pin->integrity, strcspn (pin->integrity, " "));
  add_text (arguments, "integrity", strongest);
}

/* Adds the arguments that say what to download. Gives the rule's name. */
static const char *
add_pin (GPtrArray *arguments, const VcPin *pin, const char *archive_type)
{
  if (pin->kind == VC_PIN_GIT)
    {
      add_text (arguments, "remote", pin->git);
      add_text (arguments, "commit", pin->commit);
      if (pin->strip_prefix != NULL && *pin->strip_prefix != '\0')
        add_text (arguments, "strip_prefix", pin->strip_prefix);
      if (pin->submodules)
        add_code (arguments, "recursive_init_submodules", g_strdup ("True"));
      return "git_repository";
    }

  GPtrArray *urls = texts_new ();
  for (char **url = pin->urls; *url != NULL; url++)
    g_ptr_array_add (urls, vc_starlark_quote (*url));
  add_list (arguments, "urls", urls);
  add_hash (arguments, pin);
  if (pin->kind == VC_PIN_FILE)
    {
      g_autofree char *name = vc_url_file_name (pin->urls[0]);
      add_text (arguments, "downloaded_file_path", name);
      return "http_file";
    }
  if (*pin->strip_prefix != '\0')
    add_text (arguments, "strip_prefix", pin->strip_prefix);
  if (archive_type != NULL)
    add_text (arguments, "type", archive_type);
  return "http_archive";
}

/* Up to version 7, Bazel writes a WORKSPACE of its own before it applies the patches. */
static gboolean
check_patch (const VcSource *source, const VcExportPatch *patch, GError **error)
{
  if (source->pin.kind == VC_PIN_FILE)
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s: Bazel cannot patch a single file", source->name);
      vc_error_hint (error, "use `apply`, or leave it out with --only");
      return FALSE;
    }
  g_autoptr (VcPatch) parsed = vc_patch_parse (patch->text, patch->name, error);
  if (parsed == NULL)
    return FALSE;
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  vc_patch_paths (parsed, &(VcPatchOptions){ .strip = 1 }, paths);
  if (!g_ptr_array_find_with_equal_func (paths, "WORKSPACE", g_str_equal, NULL))
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED,
                "%s: %s changes WORKSPACE, which Bazel replaces in a repository that it fetches",
                source->name, patch->name);
  vc_error_hint (error, "Bazel never reads that file there, so the change can go");
  return FALSE;
}

static gboolean
add_patches (GPtrArray *arguments, const VcSource *source, const char *name,
             const GPtrArray *patches, VcOverlay *files, GError **error)
{
  g_autoptr (GPtrArray) labels = texts_new ();
  for (guint i = 0; i < patches->len; i++)
    {
      const VcExportPatch *patch = patches->pdata[i];
      g_autofree char *path = g_strdup_printf ("patches/%s/%s", name, patch->name);
      if (!check_patch (source, patch, error)
          || !vc_overlay_write (files, path, g_bytes_ref (patch->text), error))
        return FALSE;
      g_ptr_array_add (labels, g_strdup_printf ("_label(package, \":%s\")", path));
    }
  if (labels->len > 0)
    {
      add_list (arguments, "patches", g_steal_pointer (&labels));
      add_code (arguments, "patch_args", g_strdup ("[\"-p1\"]"));
    }
  return TRUE;
}

static gboolean
declare (const VcContext *context, const VcSource *source, const char *name, GString *macro,
         VcOverlay *files, GError **error)
{
  g_autoptr (VcPackage) package = vc_package_of_source (context, source);
  g_autoptr (GPtrArray) patches = vc_export_patches (package, VC_APPLIER_BAZEL, error);
  g_auto (VcPin) pin = { 0 };
  g_auto (VcArchiveFacts) facts = { 0 };
  if (patches == NULL || !vc_export_check_alone (source, error)
      || !vc_export_pin (package->pin, &pin, &facts, error))
    return FALSE;
  g_autoptr (GPtrArray) arguments = texts_new ();
  add_text (arguments, "name", name);
  const char *rule = add_pin (arguments, &pin, facts.type);
  if (!add_patches (arguments, source, name, patches, files, error))
    return FALSE;

  g_autofree char *joined = vc_starlark_join ("()", (const char **) arguments->pdata, TRUE);
  g_autoptr (GString) call = g_string_new (joined);
  g_string_replace (call, "\n", "\n\t", 0);
  g_string_replace (call, "\t", "    ", 0);
  g_string_append_printf (macro, "    %s%s\n", rule, call->str);
  return TRUE;
}

static gboolean
write_text (VcOverlay *files, const char *path, const char *text, GError **error)
{
  return vc_overlay_write (files, path, g_bytes_new (text, strlen (text)), error);
}

gboolean
vc_export_bazel (const VcContext *context, const VcRecipe *recipe, VcOverlay *files, GError **error)
{
  g_autoptr (GString) macro = g_string_new (repositories_start);
  g_autoptr (GString) module = g_string_new (module_start);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      g_autofree char *name = repository_name (source);
      if (!g_hash_table_add (names, g_strdup (name)))
        {
          vc_error_set (error, VC_ERROR_REFUSED, "two sources would both be the repository %s",
                        name);
          vc_error_hint (error, "rename %s", source->name);
          return FALSE;
        }
      if (!declare (context, source, name, macro, files, error))
        return FALSE;
      g_string_append_printf (module, "use_repo(vendored, \"%s\")\n", name);
    }
  return write_text (files, "repositories.bzl", macro->str, error)
         && write_text (files, "extension.bzl", extension_text, error)
         && write_text (files, "WORKSPACE.snippet", workspace_text, error)
         && write_text (files, "MODULE.bazel.snippet", module->str, error)
         && write_text (files, "BUILD.bazel", HEADER, error);
}
