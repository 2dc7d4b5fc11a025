#include "jobs/edit/edit.h"

#include "base/error.h"
#include "jobs/apply/renewal.h"
#include "package/dependencies.h"
#include "package/worktree/repository.h"
#include "package/worktree/sources.h"

VcPackage *
vc_find_dependency (VcPackage *source, const char *name, GError **error)
{
  vc_deps_want (source->pin->tree);
  g_auto (VcSeries) series = { .package = source };
  if (!vc_series_run (&series, error))
    return NULL;
  g_autoptr (VcDependencies) dependencies = vc_dependencies_new (&series, series.result, error);
  g_autoptr (GPtrArray) children
      = dependencies != NULL ? vc_dependencies_locate (dependencies, name, error) : NULL;
  return children != NULL ? vc_package_ref (children->pdata[0]) : NULL;
}

VcPackage *
vc_find_dependency_among (const GPtrArray *sources, const char *name, GError **error)
{
  g_autoptr (VcPackage) found = NULL;
  g_autoptr (GError) unknown = NULL;
  for (guint i = 0; i < sources->len; i++)
    {
      VcPackage *source = sources->pdata[i];
      g_autoptr (GError) problem = NULL;
      g_autoptr (VcPackage) child = vc_find_dependency (source, name, &problem);
      if (child == NULL && !g_error_matches (problem, VC_ERROR, VC_ERROR_INVALID))
        {
          g_propagate_error (error, g_steal_pointer (&problem));
          return NULL;
        }
      if (child != NULL && found != NULL)
        {
          vc_error_set (error, VC_ERROR_INVALID, "both %s and %s download %s", found->source->name,
                        source->name, name);
          vc_error_hint (error, "choose one with --only");
          return NULL;
        }
      if (child != NULL)
        found = g_steal_pointer (&child);
      else if (sources->len > 1)
        vc_error_within (&problem, "%s", source->name);
      vc_error_collect (&unknown, g_steal_pointer (&problem));
    }
  if (found == NULL)
    g_propagate_error (error, g_steal_pointer (&unknown));
  return g_steal_pointer (&found);
}

/* Sets *@is_left if the checkout was made from what the recipe gives now. It is then left alone,
 * with its edits. */
static gboolean
leave_if_current (VcWorktree *checkout, gboolean force, gboolean *is_left, GError **error)
{
  const VcStamp *stamp = checkout->stamp;
  *is_left = FALSE;
  if (stamp == NULL || stamp->leaving != NULL || !vc_stamp_same_inputs (stamp, checkout->wanted))
    return TRUE;
  if (!vc_worktree_scan (checkout, FALSE, error))
    return FALSE;
  gboolean has_edits = vc_worktree_first_edit (checkout, TRUE) != NULL;
  *is_left = !has_edits || !force;
  if (has_edits && !force)
    vc_say (checkout->context->progress, VC_SAY_NOTICE,
            "%s keeps the edits that it has; --force sets them aside", checkout->root);
  return TRUE;
}

static gboolean
bring_up_to_date (VcRenewal *renewal, GError **error)
{
  gboolean is_left;
  if (!vc_worktree_build (renewal->worktree, error) || !vc_worktree_lock (renewal->worktree, error)
      || !leave_if_current (renewal->worktree, renewal->options->force, &is_left, error))
    return FALSE;
  if (is_left)
    return TRUE;
  if (!vc_repository_check_saved (renewal->worktree->root, renewal->options->force, error)
      || !vc_renewal_prepare (renewal, error))
    return FALSE;
  if (!vc_renewal_commit (renewal, error))
    {
      vc_stage_undo (renewal->stage);
      return FALSE;
    }
  vc_renewal_finish (renewal);
  return TRUE;
}

static gboolean
update_repository (VcWorktree *checkout, const VcApplyOptions *options, GError **error)
{
  if (!options->git && !vc_repository_is_ours (checkout->root))
    return TRUE;
  return vc_worktree_refresh (checkout, error)
         && vc_repository_update (checkout, options->force, error);
}

static char *
check_out (VcPackage *package, const VcApplyOptions *options, GError **error)
{
  VcWorktree *checkout = vc_worktree_of_dependency (package, options->output, error);
  if (checkout == NULL)
    return NULL;
  VcRenewal renewal = { checkout, options, .time = g_get_real_time () };
  gboolean done = (!options->git || vc_repository_check_room (checkout->root, error))
                  && bring_up_to_date (&renewal, error)
                  && update_repository (checkout, options, error);
  char *folder = done ? g_strdup (checkout->root) : NULL;
  vc_renewal_clear (&renewal);
  return folder;
}

char *
vc_edit (const VcContext *context, const VcOperand *operand, const char *name,
         const VcApplyOptions *options, GError **error)
{
  if (operand->files != NULL)
    {
      g_autoptr (VcPackage) declared = vc_build_files_find (operand->files, name, error);
      return declared != NULL ? check_out (declared, options, error) : NULL;
    }
  g_autoptr (GPtrArray) sources = g_ptr_array_new ();
  g_autoptr (GPtrArray) recipes = vc_applied_sources (context, vc_operand_recipe (operand),
                                                      options->output, FALSE, sources, error);
  if (recipes == NULL)
    return NULL;
  g_autoptr (GPtrArray) packages = vc_packages_of_sources (context, sources);
  g_autoptr (VcPackage) package = vc_find_dependency_among (packages, name, error);
  return package != NULL ? check_out (package, options, error) : NULL;
}
