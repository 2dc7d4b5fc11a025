#include "jobs/check/outdated.h"

#include "base/error.h"
#include "base/parallel.h"
#include "jobs/check/check.h"
#include "package/dependencies.h"
#include "package/versions.h"
#include "pin/newer.h"
#include "pin/target.h"

typedef struct
{
  const VcContext *context;
  const VcOperand *operand;
  gboolean with_results;
  GPtrArray *all; /* VcOutdateds */
} Job;

static void
outdated_free (gpointer data)
{
  VcOutdated *outdated = data;
  g_free (outdated->source);
  g_free (outdated->dependency);
  g_free (outdated->current);
  g_free (outdated->version);
  g_free (outdated->unknown);
  g_free (outdated->past);
  g_clear_pointer (&outdated->pin, vc_pin_unref);
  g_clear_error (&outdated->failure);
  g_ptr_array_unref (outdated->releases);
  g_ptr_array_unref (outdated->targets);
  g_ptr_array_unref (outdated->results);
  g_free (outdated);
}

static VcOutdated *
add_outdated (const Job *job, const char *source, const char *dependency)
{
  VcOutdated *outdated = g_new (VcOutdated, 1);
  *outdated = (VcOutdated){
    g_strdup (source),
    g_strdup (dependency),
    .has_pin = TRUE,
    .has_steps = source != NULL,
    .releases = g_ptr_array_new_with_free_func (g_free),
    .targets = g_ptr_array_new_with_free_func (g_free),
    .results = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_row_free),
  };
  g_ptr_array_add (job->all, outdated);
  return outdated;
}

const char *
vc_outdated_name (const VcOutdated *outdated)
{
  return outdated->dependency != NULL ? outdated->dependency : outdated->source;
}

static gboolean
find_releases (const VcPackage *package, VcOutdated *outdated, GError **error)
{
  outdated->current = vc_package_current (package);
  outdated->version = g_strdup (vc_package_is_module (package) ? outdated->current
                                                               : vc_pin_version (package->pin));
  VcStanding standing;
  GPtrArray *releases = vc_package_newer (package, &standing, error);
  outdated->unknown = standing.unknown;
  outdated->past = standing.past;
  if (!vc_package_is_module (package))
    outdated->pin = vc_pin_ref (package->pin);
  for (guint i = 0; releases != NULL && i < releases->len; i++)
    {
      g_autofree char *target = vc_package_release_target (package, releases->pdata[i]);
      g_ptr_array_add (outdated->targets,
                       g_strjoin ("=", vc_outdated_name (outdated), target, NULL));
    }
  if (releases != NULL)
    g_ptr_array_extend_and_steal (outdated->releases, releases);
  return releases != NULL;
}

/* A release that lacks the pin's folder has no verdicts for the steps, so it gets a row of its own.
 * Gives FALSE for any other. */
static gboolean
add_misfit (const VcPackage *package, const char *tag, VcOutdated *outdated)
{
  const VcSource *source = package->source;
  g_autofree char *ref = g_strconcat (VC_TAG_PREFIX, tag, NULL);
  g_autoptr (GError) failure = NULL;
  g_autoptr (VcPin) target = vc_target_open_ref (package->pin, ref, &failure);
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
check_targets (const Job *job, char *const *targets, guint count, VcOutdated *outdated,
               GError **error)
{
  if (count == 0)
    return TRUE;
  g_autofree char **against = g_new0 (char *, count + 1);
  for (guint i = 0; i < count; i++)
    against[i] = targets[i];
  VcCheckOptions options = { against, .affected_only = TRUE };
  GPtrArray *results = vc_check (job->context, job->operand, &options, error);
  if (results != NULL)
    g_ptr_array_extend_and_steal (outdated->results, results);
  return results != NULL;
}

/* For a recipe's source or dependency. */
static gboolean
check_releases (const Job *job, const VcPackage *package, VcOutdated *outdated, GError **error)
{
  const GPtrArray *targets = outdated->targets;
  g_autoptr (GError) failure = NULL;
  if (!job->with_results
      || check_targets (job, (char **) targets->pdata, targets->len, outdated, &failure))
    return TRUE;
  g_autoptr (GPtrArray) others = g_ptr_array_new ();
  for (guint i = 0; i < targets->len; i++)
    if (!vc_error_is_misfit (failure)
        || !add_misfit (package, outdated->releases->pdata[i], outdated))
      g_ptr_array_add (others, targets->pdata[i]);
  if (others->len < targets->len)
    return check_targets (job, (char **) others->pdata, others->len, outdated, error);
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

/* Takes over @failure, which must not hide the other answers. Offline, few dependencies have an
 * upstream at hand, and a checkout may declare what cannot be followed; those are only not known.
 */
static void
give_up (const Job *job, VcOutdated *outdated, GError *failure)
{
  g_assert (failure != NULL);
  gboolean offline = vc_fetcher_settings (job->context->fetcher)->offline;
  gboolean is_missing = failure->code == VC_ERROR_MISSING;
  gboolean is_expected = outdated->dependency != NULL && offline && is_missing;
  if (outdated->source == NULL && !is_missing && failure->code != VC_ERROR_SYSTEM)
    is_expected = TRUE;
  g_free (outdated->unknown);
  outdated->unknown = g_strdup (vc_error_summary (failure));
  if (is_expected)
    g_error_free (failure);
  else
    outdated->failure = failure;
}

/* @package is NULL after the error @failure. */
static void
look_at_written (const Job *job, const VcPackage *package, VcOutdated *outdated, GError *failure)
{
  if (package != NULL && find_releases (package, outdated, &failure)
      && check_releases (job, package, outdated, &failure))
    return;
  give_up (job, outdated, failure);
  g_ptr_array_set_size (outdated->releases, 0);
}

static void
look_at_source (const Job *job, const VcSource *source)
{
  g_autoptr (VcPackage) package = vc_package_of_source (job->context, source);
  look_at_written (job, package, add_outdated (job, source->name, NULL), NULL);
  for (guint i = 0; i < source->dependencies->len; i++)
    {
      const VcDependency *entry = source->dependencies->pdata[i];
      gboolean has_pin = vc_dependency_moves_pin (entry);
      if (job->with_results ? !vc_dependency_changes_tree (entry) : !has_pin)
        continue;
      VcOutdated *outdated = add_outdated (job, source->name, entry->name);
      outdated->has_pin = has_pin;
      GError *failure = NULL;
      const GPtrArray *children = vc_package_children (package, entry->name, &failure);
      look_at_written (job, children != NULL ? children->pdata[0] : NULL, outdated, failure);
    }
}

static gboolean
look_at_group (const Job *job, VcOutdated *outdated, GError **error)
{
  const VcBuildFiles *files = job->operand->files;
  g_autoptr (GPtrArray) group = vc_build_files_group (files, outdated->dependency, error);
  g_autoptr (VcPackage) package
      = group != NULL ? vc_build_files_package (files, outdated->dependency, group, 0, error)
                      : NULL;
  for (guint i = 0; group != NULL && i < group->len; i++)
    {
      const VcDeclaration *declaration = group->pdata[i];
      outdated->has_steps |= declaration->unread || vc_declaration_has_own_patch (declaration);
    }
  if (package == NULL || !find_releases (package, outdated, error))
    return FALSE;
  guint count = outdated->targets->len;
  return !job->with_results || !outdated->has_steps || count == 0
         || check_targets (job, (char **) &outdated->targets->pdata[count - 1], 1, outdated, error);
}

static gboolean
look_at_declared (gsize index, gpointer data, G_GNUC_UNUSED GError **error)
{
  const Job *job = data;
  GError *failure = NULL;
  if (!look_at_group (job, job->all->pdata[index], &failure))
    give_up (job, job->all->pdata[index], failure);
  return TRUE;
}

GPtrArray *
vc_outdated (const VcContext *context, const VcOperand *operand, char *const *only,
             gboolean with_results, GError **error)
{
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (outdated_free);
  Job job = { context, operand, with_results, all };
  const VcRecipe *recipe = vc_operand_recipe (operand);
  for (guint i = 0; recipe != NULL && i < recipe->sources->len; i++)
    look_at_source (&job, recipe->sources->pdata[i]);
  if (recipe != NULL)
    return g_steal_pointer (&all);

  g_autoptr (GPtrArray) names = vc_build_files_names (operand->files, only, error);
  if (names == NULL)
    return NULL;
  for (guint i = 0; i < names->len; i++)
    add_outdated (&job, NULL, names->pdata[i]);
  vc_parallel (all->len, vc_fetcher_jobs (context->fetcher), look_at_declared, &job, NULL);
  guint unresolved = 0;
  for (guint i = 0; only == NULL && i < operand->files->deps->unresolved->len; i++)
    unresolved += vc_unresolved_may_download (operand->files->deps->unresolved->pdata[i]);
  if (unresolved > 0)
    vc_say (context->progress, VC_SAY_NOTICE,
            "%u place%s in the build files could not be worked out; see `vendorctl deps`",
            unresolved, unresolved == 1 ? "" : "s");
  return g_steal_pointer (&all);
}

gboolean
vc_outdated_collect (const GPtrArray *all, GError **error)
{
  gboolean is_whole = TRUE;
  for (guint i = 0; i < all->len; i++)
    {
      const VcOutdated *outdated = all->pdata[i];
      if (outdated->failure == NULL)
        continue;
      GError *failure = g_error_copy (outdated->failure);
      vc_error_within (&failure, "%s", vc_outdated_name (outdated));
      vc_error_collect (error, failure);
      is_whole = FALSE;
    }
  return is_whole;
}
