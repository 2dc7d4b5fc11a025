#include "package/package.h"

#include "base/error.h"
#include "base/path.h"
#include "package/base.h"
#include "package/declared.h"
#include "package/dependencies.h"
#include "package/groups.h"
#include "patch/diff.h"

/* Takes over @pin. */
static VcPackage *
package_new (VcPin *pin)
{
  static const GPtrArray no_steps = { 0 };
  VcPackage *package = g_atomic_rc_box_new (VcPackage);
  *package = (VcPackage){
    .context = pin->context,
    .name = g_strdup (pin->name),
    .pin = pin,
    .written = &no_steps,
    .declarations = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_declaration_unref),
    .children
    = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref),
    .child_pins = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_pin_unref),
  };
  return package;
}

VcPackage *
vc_package_of_source (const VcContext *context, const VcSource *source)
{
  VcPin written = source->pin;
  written.stand_in = (char *) vc_context_stand_in (context, source->name);
  VcPackage *package = package_new (vc_pin_open (context, source->name, &written));
  package->source = source;
  package->written = source->steps;
  if (source->version_option != NULL)
    {
      g_free (package->pin->label);
      package->pin->label = g_strdup (source->pin.version);
    }
  return package;
}

GPtrArray *
vc_packages_of_sources (const VcContext *context, const GPtrArray *sources)
{
  GPtrArray *packages = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_package_unref);
  for (guint i = 0; i < sources->len; i++)
    g_ptr_array_add (packages, vc_package_of_source (context, sources->pdata[i]));
  return packages;
}

VcPackage *
vc_package_of_declaration (const VcDeclaration *declaration, VcTree *declarer, VcPin *pin)
{
  VcPackage *package = package_new (pin);
  g_ptr_array_add (package->declarations, vc_declaration_ref (declaration));
  package->declarer = vc_tree_ref (declarer);
  return package;
}

VcPackage *
vc_package_ref (VcPackage *package)
{
  return g_atomic_rc_box_acquire (package);
}

static void
clear_package (gpointer data)
{
  VcPackage *package = data;
  g_clear_pointer (&package->declared, vc_dependencies_free);
  g_hash_table_unref (package->children);
  g_ptr_array_unref (package->child_pins);
  for (VcBaseKind kind = 0; kind < VC_BASE_KINDS; kind++)
    g_clear_pointer (&package->bases[kind], vc_base_free);
  g_clear_pointer (&package->steps, g_ptr_array_unref);
  g_clear_pointer (&package->declarer, vc_tree_unref);
  g_ptr_array_unref (package->declarations);
  g_clear_pointer (&package->namesakes, g_ptr_array_unref);
  vc_pin_unref (package->pin);
  g_free (package->name);
}

void
vc_package_unref (VcPackage *package)
{
  g_atomic_rc_box_release_full (package, clear_package);
}

const VcDeclaration *
vc_package_declaration (const VcPackage *package)
{
  return package->declarations->len > 0 ? package->declarations->pdata[0] : NULL;
}

/* Takes over @step, or else @failure. */
static void
add_step (GPtrArray *steps, VcStep *step, GError *failure, GError **failures)
{
  vc_error_collect (failures, failure);
  if (step == NULL)
    return;
  step->position = steps->len;
  g_ptr_array_add (steps, step);
}

/* Declarations that share a folder may carry the same patch, which is then applied once. */
static void
load_carried (const VcPackage *package, GPtrArray *steps, GError **failures)
{
  g_autoptr (GHashTable) seen = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < package->declarations->len; i++)
    {
      const VcDeclaration *declaration = package->declarations->pdata[i];
      for (guint j = 0; j < declaration->patches->len; j++)
        {
          const VcCarriedPatch *carried = declaration->patches->pdata[j];
          gboolean is_new
              = g_hash_table_add (seen, carried->path != NULL ? carried->path : carried->label);
          if (!is_new && i > 0)
            continue;
          GError *failure = NULL;
          g_autoptr (GBytes) text
              = vc_carried_read (package->context, carried, package->declarer, &failure);
          VcStep *step = NULL;
          if (text != NULL)
            step = vc_step_load_carried (package->context, declaration, carried, text, &failure);
          if (step != NULL)
            step->is_owned = package->is_owned && !carried->from_registry;
          add_step (steps, step, failure, failures);
        }
    }
}

gboolean
vc_package_load (VcPackage *package, GError **error)
{
  if (package->steps != NULL)
    return TRUE;
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_step_free);
  GError *failures = NULL;
  load_carried (package, steps, &failures);
  package->carried_count = steps->len;
  for (guint i = 0; i < package->written->len; i++)
    {
      GError *failure = NULL;
      VcStep *step = vc_step_load (package->written->pdata[i], package->pin, &failure);
      add_step (steps, step, failure, &failures);
    }
  if (failures != NULL)
    {
      vc_error_collect (error, failures);
      return FALSE;
    }
  vc_steps_group (steps);
  package->steps = g_steal_pointer (&steps);
  vc_package_want (package, package->pin->tree);
  return TRUE;
}

void
vc_package_want (const VcPackage *package, VcTree *tree)
{
  for (guint i = 0; i < package->steps->len; i++)
    {
      const GPtrArray *paths = ((const VcStep *) package->steps->pdata[i])->paths;
      for (guint j = 0; j < paths->len; j++)
        vc_tree_want (tree, paths->pdata[j]);
    }
  for (guint i = 0; i < package->declarations->len; i++)
    {
      const GPtrArray *added = ((const VcDeclaration *) package->declarations->pdata[i])->added;
      for (guint j = 0; j < added->len; j++)
        vc_tree_want (tree, ((const VcAddedFile *) added->pdata[j])->path);
    }
  if (vc_package_is_source (package) && package->source->dependencies->len > 0)
    vc_deps_want (tree);
}

gboolean
vc_package_check_include (const VcPackage *package, guint file_count, GError **error)
{
  if (package->pin->include == NULL || file_count > 0)
    return TRUE;
  vc_node_fail (vc_node_get (package->source->node, "include"), error,
                "`include` leaves no file of %s", package->name);
  vc_error_hint (error, "patterns start at the root of the tree, below the top folder");
  return FALSE;
}

/* Sets *@found to the path of a file of @tree that is at, above or below @folder, if there is one.
 */
static gboolean
find_in_the_way (VcTree *tree, const char *folder, char **found, GError **error)
{
  g_autoptr (GPtrArray) below = vc_tree_list (tree, folder, error);
  if (below == NULL)
    return FALSE;
  if (below->len > 0)
    *found = g_strdup (below->pdata[0]);
  g_autofree char *path = g_strdup (folder);
  while (*found == NULL && *path != '\0')
    {
      g_autoptr (VcFile) file = NULL;
      if (!vc_tree_read (tree, path, &file, error))
        return FALSE;
      if (file != NULL)
        *found = g_strdup (path);
      char *slash = strrchr (path, '/');
      *(slash != NULL ? slash : path) = '\0';
    }
  return TRUE;
}

gboolean
vc_package_check_room (const VcPackage *package, VcTree *tree, GError **error)
{
  const VcSource *outer = vc_package_is_source (package) ? package->source : NULL;
  for (guint i = 0; outer != NULL && i < outer->inner->len; i++)
    {
      const VcSource *inner = outer->inner->pdata[i];
      g_autofree char *found = NULL;
      if (!find_in_the_way (tree, vc_path_below (inner->into, outer->into), &found, error))
        return FALSE;
      if (found == NULL)
        continue;
      vc_error_set_at (error, VC_ERROR_CONFLICT, inner->node->file, inner->node->line,
                       "%s goes into %s, where %s has its own %s", inner->name, inner->into,
                       outer->name, found);
      vc_error_hint (error, "to have %s take its place, list it under the `exclude` of %s",
                     inner->name, outer->name);
      return FALSE;
    }
  return TRUE;
}

static gboolean
is_vendored (const VcPackage *package)
{
  return package->entry != NULL && package->entry->vendor != NULL;
}

gboolean
vc_package_check_patchable (const VcPackage *package, const GPtrArray *changes, GError **error)
{
  const VcDeclaration *declaration = vc_package_declaration (package);
  if (declaration->system != VC_SYSTEM_BAZEL || is_vendored (package))
    return TRUE;
  VcPatchOptions options = { .strip = 1, .applier = VC_APPLIER_BAZEL };
  if (declaration->patches->len > 0)
    options.applier = ((const VcCarriedPatch *) declaration->patches->pdata[0])->applier;
  g_autoptr (GBytes) text = vc_diff_write (changes, NULL, &options, error);
  return text != NULL;
}

/* The file that the build puts at @path after the patches, so that a change there is lost; or NULL.
 */
static const VcAddedFile *
find_replacement (const VcPackage *package, const VcDeclaration *declaration, const char *path)
{
  for (guint i = 0; i < declaration->added->len; i++)
    {
      const VcAddedFile *added = declaration->added->pdata[i];
      gboolean gets_patches = added->early || (added->patched_alone && !is_vendored (package));
      if (!gets_patches && g_strcmp0 (added->path, path) == 0)
        return added;
    }
  return NULL;
}

static gboolean
refuse_replaced (const VcPackage *package, const VcDeclaration *declaration,
                 const VcAddedFile *added, GError **error)
{
  vc_error_set (error, VC_ERROR_CONFLICT,
                "a change to %s would be lost: after patching, the build replaces "
                "that file with its own",
                added->path);
  const char *origin = added->from != NULL ? added->from : declaration->file;
  if (added->patched_alone)
    vc_error_hint (error, "leave `vendor` out; or, if you use Bazel 8.5 or later, say so in "
                          ".bazelversion");
  else if (declaration->module_version != NULL)
    vc_error_hint (error, "Bazel applies patches to a registry's MODULE.bazel from release 7.4 on");
  else if (package->is_owned)
    vc_error_hint (error, "make that change in the project's %s instead", origin);
  else
    vc_error_hint (error, "change %s with a step of the source", origin);
  return FALSE;
}

gboolean
vc_package_check_not_replaced (const VcPackage *package, const char *path, GError **error)
{
  const GPtrArray *all = package->namesakes != NULL ? package->namesakes : package->declarations;
  for (guint i = 0; i < all->len; i++)
    {
      const VcAddedFile *added = find_replacement (package, all->pdata[i], path);
      if (added != NULL)
        return refuse_replaced (package, all->pdata[i], added, error);
    }
  return TRUE;
}

gboolean
vc_package_check_none_replaced (const VcPackage *package, const GPtrArray *changes, GError **error)
{
  for (guint i = 0; i < changes->len; i++)
    if (!vc_package_check_not_replaced (package, ((const VcChange *) changes->pdata[i])->path,
                                        error))
      return FALSE;
  return TRUE;
}

gboolean
vc_package_add_files (const VcPackage *package, gboolean early, VcOverlay *overlay, GError **error)
{
  for (guint i = 0; i < package->declarations->len; i++)
    {
      const GPtrArray *files = ((const VcDeclaration *) package->declarations->pdata[i])->added;
      for (guint j = 0; j < files->len; j++)
        {
          const VcAddedFile *added = files->pdata[j];
          if (!added->early != !early)
            continue;
          g_autoptr (VcFile) file
              = vc_added_read (package->context, added, package->declarer, error);
          if (file == NULL || !vc_overlay_set (overlay, added->path, file, error))
            return FALSE;
        }
    }
  return TRUE;
}

VcTree *
vc_package_build (VcPackage *package, GError **error)
{
  gboolean is_source = vc_package_is_source (package);
  g_auto (VcSeries) series = { .package = package, .quiet = !is_source };
  if (!vc_series_run (&series, error))
    return NULL;
  gboolean finished = is_source ? vc_dependencies_apply (&series, series.result, error)
                                : vc_package_add_files (package, FALSE, series.result, error);
  return finished ? vc_tree_ref (vc_overlay_tree (series.result)) : NULL;
}
