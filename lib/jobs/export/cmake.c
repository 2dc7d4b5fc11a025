/* `export --as cmake`: one file of FetchContent declarations, and the patches beside it. */
#include "jobs/export/export.h"

#include "base/error.h"
#include "base/integrity.h"
#include "base/url.h"
#include "deps/cmake/site.h"
#include "jobs/export/pin.h"

#include <string.h>

static const char start[]
    = "# Written by `vendorctl export --as cmake`. Include this file, then call\n"
      "# FetchContent_MakeAvailable() with the names below.\n"
      "\n"
      "include(FetchContent)\n"
      "foreach(policy CMP0097 CMP0135)\n"
      "  if(POLICY ${policy})\n"
      "    cmake_policy(SET ${policy} NEW)\n"
      "  endif()\n"
      "endforeach()\n";

/* FetchContent writes its arguments into generated code, where our quoting would be lost. So a name
 * has only safe characters. */
static char *
plain_name (const char *name)
{
  return g_strcanon (g_strdup (name), G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-.+", '_');
}

/* CMake reads a local archive by its path, and does not decode a file:// URL. */
static gboolean
add_urls (GString *text, const VcSource *source, char *const *urls, GError **error)
{
  gboolean git = source->pin.kind == VC_PIN_GIT;
  g_string_append (text, git ? "\n  GIT_REPOSITORY" : "\n  URL");
  for (char *const *url = urls; *url != NULL; url++)
    {
      g_autofree char *path = !git && urls[1] == NULL ? vc_url_local_path (*url) : NULL;
      g_autofree char *plain = g_uri_escape_string (*url, ":/?#[]@!$&'()*+,=%", TRUE);
      g_autofree char *code = vc_cmake_quote (path != NULL ? path : plain, TRUE);
      if (!vc_cmake_survives_rereading (path != NULL ? path : plain))
        {
          vc_error_set (error, VC_ERROR_REFUSED, "%s: CMake would read a part of %s as code",
                        source->name, code);
          vc_error_hint (error, "give it a plainer name");
          return FALSE;
        }
      /* In a list, CMake takes no local file. */
      if (git || path != NULL || !g_str_has_prefix (*url, "file:")
          || (url[1] == NULL && text->str[text->len - 1] != '"'))
        g_string_append_printf (text, " %s", code);
    }
  return TRUE;
}

/* CMake takes away an archive's top folder if there is just one, and cannot be told otherwise. */
static gboolean
check_prefix (const VcSource *source, const char *prefix, const VcArchiveFacts *facts,
              GError **error)
{
  if (source->pin.kind == VC_PIN_GIT && prefix != NULL && *prefix != '\0')
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "%s: CMake would check out the whole repository, not just \"%s/\"",
                    source->name, prefix);
      vc_error_hint (error, "leave out `strip_prefix`, or use vendorctl_apply()");
      return FALSE;
    }
  if (facts->has_litter && prefix != NULL && *prefix != '\0')
    {
      vc_error_set (
          error, VC_ERROR_REFUSED,
          "%s: CMake would not strip \"%s/\", since __MACOSX, a ._ file or .git lies beside it",
          source->name, prefix);
      vc_error_hint (error, "pin another download of this release, or use vendorctl_apply()");
      return FALSE;
    }
  const char *top = facts->top;
  if (top == NULL || facts->has_litter || g_strcmp0 (top, prefix) == 0)
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED,
                "%s: CMake would unpack the archive from \"%s/\", not from \"%s/\"", source->name,
                top, prefix);
  vc_error_hint (error, "leave out `strip_prefix`, or use vendorctl_apply()");
  return FALSE;
}

static void
add_hash (GString *text, const VcPin *pin)
{
  const char *kind = "sha256";
  g_autofree char *hex
      = pin->sha256 != NULL ? g_strdup (pin->sha256) : vc_integrity_to_hex (pin->integrity, &kind);
  g_autofree char *name = g_ascii_strup (kind, -1);
  g_string_append_printf (text, "\n  URL_HASH %s=%s", name, hex);
}

static void
add_pin (GString *text, const VcSource *source)
{
  if (source->pin.kind == VC_PIN_GIT)
    g_string_append_printf (text, "\n  GIT_TAG %s\n  GIT_CONFIG core.autocrlf=false%s",
                            source->pin.commit,
                            source->pin.submodules ? "" : "\n  GIT_SUBMODULES \"\"");
  else
    add_hash (text, &source->pin);
  if (source->pin.kind == VC_PIN_FILE)
    {
      g_autofree char *file = vc_url_file_name (source->pin.urls[0]);
      g_autofree char *name = vc_cmake_quote (g_strdelimit (file, ";\"\\${", '_'), FALSE);
      g_string_append_printf (text, "\n  DOWNLOAD_NO_EXTRACT TRUE\n  DOWNLOAD_NAME %s", name);
    }
}

static gboolean
add_patches (GString *text, const char *name, const GPtrArray *patches, VcOverlay *files,
             GError **error)
{
  g_autofree char *call = vc_cmake_patch_script_call (
      "\"${CMAKE_CURRENT_LIST_DIR}/patches/" VC_CMAKE_PATCH_SCRIPT "\"");
  g_string_append_printf (text, "\n  PATCH_COMMAND %s", call);
  for (guint i = 0; i < patches->len; i++)
    {
      const VcExportPatch *patch = patches->pdata[i];
      g_autofree char *path = g_strdup_printf ("patches/%s/%s", name, patch->name);
      g_autofree char *escaped = vc_cmake_escape (path);
      VcDigest digest = vc_digest_of_bytes (patch->text);
      g_string_append_printf (text, "\n    \"${CMAKE_CURRENT_LIST_DIR}/%s\" %.12s", escaped,
                              vc_digest_hex (&digest).text);
      if (!vc_overlay_write (files, path, g_bytes_ref (patch->text), error))
        return FALSE;
    }
  return vc_overlay_write (files, "patches/" VC_CMAKE_PATCH_SCRIPT, vc_cmake_patch_script (),
                           error);
}

static gboolean
declare (const VcContext *context, const VcSource *source, const char *name, GString *text,
         VcOverlay *files, GError **error)
{
  g_autoptr (VcPackage) package = vc_package_of_source (context, source);
  g_autoptr (GPtrArray) patches = vc_export_patches (package, VC_APPLIER_GIT, error);
  g_auto (VcPin) pin = { 0 };
  g_auto (VcArchiveFacts) facts = { 0 };
  if (patches == NULL || !vc_export_check_alone (source, error)
      || !vc_export_pin (package->pin, &pin, &facts, error)
      || !check_prefix (source, pin.strip_prefix, &facts, error))
    return FALSE;
  if (source->pin.kind == VC_PIN_FILE && patches->len > 0)
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s: CMake cannot patch a single file", source->name);
      vc_error_hint (error, "use vendorctl_apply(), or leave it out with --only");
      return FALSE;
    }

  g_string_append_printf (text, "\nFetchContent_Declare(%s", name);
  if (!add_urls (text, source, pin.kind == VC_PIN_GIT ? (char *[]){ pin.git, NULL } : pin.urls,
                 error))
    return FALSE;
  add_pin (text, source);
  if (patches->len > 0 && !add_patches (text, name, patches, files, error))
    return FALSE;
  g_string_append (text, "\n)\n");
  return TRUE;
}

gboolean
vc_export_cmake (const VcContext *context, const VcRecipe *recipe, VcOverlay *files, GError **error)
{
  g_autoptr (GString) text = g_string_new (start);
  g_autoptr (GHashTable) names = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < recipe->sources->len; i++)
    {
      const VcSource *source = recipe->sources->pdata[i];
      g_autofree char *name = plain_name (source->name);
      if (!g_hash_table_add (names, g_ascii_strdown (name, -1)))
        {
          vc_error_set (error, VC_ERROR_REFUSED, "two sources would both be %s to FetchContent",
                        name);
          vc_error_hint (error, "rename %s", source->name);
          return FALSE;
        }
      if (!declare (context, source, name, text, files, error))
        return FALSE;
    }
  return vc_overlay_write (files, "vendored.cmake",
                           g_string_free_to_bytes (g_steal_pointer (&text)), error);
}
