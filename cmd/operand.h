/* What a RECIPE|TREE operand stands for. */
#pragma once

#include "call.h"
#include "package/build-files.h"

/* Does @operand, which may be NULL, mean a folder? An applied tree often has the name of its
 * recipe. The bare name then means the recipe, and the folder must be written ./NAME. */
gboolean vc_operand_is_tree (const char *operand);

/* The TREE that @operand stands for, or NULL if that is a recipe. With no operand and no
 * vendor.yaml it is the current folder, if that has build files. */
const char *vc_operand_tree (const char *operand);

/* Fails if the call has a flag that is not for a checkout such as @tree. */
gboolean vc_call_check_tree_flags (const VcCall *call, const char *tree, GError **error);

/* For the commands that have always accepted those flags with a checkout: says that they do
 * nothing. */
void vc_call_notice_recipe_flags (const VcCall *call, const char *tree);

/* Reads the build files of @tree into @operand. */
gboolean vc_call_open_tree (const VcCall *call, const char *tree, VcOperand *operand,
                            GError **error);

/* A recipe is loaded once for each mix of these values of its options. */
typedef enum
{
  VC_RECIPE_AS_SET,      /* the defaults and --set */
  VC_RECIPE_OPEN_VALUES, /* also each value that a `when` names and --set leaves open */
  VC_RECIPE_ALL_VALUES,  /* also those that --set rules out */
} VcRecipeValues;

/* Finds the recipe called @name, and gives a VcRecipe for each mix of those @values. The call's
 * flags are not yet checked against them. Any thread may call. */
GPtrArray *vc_load_recipe_values (const char *name, VcRecipeValues values, GHashTable *settings,
                                  GError **error);

/* Reads the recipe or the build files of a call that takes one operand. */
gboolean vc_call_operand (VcCall *call, VcRecipeValues values, VcOperand *operand, GError **error);

/* The folder that holds the trees: -o, or else a checkout's home or the current folder. */
const char *vc_call_output (const VcCall *call, const VcOperand *operand);
