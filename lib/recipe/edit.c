#include "recipe/edit.h"

#include "base/between.h"
#include "base/error.h"
#include "base/file.h"
#include "base/order.h"
#include "recipe/loader.h"
#include "recipe/scope.h"

#include <string.h>

struct VcRecipeEdit
{
  const VcRecipe *recipe; /* NULL for a new one */
  char *path;
  char *patch_dir;
  VcDocument *document;
  VcNode *original;    /* the file as the recipe's steps know it; NULL if none is the file's own */
  GHashTable *removed; /* the steps of @original that are gone */
  GHashTable *queued;  /* changes to @document, as vc_document_retext takes them */
  GHashTable *scopes;  /* the name of a source that keeps to one version, to its VcScope */
  GPtrArray *variants; /* see variants_of */
};

/* Each change reads the whole text again, so a run of new file names and of steps that go is
 * made as one. */
static gboolean
flush (const VcRecipeEdit *edit, GError **error)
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
  return flush (edit, error) && vc_scope_open (scope, edit->document, error);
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
  return flush (edit, error) && vc_steps_take_along (source, version, edit->document, error);
}

/* Turns the texts below @node into what must be written for them. */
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
  if (!flush (edit, error))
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

/* The keys of a source or of its dependency, and up to three below it. */
typedef struct
{
  const char *keys[8];
} Keys;

static Keys
keys_in (const char *source, const char *dependency, const char *a, const char *b, const char *c)
{
  if (dependency == NULL)
    return (Keys){ { "sources", source, a, b, c } };
  return (Keys){ { "sources", source, "dependencies", dependency, a, b, c } };
}

gboolean
vc_recipe_edit_append_step (VcRecipeEdit *edit, const char *source, const char *dependency,
                            const VcNode *step, GError **error)
{
  const VcScope *scope = g_hash_table_lookup (edit->scopes, source);
  g_autoptr (VcNode) node = vc_node_copy (step);
  if (scope != NULL)
    vc_node_set (node, "when", vc_scope_when (scope, vc_node_get (step, "when")));
  return vc_recipe_edit_set (edit, keys_in (source, dependency, "steps", VC_KEY_END, NULL).keys,
                             node, error);
}

/* *@written becomes the entry that has @step or its series. */
static int
find_entry (const VcRecipeEdit *edit, const char *source, const char *dependency,
            const VcRecipeStep *step, const VcNode **written)
{
  if (strcmp (step->node->file, edit->recipe->path) != 0)
    return -1;
  const VcNode *steps
      = vc_node_follow (edit->original, keys_in (source, dependency, "steps", NULL, NULL).keys);
  int position = 0;
  for (guint i = 0; i < vc_node_count (steps); i++)
    {
      *written = vc_node_item (steps, i);
      if (g_hash_table_contains (edit->removed, *written))
        continue;
      if ((*written)->span.start == step->node->span.start)
        return position;
      position++;
    }
  return -1;
}

/* The position that @step now has in the file's own list, as a key; NULL if it is not written
 * there. *@written becomes its entry. */
static char *
own_position (const VcRecipeEdit *edit, const char *source, const char *dependency,
              const VcRecipeStep *step, const VcNode **written)
{
  int position = step->series == NULL ? find_entry (edit, source, dependency, step, written) : -1;
  return position >= 0 ? g_strdup_printf ("%d", position) : NULL;
}

int
vc_recipe_edit_position (const VcRecipeEdit *edit, const char *source, const char *dependency,
                         const VcRecipeStep *step)
{
  const VcNode *written;
  return find_entry (edit, source, dependency, step, &written);
}

guint
vc_recipe_edit_count_steps (const VcRecipeEdit *edit, const char *source, const char *dependency)
{
  /* What fails here stays queued, and fails the commit. */
  flush (edit, NULL);
  const VcNode *steps = vc_node_follow (edit->document->root,
                                        keys_in (source, dependency, "steps", NULL, NULL).keys);
  return steps != NULL && steps->kind == VC_NODE_LIST ? steps->items->len : 0;
}

gboolean
vc_recipe_edit_order_steps (VcRecipeEdit *edit, const char *source, const char *dependency,
                            const GArray *positions, GError **error)
{
  g_autoptr (GArray) order
      = vc_order_complete (positions, vc_recipe_edit_count_steps (edit, source, dependency));
  for (guint i = 0; i < order->len; i++)
    if (g_array_index (order, guint, i) != i)
      return flush (edit, error)
             && vc_document_reorder (edit->document,
                                     keys_in (source, dependency, "steps", NULL, NULL).keys, order,
                                     error);
  return TRUE;
}

/* The value under @keys, if it and all above it are written in place: no alias, no `<<`. */
static const VcNode *
written_at (const VcNode *node, const char *const *keys)
{
  for (; node != NULL && !node->alias && *keys != NULL; keys++)
    {
      int index = vc_node_find (node, *keys);
      if (index >= 0 && vc_node_key (node, (guint) index)->borrowed)
        return NULL;
      node = vc_node_follow (node, VC_KEYS (*keys));
    }
  return node != NULL && !node->alias ? node : NULL;
}

/* The step that will be at @position once the queue is flushed, if its list is written in place.
 * *@is_last says whether the list ends with it. */
static const VcNode *
step_in_document (const VcRecipeEdit *edit, const char *source, const char *dependency,
                  const char *position, gboolean *is_last)
{
  const VcNode *steps
      = written_at (edit->document->root, keys_in (source, dependency, "steps", NULL, NULL).keys);
  guint64 before = g_ascii_strtoull (position, NULL, 10);
  for (guint i = 0; i < vc_node_count (steps); i++)
    {
      const VcNode *step = vc_node_item (steps, i);
      *is_last = i + 1 == vc_node_count (steps);
      if (!g_hash_table_contains (edit->queued, step) && before-- == 0)
        return step;
    }
  return NULL;
}

/* own_position, but NULL too if a change to @step must leave it as it is for other versions. */
static char *
position_to_change (const VcRecipeEdit *edit, const char *source, const char *dependency,
                    const VcRecipeStep *step, const VcNode **written)
{
  const VcScope *scope = g_hash_table_lookup (edit->scopes, source);
  return scope != NULL && !vc_scope_is_alone_in (scope, step)
             ? NULL
             : own_position (edit, source, dependency, step, written);
}

/* The recipe as it was read, in all its variants; NULL if one of those does not load. */
static const GPtrArray *
variants_of (VcRecipeEdit *edit, GError **error)
{
  if (edit->variants == NULL)
    edit->variants
        = vc_recipe_load_variants_text (edit->recipe->path, edit->recipe->text, NULL, error);
  return edit->variants;
}

/* `drop` and `replaces` go by name, and must not take a second step with them. Only `replaces` has
 * a `when`, so for @drops the other values of the options count too. */
static gboolean
check_unique (VcRecipeEdit *edit, const char *source_name, const char *dependency,
              const VcRecipeStep *step, gboolean drops, GError **error)
{
  const VcScope *scope = g_hash_table_lookup (edit->scopes, source_name);
  const VcSource *source
      = scope != NULL ? scope->source : vc_recipe_source (edit->recipe, source_name, error);
  if (source == NULL)
    return FALSE;
  gboolean is_unique = !vc_source_has_namesake (source, dependency, step);
  const GPtrArray *variants = drops ? variants_of (edit, NULL) : NULL;
  for (guint i = 0; is_unique && variants != NULL && i < variants->len; i++)
    {
      const VcSource *other = vc_recipe_source (variants->pdata[i], source_name, NULL);
      is_unique = (scope != NULL && other->version_index != source->version_index)
                  || !vc_source_has_namesake (other, dependency, step);
    }
  if (is_unique)
    return TRUE;
  vc_node_fail (step->node, error, "two steps are called \"%s\", so %s cannot leave out just one",
                step->name, edit->path);
  vc_error_hint (error, "give each its own `name`");
  return FALSE;
}

/* What `drop` and `replaces` call @step. A name that changes with the version is kept as written.
 */
static VcNode *
name_of (const VcRecipeEdit *edit, const char *source, const VcRecipeStep *step)
{
  const VcNode *written = vc_node_get (step->node, "name");
  if (written == NULL)
    written = vc_node_get (step->node, vc_key_kind (VC_IN_STEP, step->node)->name);
  return g_hash_table_contains (edit->scopes, source) && step->series == NULL
                 && written->raw != NULL
             ? vc_node_copy (written)
             : vc_node_new_text (step->name);
}

gboolean
vc_recipe_edit_remove_step (VcRecipeEdit *edit, const char *source, const char *dependency,
                            const VcRecipeStep *step, GError **error)
{
  const VcNode *written;
  g_autofree char *position = position_to_change (edit, source, dependency, step, &written);
  const VcNode *replaced = vc_node_get (step->node, "replaces");
  g_autoptr (VcNode) dropped = NULL;
  if (position == NULL || replaced != NULL)
    dropped = position == NULL ? name_of (edit, source, step) : vc_node_copy (replaced);
  if (position == NULL && !check_unique (edit, source, dependency, step, TRUE, error))
    return FALSE;
  if (position != NULL)
    {
      g_hash_table_add (edit->removed, (gpointer) written);
      gboolean is_last = FALSE;
      const VcNode *node = step_in_document (edit, source, dependency, position, &is_last);
      if (node != NULL && !is_last)
        g_hash_table_insert (edit->queued, (gpointer) node, NULL);
      else if (!vc_recipe_edit_set (
                   edit, keys_in (source, dependency, "steps", position, NULL).keys, NULL, error))
        return FALSE;
    }
  return dropped == NULL
         || vc_recipe_edit_set (edit, keys_in (source, dependency, "drop", VC_KEY_END, NULL).keys,
                                dropped, error);
}

static VcNode *
number_new (guint number)
{
  g_autofree char *text = g_strdup_printf ("%u", number);
  return vc_node_new_plain (text);
}

static VcNode *
patch_step_like (const VcRecipeStep *step, const char *file, guint strip)
{
  static const char *const kept[] = { "name", "why", "when", "fixed_by", "dir", "fuzz" };
  VcNode *node = vc_node_new_map ("patch", file, NULL);
  vc_node_set (node, "strip", strip != 1 ? number_new (strip) : NULL);
  /* A series' name is not that of its patches. */
  for (gsize i = step->series != NULL; i < G_N_ELEMENTS (kept); i++)
    if (vc_node_get (step->node, kept[i]) != NULL)
      vc_node_set (node, kept[i], vc_node_copy (vc_node_get (step->node, kept[i])));
  return node;
}

gboolean
vc_recipe_edit_append_line (VcRecipeEdit *edit, const char *source, const char *dependency,
                            const VcRecipeStep *step, GError **error)
{
  g_autofree char *file = vc_path_between (edit->patch_dir, step->subject);
  g_autoptr (VcNode) node = patch_step_like (step, file, step->strip);
  return vc_recipe_edit_append_step (edit, source, dependency, node, error);
}

static gboolean
append_replacement (VcRecipeEdit *edit, const char *source, const char *dependency,
                    const VcRecipeStep *step, VcNode *node, GError **error)
{
  vc_node_set (node, "replaces", name_of (edit, source, step));
  return check_unique (edit, source, dependency, step, FALSE, error)
         && vc_recipe_edit_append_step (edit, source, dependency, node, error);
}

/* Does @key still hold for a step once that reads a new patch, which has just its changes? */
static gboolean
outlasts_file (const VcKey *key)
{
  return (key->places & VC_IN_PATCH) != 0 && (key->flags & VC_KEY_HASH) == 0
         && strcmp (key->name, "paths") != 0;
}

gboolean
vc_recipe_edit_repoint_step (VcRecipeEdit *edit, const char *source, const char *dependency,
                             const VcRecipeStep *step, const char *path, guint strip,
                             GError **error)
{
  g_autofree char *file = vc_path_between (edit->patch_dir, path);
  const VcNode *written;
  g_autofree char *position = position_to_change (edit, source, dependency, step, &written);
  if (position == NULL)
    {
      g_autoptr (VcNode) node = patch_step_like (step, file, strip);
      return append_replacement (edit, source, dependency, step, node, error);
    }

  gboolean is_last;
  const VcNode *name = written_at (step_in_document (edit, source, dependency, position, &is_last),
                                   VC_KEYS ("patch"));
  if (name != NULL && vc_recipe_step_is_whole_file (step) && strip == step->strip)
    {
      g_hash_table_insert (edit->queued, (gpointer) name, vc_options_escape (edit->recipe, file));
      return TRUE;
    }

  const VcKey *kind = vc_key_kind (VC_IN_STEP, step->node);
  for (const VcKey *key = vc_keys; key->name != NULL; key++)
    if ((key->places & kind->places) != 0 && key != kind && !outlasts_file (key)
        && !vc_recipe_edit_set (
            edit, keys_in (source, dependency, "steps", position, key->name).keys, NULL, error))
      return FALSE;
  g_autoptr (VcNode) level = strip != 1 ? number_new (strip) : NULL;
  return flush (edit, error)
         && (step->kind == VC_STEP_PATCH
             || vc_document_rename (
                 edit->document, keys_in (source, dependency, "steps", position, kind->name).keys,
                 "patch", error))
         && vc_recipe_edit_set_text (
             edit, keys_in (source, dependency, "steps", position, "patch").keys, file, error)
         && (strip == step->strip
             || vc_recipe_edit_set (edit,
                                    keys_in (source, dependency, "steps", position, "strip").keys,
                                    level, error));
}

gboolean
vc_recipe_edit_retarget_step (VcRecipeEdit *edit, const char *source, const char *dependency,
                              const VcRecipeStep *step, const char *subject, GError **error)
{
  const char *key = vc_key_kind (VC_IN_STEP, step->node)->name;
  const VcNode *written;
  g_autofree char *position = position_to_change (edit, source, dependency, step, &written);
  if (position != NULL)
    return vc_recipe_edit_set_text (edit, keys_in (source, dependency, "steps", position, key).keys,
                                    subject, error);
  g_autoptr (VcNode) node = vc_node_copy (step->node);
  vc_node_set (node, key, vc_node_new_text (subject));
  return append_replacement (edit, source, dependency, step, node, error);
}

GBytes *
vc_recipe_edit_text (const VcRecipeEdit *edit)
{
  /* What fails here stays queued, and fails the commit. */
  flush (edit, NULL);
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
  if (!flush (edit, error))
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
      = edit->recipe != NULL ? variants_of (edit, has_scopes ? error : NULL) : NULL;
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
