#include "package/build-files.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/project.h"
#include "deps/edit.h"
#include "package/declared.h"
#include "store/batch.h"
#include "tree/folder.h"

#include <string.h>

/* Several projects may lie in one repository, and each has a home of its own. */
static char *
home_in_git (const char *root)
{
  g_autofree char *real = vc_real_path (root);
  g_autofree char *work_tree = NULL;
  g_autofree char *git = vc_git_folder_of (real, &work_tree);
  if (git == NULL || strcmp (real, work_tree) == 0)
    return g_steal_pointer (&git);
  g_autofree char *name = g_uri_escape_string (vc_path_below (real, work_tree), NULL, FALSE);
  return g_build_filename (git, "vendorctl-projects", name, NULL);
}

static char *
anchor_in (const char *folder)
{
  g_autofree char *root = g_canonicalize_filename (folder, NULL);
  return g_build_filename (root, "build-files", NULL);
}

VcTree *
vc_checkout_tree_new (const char *folder, GError **error)
{
  g_autofree char *anchor = anchor_in (folder);
  return vc_batch_recover (anchor, error) ? vc_folder_tree_new (folder, error) : NULL;
}

VcBuildFiles *
vc_build_files_open (const VcContext *context, const char *folder, GError **error)
{
  g_autoptr (VcBuildFiles) files = g_new0 (VcBuildFiles, 1);
  files->context = context;
  files->root = g_canonicalize_filename (folder, NULL);
  files->anchor = anchor_in (folder);
  files->home = home_in_git (files->root);
  files->is_in_git = files->home != NULL;
  if (!files->is_in_git)
    files->home = g_build_filename (files->root, VC_WORK_NAME, NULL);
  if ((files->tree = vc_checkout_tree_new (files->root, error)) == NULL
      || (files->deps = vc_declared_find (context, files->tree, FALSE, error)) == NULL)
    return NULL;
  return g_steal_pointer (&files);
}

void
vc_build_files_free (VcBuildFiles *files)
{
  g_clear_pointer (&files->deps, vc_deps_unref);
  g_clear_pointer (&files->tree, vc_tree_unref);
  g_free (files->root);
  g_free (files->home);
  g_free (files->anchor);
  g_free (files);
}

GPtrArray *
vc_build_files_named (const VcBuildFiles *files, const char *name, GError **error)
{
  GError *failure = NULL;
  GPtrArray *named = vc_deps_named (files->deps, name, &failure);
  /* A name that could not be worked out must not pass for a verdict. */
  if (failure != NULL)
    failure->code = VC_ERROR_INVALID;
  vc_error_collect (error, failure);
  return named;
}

gboolean
vc_build_files_check (const VcBuildFiles *files, GError **error)
{
  g_autofree gpointer *names = g_hash_table_get_keys_as_array (files->context->upstreams, NULL);
  for (gpointer *name = names; *name != NULL; name++)
    {
      g_autoptr (GPtrArray) named = vc_build_files_named (files, *name, error);
      if (named == NULL)
        return FALSE;
    }
  /* A download that has patches needs an answer, even if its pin is not known. */
  gboolean has_any = files->deps->declarations->len > 0;
  for (guint i = 0; i < files->deps->unresolved->len; i++)
    has_any |= ((const VcUnresolved *) files->deps->unresolved->pdata[i])->patched != NULL;
  if (has_any)
    return TRUE;
  for (guint i = 0; i < files->deps->unresolved->len; i++)
    {
      const VcUnresolved *entry = files->deps->unresolved->pdata[i];
      if (entry->module == NULL)
        continue;
      vc_error_set_at (error, VC_ERROR_MISSING, entry->file, entry->line, "%s", entry->reason);
      vc_error_hint (error, "--registry names a copy of the registry");
      return FALSE;
    }
  vc_error_set (error, VC_ERROR_INVALID, "%s declares no downloads", files->root);
  vc_error_hint (error, "for the steps of a recipe, name its file; `vendorctl deps` shows what "
                        "could not be worked out");
  return FALSE;
}

/* Do the project's own files say which version it is? */
static gboolean
is_pinned_here (const VcDeclaration *declaration)
{
  return declaration->via == NULL && !declaration->derived && !declaration->indirect;
}

static gboolean
refuse_to_choose (const VcBuildFiles *files, const char *name, const GPtrArray *named,
                  const char *difference, GError **error)
{
  g_autoptr (GString) names = g_string_new (NULL);
  for (guint i = 0; i < named->len; i++)
    {
      g_autofree char *own = vc_deps_own_name (files->deps, named->pdata[i]);
      g_string_append_printf (names, "%s%s", i > 0 ? ", " : "", own);
    }
  vc_error_set (error, VC_ERROR_INVALID, "%s is declared %u times, with different %s", name,
                named->len, difference);
  vc_error_hint (error, "name one of them: %s", names->str);
  return FALSE;
}

static gboolean
are_one_version (const GPtrArray *named)
{
  for (guint i = 1; i < named->len; i++)
    if (!vc_declared_same_version (named->pdata[0], named->pdata[i]))
      return FALSE;
  return TRUE;
}

static int
compare_modules_first (gconstpointer a, gconstpointer b)
{
  return ((*(const VcDeclaration *const *) b)->module_version != NULL)
         - ((*(const VcDeclaration *const *) a)->module_version != NULL);
}

GPtrArray *
vc_build_files_group (const VcBuildFiles *files, const char *name, GError **error)
{
  g_autoptr (GPtrArray) group = vc_build_files_named (files, name, error);
  if (group == NULL
      || (!are_one_version (group) && !refuse_to_choose (files, name, group, "versions", error)))
    return NULL;
  /* A module can only move to a version of its registry, so it leads, and never follows. */
  g_ptr_array_sort (group, compare_modules_first);
  guint named = group->len;
  for (guint i = 0; i < files->deps->declarations->len; i++)
    {
      VcDeclaration *other = files->deps->declarations->pdata[i];
      if (!is_pinned_here (other) || other->module_version != NULL
          || g_ptr_array_find (group, other, NULL))
        continue;
      gboolean follows = FALSE;
      for (guint j = 0; !follows && j < named; j++)
        follows = vc_declared_same_version (group->pdata[j], other);
      if (follows)
        g_ptr_array_add (group, other);
    }
  return g_steal_pointer (&group);
}

/* The bare name of @declaration if that means just one version, and else its own. */
static char *
name_group (const VcBuildFiles *files, const VcDeclaration *declaration)
{
  g_autoptr (GPtrArray) named = vc_deps_named (files->deps, declaration->name, NULL);
  gboolean is_enough = g_ptr_array_find (named, declaration, NULL) && are_one_version (named);
  for (guint i = 0; is_enough && i < named->len; i++)
    is_enough = is_pinned_here (named->pdata[i]);
  return is_enough ? g_strdup (declaration->name) : vc_deps_own_name (files->deps, declaration);
}

/* The declarations that @only names, or with NULL all that the project pins. */
static GPtrArray *
list_wanted (const VcBuildFiles *files, char *const *only, GError **error)
{
  g_autoptr (GPtrArray) wanted = g_ptr_array_new ();
  for (guint i = 0; only == NULL && i < files->deps->declarations->len; i++)
    if (is_pinned_here (files->deps->declarations->pdata[i]))
      g_ptr_array_add (wanted, files->deps->declarations->pdata[i]);
  for (; only != NULL && *only != NULL; only++)
    {
      GPtrArray *named = vc_build_files_named (files, *only, error);
      if (named == NULL)
        return NULL;
      g_ptr_array_extend_and_steal (wanted, named);
    }
  g_ptr_array_sort (wanted, compare_modules_first);
  return g_steal_pointer (&wanted);
}

GPtrArray *
vc_build_files_names (const VcBuildFiles *files, char *const *only, GError **error)
{
  g_autoptr (GPtrArray) wanted = list_wanted (files, only, error);
  g_autoptr (GHashTable) covered = g_hash_table_new (NULL, NULL);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; wanted != NULL && i < wanted->len; i++)
    {
      if (g_hash_table_contains (covered, wanted->pdata[i]))
        continue;
      g_ptr_array_add (names, name_group (files, wanted->pdata[i]));
      g_autoptr (GPtrArray) group
          = vc_build_files_group (files, names->pdata[names->len - 1], error);
      if (group == NULL)
        return NULL;
      for (guint j = 0; j < group->len; j++)
        g_hash_table_add (covered, group->pdata[j]);
    }
  return wanted != NULL ? g_steal_pointer (&names) : NULL;
}

/* The name by which --upstream gives a clone for one of @group; else NULL. */
static const char *
name_with_clone (const VcBuildFiles *files, const GPtrArray *group)
{
  GHashTableIter clones;
  g_hash_table_iter_init (&clones, files->context->upstreams);
  for (gpointer name; g_hash_table_iter_next (&clones, &name, NULL);)
    {
      g_autoptr (GPtrArray) named = vc_deps_named (files->deps, name, NULL);
      for (guint i = 0; named != NULL && i < named->len; i++)
        if (g_ptr_array_find ((GPtrArray *) group, named->pdata[i], NULL))
          return name;
    }
  return NULL;
}

VcPackage *
vc_build_files_package (const VcBuildFiles *files, const char *name, const GPtrArray *group,
                        guint index, GError **error)
{
  const VcDeclaration *declaration = group->pdata[index];
  /* One whose URL tells nothing shares the history of another. */
  g_auto (VcPin) known = vc_declared_pin (declaration);
  for (guint i = 0; known.upstream_git == NULL && i < group->len; i++)
    {
      vc_pin_clear (&known);
      known = vc_declared_pin (group->pdata[i]);
    }
  const char *cloned = name_with_clone (files, group);
  VcPin *pin = vc_declared_open (files->context, declaration, files->tree,
                                 cloned != NULL ? cloned : name, &known, error);
  if (pin == NULL)
    return NULL;
  VcPackage *package = vc_package_of_declaration (declaration, files->tree, pin);
  g_free (package->name);
  package->name = g_strdup (name);
  package->is_owned = TRUE;
  return package;
}

static gboolean
have_same_patches (const VcDeclaration *a, const VcDeclaration *b)
{
  gboolean same = a->patches->len == b->patches->len;
  for (guint i = 0; same && i < a->patches->len; i++)
    same = vc_carried_is_same_file (a->patches->pdata[i], b->patches->pdata[i]);
  return same;
}

VcPackage *
vc_build_files_find (const VcBuildFiles *files, const char *name, GError **error)
{
  g_autoptr (GPtrArray) named = vc_build_files_named (files, name, error);
  if (named == NULL)
    return NULL;
  for (guint i = 1; i < named->len; i++)
    if ((!vc_declared_same_files (named->pdata[0], named->pdata[i])
         || !have_same_patches (named->pdata[0], named->pdata[i]))
        && !refuse_to_choose (files, name, named, "files or patches", error))
      return NULL;
  if (!vc_declared_check_understood (named->pdata[0], error))
    return NULL;
  for (guint i = 0; i < named->len; i++)
    vc_bazel_find_early_files (named->pdata[i], files->tree);
  VcPackage *package = vc_build_files_package (files, name, named, 0, error);
  if (package == NULL)
    return NULL;
  package->namesakes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_declaration_unref);
  for (guint i = 0; i < named->len; i++)
    g_ptr_array_add (package->namesakes, vc_declaration_ref (named->pdata[i]));
  return package;
}

gboolean
vc_declaration_has_own_patch (const VcDeclaration *declaration)
{
  for (guint i = 0; i < declaration->patches->len; i++)
    if (!((const VcCarriedPatch *) declaration->patches->pdata[i])->from_registry)
      return TRUE;
  return FALSE;
}

void
vc_operand_clear (VcOperand *operand)
{
  g_clear_pointer (&operand->variants, g_ptr_array_unref);
  g_clear_pointer (&operand->files, vc_build_files_free);
}

const VcRecipe *
vc_operand_recipe (const VcOperand *operand)
{
  return operand->files == NULL ? operand->variants->pdata[0] : NULL;
}

const char *
vc_operand_path (const VcOperand *operand)
{
  return operand->files != NULL ? operand->files->root : vc_operand_recipe (operand)->path;
}

const char *
vc_operand_anchor (const VcOperand *operand)
{
  return operand->files != NULL ? operand->files->anchor : vc_operand_recipe (operand)->path;
}
