#include "jobs/rebase/rebase-steps.h"

#include "base/error.h"
#include "base/path.h"
#include "jobs/rebase/rebase-causes.h"
#include "jobs/rebase/rebase-folder.h"
#include "package/new-version.h"
#include "patch/prove.h"
#include "tree/changes.h"

#include <string.h>

typedef struct
{
  VcRebasedStep *shown;          /* with the action, and the first variant's outcome */
  const VcRecipeStep *written;   /* NULL for a patch of a checkout */
  const VcCarriedPatch *carried; /* NULL for any other step */
  char *id;                      /* from vc_answers_name_step */
  VcStep *rewritten;             /* for a step that is refreshed */
  gboolean must_write;           /* its file is named for the old version */
  gboolean is_harmless;          /* the first variant still works if the step stays as it is */
} Decision;

struct VcRebaser
{
  VcRebase *rebase;
  VcOwner *owner;
  VcAnswers *answers;
  const json_t *first_steps;
  GTree *decisions;       /* by vc_column_key */
  GHashTable *dropped;    /* the carried patches that were put under `drop_patches` */
  GHashTable *refs;       /* by package: see vc_rebaser_name_target */
  const VcColumn *column; /* at hand */
};

static void
decision_free (gpointer data)
{
  Decision *decision = data;
  g_clear_pointer (&decision->rewritten, vc_step_free);
  g_free (decision->id);
  g_free (decision);
}

VcRebaser *
vc_rebaser_new (VcRebase *rebase, VcOwner *owner, VcAnswers *answers, const json_t *first_steps)
{
  VcRebaser *rebaser = g_new (VcRebaser, 1);
  *rebaser
      = (VcRebaser){ rebase,
                     owner,
                     answers,
                     first_steps,
                     .decisions = vc_column_tree_new (decision_free),
                     .refs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free),
                     .dropped = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  return rebaser;
}

void
vc_rebaser_free (VcRebaser *rebaser)
{
  g_tree_unref (rebaser->decisions);
  g_hash_table_unref (rebaser->dropped);
  g_hash_table_unref (rebaser->refs);
  g_free (rebaser);
}

void
vc_rebaser_name_target (VcRebaser *rebaser, const char *package, const char *ref)
{
  g_hash_table_insert (rebaser->refs, g_strdup (package), g_strdup (ref));
}

/* Puts the outcome of @step, as `apply` will run it, in the place of @outcome. */
static gboolean
try_instead (const VcSeries *series, const VcStep *step, VcOutcome *outcome, GError **error)
{
  g_autoptr (VcOutcome) other = vc_step_try (step, vc_overlay_tree (series->result), error);
  if (other != NULL)
    vc_outcome_swap (outcome, other);
  return other != NULL;
}

static gboolean
uses_new_version (const VcRebaser *rebaser, const VcPackage *package, const VcStep *step)
{
  return step->written != NULL
         && g_hash_table_contains (rebaser->owner->new_versions, package->source->name)
         && vc_recipe_step_uses (step->written, "version");
}

/* Tries @step again as the new recipe has it, with the new ${version}. A patch is only tried if
 * somebody has written one for that version. If not, *@must_write is set. */
static gboolean
retry_with_version (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step,
                    VcOutcome *outcome, gboolean *must_write, GError **error)
{
  const VcPackage *package = series->package;
  g_autoptr (VcRecipe) recipe = vc_owner_load_changed (rebaser->owner, package->source, error);
  const VcSource *source
      = recipe != NULL ? vc_recipe_source (recipe, package->source->name, error) : NULL;
  return source != NULL && vc_series_retry_moved (series, step, source, outcome, must_write, error);
}

/* Does this patch need a refresh, although it applies? It does if it needed a merge. If it has only
 * moved, it does if it is a whole local file that no option chooses. A checkout's patch that its
 * build still takes stays as it is. */
static gboolean
is_stale (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step, VcVerdict verdict)
{
  return verdict == VC_VERDICT_MERGES
         || (verdict == VC_VERDICT_MOVED && series->has_base && step->written != NULL
             && vc_recipe_step_is_whole_file (step->written)
             && vc_owner_option_of (rebaser->owner, step->written) == NULL);
}

/* Upstream has taken the step for one value of an option that it uses. It stays for the others, if
 * `apply` skips it for this one. */
static gboolean
is_kept_for_option (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step,
                    const VcOutcome *outcome)
{
  if (outcome->is_fixed || vc_owner_option_of (rebaser->owner, step->written) == NULL)
    return FALSE;
  g_autoptr (VcOutcome) as_written = vc_step_try (step, vc_overlay_tree (series->result), NULL);
  return as_written != NULL && as_written->verdict == VC_VERDICT_UPSTREAMED;
}

static VcRebasedStep *
add_shown (const VcRebaser *rebaser, const VcStep *step, VcOutcome *outcome)
{
  VcRebasedStep *shown = g_new0 (VcRebasedStep, 1);
  shown->row = vc_column_row (rebaser->column, step, outcome);
  g_ptr_array_add (rebaser->rebase->steps, shown);
  return shown;
}

/* Gives the outcome of @shown the changes that a person has answered with, or else stops. */
static gboolean
ask (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step, const char *id,
     VcRebasedStep *shown, GError **error)
{
  VcRow *row = shown->row;
  g_autoptr (GError) failure = NULL;
  if (vc_answers_take (rebaser->answers, id, series, step, row->outcome, rebaser->rebase, &failure))
    return TRUE;
  if (failure != NULL)
    {
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  shown->action = VC_REBASE_STOPPED;
  if (vc_answers_have_person (rebaser->answers))
    vc_rebase_find_causes (series, g_hash_table_lookup (rebaser->refs, series->package->name), row);
  return FALSE;
}

/* The series goes on as if the step had changed nothing, so no later one counts as blocked. */
static void
pass_over (VcOutcome *outcome)
{
  g_autoptr (GPtrArray) none = g_ptr_array_new ();
  vc_outcome_set_changes (outcome, none);
  outcome->kept = TRUE;
}

/* The first variant that has a step decides what becomes of it. */
static gboolean
decide (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step, VcOutcome *outcome,
        Decision *decision, GError **error)
{
  VcRebaseAction *action = &decision->shown->action;
  if (vc_step_is_empty (step))
    return TRUE;
  if (vc_answers_skips (rebaser->answers, decision->id))
    {
      *action = VC_REBASE_SKIPPED;
      pass_over (outcome);
      return TRUE;
    }
  const VcRow *row = decision->shown->row;
  if (!outcome->complete
      && !(vc_owner_check_heirs (rebaser->owner, row->source, row->dependency, step->written, error)
           && ask (rebaser, series, step, decision->id, decision->shown, error)))
    return FALSE;

  outcome->kept = outcome->verdict != VC_VERDICT_UPSTREAMED && outcome->changes->len > 0;
  if (!outcome->kept)
    *action
        = is_kept_for_option (rebaser, series, step, outcome) ? VC_REBASE_KEPT : VC_REBASE_DROPPED;
  else if (vc_verdict_fails (outcome->verdict) || decision->must_write
           || (step->patch != NULL && is_stale (rebaser, series, step, outcome->verdict)))
    {
      *action = VC_REBASE_REFRESHED;
      VcTree *tree = vc_overlay_tree (series->result);
      VcRefresh refresh = { .base = series->base, series->effect, tree, outcome->changes };
      /* With no base, the patch is taken to be written for this tree. */
      if (series->effect == NULL)
        refresh = (VcRefresh){ .base = tree, outcome->changes, tree, outcome->changes };
      decision->rewritten = vc_owner_rewrite (rebaser->owner, step, refresh, error);
      return decision->rewritten != NULL;
    }
  else if (outcome->renamed != NULL)
    *action = VC_REBASE_FOLLOWED;
  else if (outcome->verdict == VC_VERDICT_MOVED && step->carried != NULL
           && vc_step_needs_fuzz (step, vc_overlay_tree (series->result)))
    vc_say (series->package->context->progress, VC_SAY_NOTICE,
            "%s fits %s only with fuzz. The build's patch tool allows that, so it stays as it is",
            step->name, row->against);
  return TRUE;
}

/* Does the step, as it will be written, give @outcome's result? A merge that was not complete says
 * nothing about the result, and then it only has to fit. */
static gboolean
fits_as_decided (const VcSeries *series, const VcStep *step, const Decision *decision,
                 VcOutcome *outcome, gboolean *fits, GError **error)
{
  if (decision->rewritten == NULL && step->patch == NULL)
    {
      *fits
          = vc_verdict_applies (outcome->verdict) || (outcome->complete && step->backport != NULL);
      *fits = *fits && g_strcmp0 (outcome->renamed, decision->shown->row->outcome->renamed) == 0;
      outcome->kept = *fits;
      if (*fits || outcome->verdict != VC_VERDICT_UPSTREAMED)
        return TRUE;
    }
  g_autoptr (GPtrArray) merged = outcome->complete ? g_ptr_array_ref (outcome->changes) : NULL;
  if (!try_instead (series, decision->rewritten != NULL ? decision->rewritten : step, outcome,
                    error))
    return FALSE;
  *fits = outcome->complete && (merged == NULL || vc_changes_equal (merged, outcome->changes));
  return TRUE;
}

/* Nobody has looked at a step that the first variant took alone. If it fits a later one only with a
 * doubt, that is a question of its own. */
static gboolean
ask_about_variant (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step,
                   VcOutcome *outcome, const Decision *decision, GError **error)
{
  if (!vc_verdict_proposes (outcome->verdict) || vc_answers_keeps (rebaser->answers, decision->id))
    return TRUE;
  g_autoptr (VcOutcome) as_decided
      = vc_step_try (decision->rewritten != NULL ? decision->rewritten : step,
                     vc_overlay_tree (series->result), error);
  if (as_decided == NULL || !as_decided->complete)
    return as_decided != NULL;
  /* The report keeps the proposal, and the series goes on with the step as it will be written. */
  vc_outcome_swap (outcome, as_decided);
  VcRebasedStep *shown = add_shown (rebaser, step, as_decided);
  shown->action = decision->shown->action;
  if (!ask (rebaser, series, step, decision->id, shown, error))
    return FALSE;
  vc_outcome_set_changes (outcome, as_decided->changes);
  return TRUE;
}

/* The first variant has decided what becomes of the step. This checks that the decision also works
 * for a later variant or declaration. */
static gboolean
confirm (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step, VcOutcome *outcome,
         const Decision *decision, GError **error)
{
  VcRebaseAction *action = &decision->shown->action;
  VcVerdict first = decision->shown->row->outcome->verdict;
  if (*action == VC_REBASE_SKIPPED)
    {
      pass_over (outcome);
      return TRUE;
    }
  if (*action == VC_REBASE_DROPPED)
    {
      /* What a person has resolved to nothing is not asked about again. */
      gboolean is_needed = outcome->verdict != VC_VERDICT_UPSTREAMED && outcome->verdict != first
                           && (first == VC_VERDICT_UPSTREAMED || first == VC_VERDICT_PROBABLY);
      if (!is_needed)
        {
          vc_outcome_set (outcome, VC_VERDICT_UPSTREAMED, NULL);
          return TRUE;
        }
      *action = VC_REBASE_KEPT;
    }
  gboolean fits;
  if ((vc_verdict_applies (first)
       && !ask_about_variant (rebaser, series, step, outcome, decision, error))
      || !fits_as_decided (series, step, decision, outcome, &fits, error))
    return FALSE;
  /* The variant that did without the step must now get past it. */
  if (fits && (*action != VC_REBASE_KEPT || decision->is_harmless))
    return TRUE;
  const char *options = rebaser->column->options;
  if (g_strcmp0 (options, decision->shown->row->options) == 0)
    {
      vc_step_fail (step, error, "no one form of %s fits all the declarations of %s", step->name,
                    series->package->name);
      vc_error_hint (error, "%s",
                     step->is_owned
                         ? "give each of them a copy of its own"
                         : "give each of them an entry of its own, or `pin` them to one version");
      return FALSE;
    }
  vc_step_fail (step, error, "no one form of %s fits both with %s and without", step->name,
                options != NULL ? options : "the default options");
  vc_error_hint (error, "make it two steps, each with its own `when`");
  return FALSE;
}

/* A build's own patch is not ours to refresh, but it can be left out. */
static gboolean
pass_carried (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step,
              const VcOutcome *outcome, GError **error)
{
  const VcPackage *package = series->package;
  const char *label = rebaser->column->label;
  if (vc_verdict_applies (outcome->verdict))
    return TRUE;
  if (package->source == NULL)
    {
      vc_step_fail (step, error, "the registry's patch %s does not apply to %s %s", step->name,
                    package->name, label);
      return FALSE;
    }
  if (outcome->verdict != VC_VERDICT_UPSTREAMED)
    {
      const VcNode *node = package->entry != NULL ? package->entry->node : package->source->node;
      vc_error_set_at (error, VC_ERROR_CONFLICT, node->file, node->line,
                       "%s carries %s, which does not apply to %s", package->name, step->name,
                       label);
      vc_error_hint (error, "put it under `drop_patches`, and make a step of what is still needed");
      return FALSE;
    }
  if (!vc_pin_is_target (series->target)
      || !g_hash_table_add (rebaser->dropped,
                            g_strdup_printf ("%u %s", rebaser->column->position, step->name)))
    return TRUE;
  vc_say (package->context->progress, VC_SAY_NOTICE,
          "%s %s has %s, so it goes under `drop_patches`", package->name, label, step->name);
  return vc_owner_drop_carried (rebaser->owner, package, step, error);
}

/* A step that a person has changed during the rebase may be written for either version. */
static gboolean
weigh_changed_step (const VcSeries *series, const VcStep *step, VcOutcome *outcome, GError **error)
{
  g_autoptr (VcOutcome) as_written = vc_step_try (step, vc_overlay_tree (series->result), error);
  if (as_written == NULL)
    return FALSE;
  if (!vc_verdict_applies (as_written->verdict))
    return TRUE;
  if (step->kind == VC_STEP_PATCH && vc_verdict_applies (outcome->verdict)
      && !vc_changes_equal (as_written->changes, outcome->changes))
    vc_outcome_set (outcome, VC_VERDICT_CONFLICT,
                    g_strdup ("it has changed since the rebase began, and fits the old and the new "
                              "version in different places; see that it is in the right one"));

  /* A `copy` that now replaces files of the new version is aimed at them. */
  gboolean is_aimed = step->kind == VC_STEP_COPY;
  for (guint i = 0; is_aimed && i < as_written->changes->len; i++)
    is_aimed = ((const VcChange *) as_written->changes->pdata[i])->before != NULL;
  if (is_aimed)
    vc_outcome_swap (outcome, as_written);
  return TRUE;
}

/* A person who has changed the steps since the rebase began may have changed the lines that a later
 * patch meets on the pin. Among look-alikes, the pin then no longer shows which one it is for. */
static gboolean
doubt_if_steps_changed (const VcRebaser *rebaser, const VcSeries *series, const VcStep *step,
                        VcOutcome *outcome, GError **error)
{
  if (rebaser->first_steps == NULL || outcome->verdict == VC_VERDICT_UPSTREAMED)
    return TRUE;
  VcHex digest;
  if (!vc_rebase_step_digest (step, &digest, error))
    return FALSE;
  if (json_object_get (rebaser->first_steps, digest.text) == NULL)
    return weigh_changed_step (series, step, outcome, error);
  if (step->patch != NULL && vc_verdict_applies (outcome->verdict)
      && vc_changes_have_look_alikes (outcome->changes))
    vc_outcome_set (
        outcome, VC_VERDICT_CONFLICT,
        g_strdup ("it fits in several places, and other steps have changed since the rebase began; "
                  "see that it is in the right one"));
  return TRUE;
}

/* Several declarations may name one file, which can have only one fate. */
static char *
key_of_file (const VcCarriedPatch *patch)
{
  return g_strdup (patch->path != NULL ? patch->path : patch->label);
}

static gboolean
handle_step (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error)
{
  const VcRebaser *rebaser = series->data;
  if (vc_step_is_fixed (step))
    return pass_carried (rebaser, series, step, outcome, error);
  if (!vc_series_find_needs (series, step, outcome, error))
    return FALSE;
  gboolean must_write = FALSE;
  if (!doubt_if_steps_changed (rebaser, series, step, outcome, error)
      || (!outcome->is_fixed && uses_new_version (rebaser, series->package, step)
          && !retry_with_version (rebaser, series, step, outcome, &must_write, error)))
    return FALSE;

  g_autofree char *key
      = step->is_owned ? key_of_file (step->carried) : vc_column_key (rebaser->column, step);
  Decision *decision = g_tree_lookup (rebaser->decisions, key);
  if (decision != NULL)
    return confirm (rebaser, series, step, outcome, decision, error);

  g_autofree char *id = vc_answers_name_step (rebaser->answers, series, step, error);
  if (id == NULL || !vc_answers_prepare (rebaser->answers, id, series, step, outcome, error))
    return FALSE;
  decision = g_new (Decision, 1);
  *decision = (Decision){ .shown = add_shown (rebaser, step, outcome),
                          .written = step->written,
                          .carried = step->carried,
                          .id = g_steal_pointer (&id),
                          .must_write = must_write };
  /* A step that was found under later changes, or in history, would not get past `apply`. */
  decision->is_harmless = outcome->verdict != VC_VERDICT_UPSTREAMED || outcome->problem == NULL
                          || step->backport != NULL;
  if (outcome->verdict == VC_VERDICT_PROBABLY)
    decision->is_harmless = FALSE;
  g_tree_insert (rebaser->decisions, g_steal_pointer (&key), decision);
  return decide (rebaser, series, step, outcome, decision, error);
}

gboolean
vc_rebaser_run (VcRebaser *rebaser, const VcColumn *column, VcSeries *series, GError **error)
{
  rebaser->column = column;
  series->handler = handle_step;
  series->data = rebaser;
  if (!vc_series_run (series, error))
    return FALSE;
  /* `apply` will turn a dependency's steps into a patch for its build. */
  if (series->package->parent == NULL || !vc_pin_is_target (series->target))
    return TRUE;
  g_autoptr (GPtrArray) changes = vc_overlay_changes (series->result);
  if (vc_package_check_patchable (series->package, changes, error))
    return TRUE;
  vc_error_within (error, "%s %s", series->package->name, column->label);
  vc_error_hint (error, "`vendor` puts its files in the tree, and needs no patch");
  return FALSE;
}

static gboolean
carry_out (VcOwner *owner, const Decision *decision, GError **error)
{
  VcRebasedStep *shown = decision->shown;
  const VcRow *row = shown->row;
  const VcRecipeStep *step = decision->written;
  gboolean leaves = shown->action == VC_REBASE_DROPPED || shown->action == VC_REBASE_SKIPPED;
  if (step == NULL && leaves)
    {
      shown->is_shared = vc_owner_shares_patch (owner, decision->carried);
      return vc_owner_drop_patch (owner, decision->carried, error);
    }
  if (shown->action != VC_REBASE_KEPT && step != NULL && step->series != NULL
      && g_hash_table_contains (owner->new_versions, row->source)
      && vc_recipe_step_uses (step, "version"))
    {
      vc_error_set_at (error, VC_ERROR_CONFLICT, step->node->file, step->node->line,
                       "%s would have to be %s, but %s belongs to the old version", step->name,
                       shown->action == VC_REBASE_REFRESHED ? "refreshed" : "dropped",
                       step->series);
      vc_error_hint (
          error,
          "change the pin and the new version's series by hand; `vendorctl check` then tries it");
      return FALSE;
    }
  switch (shown->action)
    {
    case VC_REBASE_REFRESHED:
      shown->patch = vc_owner_replace_step (owner, row->source, row->dependency,
                                            decision->rewritten, row->against, error);
      return shown->patch != NULL;
    case VC_REBASE_FOLLOWED:
      return vc_owner_follow_rename (owner, row->source, row->dependency, decision->written,
                                     row->outcome->renamed, error);
    case VC_REBASE_DROPPED:
    case VC_REBASE_SKIPPED:
      return vc_owner_drop_step (owner, row->source, row->dependency, decision->written,
                                 row->outcome->is_fixed, error);
    default:
      return TRUE;
    }
}

gboolean
vc_rebaser_finish (VcRebaser *rebaser, GError **error)
{
  for (GTreeNode *node = g_tree_node_first (rebaser->decisions); node != NULL;
       node = g_tree_node_next (node))
    if (!carry_out (rebaser->owner, g_tree_node_value (node), error))
      return FALSE;
  return TRUE;
}
