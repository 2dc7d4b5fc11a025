#include "operand.h"

#include "recipe/recipe.h"

gboolean
vc_operand_is_tree (const char *operand)
{
  if (operand == NULL || !g_file_test (operand, G_FILE_TEST_IS_DIR))
    return FALSE;
  g_autofree char *recipe = vc_recipe_find (operand, NULL);
  return recipe == NULL || !g_file_test (recipe, G_FILE_TEST_IS_REGULAR);
}
