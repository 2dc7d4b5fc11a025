#include "recipe/scope.h"

#include "base/error.h"
#include "recipe/loader.h"
#include "recipe/range.h"

#include <string.h>

VcScope *
vc_scope_new (const VcSource *source, const char *version)
{
  VcScope *scope = g_new (VcScope, 1);
  *scope = (VcScope){ source, g_strdup (version) };
  return scope;
}

void
vc_scope_free (VcScope *scope)
{
  g_free (scope->version);
  g_free (scope);
}

gboolean
vc_scope_is_alone_in (const VcScope *scope, const VcRecipeStep *step)
{
  const VcSource *source = scope->source;
  const VcNode *versions = vc_node_get (source->node, "versions");
  const VcNode *ranges = vc_step_ranges (source, step->node);
  gboolean is_alone = strcmp (scope->version, source->pin.version) == 0;
  for (guint i = 0; is_alone && i < vc_node_count (versions); i++)
    {
      const char *other = vc_node_key (versions, i)->text;
      gboolean holds = TRUE;
      if (strcmp (other, scope->version) != 0)
        is_alone = ranges != NULL && vc_ranges_hold (ranges, other, &holds, NULL) && !holds;
    }
  return is_alone;
}

/* Gives a source that has no `versions` an entry for the one that it has, with its hashes or its
 * commit. Gives that entry. */
static VcNode *
list_first_version (const VcSource *source, VcDocument *document, GError **error)
{
  g_autoptr (VcNode) entry = vc_node_new (VC_NODE_MAP);
  for (guint i = 0; i < vc_node_count (source->node); i++)
    {
      const char *name = vc_node_key (source->node, i)->text;
      if ((vc_key_find (VC_IN_SOURCE, name)->flags & VC_KEY_HASH) != 0
          || strcmp (name, "commit") == 0)
        vc_node_set (entry, name, vc_node_new_text (vc_node_item (source->node, i)->text));
    }
  g_autoptr (VcNode) versions = vc_node_new (VC_NODE_MAP);
  vc_node_set (versions, source->pin.version, vc_node_copy (entry));
  const char *first = vc_node_key (entry, 0)->text;
  /* `versions` takes the place of the hash, above the steps. */
  if (vc_node_follow (document->root, VC_KEYS ("sources", source->name, first)) != NULL
      && !vc_document_rename (document, VC_KEYS ("sources", source->name, first), "versions",
                              error))
    return NULL;
  for (guint i = 1; i < vc_node_count (entry); i++)
    if (!vc_document_set (document, VC_KEYS ("sources", source->name, vc_node_key (entry, i)->text),
                          NULL, error))
      return NULL;
  return vc_document_set (document, VC_KEYS ("sources", source->name, "versions"), versions, error)
             ? g_steal_pointer (&entry)
             : NULL;
}

/* The entry of the version that @source has, as it is written. */
static VcNode *
written_entry (const VcSource *source, const VcDocument *document, GError **error)
{
  g_autoptr (VcChain) chain = vc_chain_read (document->root->file, document->text, error);
  return chain != NULL ? vc_node_copy (vc_node_follow (
             chain->root, VC_KEYS ("sources", source->name, "versions", source->pin.version)))
                       : NULL;
}

static gboolean
check_new_version (const VcSource *source, const char *version, GError **error)
{
  const VcNode *written = vc_node_get (source->node, "version");
  const VcNode *versions = vc_node_get (source->node, "versions");
  gboolean is_listed = vc_version_is_same (source->pin.version, version);
  for (guint i = 0; i < vc_node_count (versions); i++)
    is_listed |= vc_version_is_same (vc_node_key (versions, i)->text, version);
  if (is_listed)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s has the version %s already", source->name,
                    version);
      if (versions != NULL)
        vc_error_hint (error, "`--set %s=%s` chooses it, and `version:` makes it the default",
                       source->version_option, version);
      return FALSE;
    }
  return (written->raw == NULL && !source->recipe->has_version_option)
         || vc_node_fail (written, error, "an option gives the version, so none can be added");
}

gboolean
vc_scope_open (const VcScope *scope, VcDocument *document, GError **error)
{
  const VcSource *source = scope->source;
  if (strcmp (scope->version, source->pin.version) == 0 && source->version_option != NULL)
    return TRUE;
  if (!check_new_version (source, scope->version, error))
    return FALSE;
  g_autoptr (VcNode) entry = source->version_option != NULL
                                 ? written_entry (source, document, error)
                                 : list_first_version (source, document, error);
  if (entry == NULL)
    return FALSE;
  /* The default version may have its hash outside `versions`. If it stayed there, the next default
   * would inherit it. */
  if (entry->kind != VC_NODE_MAP || !vc_gives_pin (entry))
    return vc_node_fail (vc_node_get (source->node, "versions"), error,
                         "move the hash or commit of %s into its entry here first",
                         source->pin.version);
  g_autoptr (VcNode) version = vc_node_new_text (scope->version);
  gboolean becomes_default = source->version_option == NULL || source->has_default_version;
  return vc_document_set (document, VC_KEYS ("sources", source->name, "versions", scope->version),
                          entry, error)
         && (!becomes_default
             || vc_document_set (document, VC_KEYS ("sources", source->name, "version"), version,
                                 error));
}

gboolean
vc_scope_holds (const char *const *keys)
{
  return keys[2] != NULL && vc_key_find (VC_IN_VERSION, keys[2]) != NULL
         && !g_strv_contains (keys + 2, "steps");
}

gboolean
vc_scope_set (const VcScope *scope, VcDocument *document, const char *const *keys,
              const VcNode *value, GError **error)
{
  g_autoptr (GPtrArray) path = g_ptr_array_new_null_terminated (8, NULL, TRUE);
  const char *const entry[] = { "sources", scope->source->name, "versions", scope->version };
  for (gsize i = 0; i < G_N_ELEMENTS (entry); i++)
    g_ptr_array_add (path, (char *) entry[i]);
  const VcNode *shared = scope->source->node;
  for (const char *const *key = keys + 2; *key != NULL; key++)
    {
      g_ptr_array_add (path, (char *) *key);
      shared = vc_node_get (shared, *key);
      /* A list in the entry takes the place of the source's, so it starts as a copy of that. */
      const char *const *so_far = (const char *const *) path->pdata;
      if (key[1] != NULL && shared != NULL && shared->kind != VC_NODE_MAP
          && strcmp (*key, "drop") != 0 && vc_node_follow (document->root, so_far) == NULL
          && !vc_document_set (document, so_far, shared, error))
        return FALSE;
    }
  g_autoptr (VcNode) null = vc_node_new_plain ("null");
  return vc_document_set (document, (const char *const *) path->pdata, value != NULL ? value : null,
                          error);
}

VcNode *
vc_scope_when (const VcScope *scope, const VcNode *when)
{
  VcNode *own = when != NULL ? vc_node_copy (when) : vc_node_new (VC_NODE_MAP);
  own->flow = TRUE;
  vc_node_set (
      own, "version",
      vc_ranges_move (vc_node_get (when, "version"), scope->source->pin.version, scope->version));
  return own;
}

static gboolean
has_same_steps (const VcSource *a, const VcSource *b)
{
  g_autoptr (GPtrArray) left = vc_source_all_steps (a), right = vc_source_all_steps (b);
  gboolean is_same = left->len == right->len;
  for (guint i = 0; is_same && i < left->len; i++)
    {
      const VcRecipeStep *one = left->pdata[i], *other = right->pdata[i];
      is_same
          = strcmp (one->name, other->name) == 0 && g_strcmp0 (one->subject, other->subject) == 0;
    }
  return is_same;
}

/* Does the scope's source, as the variant @before has it, stay the same once the recipe is
 * @document? @after is one variant of that new recipe. */
static gboolean
check_variant (const VcScope *scope, const VcRecipe *before, const VcRecipe *after,
               const VcDocument *document, GError **error)
{
  const VcSource *old = vc_recipe_source (before, scope->source->name, NULL);
  if (strcmp (old->pin.version, scope->version) == 0)
    return TRUE;
  g_autoptr (GHashTable) settings = g_hash_table_new (g_str_hash, g_str_equal);
  GHashTableIter options;
  g_hash_table_iter_init (&options, before->options);
  for (gpointer name, value; g_hash_table_iter_next (&options, &name, &value);)
    g_hash_table_insert (settings, name, value);
  /* A source that gains `versions` gains its option, and may rename that of another. */
  for (guint i = 0; i < after->all_sources->len; i++)
    if (((const VcSource *) after->all_sources->pdata[i])->version_option != NULL)
      g_hash_table_insert (settings,
                           ((const VcSource *) after->all_sources->pdata[i])->version_option,
                           ((const VcSource *) before->all_sources->pdata[i])->pin.version);
  g_autoptr (VcRecipe) now = vc_recipe_load_text (after->path, document->text, settings, error);
  const VcSource *new = now != NULL ? vc_recipe_source (now, old->name, error) : NULL;
  if (new != NULL && vc_pin_equal (&old->pin, &new->pin) && has_same_steps (old, new))
    return TRUE;
  if (new != NULL)
    vc_error_set (error, VC_ERROR_REFUSED, "its steps or their order would not stay as they are");
  vc_error_within (error, "the change for %s %s would reach the version %s", old->name,
                   scope->version, old->pin.version);
  vc_error_hint (error, "move steps and change them in two saves; or edit the recipe by hand, and "
                        "`vendorctl check` then tries every version");
  return FALSE;
}

gboolean
vc_scope_check (const VcScope *scope, const GPtrArray *variants, const VcRecipe *after,
                const VcDocument *document, GError **error)
{
  for (guint i = 0; i < variants->len; i++)
    if (!check_variant (scope, variants->pdata[i], after, document, error))
      return FALSE;
  return TRUE;
}

/* @keys lead to @owner, the source or one of its dependencies, and have room for four more. */
static gboolean
take_along (const VcSource *source, const VcNode *owner, const char **keys, const char *version,
            VcDocument *document, GError **error)
{
  guint depth = g_strv_length ((char **) keys), position = 0;
  const VcNode *steps = vc_node_get (owner, "steps");
  for (guint i = 0; i < vc_node_count (steps); i++)
    {
      const VcNode *step = vc_node_item (steps, i), *ranges = vc_step_ranges (source, step);
      gboolean is_own = strcmp (step->file, source->recipe->path) == 0, holds;
      g_autofree char *place = g_strdup_printf ("%u", position);
      position += is_own;
      if (!vc_ranges_follow (ranges, source->pin.version, version)
          || !vc_ranges_hold (ranges, version, &holds, NULL) || holds)
        continue;
      memcpy (keys + depth, VC_KEYS ("steps", place, "when", "version"), 4 * sizeof *keys);
      if (!is_own || source->recipe->shipped || vc_node_follow (document->root, keys) == NULL)
        {
          vc_error_set_at (error, VC_ERROR_CONFLICT, step->file, step->line,
                           "this step is for %s, and %s cannot be added to its `when` from here",
                           source->pin.version, version);
          vc_error_hint (error, "add the version in that recipe");
          return FALSE;
        }
      g_autoptr (VcNode) more
          = vc_ranges_add (ranges, vc_ranges_move (ranges, source->pin.version, version));
      if (!vc_document_set (document, keys, more, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_steps_take_along (const VcSource *source, const char *version, VcDocument *document,
                     GError **error)
{
  if (!take_along (source, source->node, (const char *[7]){ "sources", source->name }, version,
                   document, error))
    return FALSE;
  for (guint i = 0; i < source->dependencies->len; i++)
    {
      const VcDependency *entry = source->dependencies->pdata[i];
      if (!take_along (source, entry->node,
                       (const char *[9]){ "sources", source->name, "dependencies", entry->name },
                       version, document, error))
        return FALSE;
    }
  return TRUE;
}
