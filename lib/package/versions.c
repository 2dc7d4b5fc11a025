#include "package/versions.h"

#include "base/url.h"
#include "deps/modules.h"
#include "package/build-files.h"
#include "package/declared.h"
#include "package/series.h"
#include "pin/file-name.h"
#include "pin/target.h"

#include <string.h>

gboolean
vc_package_is_module (const VcPackage *package)
{
  return package->source == NULL && vc_package_declaration (package)->module_version != NULL;
}

char *
vc_package_current (const VcPackage *package)
{
  const VcPin *pin = package->pin;
  if (vc_package_is_module (package))
    return g_strdup (vc_package_declaration (package)->module_version);
  if (pin->version != NULL)
    return g_strdup (pin->version);
  if (pin->ref != NULL && vc_package_is_source (package))
    return g_strdup (pin->ref);
  if (pin->upstream_ref != NULL || package->source != NULL || pin->urls == NULL)
    return g_strdup (pin->upstream_ref);
  g_autofree char *file = vc_url_file_name (*pin->urls);
  return vc_file_name_version (file);
}

GPtrArray *
vc_package_newer (const VcPackage *package, VcStanding *standing, GError **error)
{
  if (!vc_package_is_module (package))
    return vc_pin_newer_releases (package->pin, standing, error);
  const VcDepsOptions options = vc_declared_options (package->context, FALSE);
  *standing = (VcStanding){ NULL, NULL };
  return vc_module_newer_versions (vc_package_declaration (package), package->declarer, &options,
                                   error);
}

char *
vc_package_release_target (const VcPackage *package, const char *release)
{
  return g_strconcat (vc_package_is_module (package) ? "" : VC_TAG_PREFIX, release, NULL);
}

gboolean
vc_package_takes_from_registry (const VcPackage *package, const char *text)
{
  return vc_package_is_module (package) && *text != '\0' && strchr (text, '/') == NULL
         && !g_file_test (text, G_FILE_TEST_IS_REGULAR);
}

static char *
find_version (const VcPackage *package, const char *text, GError **error)
{
  if (strcmp (text, "latest") != 0)
    return g_strdup (text + (*text == 'v' && g_ascii_isdigit (text[1])));
  VcStanding standing; /* a registry leaves it empty */
  g_autoptr (GPtrArray) newer = vc_package_newer (package, &standing, error);
  if (newer == NULL)
    return NULL;
  return newer->len > 0 ? g_strdup (newer->pdata[newer->len - 1]) : vc_package_current (package);
}

/* Gives @target the files of @module with the registry's patches applied. The project's own patches
 * run on top of those. */
static gboolean
add_registry_changes (const VcPackage *package, const VcDeclaration *module, VcPin *target,
                      GError **error)
{
  VcPin *pin
      = vc_declared_open (package->context, module, package->declarer, target->name, NULL, error);
  if (pin == NULL)
    return FALSE;
  g_autoptr (VcPackage) fresh = vc_package_of_declaration (module, package->declarer, pin);
  vc_package_want (package, pin->tree);
  g_auto (VcSeries) series = { .package = fresh, .quiet = TRUE };
  if (!vc_series_run (&series, error))
    return FALSE;
  vc_tree_unref (target->tree);
  target->tree = vc_tree_ref (vc_overlay_tree (series.result));
  return TRUE;
}

VcPin *
vc_package_open_module (VcPackage *package, const char *text, GError **error)
{
  const VcDeclaration *old = vc_package_declaration (package);
  const VcDepsOptions options = vc_declared_options (package->context, FALSE);
  g_autofree char *version = find_version (package, text, error);
  VcDeclaration *module
      = version != NULL ? vc_module_at_version (old, version, package->declarer, &options, error)
                        : NULL;
  if (module == NULL)
    return NULL;
  g_auto (VcPin) values = vc_declared_pin (module);
  g_free (values.version);
  values.version = g_strdup (version);
  g_autoptr (VcPin) target = vc_target_new (package->pin, &values, version);
  target->is_from_registry = TRUE;
  /* With no patch of the project's, nothing has to be downloaded. */
  gboolean is_ready = !vc_declaration_has_own_patch (old)
                      || (vc_package_load (package, error)
                          && add_registry_changes (package, module, target, error));
  vc_declaration_unref (module);
  return is_ready ? g_steal_pointer (&target) : NULL;
}
