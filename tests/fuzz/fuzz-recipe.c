/* Loads a recipe, then edits it in every way. */
#include "fuzz.h"
#include "recipe/edit.h"

#define PATH "/nonexistent/recipe.yaml"

static void
edit_steps (const VcRecipe *recipe, const VcSource *source)
{
  g_autoptr (VcRecipeEdit) edit = vc_recipe_edit_new (recipe, "/nonexistent/copy/r.yaml", NULL);
  g_autoptr (VcNode) step = vc_node_new_map ("patch", "new.patch", "why", source->name, NULL);
  gboolean fine = edit != NULL && vc_recipe_edit_append_step (edit, source->name, NULL, step, NULL)
                  && vc_recipe_edit_append_step (edit, source->name, "dependency", step, NULL);
  for (guint i = 0; fine && i < MIN (source->steps->len, 4); i++)
    fine
        = i % 2 == 0
              ? vc_recipe_edit_remove_step (edit, source->name, NULL, source->steps->pdata[i], NULL)
              : vc_recipe_edit_repoint_step (edit, source->name, NULL, source->steps->pdata[i],
                                             "/nonexistent/a.patch", 0, NULL);
  g_autoptr (VcRecipe) result = fine ? vc_recipe_edit_load (edit, NULL) : NULL;
  g_assert (result == NULL || result->sources->len == recipe->sources->len);
}

/* Any YAML reaches the splicer this way, not only a valid recipe. @choice picks the place. */
static void
edit_document (GBytes *text, guint choice, const VcNode *value)
{
  g_autoptr (VcDocument) document = vc_document_new (text, PATH, NULL);
  if (document == NULL)
    return;
  g_autoptr (GPtrArray) keys = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  const VcNode *node = document->root;
  for (guint depth = 1 + choice % 5; depth > 0 && node != NULL && node->items != NULL; depth--)
    {
      guint index = (choice /= 3) % (node->items->len + 1);
      gboolean is_new = index == node->items->len;
      if (node->kind == VC_NODE_MAP)
        g_ptr_array_add (keys, g_strdup (is_new ? "new" : vc_node_key (node, index)->text));
      else
        g_ptr_array_add (keys, is_new ? g_strdup (VC_KEY_END) : g_strdup_printf ("%u", index));
      node = is_new ? NULL : vc_node_item (node, index);
    }
  const char *const *path = (const char *const *) keys->pdata;
  if (keys->len > 0 && vc_document_set (document, path, value, NULL) && value != NULL
      && !g_strv_contains (path, VC_KEY_END))
    g_assert (vc_node_follow (document->root, path)->kind == value->kind);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) text = g_bytes_new (data, size);
  g_autoptr (GError) error = NULL;
  g_autoptr (VcRecipe) recipe = vc_recipe_load_text (PATH, text, NULL, &error);
  g_assert ((recipe == NULL) == (error != NULL));
  if (recipe != NULL && recipe->sources->len > 0)
    edit_steps (recipe, recipe->sources->pdata[0]);

  g_autoptr (VcNode) map = vc_node_new_map ("key", "value", NULL);
  const VcNode *values[] = { NULL, map, vc_node_item (map, 0) };
  guint choice = g_bytes_hash (text);
  edit_document (text, choice / 3, values[choice % 3]);
  return 0;
}
