/* Edits to a recipe's lists of steps. A step that the outermost file has is changed where it
 * stands. Any other is left out with `drop`, or gets a successor with `replaces`. */
#include "recipe/edit-parts.h"

#include "base/between.h"
#include "base/error.h"
#include "base/order.h"
#include "recipe/loader.h"
#include "recipe/scope.h"

#include <string.h>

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

/* The position of @step, or of its series, in the file's own list; -1 if it is not written there.
 * Sets *@written to that entry. */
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
  vc_recipe_edit_flush (edit, NULL);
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
      return vc_recipe_edit_flush (edit, error)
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

/* Like own_position, but also NULL if other versions share @step, so that it must not be changed
 * where it stands. */
static char *
position_to_change (const VcRecipeEdit *edit, const char *source, const char *dependency,
                    const VcRecipeStep *step, const VcNode **written)
{
  const VcScope *scope = g_hash_table_lookup (edit->scopes, source);
  return scope != NULL && !vc_scope_is_alone_in (scope, step)
             ? NULL
             : own_position (edit, source, dependency, step, written);
}

/* Fails if another step has the name of @step, since `drop` or `replaces` would remove both. A
 * `drop` has no `when`, so with @drops the other values of the options are checked too. */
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
  const GPtrArray *variants = drops ? vc_recipe_edit_variants (edit, NULL) : NULL;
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

/* The name to write for @step under `drop` or `replaces`. If it has ${version} in it, that is
 * kept. */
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

/* Does @key still make sense once the step reads a new patch file, which has exactly the step's
 * changes? */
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
  return vc_recipe_edit_flush (edit, error)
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
