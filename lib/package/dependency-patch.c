/* `steps`: their result as a patch that the build applies. */
#include "package/dependency-parts.h"

#include "base/error.h"
#include "deps/edit.h"
#include "deps/new-patch.h"
#include "patch/prove.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."

static char *
unused_path (VcTree *parent, const VcDeclaration *declaration, GError **error)
{
  g_autofree char *name = g_strcanon (g_strdup (declaration->name), NAME_CHARACTERS, '_');
  /* File systems that ignore letter case would take XNNPACK.patch and xnnpack.patch for one. */
  g_autoptr (GPtrArray) paths = vc_tree_list (parent, VC_RECIPE_PATCH_FOLDER, error);
  for (guint number = 1; paths != NULL; number++)
    {
      const char *system = vc_system_name (declaration->system);
      g_autofree char *path = NULL;
      if (number == 1)
        path = g_strdup_printf (VC_RECIPE_PATCH_FOLDER "/%s.patch", name);
      else if (number == 2)
        path = g_strdup_printf (VC_RECIPE_PATCH_FOLDER "/%s-%s.patch", name, system);
      else
        path = g_strdup_printf (VC_RECIPE_PATCH_FOLDER "/%s-%s-%u.patch", name, system, number);
      guint i = 0;
      while (i < paths->len && g_ascii_strcasecmp (paths->pdata[i], path) != 0)
        i++;
      if (i == paths->len)
        return g_steal_pointer (&path);
    }
  return NULL;
}

static char *
preamble (const VcDependency *entry)
{
  GString *text = g_string_new ("Written by vendorctl from these steps of a recipe:\n");
  for (guint i = 0; i < entry->steps->len; i++)
    {
      g_autofree char *name = g_strescape (((VcRecipeStep *) entry->steps->pdata[i])->name, NULL);
      g_string_append_printf (text, "  * %s\n", name);
    }
  return g_string_free (g_string_append_c (text, '\n'), FALSE);
}

/* A declaration that shares its text with an earlier one has been given that one's patch. */
static gboolean
prove_shared_patch (const VcDependencies *dependencies, const VcDeclaration *declaration,
                    const GPtrArray *changes, GError **error)
{
  const VcCarriedPatch *patch = declaration->patches->pdata[declaration->patches->len - 1];
  const VcPatchOptions options = vc_carried_options (patch);
  g_autoptr (GBytes) text = vc_carried_read (dependencies->parent->package->context, patch,
                                             vc_entry_declarer (dependencies), error);
  return text != NULL && vc_patch_prove (text, changes, &options, error);
}

gboolean
vc_entry_add_patch (const VcDependencies *dependencies, guint index, const VcSeries *series,
                    GError **error)
{
  g_autoptr (GPtrArray) changes = vc_overlay_changes (series->result);
  const VcDeclaration *declaration = vc_entry_declaration (dependencies, index);
  if (declaration->patches->len > series->package->carried_count)
    return prove_shared_patch (dependencies, declaration, changes, error);

  g_autofree char *path = unused_path (vc_entry_declarer (dependencies), declaration, error);
  g_autofree char *words = preamble (dependencies->entry);
  g_autoptr (GError) failure = NULL;
  if (path == NULL)
    return FALSE;
  if (!vc_rewire_new_patch (dependencies->rewiring, index, path, changes, words, &failure))
    {
      if (failure->code == VC_ERROR_REFUSED)
        vc_error_hint (&failure, "`vendor` puts its files in the tree, and needs no patch");
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  declaration = vc_entry_declaration (dependencies, index);
  if (!vc_declared_check_module_file (vc_package_declaration (series->package), declaration, error))
    return FALSE;
  vc_entry_say (dependencies, declaration, VC_SAY_STATUS, "patched by %s", path);
  if (dependencies->changed != NULL)
    vc_declared_notice_patched (dependencies->parent->package->context->progress, declaration);
  return TRUE;
}
