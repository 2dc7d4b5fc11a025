#include "operand.h"

#include "base/error.h"
#include "call-recipe.h"

gboolean
vc_operand_is_tree (const char *operand)
{
  if (operand == NULL || !g_file_test (operand, G_FILE_TEST_IS_DIR))
    return FALSE;
  g_autofree char *recipe = vc_recipe_find (operand, NULL);
  return recipe == NULL || !g_file_test (recipe, G_FILE_TEST_IS_REGULAR);
}

const char *
vc_operand_tree (const char *operand)
{
  static const char *const marks[]
      = { "MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel", "CMakeLists.txt" };
  if (operand != NULL)
    return vc_operand_is_tree (operand) ? operand : NULL;
  for (gsize i = 0;
       !g_file_test (VC_DEFAULT_RECIPE, G_FILE_TEST_EXISTS) && i < G_N_ELEMENTS (marks); i++)
    if (g_file_test (marks[i], G_FILE_TEST_IS_REGULAR))
      return ".";
  return NULL;
}

GPtrArray *
vc_load_recipe_values (const char *name, VcRecipeValues values, GHashTable *settings,
                       GError **error)
{
  g_autofree char *path = vc_recipe_find (name, error);
  if (path == NULL)
    return NULL;
  if (values == VC_RECIPE_AS_SET)
    {
      VcRecipe *recipe = vc_recipe_load (path, settings, error);
      if (recipe == NULL)
        return NULL;
      GPtrArray *alone = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_recipe_free);
      g_ptr_array_add (alone, recipe);
      return alone;
    }

  g_autoptr (GPtrArray) variants = vc_recipe_load_variants (path, settings, error);
  if (variants == NULL || values == VC_RECIPE_OPEN_VALUES || g_hash_table_size (settings) == 0)
    return g_steal_pointer (&variants);
  GPtrArray *others = vc_recipe_load_variants (path, NULL, error);
  if (others == NULL)
    return NULL;
  g_ptr_array_extend_and_steal (variants, others);
  return g_steal_pointer (&variants);
}

gboolean
vc_call_check_tree_flags (const VcCall *call, const char *tree, GError **error)
{
  if (vc_call_has (call, "set") || vc_call_has (call, "source"))
    return vc_fail (error, VC_ERROR_INVALID,
                    "--set and --source are for a recipe, and %s is a folder", tree);
  gboolean picks = g_strv_contains ((const char *[]){ "check", "outdated", "update", NULL },
                                    call->command->name);
  return !vc_call_has (call, "only") || picks
         || vc_fail (error, VC_ERROR_INVALID, "in a checkout, %s takes no --only",
                     call->command->name);
}

void
vc_call_notice_recipe_flags (const VcCall *call, const char *tree)
{
  static const char *const flags[] = { "set", "source", "only" };
  for (gsize i = 0; i < G_N_ELEMENTS (flags); i++)
    if (vc_call_has (call, flags[i]))
      vc_say (call->context.progress, VC_SAY_NOTICE,
              "--%s is ignored: `%s` takes it only for a recipe, and %s is a folder", flags[i],
              call->command->name, tree);
}

gboolean
vc_call_open_tree (const VcCall *call, const char *tree, VcOperand *operand, GError **error)
{
  operand->files = vc_build_files_open (&call->context, tree, error);
  if (operand->files != NULL && vc_build_files_check (operand->files, error))
    return TRUE;
  vc_hint_import (tree, error);
  return FALSE;
}

gboolean
vc_call_operand (VcCall *call, VcRecipeValues values, VcOperand *operand, GError **error)
{
  const char *tree = vc_operand_tree (call->operands[0]);
  if (tree != NULL)
    return vc_call_check_tree_flags (call, tree, error)
           && vc_call_open_tree (call, tree, operand, error);

  operand->variants
      = vc_load_recipe_values (call->operands[0], values, call->context.settings, error);
  if (operand->variants == NULL)
    {
      vc_hint_import (call->operands[0], error);
      return FALSE;
    }
  return vc_call_check_names (call, operand->variants, (VcOtherOperands){ 0 }, error)
         && vc_call_admit (call, operand->variants, call->context.progress, error);
}

const char *
vc_call_output (const VcCall *call, const VcOperand *operand)
{
  return vc_call_value (call, "output", operand->files != NULL ? operand->files->home : ".");
}
