/* Loads the recipes of a call. A flag that names nothing in them would be passed over without a
 * word, so it is an error. */
#include "call-recipe.h"

#include "base/error.h"
#include "jobs/import/import.h"
#include "pin/target.h"

#include <string.h>

typedef struct
{
  const char *flag;
  const char *noun;
  const char *ends; /* the characters that end the name */
  gboolean options, dependencies;
  gboolean for_trees; /* a checkout takes it too, and checks the name itself */
} NamingFlag;

static const NamingFlag naming_flags[] = {
  { "set", "option", "=", TRUE, FALSE, FALSE },
  { "only", "source", "", FALSE, FALSE, TRUE },
  { "source", "source", "=", FALSE, FALSE, FALSE },
  { "upstream", "source or dependency", "=", FALSE, TRUE, TRUE },
};

static void
add_name (gpointer name, G_GNUC_UNUSED gpointer value, gpointer names)
{
  g_hash_table_add (names, name);
}

/* A dependency need not be in the recipe to be worked on: another flag can name it, and some jobs
 * visit all that the build declares. */
static gboolean
may_be_declared (const VcCall *call, const char *name)
{
  static const char *const flags[] = { "dependency", "against", "to" };
  for (gsize i = 0; i < G_N_ELEMENTS (flags); i++)
    for (char *const *value = vc_call_values (call, flags[i]); value && *value != NULL; value++)
      if (g_str_has_prefix (*value, name) && strcspn (*value, "=") == strlen (name))
        return TRUE;
  return vc_call_has (call, "recursive") || strcmp (call->command->name, "mirror") == 0;
}

static gboolean
check_flag (const VcCall *call, const NamingFlag *flag, const GPtrArray *recipes,
            VcOtherOperands others, GError **error)
{
  char *const *values = vc_call_values (call, flag->flag);
  if (values == NULL || (flag->for_trees && others.trees))
    return TRUE;
  g_autoptr (GHashTable) known = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < recipes->len; i++)
    {
      const VcRecipe *recipe = recipes->pdata[i];
      g_autoptr (GHashTable) names = flag->options ? g_hash_table_ref (recipe->options)
                                                   : vc_recipe_names (recipe, flag->dependencies);
      g_hash_table_foreach (names, add_name, known);
    }
  for (; *values != NULL; values++)
    {
      g_autofree char *name = g_strndup (*values, strcspn (*values, flag->ends));
      if (g_hash_table_contains (known, name)
          || (flag->options && others.packages && g_strv_contains (vc_import_settings, name))
          || (flag->dependencies && may_be_declared (call, name)))
        continue;
      vc_error_set (error, VC_ERROR_INVALID, "--%s: the recipe has no %s called \"%s\"", flag->flag,
                    flag->noun, name);
      vc_hint_nearest_key (error, name, known);
      return FALSE;
    }
  return TRUE;
}

/* `--set x=true` does nothing where the recipe says "yes". */
static void
notice_idle_settings (const VcCall *call, const VcRecipe *recipe)
{
  GHashTableIter iter;
  g_hash_table_iter_init (&iter, call->context.settings);
  for (gpointer name, value; g_hash_table_iter_next (&iter, &name, &value);)
    if (g_hash_table_contains (recipe->options, name)
        && !g_hash_table_contains (recipe->heeded, name))
      vc_say (call->context.progress, VC_SAY_NOTICE,
              "--set %s changes nothing: no `when` names the value \"%s\"", (char *) name,
              (char *) value);
}

/* Among several recipes, a TARGET is for those that list its name. */
static gboolean
check_targets (const VcCall *call, const GPtrArray *recipes, GError **error)
{
  for (char *const *pair = vc_call_values (call, "against"); pair != NULL && *pair != NULL; pair++)
    {
      g_autofree char *name = NULL;
      vc_target_split (*pair, &name);
      gboolean is_known = name == NULL;
      for (guint i = 0; !is_known && i < recipes->len; i++)
        {
          g_autoptr (GHashTable) names = vc_recipe_names (recipes->pdata[i], TRUE);
          is_known = g_hash_table_contains (names, name);
        }
      if (!is_known)
        return vc_fail (error, VC_ERROR_INVALID,
                        "--against: no recipe has a source or dependency called \"%s\"", name);
    }
  return TRUE;
}

gboolean
vc_call_check_names (const VcCall *call, const GPtrArray *recipes, VcOtherOperands others,
                     GError **error)
{
  if (call->operand_count > 1 && !others.trees && !check_targets (call, recipes, error))
    return FALSE;
  for (gsize i = 0; i < G_N_ELEMENTS (naming_flags); i++)
    if (!check_flag (call, &naming_flags[i], recipes, others, error))
      return FALSE;
  if (recipes->len > 0)
    notice_idle_settings (call, recipes->pdata[0]);
  return TRUE;
}

gboolean
vc_call_admit (VcCall *call, const GPtrArray *recipes, VcProgress *progress, GError **error)
{
  for (guint i = 0; i < recipes->len; i++)
    {
      VcRecipe *recipe = recipes->pdata[i];
      if (recipe->sources->len == 0)
        {
          vc_error_set (error, VC_ERROR_INVALID, "%s:1: the recipe has no `sources`", recipe->path);
          vc_error_hint (error, "`vendorctl add URL` pins one");
          return FALSE;
        }
      for (guint k = 0; k < recipe->empty_series->len; k++)
        vc_say (progress, VC_SAY_NOTICE, "%s: this series lists no patch",
                (char *) recipe->empty_series->pdata[k]);
      vc_recipe_narrow (recipe, vc_call_values (call, "only"));
      call->context.has_recipe = TRUE;
      vc_recipe_add_own_folders (recipe, call->context.readable);
      if (!vc_recipe_check_reads (recipe, call->context.readable, error))
        return FALSE;
    }
  return TRUE;
}

static gboolean
apply_flags (VcCall *call, const GPtrArray *recipes, GError **error)
{
  return vc_call_check_names (call, recipes, (VcOtherOperands){ 0 }, error)
         && vc_call_admit (call, recipes, call->context.progress, error);
}

void
vc_hint_import (const char *operand, GError **error)
{
  if (operand != NULL && vc_import_knows (operand))
    vc_error_hint (error,
                   "this is another system's package; `vendorctl import %s` writes a recipe for it",
                   operand);
}

VcRecipe *
vc_call_recipe (VcCall *call, const char *name, GError **error)
{
  g_autofree char *path = vc_recipe_find (name, error);
  g_autoptr (VcRecipe) recipe
      = path != NULL ? vc_recipe_load (path, call->context.settings, error) : NULL;
  if (recipe == NULL)
    {
      vc_hint_import (name, error);
      return NULL;
    }
  g_autoptr (GPtrArray) recipes = g_ptr_array_new ();
  g_ptr_array_add (recipes, recipe);
  return apply_flags (call, recipes, error) ? g_steal_pointer (&recipe) : NULL;
}

static GPtrArray *
load_variants (VcCall *call, const char *const *names, guint count, GError **error)
{
  g_autoptr (GPtrArray) recipes = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_recipe_free);
  for (guint i = 0; i < count; i++)
    {
      g_autofree char *path = vc_recipe_find (names[i], error);
      GPtrArray *variants
          = path != NULL ? vc_recipe_load_variants (path, call->context.settings, error) : NULL;
      if (variants == NULL)
        return NULL;
      g_ptr_array_extend_and_steal (recipes, variants);
    }
  return apply_flags (call, recipes, error) ? g_steal_pointer (&recipes) : NULL;
}

GPtrArray *
vc_call_recipes (VcCall *call, char *const *names, GError **error)
{
  return load_variants (call, (const char *const *) names, g_strv_length ((char **) names), error);
}
