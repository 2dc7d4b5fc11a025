#include "jobs/check/outdated.h"

#include "base/error.h"
#include "jobs/check/check.h"
#include "package/dependencies.h"
#include "pin/newer.h"
#include "pin/target.h"

#include <string.h>

static void
outdated_free (gpointer data)
{
  VcOutdated *outdated = data;
  g_free (outdated->current);
  g_free (outdated->unknown);
  g_ptr_array_unref (outdated->releases);
  g_ptr_array_unref (outdated->results);
  g_free (outdated);
}

static gboolean
find_releases (VcPin *pin, VcOutdated *outdated, GError **error)
{
  const char *current
      = pin->ref != NULL && outdated->dependency == NULL ? pin->ref : pin->upstream_ref;
  outdated->current = g_strdup (pin->version != NULL ? pin->version : current);
  GPtrArray *releases = vc_pin_newer_releases (pin, &outdated->unknown, error);
  if (releases != NULL)
    g_ptr_array_extend_and_steal (outdated->releases, releases);
  return releases != NULL;
}

/* A release that lacks the pin's folder has no verdicts for the steps, so it gets a row of its own.
 * Gives FALSE for any other. */
static gboolean
add_misfit (const VcSource *source, VcPin *pin, const char *tag, VcOutdated *outdated)
{
  g_autofree char *ref = g_strconcat (VC_TAG_PREFIX, tag, NULL);
  g_autoptr (GError) failure = NULL;
  g_autoptr (VcPin) target = vc_target_open_ref (pin, ref, &failure);
  if (target != NULL || !vc_error_is_misfit (failure))
    return FALSE;
  g_autoptr (VcOutcome) outcome = vc_outcome_new ();
  vc_outcome_set (outcome, VC_VERDICT_CONFLICT, g_strdup (vc_error_text (failure)));
  VcRow *row = vc_row_new (outcome);
  row->source = g_strdup (outdated->source);
  row->dependency = g_strdup (outdated->dependency);
  row->against = g_strdup (tag);
  row->step = g_strdup ("strip_prefix");
  row->file = g_strdup (source->node->file);
  row->line = MAX (source->node->line, 1);
  g_ptr_array_add (outdated->results, row);
  return TRUE;
}

static gboolean
check_tags (const VcContext *context, const GPtrArray *variants, const GPtrArray *tags,
            VcOutdated *outdated, GError **error)
{
  if (tags->len == 0)
    return TRUE;
  const char *name = outdated->dependency != NULL ? outdated->dependency : outdated->source;
  g_autoptr (GPtrArray) against = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  for (guint i = 0; i < tags->len; i++)
    g_ptr_array_add (against, g_strconcat (name, "=", VC_TAG_PREFIX, tags->pdata[i], NULL));
  VcCheckOptions options = { (char **) against->pdata, .affected_only = TRUE };
  GPtrArray *results = vc_check (context, variants, &options, error);
  if (results != NULL)
    g_ptr_array_extend_and_steal (outdated->results, results);
  return results != NULL;
}

/* @pin is that of @source, or of one of its dependencies. */
static gboolean
check_releases (const VcPackage *source, VcPin *pin, const GPtrArray *variants,
                VcOutdated *outdated, GError **error)
{
  const GPtrArray *releases = outdated->releases;
  g_autoptr (GError) failure = NULL;
  if (check_tags (source->context, variants, releases, outdated, &failure))
    return TRUE;
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  for (guint i = 0; i < releases->len; i++)
    if (!vc_error_is_misfit (failure)
        || !add_misfit (source->source, pin, releases->pdata[i], outdated))
      g_ptr_array_add (others, releases->pdata[i]);
  if (others->len < releases->len)
    return check_tags (source->context, variants, others, outdated, error);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

static VcOutdated *
add_outdated (GPtrArray *all, const char *source, const char *dependency)
{
  VcOutdated *outdated = g_new (VcOutdated, 1);
  *outdated
      = (VcOutdated){ source, dependency, .releases = g_ptr_array_new_with_free_func (g_free),
                      .results = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_row_free) };
  g_ptr_array_add (all, outdated);
  return outdated;
}

/* Offline, few dependencies have an upstream at hand, and that must not hide the other answers. */
static gboolean
look_at_dependency (VcPackage *source, const GPtrArray *variants, VcOutdated *outdated,
                    GError **error)
{
  g_autoptr (GError) failure = NULL;
  const VcContext *context = source->context;
  const GPtrArray *children = vc_package_children (source, outdated->dependency, &failure);
  VcPin *pin = children != NULL ? ((VcPackage *) children->pdata[0])->pin : NULL;
  if (pin != NULL && find_releases (pin, outdated, &failure)
      && check_releases (source, pin, variants, outdated, &failure))
    return TRUE;
  if (!vc_fetcher_settings (context->fetcher)->offline || failure->code != VC_ERROR_MISSING)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  outdated->unknown = g_strdup (vc_error_summary (failure));
  g_ptr_array_set_size (outdated->releases, 0);
  return TRUE;
}

GPtrArray *
vc_outdated (const VcContext *context, const GPtrArray *variants, GError **error)
{
  const GPtrArray *sources = ((const VcRecipe *) variants->pdata[0])->sources;
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (outdated_free);
  for (guint i = 0; i < sources->len; i++)
    {
      const VcSource *source = sources->pdata[i];
      VcOutdated *outdated = add_outdated (all, source->name, NULL);
      g_autoptr (VcPackage) package = vc_package_of_source (context, source);
      if (!find_releases (package->pin, outdated, error)
          || !check_releases (package, package->pin, variants, outdated, error))
        return NULL;
      for (guint j = 0; j < source->dependencies->len; j++)
        {
          const VcDependency *entry = source->dependencies->pdata[j];
          if (vc_dependency_changes_tree (entry)
              && !look_at_dependency (package, variants,
                                      add_outdated (all, source->name, entry->name), error))
            return NULL;
        }
    }
  return g_steal_pointer (&all);
}
