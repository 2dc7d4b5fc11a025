/* A source with `versions`. Which of them it has is an option, and that version's entry is laid
 * over the source as a recipe is laid over the one that it extends. */
#include "recipe/loader.h"

#include "base/error.h"
#include "recipe/hashes.h"
#include "recipe/range.h"

#include <string.h>

static const VcNode *
versions_of (const VcNode *source)
{
  const VcNode *versions = vc_node_get (source, "versions");
  return versions != NULL && versions->kind == VC_NODE_MAP ? versions : NULL;
}

char *
vc_versions_option (const VcNode *sources, const char *source)
{
  if (versions_of (vc_node_get (sources, source)) == NULL)
    return NULL;
  for (guint i = 0; i < vc_node_count (sources); i++)
    if (versions_of (vc_node_item (sources, i)) != NULL
        && strcmp (vc_node_key (sources, i)->text, source) != 0)
      return g_strconcat (source, ".version", NULL);
  return g_strdup ("version");
}

gboolean
vc_gives_pin (const VcNode *map)
{
  return vc_hashes_are_given (map) || vc_node_text (map, "commit") != NULL;
}

/* @owner is an entry of `versions`, or one of its dependencies. */
static void
mark_drops (const VcNode *owner)
{
  const VcNode *drop = vc_node_get (owner, "drop");
  for (guint i = 0; i < vc_node_count (drop); i++)
    ((VcNode *) vc_node_item (drop, i))->of_version = TRUE;
  const VcNode *dependencies = vc_node_get (owner, "dependencies");
  for (guint i = 0; dependencies != NULL && dependencies->kind == VC_NODE_MAP
                    && i < vc_node_count (dependencies);
       i++)
    mark_drops (vc_node_item (dependencies, i));
}

/* Lays the entry at @index of its `versions` over @source. */
static void
lay_over (VcNode *source, guint index)
{
  const VcNode *versions = versions_of (source);
  VcNode *entry = vc_node_copy (vc_node_item (versions, index));
  /* The default keeps its node, which says what file has chosen it. */
  const VcNode *name = vc_node_key (versions, index);
  if (g_strcmp0 (vc_node_text (source, "version"), name->text) != 0)
    vc_node_set (source, "version", vc_node_copy (name));
  mark_drops (entry);
  if (entry->kind == VC_NODE_MAP)
    vc_chain_merge_source (source, entry);
  else
    vc_node_free (entry);
}

/* Decides `when: {version}` for good, for the steps below @owner, a source or a dependency. A step
 * that does not hold stays listed with no range at all, so that `drop` can still name it. */
static void
decide_ranges (const VcNode *owner, const char *version)
{
  const VcNode *steps = vc_node_get (owner, "steps");
  for (guint i = 0; i < vc_node_count (steps); i++)
    {
      VcNode *when = (VcNode *) vc_node_get (vc_node_item (steps, i), "when");
      const VcNode *ranges = vc_node_get (when, "version");
      gboolean holds;
      if (ranges != NULL && vc_ranges_hold (ranges, version, &holds, NULL))
        vc_node_set (when, "version", holds ? NULL : vc_node_new (VC_NODE_LIST));
    }
  const VcNode *dependencies = vc_node_get (owner, "dependencies");
  for (guint i = 0; dependencies != NULL && dependencies->kind == VC_NODE_MAP
                    && i < vc_node_count (dependencies);
       i++)
    decide_ranges (vc_node_item (dependencies, i), version);
}

void
vc_versions_inherit (VcNode *inner, const VcNode *outer)
{
  const char *version = vc_node_text (outer, "version");
  if (versions_of (inner) == NULL || vc_node_get (outer, "versions") != NULL
      || (version == NULL && !vc_gives_pin (outer)))
    return;
  g_autofree char *taken = g_strdup (version != NULL ? version : vc_node_text (inner, "version"));
  int index = taken != NULL ? vc_node_find (versions_of (inner), taken) : -1;
  if (index >= 0)
    {
      lay_over (inner, (guint) index);
      decide_ranges (inner, taken);
    }
  /* A version that is neither listed nor pinned is refused when the source is loaded. */
  if (index >= 0 || vc_gives_pin (outer))
    vc_node_set (inner, "versions", NULL);
}

static gboolean
refuse_version (const VcNode *place, const VcNode *versions, const char *version, GError **error)
{
  g_autoptr (GString) listed = g_string_new (NULL);
  for (guint i = 0; i < vc_node_count (versions); i++)
    g_string_append_printf (listed, "%s%s", i > 0 ? ", " : "", vc_node_key (versions, i)->text);
  vc_node_fail (place, error, "%s is not under `versions`, which has %s", version,
                listed->len > 0 ? listed->str : "none");
  vc_error_hint (error, "`vendorctl rebase --to %s` adds a version", version);
  return FALSE;
}

/* Another version's hash or commit would give that version's files, or fail only once it is used.
 */
static gboolean
check_entries (const VcNode *source, const char *usual, GError **error)
{
  const VcNode *versions = versions_of (source);
  const VcKey *kind = vc_key_kind (VC_IN_SOURCE, source);
  for (guint i = 0; i < vc_node_count (versions); i++)
    {
      const VcNode *name = vc_node_key (versions, i), *entry = vc_node_item (versions, i);
      if (!vc_node_is_null (entry) && !vc_gives_pin (entry) && strcmp (name->text, usual) != 0)
        return vc_node_fail (name, error, "the version %s needs its own `%s`", name->text,
                             kind != NULL && kind->places == VC_IN_GIT ? "commit" : "sha256");
    }
  return TRUE;
}

gboolean
vc_versions_choose (VcLoader *loader, VcNode *node, GError **error)
{
  VcSource *source = loader->source;
  const VcNode *root = loader->chain->root, *versions = versions_of (node);
  if (versions == NULL)
    return TRUE;
  const char *usual = vc_node_text (node, "version");
  if (usual == NULL)
    return vc_node_fail (versions, error, "`versions` needs a `version` beside it, as the default");
  if (vc_node_get (vc_node_get (root, "options"), "version") != NULL)
    return vc_node_fail (versions, error, "`versions` does not go with an option called version");
  if (vc_node_get (versions, usual) == NULL || vc_node_is_null (vc_node_get (versions, usual)))
    return refuse_version (vc_node_get (node, "version"), versions, usual, error);
  if (!check_entries (node, usual, error))
    return FALSE;

  source->version_option = vc_versions_option (vc_node_get (root, "sources"), source->name);
  const char *version = vc_options_use (loader, source->version_option);
  int index = vc_node_find (versions, version);
  if (index < 0 || vc_node_is_null (vc_node_item (versions, (guint) index)))
    return refuse_version (versions, versions, version, error);
  g_hash_table_replace (loader->recipe->heeded, g_strdup (source->version_option), NULL);
  source->version_index = (guint) index;
  source->has_default_version = strcmp (version, usual) == 0;
  lay_over (node, (guint) index);
  return TRUE;
}

const VcNode *
vc_step_ranges (const VcSource *source, const VcNode *step)
{
  return source->recipe->has_version_option ? NULL
                                            : vc_node_get (vc_node_get (step, "when"), "version");
}

/* What cannot be decided counts as suiting. */
static gboolean
suits (const VcNode *ranges, const char *version)
{
  gboolean holds;
  return ranges == NULL || version == NULL || !vc_ranges_hold (ranges, version, &holds, NULL)
         || holds;
}

gboolean
vc_recipe_step_suits (const VcSource *source, const VcRecipeStep *step, const char *version)
{
  const VcNode *ranges = vc_step_ranges (source, step->node);
  return suits (ranges, version) || vc_ranges_follow (ranges, source->pin.version, version);
}

static const VcNode *
find_gained (const VcSource *source, const VcNode *owner, const char *version)
{
  const VcNode *steps = vc_node_get (owner, "steps");
  for (guint i = 0; i < vc_node_count (steps); i++)
    {
      const VcNode *step = vc_node_item (steps, i), *ranges = vc_step_ranges (source, step);
      gboolean before = suits (ranges, source->pin.version);
      gboolean after = suits (ranges, version);
      /* A step that ends gives way to the one that it has replaced. A successor, which names its
       * version, has the bounds of that step and ends with it. */
      gboolean gives_way
          = vc_node_get (step, "replaces") != NULL && !vc_ranges_name (ranges, source->pin.version);
      if (before != after && (after || gives_way))
        return step;
    }
  const VcNode *dependencies = vc_node_get (owner, "dependencies"), *step = NULL;
  for (guint i = 0; step == NULL && i < vc_node_count (dependencies); i++)
    step = find_gained (source, vc_node_item (dependencies, i), version);
  return step;
}

const VcNode *
vc_source_step_gained (const VcSource *source, const char *version)
{
  return version != NULL ? find_gained (source, source->node, version) : NULL;
}
