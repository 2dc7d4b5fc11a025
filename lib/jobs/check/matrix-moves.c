/* The matrix of a checkout whose pins are to move. */
#include "jobs/check/matrix.h"

#include "base/error.h"
#include "package/declared.h"
#include "package/versions.h"
#include "pin/target.h"

#include <string.h>

static VcPin *
open_target (const VcMatrix *matrix, const VcColumn *column, VcPackage *package, const char *text,
             GError **error)
{
  if (matrix->open != NULL)
    return matrix->open (column, package, text, matrix->data, error);
  return vc_package_takes_from_registry (package, text)
             ? vc_package_open_module (package, text, error)
             : vc_target_open (package->pin, text, error);
}

/* One archive cannot be the new version of different files, such as those for two platforms. */
static gboolean
check_one_download (const VcBuildFiles *files, const GPtrArray *group, const char *text,
                    GError **error)
{
  const VcDeclaration *first = group->pdata[0];
  for (guint i = 1; vc_target_is_location (text) && i < group->len; i++)
    {
      const VcDeclaration *other = group->pdata[i];
      if (vc_declared_same_download (first, other))
        continue;
      g_autofree char *name = vc_deps_own_name (files->deps, other);
      vc_error_set_at (error, VC_ERROR_INVALID, other->file, other->line,
                       "%s moves with %s, but is another file of that version", name, first->name);
      vc_error_hint (error, "name the new version or its tag, and each gets its own URL");
      return FALSE;
    }
  return TRUE;
}

/* Does the registry's version @target download the release that @pin does? One such as 1.3.bcr.2
 * differs from 1.3 only in what the registry adds. */
static gboolean
is_same_release (const VcPin *pin, const VcPin *target)
{
  if (pin->urls != NULL && target->urls != NULL && strcmp (*pin->urls, *target->urls) == 0)
    return g_strcmp0 (pin->sha256, target->sha256) == 0;
  return pin->upstream_ref != NULL && g_strcmp0 (pin->upstream_ref, target->upstream_ref) == 0;
}

/* Has @other nothing to do when @module moves within its release? If both have patches, they may
 * share one, and that must go on fitting both. */
static gboolean
is_unaffected (const VcDeclaration *module, const VcDeclaration *other)
{
  return other->module_version == NULL
         && !(vc_declaration_has_own_patch (module) && vc_declaration_has_own_patch (other));
}

/* Runs each declaration of the group of @column on the TARGET @text. */
static gboolean
run_group (const VcMatrix *matrix, const VcBuildFiles *files, VcColumn *column, const char *text,
           GError **error)
{
  g_autoptr (GPtrArray) group = vc_build_files_group (files, column->dependency, error);
  if (group == NULL || !check_one_download (files, group, text, error))
    return FALSE;
  g_autofree char *wanted = g_strdup (text);
  gboolean keeps_release = FALSE;
  for (guint i = 0; i < group->len; i++, column->position++)
    {
      if (keeps_release && is_unaffected (group->pdata[0], group->pdata[i]))
        continue;
      column->follows = i > 0;
      g_autoptr (VcPackage) package
          = vc_build_files_package (files, column->dependency, group, i, error);
      g_autoptr (VcPin) target
          = package != NULL ? open_target (matrix, column, package, wanted, error) : NULL;
      if (target == NULL)
        return FALSE;
      /* The other declarations are not modules, so a registry's version means nothing to them. They
       * move to what the module downloads. */
      if (target->is_from_registry)
        {
          keeps_release = is_same_release (package->pin, target);
          g_free (wanted);
          wanted = g_strdup (target->upstream_ref != NULL ? target->upstream_ref : *target->urls);
        }
      if (!vc_declared_check_understood (group->pdata[i], error))
        return FALSE;
      column->label = target->label;
      g_auto (VcSeries) series = { .package = package, .target = target };
      if (vc_declaration_has_own_patch (group->pdata[i])
          && !matrix->run (column, &series, matrix->data, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_matrix_of_moves (const VcMatrix *matrix, const VcOperand *operand, GError **error)
{
  if (operand->files == NULL)
    return vc_matrix_of_recipe (matrix, operand->variants, error);
  VcColumn column = { .folder = operand->files->root };
  for (char *const *pair = matrix->against; *pair != NULL; pair++)
    {
      g_autofree char *name = NULL;
      const char *text = vc_target_split (*pair, &name);
      column.dependency = name;
      if (name == NULL)
        {
          vc_error_set (error, VC_ERROR_INVALID, "the target needs the name of a dependency");
          vc_error_hint (error, "write NAME=TARGET; `vendorctl outdated` lists the names");
          return FALSE;
        }
      if (!run_group (matrix, operand->files, &column, text, error))
        return FALSE;
    }
  return TRUE;
}
