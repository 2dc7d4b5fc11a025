#include "package/base.h"

#include "base/error.h"
#include "package/dependencies.h"
#include "pin/target.h"

#include <string.h>

struct VcBase
{
  VcSeries series;
  VcPin *commit;       /* that the series ran on, if it is not the pin itself */
  GHashTable *effects; /* each VcStep that changes something, to its VcChanges */
  GError *absent;      /* why its tree cannot be fetched, or NULL */
};

void
vc_base_free (VcBase *base)
{
  vc_series_clear (&base->series);
  g_clear_pointer (&base->commit, vc_pin_unref);
  g_hash_table_unref (base->effects);
  g_clear_error (&base->absent);
  g_free (base);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBase, vc_base_free)

static gboolean
note_effect (VcSeries *series, VcStep *step, VcOutcome *outcome, G_GNUC_UNUSED GError **error)
{
  VcBase *base = series->data;
  if (outcome->kept && outcome->changes->len > 0)
    g_hash_table_insert (base->effects, step, g_ptr_array_ref (outcome->changes));
  return TRUE;
}

static VcPin *
open_commit (VcPin *pin, GError **error)
{
  VcCommitId commit;
  return vc_pin_commit (pin, &commit, error) ? vc_target_open_commit (pin, &commit, error) : NULL;
}

/* Runs the steps of @package on one kind of base, unless that is done. */
static const VcBase *
get_base (VcPackage *package, VcBaseKind kind, GError **error)
{
  if (package->bases[kind] != NULL)
    return package->bases[kind];
  if (!vc_package_load (package, error))
    return NULL;
  g_autoptr (VcBase) base = g_new0 (VcBase, 1);
  base->effects = g_hash_table_new_full (NULL, NULL, NULL, (GDestroyNotify) g_ptr_array_unref);
  if (kind == VC_BASE_COMMIT)
    base->commit = open_commit (package->pin, &base->absent);
  base->series
      = (VcSeries){ package, base->commit, .handler = note_effect, .data = base, .is_base = TRUE };

  /* With no steps, the series reads nothing. So one read is made here, to see that the tree is
   * there. */
  if (base->absent == NULL
      && !(vc_series_run (&base->series, &base->absent)
           && vc_tree_open_now (base->series.start, &base->absent))
      && !g_error_matches (base->absent, VC_ERROR, VC_ERROR_MISSING))
    {
      g_propagate_error (error, g_steal_pointer (&base->absent));
      return NULL;
    }
  package->bases[kind] = g_steal_pointer (&base);
  return package->bases[kind];
}

/* The base of the kind @first, or else of the other kind. */
static const VcBase *
get_either (VcPackage *package, VcBaseKind first, GError **error)
{
  const VcBase *base = get_base (package, first, error);
  if (base != NULL && base->absent != NULL)
    base = get_base (package, first == VC_BASE_PINNED ? VC_BASE_COMMIT : VC_BASE_PINNED, error);
  if (base == NULL || base->absent == NULL)
    return base;

  GError *failure = g_error_copy (package->bases[VC_BASE_PINNED]->absent);
  vc_error_within (&failure, "a three-way merge needs %s as it is pinned", package->name);
  if (package->pin->upstream_git != NULL)
    vc_error_collect (&failure, g_error_copy (package->bases[VC_BASE_COMMIT]->absent));
  g_propagate_error (error, failure);
  return NULL;
}

const VcSeries *
vc_base_series (VcPackage *package, GError **error)
{
  const VcBase *base = get_either (package, VC_BASE_PINNED, error);
  return base != NULL ? &base->series : NULL;
}

/* Finds the dependency @package as the parent's own pin declares it. The recipe's steps were
 * written for that one. *@original stays NULL if the recipe fails on its pins before it gets
 * there. */
static gboolean
find_original (const VcPackage *package, VcPackage **original, GError **error)
{
  g_autoptr (GError) failure = NULL;
  const GPtrArray *all = vc_package_children (package->parent, package->name, &failure);
  if (vc_error_is_misfit (failure) || g_error_matches (failure, VC_ERROR, VC_ERROR_INVALID))
    return TRUE;
  if (all == NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  const VcDeclaration *own = vc_package_declaration (package);
  *original = all->pdata[0];
  for (guint i = all->len; i-- > 0;)
    {
      const VcDeclaration *other = vc_package_declaration (all->pdata[i]);
      if (other->system == own->system && strcmp (other->name, own->name) == 0)
        *original = all->pdata[i];
    }
  return vc_package_load (*original, error);
}

gboolean
vc_base_find_effect (VcSeries *series, const VcStep *step, GError **error)
{
  VcPackage *package = series->package;
  if (package->parent_moved && step->written != NULL)
    {
      guint index = step->position - package->carried_count;
      package = NULL;
      if (!find_original (series->package, &package, error))
        return FALSE;
      if (package == NULL)
        return TRUE;
      step = package->steps->pdata[package->carried_count + index];
    }

  /* If the target is a commit, the pin's commit is the cheaper base, since nothing is unpacked. But
   * a step may change a file that only the archive has, such as a generated one. */
  const VcBase *base
      = get_either (package, series->target->sparse ? VC_BASE_COMMIT : VC_BASE_PINNED, error);
  if (base != NULL && !g_hash_table_contains (base->effects, step))
    base = get_either (package, VC_BASE_PINNED, error);
  if (base == NULL)
    return FALSE;
  series->effect = g_hash_table_lookup (base->effects, step);
  series->base = series->effect != NULL ? base->series.start : NULL;
  return TRUE;
}
