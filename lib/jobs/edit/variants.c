#include "jobs/edit/variants.h"

#include "base/error.h"
#include "deps/upstream.h"
#include "jobs/edit/edit.h"
#include "patch/prove.h"
#include "tree/folder.h"

#include <string.h>

/* Does the patch @written touch an edited file, and fit in more than one place there? */
static gboolean
is_at_risk (const VcEdited *edited, VcPackage *package, const VcRecipeStep *written, VcTree *tree)
{
  g_autoptr (VcStep) step = vc_step_load (written, package->pin, NULL);
  gboolean is_near = FALSE;
  for (guint i = 0; step != NULL && i < edited->changes->len; i++)
    is_near
        = is_near || vc_step_touches (step, ((const VcChange *) edited->changes->pdata[i])->path);
  g_autoptr (VcOutcome) outcome = is_near ? vc_step_try (step, tree, NULL) : NULL;
  return outcome != NULL && vc_changes_have_look_alikes (outcome->changes);
}

static gboolean
has_step_like (const GPtrArray *steps, const VcRecipeStep *other)
{
  for (guint i = 0; i < steps->len; i++)
    if (((const VcRecipeStep *) steps->pdata[i])->order == other->order)
      return TRUE;
  return FALSE;
}

/* Patches that only other options choose are not in this tree, so they cannot be refreshed. Edits
 * to an earlier step shift their line numbers. That is safe only if each fits in just one place. */
static gboolean
check_later_patches (const VcEdited *edited, const GPtrArray *steps, const VcRecipeStep *amended,
                     GError **error)
{
  VcPackage *package = edited->worktree->package;
  g_autoptr (VcTree) tree = vc_folder_tree_new (edited->worktree->root, error);
  for (guint i = 0; tree != NULL && i < steps->len; i++)
    {
      const VcRecipeStep *step = steps->pdata[i];
      if (step->kind != VC_STEP_PATCH || step->order <= amended->order
          || has_step_like (package->written, step) || !is_at_risk (edited, package, step, tree))
        continue;
      vc_error_set_at (error, VC_ERROR_CONFLICT, step->node->file, step->node->line,
                       "the edits could send %s, which other options choose, to the wrong one of "
                       "several places that it fits",
                       step->name);
      vc_error_hint (error, "save them as a new patch, or give that one more context");
      return FALSE;
    }
  return tree != NULL;
}

/* The edited package, as it is with other values of the options. */
typedef struct
{
  VcPackage *source;
  VcPackage *package; /* @source, or its dependency */
} Variant;

static void
variant_clear (Variant *variant)
{
  g_clear_pointer (&variant->package, vc_package_unref);
  g_clear_pointer (&variant->source, vc_package_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Variant, variant_clear)

/* Loads the edited package as @source has it. FALSE if that fails, so that no edit can break it. */
static gboolean
open_variant (const VcEdited *edited, const VcSource *source, Variant *variant)
{
  const char *dependency = vc_edited_dependency (edited);
  variant->source = vc_package_of_source (edited->worktree->context, source);
  if (dependency != NULL)
    variant->package = vc_find_dependency (variant->source, dependency, NULL);
  else
    variant->package = vc_package_ref (variant->source);
  return variant->package != NULL && vc_package_load (variant->package, NULL);
}

/* Why @package would fail with @steps in place of its own. NULL if it would not fail, or if it
 * fails with its own too. */
static GError *
new_failure (const VcEdited *edited, VcPackage *package, const GPtrArray *steps)
{
  const VcWorktree *worktree = edited->worktree;
  g_auto (VcSeries) before = { package, .quiet = TRUE };
  if (vc_package_is_source (package) && vc_pin_equal (package->pin, worktree->package->pin))
    before.tree = worktree->origin;
  g_auto (VcSeries) after = before;
  after.steps = steps;

  g_autoptr (GError) problem = NULL;
  if (vc_series_run (&after, &problem) || !vc_series_run (&before, NULL))
    return NULL;
  return g_steal_pointer (&problem);
}

/* new_failure for the variant @source, once its patches are @rewritten. */
static GError *
failure_if_rewritten (const VcEdited *edited, const VcSource *source, GHashTable *rewritten)
{
  g_auto (Variant) variant = { 0 };
  if (!open_variant (edited, source, &variant))
    return NULL;
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();
  for (guint i = 0; i < variant.package->steps->len; i++)
    {
      gpointer step = variant.package->steps->pdata[i];
      const VcRecipeStep *written = ((const VcStep *) step)->written;
      if (written != NULL && g_hash_table_contains (rewritten, GUINT_TO_POINTER (written->order)))
        step = g_hash_table_lookup (rewritten, GUINT_TO_POINTER (written->order));
      if (step != NULL)
        g_ptr_array_add (steps, step);
    }
  return new_failure (edited, variant.package, steps);
}

/* Would the variant @source fail with @added as its last step? */
static gboolean
fails_if_added (const VcEdited *edited, const VcSource *source, VcStep *added)
{
  g_auto (Variant) variant = { 0 };
  if (!open_variant (edited, source, &variant))
    return FALSE;
  g_autoptr (GPtrArray) steps = g_ptr_array_new ();
  g_ptr_array_extend (steps, variant.package->steps, NULL, NULL);
  g_ptr_array_add (steps, added);
  g_autoptr (GError) problem = new_failure (edited, variant.package, steps);
  return problem != NULL;
}

static gboolean
has_same_steps (const GPtrArray *steps, const GPtrArray *others)
{
  for (guint i = 0; i < steps->len; i++)
    if (!has_step_like (others, steps->pdata[i]))
      return FALSE;
  return steps->len == others->len;
}

/* The steps that the variant @source has for the edited package. */
static const GPtrArray *
steps_in (const VcEdited *edited, const VcSource *source)
{
  const VcPackage *package = edited->worktree->package;
  if (package->parent == NULL)
    return source->steps;
  const VcDependency *entry = vc_source_dependency (source, package->name);
  return package->entry != NULL && entry != NULL ? entry->steps : package->written;
}

/* The edited source, from each of @variants in which it has other steps or another pin. Its other
 * `versions` count only if the change @reaches_them. */
static GPtrArray *
other_sources (const VcEdited *edited, const GPtrArray *variants, gboolean reaches_them)
{
  GPtrArray *others = g_ptr_array_new ();
  for (guint i = 0; i < variants->len; i++)
    {
      VcSource *source = vc_recipe_source (variants->pdata[i], edited->source->name, NULL);
      if (!reaches_them && source->version_index != edited->source->version_index)
        continue;
      if (!has_same_steps (steps_in (edited, source), edited->worktree->package->written)
          || !vc_pin_equal (&source->pin, &edited->source->pin))
        g_ptr_array_add (others, source);
    }
  return others;
}

gboolean
vc_check_other_variants (const VcEdited *edited, const VcRecipeStep *amended, GHashTable *rewritten,
                         GError **error)
{
  g_autoptr (GPtrArray) variants
      = vc_recipe_load_variants (edited->source->recipe->path, NULL, error);
  g_autoptr (GPtrArray) others = variants != NULL ? other_sources (edited, variants, FALSE) : NULL;
  for (guint i = 0; others != NULL && i < others->len; i++)
    {
      if (!check_later_patches (edited, steps_in (edited, others->pdata[i]), amended, error))
        return FALSE;
      g_autoptr (GError) problem = failure_if_rewritten (edited, others->pdata[i], rewritten);
      if (problem == NULL)
        continue;
      vc_error_set (error, VC_ERROR_CONFLICT,
                    "with the edits folded in, the recipe would fail for other values of its "
                    "options: %s",
                    vc_error_text (problem));
      vc_error_hint (error, "save them as a new patch");
      return FALSE;
    }
  return others != NULL;
}

VcNode *
vc_when_for_new_patch (const VcEdited *edited, const GPtrArray *changes)
{
  const VcSource *own = edited->source;
  g_autoptr (GPtrArray) variants = g_hash_table_size (own->options) > 0
                                       ? vc_recipe_load_variants (own->recipe->path, NULL, NULL)
                                       : NULL;
  g_autoptr (GPtrArray) others = variants != NULL ? other_sources (edited, variants, TRUE) : NULL;
  g_autoptr (VcStep) added = others != NULL ? vc_step_of_changes (edited->worktree->context,
                                                                  "the edits", changes, NULL, NULL)
                                            : NULL;
  g_autoptr (GList) names
      = g_list_sort (g_hash_table_get_keys (own->options), (GCompareFunc) strcmp);
  g_autoptr (VcNode) when = vc_node_new (VC_NODE_MAP);
  for (guint i = 0; added != NULL && i < others->len; i++)
    {
      const VcSource *other = others->pdata[i];
      g_autoptr (GPtrArray) differing = g_ptr_array_new ();
      gboolean is_settled = !fails_if_added (edited, other, added);
      for (const GList *name = names; name != NULL; name = name->next)
        if (g_strcmp0 (g_hash_table_lookup (own->options, name->data),
                       g_hash_table_lookup (other->recipe->options, name->data))
            != 0)
          {
            g_ptr_array_add (differing, name->data);
            is_settled = is_settled || vc_node_get (when, name->data) != NULL;
          }
      for (guint j = 0; !is_settled && j < differing->len; j++)
        vc_node_set (when, differing->pdata[j],
                     vc_node_new_text (g_hash_table_lookup (own->options, differing->pdata[j])));
    }
  return vc_node_count (when) > 0 ? g_steal_pointer (&when) : NULL;
}

/* The position among @steps (VcSteps) of the one that is written where @other is; or -1. */
static int
find_like (const GPtrArray *steps, const VcStep *other)
{
  for (guint i = 0; i < steps->len; i++)
    {
      const VcStep *step = steps->pdata[i];
      if (step->written != NULL && other->written != NULL
              ? step->written->order == other->written->order
              : step->carried != NULL && other->carried != NULL
                    && vc_carried_is_same_file (step->carried, other->carried))
        return (int) i;
    }
  return -1;
}

/* The steps that @variant will have, once those of @package have become @steps. */
static GPtrArray *
steps_to_come (const VcPackage *package, const VcPackage *variant, const GPtrArray *steps)
{
  GPtrArray *coming = g_ptr_array_copy ((GPtrArray *) steps, NULL, NULL);
  guint next = 0;
  for (guint i = 0; i < variant->steps->len; i++)
    {
      VcStep *step = variant->steps->pdata[i];
      int position = find_like (coming, step);
      if (find_like (package->steps, step) < 0)
        g_ptr_array_insert (coming, (int) next++, step);
      else if (position >= 0)
        next = (guint) position + 1;
    }
  for (guint i = coming->len; i-- > 0;)
    {
      const VcStep *step = coming->pdata[i];
      int own = find_like (variant->steps, step);
      if (own < 0 && (step->written != NULL || step->carried != NULL))
        g_ptr_array_remove_index (coming, i);
      else if (own >= 0 && g_ptr_array_find (package->steps, step, NULL))
        coming->pdata[i] = variant->steps->pdata[own];
    }
  return coming;
}

gboolean
vc_check_variants_with (const VcEdited *edited, const GPtrArray *steps, gboolean in_all_versions,
                        GError **error)
{
  g_autoptr (GPtrArray) variants
      = vc_recipe_load_variants (edited->source->recipe->path, NULL, error);
  g_autoptr (GPtrArray) others
      = variants != NULL ? other_sources (edited, variants, in_all_versions) : NULL;
  for (guint i = 0; others != NULL && i < others->len; i++)
    {
      g_auto (Variant) variant = { 0 };
      if (!open_variant (edited, others->pdata[i], &variant))
        continue;
      g_autoptr (GPtrArray) coming
          = steps_to_come (edited->worktree->package, variant.package, steps);
      g_autoptr (GError) problem = new_failure (edited, variant.package, coming);
      if (problem == NULL)
        continue;
      vc_error_set (error, VC_ERROR_CONFLICT,
                    "with these commits, the recipe would fail for other values of its options: %s",
                    vc_error_text (problem));
      vc_error_hint (error, "`vendorctl save --name` gives a new patch the `when` that it needs");
      return FALSE;
    }
  return others != NULL;
}
