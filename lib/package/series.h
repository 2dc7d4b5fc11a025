/* A series runs the steps of a package on a tree, and gives one outcome for each. Every command
 * that runs steps does it through a series, so they all agree.
 *
 * On the pin, a step applies as it is written or fails. On any other version the pin is the base:
 * the change that the step makes there is merged, and that decides where it goes. */
#pragma once

#include "package/package.h"

typedef struct VcSeries VcSeries;

/* The series calls this with each outcome, which it may change. If the outcome is then `kept`,
 * later steps run on top of its changes. Returning FALSE stops the series, with or without an
 * error. */
typedef gboolean (*VcStepHandler) (VcSeries *series, VcStep *step, VcOutcome *outcome,
                                   GError **error);

struct VcSeries
{
  /* The caller sets these, of which only @package is needed. All are borrowed. */
  VcPackage *package;
  VcPin *target;          /* the version to run on; NULL for the package's pin */
  VcTree *tree;           /* the files of that version; NULL for the target's own tree */
  const GPtrArray *steps; /* some of the package's VcSteps, in order; NULL for all */
  VcStepHandler handler;  /* NULL for vc_series_insist */
  gpointer data;          /* for the handler */
  /* For `fixed_by: {in: NAME}`: maps each NAME to the VcPin of the version that it is at. If there
   * is no table, `fixed_by` is ignored. */
  GHashTable *fixers;
  gboolean in_place; /* another tool may have applied the first patches */
  gboolean quiet;    /* gives no notices about the steps that it applies or skips */
  gboolean is_base;  /* this run is on the base itself, so nothing is merged */

  /* The series sets these. */
  gboolean has_base;  /* something has moved since the steps were written, so they are merged */
  VcTree *start;      /* what the first step runs on */
  VcOverlay *result;  /* the tree so far; at the end, its changes leave out the carried patches */
  GHashTable *failed; /* the VcSteps that failed and were left out */

  /* The VcChanges that the current step makes to @base. Both are NULL if it makes none there. */
  const GPtrArray *effect;
  VcTree *base;

  /* The rest is private to series.c and the files in series-parts.h. */
  gboolean past_carried, said_no_base;
  GHashTable *applied; /* the VcSteps that another tool has applied */
  GError *failures;    /* of carried patches; held back so that one error names them all */
  GPtrArray *passed;   /* the VcSteps that did not fail, until @spared has run them too */
  VcSeries *spared;    /* for blocked.c: a run on @base without the steps that failed here */
};

/* Runs the steps. The caller may then set other `steps` and call it again; they run on the result
 * so far. */
gboolean vc_series_run (VcSeries *series, GError **error);

void vc_series_clear (VcSeries *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcSeries, vc_series_clear)

/* The handler that `apply` uses: any step that fails is an error. Other handlers may call it
 * first. */
gboolean vc_series_insist (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error);

/* For a handler: fills in the outcome's `needs`, if @step is a backport that conflicts. */
gboolean vc_series_find_needs (VcSeries *series, const VcStep *step, VcOutcome *outcome,
                               GError **error);

/* Merges the step at hand into the tree so far, by @rules. The step must have a base: either it is
 * a backport, or the series' `effect` is set. */
VcMerge *vc_series_merge (const VcSeries *series, const VcStep *step, VcMergeRules rules,
                          GError **error);
