/* `steps`: their result as a patch that the build applies. */
#include "package/dependency-parts.h"

#include "base/error.h"
#include "patch/diff.h"
#include "tree/changes.h"

#define PATCH_FOLDER "third_party/vendorctl"
#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_-."

static char *
unused_path (VcTree *parent, const VcDeclaration *declaration, GError **error)
{
  g_autofree char *name = g_strcanon (g_strdup (declaration->name), NAME_CHARACTERS, '_');
  /* File systems that ignore letter case would take XNNPACK.patch and xnnpack.patch for one. */
  g_autoptr (GPtrArray) paths = vc_tree_list (parent, PATCH_FOLDER, error);
  for (guint number = 1; paths != NULL; number++)
    {
      const char *system = vc_system_name (declaration->system);
      g_autofree char *path
          = number == 1   ? g_strdup_printf (PATCH_FOLDER "/%s.patch", name)
            : number == 2 ? g_strdup_printf (PATCH_FOLDER "/%s-%s.patch", name, system)
                          : g_strdup_printf (PATCH_FOLDER "/%s-%s-%u.patch", name, system, number);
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
      g_autofree char *name = g_strescape (((VcStep *) entry->steps->pdata[i])->name, NULL);
      g_string_append_printf (text, "  * %s\n", name);
    }
  return g_string_free (g_string_append_c (text, '\n'), FALSE);
}

static gboolean
write_patch (const VcEntryJob *job, const char *path, const GPtrArray *changes,
             const VcPatchOptions *options, GError **error)
{
  g_autofree char *words = preamble (job->entry);
  GBytes *text = vc_diff_write (changes, words, options, error);
  if (text == NULL)
    vc_error_hint (error, "`vendor` puts its files in the tree, and needs no patch");
  return text != NULL && vc_overlay_write (job->rewiring->overlay, path, text, error);
}

/* Applies @patch as the build will, and compares. */
static gboolean
prove_patch (const VcEntryJob *job, const VcCarriedPatch *patch, VcTree *patched,
             const GPtrArray *changes, GError **error)
{
  g_autoptr (VcOverlay) trial = vc_overlay_new (patched);
  VcPatchFit fit;
  if (!vc_carried_apply (job->context, patch, vc_entry_parent (job), trial, &fit, error))
    return FALSE;
  g_autoptr (GPtrArray) made = vc_overlay_changes (trial);
  if (vc_changes_equal (changes, made))
    return TRUE;
  vc_error_set (error, VC_ERROR_REFUSED, "the build would not get the steps' result from %s",
                patch->path);
  vc_error_hint (error, "`vendor` puts its files in the tree, and needs no patch");
  return FALSE;
}

static const VcCarriedPatch *
last_patch (const VcDeclaration *declaration)
{
  const GPtrArray *patches = declaration->patches;
  return patches->len > 0 ? patches->pdata[patches->len - 1] : NULL;
}

gboolean
vc_entry_add_patch (const VcEntryJob *job, guint index, VcTree *patched, const GPtrArray *changes,
                    GError **error)
{
  const VcDeclaration *declaration = vc_entry_declaration (job, index);
  g_autofree char *path = unused_path (vc_entry_parent (job), declaration, error);
  /* Its applier and strip level are known only once it is wired in, so this is a draft. */
  VcPatchOptions options = { .strip = 1 };
  if (path == NULL || !write_patch (job, path, changes, &options, error)
      || !vc_rewire_add_patch (job->rewiring, index, path, error))
    return FALSE;

  declaration = vc_entry_declaration (job, index);
  const VcCarriedPatch *patch = last_patch (declaration);
  options = (VcPatchOptions){ .strip = patch->strip, .applier = patch->applier };
  if (!write_patch (job, path, changes, &options, error)
      || !prove_patch (job, patch, patched, changes, error))
    return FALSE;

  vc_entry_say (job, declaration, VC_SAY_STATUS, "patched by %s", path);
  if (declaration->system_switch != NULL)
    vc_entry_say (job, declaration, VC_SAY_NOTICE,
                  "%s swaps it for a system library, which would skip the patch",
                  declaration->system_switch);
  if (declaration->opaque != NULL)
    vc_entry_say (job, declaration, VC_SAY_NOTICE,
                  "the build also runs %s, whose effect the steps did not see",
                  declaration->opaque);
  return TRUE;
}
