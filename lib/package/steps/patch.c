/* The `patch` step, and the patches that build files carry. */
#include "package/steps/kinds.h"

#include "archive/uncompress.h"
#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "merge/made.h"
#include "patch/apply.h"
#include "patch/select.h"
#include "patch/series-file.h"
#include "tree/changes.h"

/* Takes over @data, the content of a patch's file, which is NULL after an error. */
static VcPatch *
parse_file (GBytes *data, const char *name, GError **error)
{
  g_autoptr (GBytes) packed = data;
  g_autoptr (GBytes) text
      = packed != NULL ? vc_uncompress (packed, VC_MAX_PATCH_BYTES, name, error) : NULL;
  return text != NULL ? vc_patch_parse (text, name, error) : NULL;
}

static const char *
first_unmatched (char *const *patterns, GHashTable *matched)
{
  while (*patterns != NULL && g_hash_table_contains (matched, *patterns))
    patterns++;
  return *patterns;
}

/* Adds the @patterns that any patch of the step's series matches to @matched. Patches that are
 * dropped or replaced count too. One that cannot be read is reported by its own step. */
static gboolean
match_series (const VcStep *step, char *const *patterns, GHashTable *matched, GError **error)
{
  const char *series = step->written->series;
  g_autoptr (GBytes) text = vc_read_file (series, error);
  g_autoptr (GPtrArray) entries = text != NULL ? vc_series_file_parse (text, series, error) : NULL;
  if (entries == NULL)
    return FALSE;
  g_autofree char *folder = g_path_get_dirname (series);
  const char *strip = vc_node_text (step->node, "strip");
  for (guint i = 0; i < entries->len && first_unmatched (patterns, matched) != NULL; i++)
    {
      const VcSeriesLine *entry = entries->pdata[i];
      VcPatchOptions options = { .strip = 1, .dir = step->options.dir };
      if (entry->strip >= 0)
        options.strip = (guint) entry->strip;
      else if (strip != NULL)
        options.strip = (guint) g_ascii_strtoull (strip, NULL, 10);
      g_autofree char *path = g_canonicalize_filename (entry->name, folder);
      g_autoptr (VcPatch) patch = parse_file (vc_read_file (path, NULL), path, NULL);
      if (patch != NULL)
        vc_patch_select (patch, &options, patterns, matched);
    }
  return TRUE;
}

/* Keeps only the files of the patch that match @patterns. A pattern that matches nothing is an
 * error, since a typo would silently leave out part of the patch. For a series, the patterns are
 * checked once, against all of its patches. */
static gboolean
select_files (const VcStep *step, char *const *patterns, GError **error)
{
  const VcRecipeStep *written = step->written;
  g_autoptr (GPtrArray) all = g_ptr_array_new_with_free_func (g_free);
  vc_patch_paths (step->patch, &step->options, all);
  g_autoptr (GHashTable) matched = g_hash_table_new (NULL, NULL);
  vc_patch_select (step->patch, &step->options, patterns, matched);
  if (written->series != NULL && !written->leads_series)
    return TRUE;
  if (written->series != NULL && !match_series (step, patterns, matched, error))
    return FALSE;

  const char *pattern = first_unmatched (patterns, matched);
  if (pattern == NULL)
    return TRUE;
  vc_error_set (error, VC_ERROR_CONFLICT, "%s changes no file that matches \"%s\"",
                written->series != NULL ? "the series" : step->name, pattern);
  vc_error_hint (error, "`paths` start at the root of the tree, after `strip` and `dir`%s%s",
                 all->len > 0 ? ", as in " : "", all->len > 0 ? (char *) all->pdata[0] : "");
  return FALSE;
}

static gboolean
load (VcStep *step, G_GNUC_UNUSED VcPin *pin, GError **error)
{
  const VcRecipeStep *written = step->written;
  step->options = (VcPatchOptions){ written->strip, written->fuzz, written->dir, written->reverse,
                                    .applier = VC_APPLIER_OWN };
  g_autofree char *name = vc_url_redact (written->subject);
  step->patch = parse_file (vc_recipe_step_read (step->context, written, error), name, error);
  if (step->patch == NULL)
    return FALSE;
  gboolean was_empty = vc_step_is_empty (step);
  if (was_empty && written->series == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s holds no diff that changes a file", name);
      vc_error_hint (error, "the file is empty, or has only headers");
      return FALSE;
    }

  for (guint i = 0; !was_empty && i < step->patch->notices->len; i++)
    vc_say (step->context->progress, VC_SAY_NOTICE, "%s", (char *) step->patch->notices->pdata[i]);

  g_auto (GStrv) patterns = NULL;
  if (!vc_step_read_patterns (step, &patterns, error)
      || (patterns != NULL && !select_files (step, patterns, error)))
    return FALSE;
  if (vc_step_is_empty (step))
    vc_say (step->context->progress, VC_SAY_NOTICE, "%s:%u: %s was skipped: %s", written->series,
            written->series_line, step->name,
            was_empty ? "it is empty, or has only headers" : "`paths` takes none of its files");
  vc_patch_paths (step->patch, &step->options, step->paths);
  return TRUE;
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, VcOutcome *outcome, GError **error)
{
  if (vc_step_is_empty (step)
      || vc_patch_apply (step->patch, &step->options, overlay, &outcome->verdict, outcome->files,
                         error))
    return TRUE;
  if (step->carried == NULL)
    vc_patch_hint (error,
                   "if the pin was moved by hand, put it back: `vendorctl rebase --to VERSION` "
                   "moves it and merges the patches, or shows the conflict");
  return FALSE;
}

/* No build merges the patches that it carries, so one that needs it fails. */
static void
refuse_to_merge (VcOutcome *outcome, const char *as_written)
{
  vc_outcome_set (
      outcome, VC_VERDICT_CONFLICT,
      g_strconcat (as_written != NULL ? as_written
                                      : "as it is written, it lands in the wrong place",
                   "\nit would merge three-way, but the build's patch tool does not merge", NULL));
}

/* The merge decides where each hunk goes. The patch stays `clean` or `moved` only if it gives that
 * same result as it is written. */
static gboolean
reconcile (const VcStep *step, G_GNUC_UNUSED VcTree *tree, VcOutcome *outcome,
           G_GNUC_UNUSED GError **error)
{
  const VcMerge *merge = outcome->merge;
  VcVerdict as_written = outcome->verdict;
  gboolean fits = vc_verdict_applies (as_written);
  if (fits && merge->conflicts->len == 0 && vc_changes_equal (outcome->changes, merge->changes))
    return TRUE;

  g_autofree char *message = g_steal_pointer (&outcome->message);
  vc_outcome_follow_merge (outcome);
  gboolean looked_applied = as_written == VC_VERDICT_UPSTREAMED
                            || g_error_matches (outcome->problem, VC_ERROR, VC_ERROR_PARTLY);
  if (outcome->complete && looked_applied && vc_merge_repeats (merge))
    vc_outcome_set (
        outcome, VC_VERDICT_CONFLICT,
        g_strdup ("upstream has its lines at another place, and a merge would add them again"));
  else if (vc_verdict_applies (outcome->verdict) && vc_step_is_fixed (step))
    refuse_to_merge (outcome, message);
  else if (vc_verdict_applies (outcome->verdict))
    outcome->verdict = VC_VERDICT_MERGES;
  else if (fits && outcome->verdict == VC_VERDICT_CONFLICT && outcome->message == NULL)
    outcome->message = g_strdup ("its text still fits, but upstream has changed or moved the lines "
                                 "that it was written for");
  return TRUE;
}

const VcStepClass vc_patch_step = { .load = load, .run = run, .reconcile = reconcile };

gboolean
vc_step_needs_fuzz (const VcStep *step, VcTree *tree)
{
  if (step->patch == NULL || step->options.fuzz == 0)
    return FALSE;
  VcPatchOptions exact = step->options;
  exact.fuzz = 0;
  VcVerdict verdict;
  g_autoptr (VcOverlay) trial = vc_overlay_new (tree);
  return !vc_patch_apply (step->patch, &exact, trial, &verdict, NULL, NULL);
}
