/* The life of an edit: it starts, sets keys, reads its result, and commits. */
#include "recipe/edit-parts.h"

#include "base/error.h"
#include "base/file.h"
#include "recipe/loader.h"
#include "recipe/scope.h"

#include <string.h>

gboolean
vc_recipe_edit_flush (const VcRecipeEdit *edit, GError **error)
{
  gboolean fine = g_hash_table_size (edit->queued) == 0
                  || vc_document_retext (edit->document, edit->queued, error);
  if (fine)
    g_hash_table_remove_all (edit->queued);
  return fine;
}

static VcRecipeEdit *
edit_new (const VcRecipe *recipe, const char *path, GBytes *text, GError **error)
{
  g_autoptr (VcRecipeEdit) edit = g_new0 (VcRecipeEdit, 1);
  edit->recipe = recipe;
  edit->path = vc_recipe_absolute (path);
  edit->patch_dir = g_path_get_dirname (edit->path);
  edit->removed = g_hash_table_new (NULL, NULL);
  edit->queued = g_hash_table_new_full (NULL, NULL, NULL, g_free);
  edit->scopes
      = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, (GDestroyNotify) vc_scope_free);
  edit->document = vc_document_new (text, edit->path, error);
  return edit->document != NULL ? g_steal_pointer (&edit) : NULL;
}

VcRecipeEdit *
vc_recipe_edit_new_empty (const char *path)
{
  const char *start = g_str_has_suffix (path, ".json") ? "{\n  \"format\": 1\n}\n" : "format: 1\n";
  g_autoptr (GBytes) text = g_bytes_new_static (start, strlen (start));
  return edit_new (NULL, path, text, NULL);
}

VcRecipeEdit *
vc_recipe_edit_new (const VcRecipe *recipe, const char *copy, GError **error)
{
  if (recipe->shipped && copy == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s is a shipped recipe, which is never changed",
                    recipe->path);
      vc_error_hint (error, "start a recipe of your own with the line `extends: %s`", recipe->name);
      return NULL;
    }
  if (recipe->shipped)
    {
      g_autoptr (VcRecipeEdit) edit = vc_recipe_edit_new_empty (copy);
      edit->recipe = recipe;
      return vc_recipe_edit_set_text (edit, VC_KEYS ("extends"), recipe->name, error)
                 ? g_steal_pointer (&edit)
                 : NULL;
    }
  g_autoptr (VcRecipeEdit) edit
      = edit_new (recipe, copy != NULL ? copy : recipe->path, recipe->text, error);
  if (edit == NULL)
    return NULL;
  edit->original = vc_node_copy (edit->document->root);
  g_free (edit->patch_dir);
  edit->patch_dir = g_strdup (recipe->patch_dir);
  return vc_recipe_relocate (recipe, edit->document, error) ? g_steal_pointer (&edit) : NULL;
}

void
vc_recipe_edit_free (VcRecipeEdit *edit)
{
  g_free (edit->path);
  g_free (edit->patch_dir);
  g_clear_pointer (&edit->document, vc_document_free);
  vc_node_free (edit->original);
  g_hash_table_unref (edit->removed);
  g_hash_table_unref (edit->queued);
  g_hash_table_unref (edit->scopes);
  g_clear_pointer (&edit->variants, g_ptr_array_unref);
  g_free (edit);
}

const char *
vc_recipe_edit_patch_dir (const VcRecipeEdit *edit)
{
  return edit->patch_dir;
}

gboolean
vc_recipe_edit_keep_to_version (VcRecipeEdit *edit, const VcSource *source, const char *version,
                                GError **error)
{
  VcScope *scope = vc_scope_new (source, version);
  g_hash_table_replace (edit->scopes, source->name, scope);
  return vc_recipe_edit_flush (edit, error) && vc_scope_open (scope, edit->document, error);
}

gboolean
vc_recipe_edit_keeps_to_version (const VcRecipeEdit *edit, const char *source)
{
  return source != NULL ? g_hash_table_contains (edit->scopes, source)
                        : g_hash_table_size (edit->scopes) > 0;
}

gboolean
vc_recipe_edit_spares_step (const VcRecipeEdit *edit, const VcRecipeStep *step)
{
  GHashTableIter scopes;
  g_hash_table_iter_init (&scopes, edit->scopes);
  for (gpointer scope; g_hash_table_iter_next (&scopes, NULL, &scope);)
    if (!vc_scope_is_alone_in (scope, step))
      return TRUE;
  return FALSE;
}

gboolean
vc_recipe_edit_take_steps_along (VcRecipeEdit *edit, const VcSource *source, const char *version,
                                 GError **error)
{
  return vc_recipe_edit_flush (edit, error)
         && vc_steps_take_along (source, version, edit->document, error);
}

/* Changes the texts below @node to the form that is written in the file: with their `${...}` put
 * back, or escaped. */
static void
unfill (const VcRecipeEdit *edit, VcNode *node)
{
  for (guint i = 0; node->items != NULL && i < node->items->len; i++)
    unfill (edit, node->items->pdata[i]);
  if (node->text == NULL)
    return;
  g_autofree char *text = node->text;
  node->text
      = node->raw != NULL ? g_steal_pointer (&node->raw) : vc_options_escape (edit->recipe, text);
}

gboolean
vc_recipe_edit_set (VcRecipeEdit *edit, const char *const *keys, const VcNode *value,
                    GError **error)
{
  g_autoptr (VcNode) written = value != NULL ? vc_node_copy (value) : NULL;
  if (written != NULL && strcmp (*keys, "sources") == 0)
    unfill (edit, written);
  const VcScope *scope = strcmp (*keys, "sources") == 0 && keys[1] != NULL
                             ? g_hash_table_lookup (edit->scopes, keys[1])
                             : NULL;
  if (!vc_recipe_edit_flush (edit, error))
    return FALSE;
  if (scope != NULL && vc_scope_holds (keys))
    return vc_scope_set (scope, edit->document, keys, written, error);
  if (!vc_document_set (edit->document, keys, written, error))
    return FALSE;

  /* What is inherited stays unless this file says null. Steps never inherit keys. */
  if (value != NULL || g_strv_contains (keys, "steps")
      || !vc_node_get (edit->document->root, "extends"))
    return TRUE;
  g_autoptr (VcChain) chain = vc_chain_read (edit->path, edit->document->text, error);
  g_autoptr (VcNode) null = vc_node_new_plain ("null");
  return chain != NULL
         && (vc_node_follow (chain->root, keys) == NULL
             || vc_document_set (edit->document, keys, null, error));
}

gboolean
vc_recipe_edit_set_text (VcRecipeEdit *edit, const char *const *keys, const char *text,
                         GError **error)
{
  g_autoptr (VcNode) value = text != NULL ? vc_node_new_text (text) : NULL;
  return vc_recipe_edit_set (edit, keys, value, error);
}

const GPtrArray *
vc_recipe_edit_variants (VcRecipeEdit *edit, GError **error)
{
  if (edit->variants == NULL)
    edit->variants
        = vc_recipe_load_variants_text (edit->recipe->path, edit->recipe->text, NULL, error);
  return edit->variants;
}

GBytes *
vc_recipe_edit_text (const VcRecipeEdit *edit)
{
  /* What fails here stays queued, and fails the commit. */
  vc_recipe_edit_flush (edit, NULL);
  return edit->document->text;
}

static void
add_setting (gpointer name, gpointer value, gpointer settings)
{
  g_hash_table_insert (settings, g_strdup (name), value);
}

VcRecipe *
vc_recipe_edit_load_with (const VcRecipeEdit *edit, GHashTable *settings, GError **error)
{
  if (!vc_recipe_edit_flush (edit, error))
    return NULL;
  g_autoptr (GHashTable) all = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  if (settings != NULL)
    g_hash_table_foreach (settings, add_setting, all);
  GHashTableIter scopes;
  g_hash_table_iter_init (&scopes, edit->scopes);
  for (gpointer value; g_hash_table_iter_next (&scopes, NULL, &value);)
    {
      const VcScope *scope = value;
      const char *option = scope->source->version_option;
      /* A source that gains its `versions` has the new one as its default. */
      if (option != NULL)
        add_setting ((char *) option, scope->version, all);
    }
  return vc_recipe_load_text (edit->path, edit->document->text, all, error);
}

VcRecipe *
vc_recipe_edit_load (const VcRecipeEdit *edit, GError **error)
{
  return vc_recipe_edit_load_with (edit, edit->recipe != NULL ? edit->recipe->options : NULL,
                                   error);
}

/* The edit, which loads as @result, must break no other value of the options, and must change no
 * version that it is not for. */
static gboolean
check_variants (VcRecipeEdit *edit, const VcRecipe *result, GError **error)
{
  gboolean has_scopes = g_hash_table_size (edit->scopes) > 0;
  const GPtrArray *before
      = edit->recipe != NULL ? vc_recipe_edit_variants (edit, has_scopes ? error : NULL) : NULL;
  if (before == NULL || (before->len == 1 && !has_scopes))
    return !has_scopes;
  g_autoptr (GPtrArray) after
      = vc_recipe_load_variants_text (edit->path, edit->document->text, NULL, error);
  if (after == NULL)
    {
      vc_error_within (error, "nothing is written, since other values of the options would fail");
      vc_error_hint (error, "a step that another one `replaces` must be changed by hand");
      return FALSE;
    }
  GHashTableIter scopes;
  g_hash_table_iter_init (&scopes, edit->scopes);
  for (gpointer scope; g_hash_table_iter_next (&scopes, NULL, &scope);)
    if (!vc_scope_check (scope, before, result, edit->document, error))
      return FALSE;
  return TRUE;
}

gboolean
vc_recipe_edit_commit (VcRecipeEdit *edit, VcBatch *batch, GError **error)
{
  g_autoptr (VcRecipe) result = vc_recipe_edit_load (edit, error);
  if (result == NULL || !check_variants (edit, result, error))
    return FALSE;
  gboolean in_place = edit->recipe != NULL && strcmp (edit->path, edit->recipe->path) == 0;
  g_autoptr (GBytes) now = vc_read_file (edit->path, NULL);
  if (in_place && (now == NULL || !g_bytes_equal (now, edit->recipe->text)))
    return vc_batch_refuse_edited (edit->path, error);
  if (!in_place && now != NULL)
    {
      vc_error_set (error, VC_ERROR_REFUSED, "%s is there already", edit->path);
      vc_error_hint (error, "choose another name");
      return FALSE;
    }
  vc_batch_put (batch, edit->path, edit->document->text);
  return vc_batch_commit (batch, error);
}
