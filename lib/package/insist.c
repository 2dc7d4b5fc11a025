/* What `apply` says about each outcome, and the error for a step that fails. */
#include "package/series.h"

#include "base/error.h"
#include "base/text.h"

/* A step that was written on macOS or Windows may spell a path in another letter case. */
static void
hint_letter_case (const VcStep *step, VcTree *tree, GError **error)
{
  g_autoptr (GHashTable) wanted = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < step->paths->len; i++)
    {
      char *path = step->paths->pdata[i];
      g_autoptr (VcFile) file = NULL;
      if (vc_tree_read (tree, path, &file, NULL) && file == NULL)
        g_hash_table_insert (wanted, g_ascii_strdown (path, -1), path);
    }
  g_autoptr (GPtrArray) files
      = g_hash_table_size (wanted) > 0 ? vc_tree_list (tree, "", NULL) : NULL;
  for (guint i = 0; files != NULL && i < files->len; i++)
    {
      g_autofree char *lower = g_ascii_strdown (files->pdata[i], -1);
      const char *path = g_hash_table_lookup (wanted, lower);
      if (path != NULL)
        vc_error_hint (error, "%s is there as %s, in another letter case", path,
                       (char *) files->pdata[i]);
    }
}

static void
hint_needs (const GPtrArray *needs, GError **error)
{
  if (needs->len == 0)
    {
      vc_error_hint (error, "`vendorctl check` shows the conflict, and `paths:` leaves files out");
      return;
    }
  g_autoptr (GString) steps = g_string_new (NULL);
  for (guint i = 0; i < needs->len; i++)
    {
      const VcCommit *commit = needs->pdata[i];
      g_string_append_printf (steps, "\n  - backport: %s  # %s", commit->id.text, commit->subject);
    }
  vc_error_hint (error, "it needs %s before it:%s", needs->len > 1 ? "these steps" : "this step",
                 steps->str);
}

static void
blame_carried (const VcSeries *series, const VcStep *step, GError **error)
{
  const VcDeclaration *declaration = step->declaration;
  vc_error_within (error, "%s carries %s, which %s", declaration->name, step->name,
                   vc_package_is_repinned (series->package) ? "no longer applies"
                                                            : "does not apply");
  vc_error_locate (error, declaration->file, declaration->line);
  if (series->package->entry != NULL)
    vc_error_hint (error, "if it is not needed, add `drop_patches: [%s]`", step->name);
}

static GError *
failure_of (VcSeries *series, const VcStep *step, VcOutcome *outcome)
{
  GError *failure = NULL;
  if (!vc_series_find_needs (series, step, outcome, &failure))
    return failure;
  if (outcome->problem != NULL)
    failure = g_error_copy (outcome->problem);
  else
    vc_error_set (&failure, VC_ERROR_CONFLICT, "%s %s", step->name,
                  vc_verdict_meaning (outcome->verdict));

  if (step->carried != NULL)
    blame_carried (series, step, &failure);
  else if (step->backport != NULL && outcome->merge != NULL)
    hint_needs (outcome->needs, &failure);
  else if (step->backport == NULL && vc_error_is_misfit (failure))
    hint_letter_case (step, vc_overlay_tree (series->result), &failure);
  return failure;
}

static void
say_what_happened (const VcSeries *series, const VcStep *step, const VcOutcome *outcome)
{
  const VcPackage *package = series->package;
  VcProgress *progress = package->context->progress;
  if (outcome->kept)
    vc_say (progress, VC_SAY_DETAIL, "%s: applied %s", package->name, step->name);
  else if (series->in_place)
    vc_say (progress, VC_SAY_NOTICE, "%s was skipped: its change is already in this tree of %s",
            step->name, package->name);
  else
    vc_say (progress, VC_SAY_NOTICE,
            "%s:%u: %s was skipped: its change is already in %s, so the step can go",
            step->node->file, step->node->line, step->name, package->name);
}

gboolean
vc_series_insist (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  if (vc_verdict_fails (outcome->verdict))
    vc_error_collect (&series->failures, failure_of (series, step, outcome));
  else if (!series->quiet && step->carried == NULL)
    say_what_happened (series, step, outcome);

  /* Go on through the carried patches, so that one run names all of those that have to be
   * dropped. */
  gboolean next_is_carried = step->position + 1 < series->package->carried_count;
  if (series->failures == NULL || next_is_carried)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&series->failures));
  return FALSE;
}
