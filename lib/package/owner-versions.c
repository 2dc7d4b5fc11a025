/* What else names the version of a source that moves: recipes that extend this one, and the steps
 * of other sources. */
#include "package/owner-parts.h"

#include "base/error.h"
#include "base/path.h"
#include "package/steps/copy-series.h"
#include "pin/file-name.h"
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

/* All versions share a folder that is copied. Fails if the steps of @copier copy a patch of @source
 * in such a way that the new version's tree would get the old version's patch. */
static gboolean
check_copies (const VcSource *source, const VcSource *copier, GError **error)
{
  for (guint i = 0; i < copier->steps->len; i++)
    {
      const VcRecipeStep *copy = copier->steps->pdata[i];
      if (copy->kind != VC_STEP_COPY || vc_recipe_step_uses (copy, "version"))
        continue;
      for (guint j = 0; j < source->steps->len; j++)
        {
          const VcRecipeStep *step = source->steps->pdata[j];
          g_autofree char *path
              = step->kind == VC_STEP_PATCH ? vc_recipe_step_copy_of (copy, step->subject) : NULL;
          if (path == NULL || (copier == source && vc_copy_can_follow (step)))
            continue;
          vc_error_set_at (error, VC_ERROR_REFUSED, copy->node->file, copy->node->line,
                           "this copies the patch %s into the tree, so a new version would get the "
                           "old version's patch there",
                           path);
          vc_error_hint (error,
                         "keep a recipe for each version: copy the package, and run `rebase` "
                         "on the copy without --add-version");
          return FALSE;
        }
    }
  return TRUE;
}

gboolean
vc_owner_check_version_users (VcOwner *owner, const VcPackage *package, const char *version,
                              GError **error)
{
  const VcSource *source = package->source;
  const GPtrArray *sources = source->recipe->all_sources;
  gboolean keeps_old = owner->adds_version || source->version_option != NULL;
  for (guint i = 0; keeps_old && i < sources->len; i++)
    if (!check_copies (source, sources->pdata[i], error))
      return FALSE;
  notice_other_sources (source, version, package->context->progress);
  gboolean moves_default = source->version_option == NULL || source->has_default_version;
  return source->pin.version == NULL || !moves_default
         || strcmp (owner->path, owner->recipe->path) != 0
         || check_heirs (owner, source, version, error);
}

char *
vc_owner_name_target (const VcOwner *owner, const char *target, gsize length)
{
  const char *name = vc_path_name (target);
  g_autofree char *version = NULL;
  if (vc_recipe_edit_keeps_to_version (owner->edit, NULL)
      && g_regex_match_simple (VC_ARCHIVE_ENDING, name, G_REGEX_CASELESS | G_REGEX_RAW, 0))
    version = vc_file_name_version (name);
  return vc_plain_name (version != NULL ? version : name, length);
}
