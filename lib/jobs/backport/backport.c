#include "jobs/backport/backport.h"

#include "base/error.h"
#include "base/text.h"
#include "jobs/backport/commits.h"
#include "jobs/check/columns.h"
#include "jobs/edit/edit.h"
#include "package/owner.h"
#include "pin/target.h"

#include <string.h>

enum
{
  LONGEST_NAME = 52, /* of a patch's file, without its ending */
};

typedef struct
{
  VcOwner *owner;
  VcSeries *series;
  GPtrArray *steps;   /* the new VcSteps, which the series may look back at */
  GPtrArray *results; /* VcBackporteds */

  /* Of the commit at hand. */
  gboolean is_needed;
  GPtrArray *needs; /* the VcCommits that must come first, if it conflicts without them */
} Job;

static void
backported_free (gpointer data)
{
  VcBackported *result = data;
  g_free (result->package);
  g_free (result->subject);
  g_free (result->patch);
  g_free (result);
}

/* A file name from the words of a commit's subject. */
static char *
name_for (const VcCommit *commit)
{
  g_autofree char *lower = g_ascii_strdown (commit->subject, -1);
  g_auto (GStrv) words = g_regex_split_simple ("[^a-z0-9_]+", lower, G_REGEX_RAW, 0);
  GString *name = g_string_new (NULL);
  for (char **word = words; *word != NULL && name->len + strlen (*word) < LONGEST_NAME; word++)
    if (**word != '\0')
      g_string_append_printf (name, "%s-", *word);
  g_string_append_printf (name, "%.7s", commit->id.text);
  return g_string_free (name, FALSE);
}

static gboolean
record (const Job *job, const VcStep *step, const VcOutcome *outcome, VcBackported *result,
        GError **error)
{
  const VcPackage *package = job->series->package;
  const VcCommit *commit = step->backport->commit;
  if (!vc_package_check_none_replaced (package, outcome->changes, error))
    {
      vc_error_within (error, "the commit %.12s", commit->id.text);
      return FALSE;
    }
  if (package->source == NULL)
    {
      g_autofree char *name = name_for (commit), *why = vc_backport_preamble (step->backport);
      result->patch = vc_owner_add_patch (job->owner, NULL, package->name, name, why, NULL,
                                          outcome->changes, error);
      return result->patch != NULL;
    }
  g_autoptr (VcNode) node
      = vc_node_new_map ("backport", commit->id.text, "why", commit->subject, NULL);
  const char *dependency = package->parent != NULL ? package->name : NULL;
  return (dependency == NULL || vc_package_check_patchable (package, outcome->changes, error))
         && vc_owner_add_step (job->owner, package->source->name, dependency, node, error);
}

static gboolean
handle_commit (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  Job *job = series->data;
  const VcCommit *commit = step->backport->commit;
  if (vc_verdict_fails (outcome->verdict))
    {
      if (job->needs != NULL && !vc_series_find_needs (series, step, outcome, error))
        return FALSE;
      if (outcome->needs->len > 0)
        {
          g_ptr_array_extend_and_steal (job->needs, g_steal_pointer (&outcome->needs));
          outcome->needs = g_ptr_array_new ();
          outcome->kept = FALSE;
          return TRUE;
        }
      vc_error_set (error, VC_ERROR_CONFLICT, "%s",
                    outcome->problem != NULL ? vc_error_text (outcome->problem) : outcome->message);
      vc_error_hint (error, "no earlier commits were found that make it fit; make the change with "
                            "`vendorctl edit` and `vendorctl save`");
      return FALSE;
    }
  VcBackported *result = g_new (VcBackported, 1);
  *result
      = (VcBackported){ g_strdup (series->package->name), commit->id, g_strdup (commit->subject),
                        job->is_needed, .is_there = !outcome->kept };
  g_ptr_array_add (job->results, result);
  return result->is_there || record (job, step, outcome, result, error);
}

/* Runs the commit @id as a step. If it conflicts and @needs is not NULL, the earlier commits that
 * would help are added to @needs, and that is no failure. */
static gboolean
run_commit (Job *job, const VcCommitId *id, gboolean is_needed, GPtrArray *needs, GError **error)
{
  VcStep *step = vc_step_of_commit (job->series->package->pin, id, error);
  if (step == NULL)
    return FALSE;
  g_ptr_array_add (job->steps, step);
  for (guint i = 0; i < step->paths->len; i++)
    vc_tree_want (job->series->package->pin->tree, step->paths->pdata[i]);
  g_autoptr (GPtrArray) alone = g_ptr_array_new ();
  g_ptr_array_add (alone, step);
  job->is_needed = is_needed;
  job->needs = needs;
  job->series->steps = alone;
  return vc_series_run (job->series, error);
}

static gboolean
add_commit (Job *job, const VcCommitId *id, GError **error)
{
  g_autoptr (GPtrArray) needs = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_commit_free);
  if (!run_commit (job, id, FALSE, needs, error))
    return FALSE;
  for (guint i = 0; i < needs->len; i++)
    if (!run_commit (job, &((const VcCommit *) needs->pdata[i])->id, TRUE, NULL, error))
      return FALSE;
  return needs->len == 0 || run_commit (job, id, FALSE, NULL, error);
}

/* The one NAME that @wanted gives, in *@name; NULL if it gives none. */
static gboolean
find_name (char *const *wanted, char **name, GError **error)
{
  for (; *wanted != NULL; wanted++)
    {
      g_autofree char *given = NULL;
      vc_target_split (*wanted, &given);
      if (given != NULL && *name != NULL && strcmp (given, *name) != 0)
        return vc_fail (error, VC_ERROR_INVALID, "one run is for one package, not for %s and %s",
                        *name, given);
      if (*name == NULL)
        *name = g_steal_pointer (&given);
    }
  return TRUE;
}

/* The source or dependency called @name. @sources keeps a dependency's parent alive. */
static VcPackage *
find_package (const VcOperand *operand, const GPtrArray *sources, const char *name, GError **error)
{
  if (name == NULL && operand->files == NULL)
    name = vc_sole_source (operand->variants);
  if (name == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "it is not clear whose commit that is");
      vc_error_hint (error, "write --commit NAME=COMMIT; `vendorctl deps` lists the names");
      return NULL;
    }
  if (operand->files != NULL)
    return vc_build_files_find (operand->files, name, error);
  for (guint i = 0; i < sources->len; i++)
    if (strcmp (((const VcPackage *) sources->pdata[i])->name, name) == 0)
      return vc_package_ref (sources->pdata[i]);
  return vc_find_dependency_among (sources, name, error);
}

GPtrArray *
vc_backport_commits (const VcContext *context, const VcOperand *operand, char *const *wanted,
                     GError **error)
{
  const VcRecipe *recipe = vc_operand_recipe (operand);
  g_autofree char *name = NULL;
  g_autoptr (VcOwner) owner
      = find_name (wanted, &name, error) ? vc_owner_new (operand, NULL, error) : NULL;
  g_autoptr (VcBatch) batch
      = owner != NULL ? vc_batch_begin (vc_operand_anchor (operand), context->progress, error)
                      : NULL;
  g_autoptr (GPtrArray) sources
      = recipe != NULL ? vc_packages_of_sources (context, recipe->sources) : NULL;
  g_autoptr (VcPackage) package
      = batch != NULL ? find_package (operand, sources, name, error) : NULL;
  if (package == NULL || !vc_owner_choose (owner, package->name, FALSE, error)
      || !vc_owner_keep_to_version (owner, package->source, error))
    return NULL;
  owner->batch = batch;

  g_autoptr (GArray) commits = g_array_new (FALSE, FALSE, sizeof (VcCommitId));
  for (; *wanted != NULL; wanted++)
    {
      g_autofree char *given = NULL;
      if (!vc_commits_named (package->pin, vc_target_split (*wanted, &given), commits, error))
        return NULL;
    }
  g_autoptr (GPtrArray) steps = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_step_free);
  g_autoptr (GPtrArray) results = g_ptr_array_new_with_free_func (backported_free);
  g_auto (VcSeries) series = { .package = package, .quiet = TRUE };
  Job job = { owner, &series, steps, results, FALSE, NULL };
  if (!vc_series_run (&series, error))
    return NULL;
  series.handler = handle_commit;
  series.data = &job;
  for (guint i = 0; i < commits->len; i++)
    if (!add_commit (&job, &g_array_index (commits, VcCommitId, i), error))
      return NULL;
  vc_owner_name_heirs (owner, context->progress);
  return vc_owner_commit (owner, error) ? g_steal_pointer (&results) : NULL;
}
