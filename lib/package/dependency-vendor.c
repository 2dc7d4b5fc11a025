/* `vendor`: a download's files in the tree, and its declarations pointed at them. */
#include "package/dependency-parts.h"

#include "base/error.h"
#include "base/path.h"

static gboolean
check_declaration (const VcDependencies *dependencies, const VcDeclaration *declaration,
                   GError **error)
{
  if (declaration->opaque != NULL)
    {
      vc_error_set_at (error, VC_ERROR_CONFLICT, declaration->file, declaration->line,
                       "the build changes %s with %s, which a recipe cannot run", declaration->name,
                       declaration->opaque);
      vc_error_hint (error,
                     "take that out with a step of the source, and make the change in `steps`");
      return FALSE;
    }
  if (declaration->pin.kind != VC_PIN_GIT && vc_declared_looseness (declaration) != NULL)
    {
      vc_error_set_at (error, VC_ERROR_REFUSED, declaration->file, declaration->line,
                       "%s has no hash, so its files cannot be verified", declaration->name);
      vc_error_hint (error, "give it `pin: {archive: URL, sha256: HASH}`");
      return FALSE;
    }
  if (vc_declared_looseness (declaration) != NULL)
    vc_entry_say (dependencies, declaration, VC_SAY_NOTICE,
                  "its ref can move; `pin: {commit: ID}` keeps the files the same");
  return TRUE;
}

static gboolean
same_files (VcTree *a, VcTree *b, gboolean *same, GError **error)
{
  vc_tree_want (b, "**");
  g_autoptr (GPtrArray) paths = vc_tree_list (a, "", error);
  g_autoptr (GPtrArray) others = paths != NULL ? vc_tree_list (b, "", error) : NULL;
  if (others == NULL)
    return FALSE;
  *same = paths->len == others->len;
  for (guint i = 0; *same && i < paths->len; i++)
    {
      g_autoptr (VcFile) left = NULL;
      g_autoptr (VcFile) right = NULL;
      if (!vc_tree_read (a, paths->pdata[i], &left, error)
          || !vc_tree_read (b, paths->pdata[i], &right, error))
        return FALSE;
      *same = vc_file_equal (left, right);
    }
  return TRUE;
}

/* One folder serves all, so the declaration at @index must download the same files as @package. */
static gboolean
check_alike (const VcDependencies *dependencies, guint index, const VcPackage *package,
             GError **error)
{
  const VcDeclaration *first = vc_package_declaration (package);
  const VcDeclaration *other = vc_entry_declaration (dependencies, index);
  if (vc_declared_same_files (first, other))
    return TRUE;
  g_autoptr (VcPackage) its_own = vc_entry_package (dependencies, index, error);
  gboolean same;
  if (its_own == NULL || !same_files (package->pin->tree, its_own->pin->tree, &same, error))
    return FALSE;
  if (same)
    return TRUE;
  vc_error_set (error, VC_ERROR_CONFLICT,
                "%s (%s:%u) and %s (%s:%u) have different files, so one folder cannot serve both",
                first->name, first->file, first->line, other->name, other->file, other->line);
  g_autofree char *name = vc_deps_own_name (dependencies->rewiring->deps, first);
  vc_error_hint (error, "`pin` them to one version, or name just one, as in %s", name);
  return FALSE;
}

/* The label of a patch that @more may carry while @less does not, or NULL. */
static const char *
extra_patch (const VcDeclaration *more, const VcDeclaration *less)
{
  for (guint i = 0; i < more->patches->len; i++)
    {
      const char *label = ((const VcCarriedPatch *) more->patches->pdata[i])->label;
      guint j = 0;
      while (j < less->patches->len
             && !g_str_equal (((const VcCarriedPatch *) less->patches->pdata[j])->label, label))
        j++;
      if (j == less->patches->len
          || ((const VcCarriedPatch *) more->patches->pdata[i])->conditional)
        return label;
    }
  return NULL;
}

/* One CMake call may get other patches in other configurations. */
static gboolean
check_same_patches (const VcDeclaration *a, const VcDeclaration *b, GError **error)
{
  if (a->system != VC_SYSTEM_CMAKE || a->line != b->line || !g_str_equal (a->file, b->file))
    return TRUE;
  const char *label = extra_patch (a, b) != NULL ? extra_patch (a, b) : extra_patch (b, a);
  if (label == NULL)
    return TRUE;
  vc_error_set_at (error, VC_ERROR_CONFLICT, a->file, a->line,
                   "%s gets %s only in some configurations, so one folder cannot serve all",
                   a->name, label);
  vc_error_hint (error, "have the build apply it always or never, with a step of the source");
  return FALSE;
}

static gboolean
check_folder_is_free (const VcDependencies *dependencies, GError **error)
{
  const char *folder = dependencies->entry->vendor;
  g_autoptr (GPtrArray) there = vc_tree_list (vc_entry_declarer (dependencies), folder, error);
  if (there == NULL || there->len == 0)
    return there != NULL;
  vc_error_set (error, VC_ERROR_CONFLICT, "cannot vendor into %s, which already holds %s", folder,
                (char *) there->pdata[0]);
  vc_error_hint (error, "choose a new folder, or clear this one with a `delete` step");
  return FALSE;
}

gboolean
vc_entry_check_vendorable (const VcDependencies *dependencies, const VcPackage *package,
                           GError **error)
{
  if (!check_folder_is_free (dependencies, error))
    return FALSE;
  for (guint i = 0; i < package->declarations->len; i++)
    if (!check_declaration (dependencies, package->declarations->pdata[i], error)
        || !check_same_patches (package->declarations->pdata[0], package->declarations->pdata[i],
                                error))
      return FALSE;
  vc_tree_want (package->pin->tree, "**");
  for (guint i = 1; i < package->declarations->len; i++)
    if (!check_alike (dependencies, i, package, error))
      return FALSE;
  return TRUE;
}

static gboolean
notice_empty_folders (const VcDependencies *dependencies, const VcSeries *series, VcTree *files,
                      GError **error)
{
  g_autoptr (GPtrArray) folders = vc_tree_hollows (files, VC_HOLLOW_EMPTY, error);
  if (folders == NULL)
    return FALSE;
  for (guint i = folders->len; i-- > 0;)
    {
      g_autoptr (GPtrArray) inside = vc_tree_list (files, folders->pdata[i], NULL);
      if (inside != NULL && inside->len > 0)
        g_ptr_array_remove_index (folders, i);
    }
  if (folders->len == 0)
    return TRUE;
  g_autofree char *shown = vc_paths_summary (folders);
  vc_entry_say (dependencies, vc_package_declaration (series->package), VC_SAY_NOTICE,
                "its empty folders are not vendored (%s); `copy` a file into each that is needed",
                shown);
  return TRUE;
}

gboolean
vc_entry_vendor (const VcDependencies *dependencies, const VcSeries *series, GError **error)
{
  const char *folder = dependencies->entry->vendor;
  VcRewiring *rewiring = dependencies->rewiring;
  g_autoptr (VcOverlay) files = vc_overlay_new (vc_overlay_tree (series->result));
  if (!vc_package_add_files (series->package, FALSE, files, error)
      || !vc_overlay_copy (rewiring->overlay, folder, vc_overlay_tree (files), error)
      || !notice_empty_folders (dependencies, series, vc_overlay_tree (files), error))
    return FALSE;
  for (guint i = 0; i < rewiring->chosen->len; i++)
    {
      const VcDeclaration *declaration = vc_entry_declaration (dependencies, i);
      if (declaration == NULL) /* it shared its text with an earlier one */
        continue;
      vc_entry_say (dependencies, declaration, VC_SAY_STATUS, "vendored in %s", folder);
      if (!vc_rewire_vendor (rewiring, i, folder, error))
        return FALSE;
    }
  return TRUE;
}
