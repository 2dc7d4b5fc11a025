#include "recipe/scope.h"

#include "base/error.h"
#include "recipe/loader.h"
#include "recipe/range.h"

#include <string.h>

/* Is @version new, and later than all that @source has? Its steps then serve later ones too. */
static gboolean
comes_last (const VcSource *source, const char *version)
{
  const VcNode *versions = vc_node_get (source->node, "versions");
  gboolean is_last = vc_version_is_later (version, source->pin.version);
  for (guint i = 0; i < vc_node_count (versions); i++)
    is_last = is_last && vc_version_is_later (version, vc_node_key (versions, i)->text);
  return is_last;
}

VcScope *
vc_scope_new (const VcSource *source, const char *version)
{
  gboolean is_last = comes_last (source, version);
  VcScope *scope = g_new (VcScope, 1);
  *scope = (VcScope){ source, g_strdup (version), g_strconcat (is_last ? ">=" : "=", version, NULL),
                      g_strconcat (is_last ? "<" : "!=", version, NULL) };
  return scope;
}

void
vc_scope_free (VcScope *scope)
{
  g_free (scope->version);
  g_free (scope->within);
  g_free (scope->without);
  g_free (scope);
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
  if (vc_node_get (vc_node_get (source->node, "versions"), version) != NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s has the version %s already", source->name,
                    version);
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
  /* The default version may have its hash beside `versions`, where the next default would take it
   * for its own. */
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
vc_when_narrow (const VcNode *when, const char *term)
{
  VcNode *narrowed = when != NULL ? vc_node_copy (when) : vc_node_new (VC_NODE_MAP);
  narrowed->flow = TRUE;
  vc_node_set (narrowed, "version", vc_ranges_narrow (vc_node_get (when, "version"), term));
  return narrowed;
}
