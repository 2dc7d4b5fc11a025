#include "package/dependency-parts.h"

#include "base/error.h"

#include <string.h>

/* `skip` may name what only another download declares, so just a likely misspelling counts. */
static gboolean
check_skipped (const VcDependencies *dependencies, const char *name, GError **error)
{
  const VcDeps *deps = dependencies->rewiring->deps;
  g_autofree char *near = vc_deps_names_near (deps, name);
  gboolean sure = deps->unresolved->len == 0;
  if (*near == '\0' || strpbrk (name, "*?[") != NULL)
    return TRUE;
  g_autoptr (GPtrArray) named = vc_deps_named (deps, name, sure ? error : NULL);
  if (named == NULL && !sure)
    vc_say (dependencies->parent->package->context->progress, VC_SAY_NOTICE,
            "the tree itself declares no %s to skip; the nearest names are: %s", name, near);
  return named != NULL || !sure;
}

/* Nothing is read from the new commit, so only an upstream that denies it is a failure. */
static gboolean
check_commit (const VcDependencies *dependencies, const VcPackage *package, GError **error)
{
  g_autoptr (GError) failure = NULL;
  if (vc_tree_open_now (package->pin->tree, &failure))
    return TRUE;
  if (g_error_matches (failure, VC_ERROR, VC_ERROR_INVALID))
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  vc_entry_say (dependencies, vc_package_declaration (package), VC_SAY_NOTICE,
                "the new commit was not checked: %s", vc_error_summary (failure));
  return TRUE;
}

/* Loads the steps. If one is missing, the download is tried too, so that one run names both. */
static gboolean
load (VcPackage *package, GError **error)
{
  g_autoptr (GError) failure = NULL;
  if (vc_package_load (package, &failure))
    return TRUE;
  if (g_error_matches (failure, VC_ERROR, VC_ERROR_MISSING))
    vc_tree_open_now (package->pin->tree, error);
  vc_error_collect (error, g_steal_pointer (&failure));
  return FALSE;
}

static gboolean
prepare (const VcDependencies *dependencies, VcPackage *package, GError **error)
{
  /* Such a file is not there yet, so a step on it would fail for the wrong reason. */
  for (guint i = 0; i < package->written->len; i++)
    if (!vc_package_check_not_replaced (
            package, ((const VcRecipeStep *) package->written->pdata[i])->subject, error))
      return FALSE;
  if (!load (package, error))
    return FALSE;
  gboolean is_vendored = package->entry != NULL && package->entry->vendor != NULL;
  return !is_vendored || vc_entry_check_vendorable (dependencies, package, error);
}

/* Writes the result of @series into the build files, for the declaration at @index. */
static gboolean
wire (const VcDependencies *dependencies, guint index, const VcSeries *series, GError **error)
{
  const VcPackage *package = series->package;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (series->result);
  if (!vc_package_check_none_replaced (package, changes, error))
    return FALSE;
  if (package->entry != NULL && package->entry->vendor != NULL)
    return vc_entry_vendor (dependencies, series, error);
  return changes->len == 0 || vc_entry_add_patch (dependencies, index, series, error);
}

static gboolean
change_package (const VcDependencies *dependencies, VcPackage *package, guint index,
                gboolean is_proven, VcSeriesRunner run, gpointer data, GError **error)
{
  const VcDependency *entry = package->entry;
  if (!is_proven && !prepare (dependencies, package, error))
    return FALSE;
  if (package->steps->len == 0 && (entry == NULL || entry->vendor == NULL))
    {
      gboolean has_new_commit
          = entry != NULL && vc_dependency_moves_pin (entry) && package->pin->kind == VC_PIN_GIT;
      return is_proven || !has_new_commit || check_commit (dependencies, package, error);
    }

  const VcSeries *parent = dependencies->parent;
  g_auto (VcSeries) series
      = { .package = package, .quiet = parent->quiet || dependencies->rehearses };
  if (!(run != NULL ? run (&series, data, error) : vc_series_run (&series, error)))
    return FALSE;
  if (is_proven || vc_pin_is_target (series.target) || g_hash_table_size (series.failed) > 0)
    return TRUE;
  return wire (dependencies, index, &series, error);
}

gboolean
vc_dependencies_change (VcDependencies *dependencies, const char *name, VcSeriesRunner run,
                        gpointer data, GError **error)
{
  const VcDependency *entry = vc_source_dependency (dependencies->parent->package->source, name);
  if (entry != NULL && !vc_dependency_changes_tree (entry) && run == NULL)
    return check_skipped (dependencies, name, error);
  GPtrArray *proven = dependencies->proven != NULL && !dependencies->rehearses
                          ? g_hash_table_lookup (dependencies->proven, name)
                          : NULL;
  g_autoptr (GPtrArray) packages = proven != NULL
                                       ? g_ptr_array_ref (proven)
                                       : vc_dependencies_locate (dependencies, name, error);
  if (packages == NULL)
    return FALSE;
  for (guint i = 0; i < packages->len; i++)
    if (!change_package (dependencies, packages->pdata[i], i, proven != NULL, run, data, error))
      {
        const VcDeclaration *failed = vc_package_declaration (packages->pdata[i]);
        if (i > 0)
          vc_error_within (error, "for %s:%s", vc_system_name (failed->system), failed->name);
        return FALSE;
      }
  if (dependencies->rehearses)
    g_hash_table_insert (dependencies->proven, g_strdup (name), g_ptr_array_ref (packages));
  return TRUE;
}

void
vc_dependency_blame (const VcDependency *entry, GError **error)
{
  if (error == NULL || *error == NULL)
    return;
  gboolean names_recipe = vc_error_has_place (*error, entry->node->file);
  vc_error_within (error, "dependency %s", entry->name);
  if (!names_recipe)
    vc_error_locate (error, entry->node->file, entry->node->line);
}
