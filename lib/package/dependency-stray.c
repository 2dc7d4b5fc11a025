/* Patches that the build files name, but that no download was seen to get. `vendor` would lose such
 * a patch, and `pin` would not try it on the new version. So both need proof that it is for other
 * files. */
#include "package/dependency-parts.h"

#include "base/error.h"

#include <string.h>

/* Does @name of a diff mean one of @files, at any strip level and from any folder? */
static gboolean
is_among (const char *name, const GPtrArray *files)
{
  const char *stripped = strchr (name, '/') != NULL ? strchr (name, '/') + 1 : name;
  for (guint i = 0; i < files->len; i++)
    if (vc_patch_path_ends_with (name, files->pdata[i])
        || vc_patch_path_ends_with (files->pdata[i], stripped))
      return TRUE;
  return FALSE;
}

/* Does the patch at @path change files, none of which is among @files? */
static gboolean
is_for_others (const VcPackage *package, char *path, const GPtrArray *files)
{
  g_autoptr (GBytes) text = vc_carried_read (
      package->context, &(VcCarriedPatch){ .label = path, .path = path }, package->declarer, NULL);
  g_autoptr (VcPatch) patch = text != NULL ? vc_patch_parse (text, path, NULL) : NULL;
  gboolean needs_file = FALSE;
  for (guint i = 0; patch != NULL && i < patch->files->len; i++)
    {
      const VcFileDiff *diff = patch->files->pdata[i];
      /* `diff -N` gives a new file an old name. */
      const VcHunk *hunk = diff->hunks->len == 1 ? diff->hunks->pdata[0] : NULL;
      if (diff->name[VC_OLD] == NULL || diff->kind == VC_DIFF_CREATE
          || (hunk != NULL && hunk->count[VC_OLD] == 0))
        continue;
      if (is_among (diff->name[VC_OLD], files)
          || (diff->name[VC_NEW] != NULL && is_among (diff->name[VC_NEW], files)))
        return FALSE;
      needs_file = TRUE;
    }
  return needs_file;
}

/* @own has the paths of the declaring tree, and @files those of the download. */
static gboolean
is_ruled_out (const VcPackage *package, const VcUnresolved *stray, const GPtrArray *own,
              const GPtrArray *files)
{
  gboolean found = FALSE;
  for (guint i = 0; i < own->len; i++)
    if (vc_patch_path_ends_with (own->pdata[i], stray->patch))
      {
        if (!is_for_others (package, own->pdata[i], files))
          return FALSE;
        found = TRUE;
      }
  return found;
}

gboolean
vc_package_check_strays (const VcPackage *package, const VcRewiring *rewiring, GError **error)
{
  const VcDeclaration *declaration = vc_package_declaration (package);
  const GPtrArray *strays = rewiring->strays->unresolved;
  if (strays->len == 0 || declaration->system != VC_SYSTEM_CMAKE
      || declaration->pin.kind == VC_PIN_FILE)
    return TRUE;
  g_autoptr (GPtrArray) own = vc_tree_list (package->declarer, "", error);
  g_autoptr (GPtrArray) files = own != NULL ? vc_tree_list (package->pin->tree, "", error) : NULL;
  if (files == NULL)
    {
      vc_error_within (error, "to see whether %s is a patch for %s",
                       ((const VcUnresolved *) strays->pdata[0])->patch, declaration->name);
      return FALSE;
    }
  for (guint i = 0; i < strays->len; i++)
    {
      const VcUnresolved *stray = strays->pdata[i];
      if (is_ruled_out (package, stray, own, files))
        continue;
      vc_error_set_at (error, VC_ERROR_CONFLICT, stray->file, stray->line,
                       "the build may change %s with %s, in a way that is not understood",
                       declaration->name, stray->patch);
      vc_error_hint (
          error, "move that patch into the PATCH_COMMAND of its download%s",
          package->is_owned
              ? ""
              : ", with a step of the source; or take it out and make the change in `steps`");
      return FALSE;
    }
  return TRUE;
}

gboolean
vc_entry_check_strays (const VcDependencies *dependencies, guint index, GError **error)
{
  if (dependencies->rewiring->strays->unresolved->len == 0)
    return TRUE;
  g_autoptr (VcPackage) package = vc_entry_package (dependencies, index, error);
  return package != NULL && vc_package_check_strays (package, dependencies->rewiring, error);
}
