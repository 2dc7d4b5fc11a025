/* What else names the version of a source that moves: recipes that extend this one, and the steps
 * of other sources. */
#include "package/owner-parts.h"

#include "base/error.h"
#include "recipe/range.h"

#include <string.h>

static gboolean
is_from (const VcRecipe *recipe, const VcNode *node)
{
  return g_ptr_array_find_with_equal_func (recipe->files, node->file, g_str_equal, NULL);
}

/* What the source @heir adds to @source for its version alone, and so not for @version; or NULL. */
static const VcNode *
find_left_behind (const VcSource *source, const VcSource *heir, const char *version)
{
  const char *old = source->pin.version;
  const VcNode *entry = vc_node_get (vc_node_get (heir->node, "versions"), old);
  for (guint i = 0; entry != NULL && entry->kind == VC_NODE_MAP && i < vc_node_count (entry); i++)
    for (guint j = 0; j < vc_node_count (vc_node_item (entry, i)); j++)
      if (!is_from (source->recipe, vc_node_item (vc_node_item (entry, i), j)))
        return vc_node_item (vc_node_item (entry, i), j);

  g_autoptr (GPtrArray) steps = vc_source_all_steps (heir);
  for (guint i = 0; !heir->recipe->has_version_option && i < steps->len; i++)
    {
      const VcNode *step = ((const VcRecipeStep *) steps->pdata[i])->node;
      const VcNode *ranges = vc_node_get (vc_node_get (step, "when"), "version");
      gboolean holds;
      if (!is_from (source->recipe, step) && vc_ranges_follow (ranges, old, version)
          && vc_ranges_hold (ranges, version, &holds, NULL) && !holds)
        return step;
    }
  return NULL;
}

static gboolean
check_heirs (VcOwner *owner, const VcSource *source, const char *version, GError **error)
{
  const GPtrArray *heirs = vc_owner_heirs (owner);
  for (guint i = 0; i < heirs->len; i++)
    {
      g_autoptr (VcRecipe) recipe = vc_recipe_load (heirs->pdata[i], NULL, NULL);
      const VcSource *heir = recipe != NULL ? vc_recipe_source (recipe, source->name, NULL) : NULL;
      const VcNode *named = heir != NULL ? vc_node_get (heir->node, "version") : NULL;
      const VcNode *lost = named != NULL && is_from (source->recipe, named)
                               ? find_left_behind (source, heir, version)
                               : NULL;
      if (lost == NULL)
        continue;
      vc_error_set_at (error, VC_ERROR_REFUSED, lost->file, lost->line,
                       "this is only for %s %s, and its recipe would move to %s without it",
                       source->name, source->pin.version, version);
      vc_error_hint (error, "give that recipe `version: %s`, so that it stays there",
                     source->pin.version);
      return FALSE;
    }
  return TRUE;
}

static void
notice_other_sources (const VcSource *source, const char *version, VcProgress *progress)
{
  const GPtrArray *sources = source->recipe->all_sources;
  for (guint i = 0; source->version_option != NULL && i < sources->len; i++)
    {
      const VcSource *other = sources->pdata[i];
      if (other->pin.version != NULL && strcmp (source->version_option, "version") == 0)
        continue;
      g_autoptr (GPtrArray) steps = vc_source_all_steps (other);
      for (guint j = 0; j < steps->len; j++)
        {
          const VcRecipeStep *step = steps->pdata[j];
          if (vc_node_get (vc_node_get (step->node, "when"), source->version_option) != NULL)
            vc_say (progress, VC_SAY_NOTICE,
                    "%s:%u: %s of %s depends on the version of %s; it runs with %s only if its "
                    "`when` has that",
                    step->node->file, step->node->line, step->name, other->name, source->name,
                    version);
        }
    }
}

gboolean
vc_owner_check_version_users (VcOwner *owner, const VcPackage *package, const char *version,
                              GError **error)
{
  const VcSource *source = package->source;
  notice_other_sources (source, version, package->context->progress);
  gboolean moves_default = source->version_option == NULL || source->has_default_version;
  return source->pin.version == NULL || !moves_default
         || strcmp (owner->path, owner->recipe->path) != 0
         || check_heirs (owner, source, version, error);
}
