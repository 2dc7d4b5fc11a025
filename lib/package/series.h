/* A series runs the steps of a package on a tree, and gives one outcome for each. Every command
 * that runs steps does it through a series, so they all agree.
 *
 * On the pin, a step applies as it is written or fails. On any other version the pin is the base:
 * the change that the step makes there is merged, and that decides where it goes. */
#pragma once

#include "package/package.h"

typedef struct VcSeries VcSeries;

/* Is called with each outcome, and may change it. The series then goes on, with the outcome's
 * changes if it is `kept`. To stop the series, it gives FALSE, with or without an error. */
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
  /* A name to the VcPin at which that source or dependency stands, for `fixed_by: {in: NAME}`.
   * With no table, `fixed_by` is not looked at. */
  GHashTable *fixers;
  gboolean in_place; /* another tool may have applied the first patches */
  gboolean quiet;    /* it says nothing about steps that it applies or skips */
  gboolean is_base;  /* the tree is the pin's in some form, so nothing is merged */

  /* The series sets these. */
  gboolean has_base;  /* something has moved since the steps were written, so they are merged */
  VcTree *start;      /* what the first step runs on */
  VcOverlay *result;  /* the tree so far; at the end, its changes are those of the recipe's steps */
  GHashTable *failed; /* the VcSteps that failed and were left out */

  const GPtrArray *effect; /* the VcChanges of the step at hand to @base, if it has any there */
  VcTree *base;

  /* The rest is for the files that make up the series. */
  gboolean past_carried, said_no_base;
  GHashTable *applied; /* the VcSteps that another tool has applied */
  GError *failures;    /* of carried patches, so far */
  GPtrArray *passed;   /* the VcSteps that did not fail, and that @spared has yet to run */
  VcSeries *spared;    /* on @base, without the steps that failed here */
};

/* Runs the steps. It may be called again with other `steps`, and then goes on where it was. */
gboolean vc_series_run (VcSeries *series, GError **error);

void vc_series_clear (VcSeries *series);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcSeries, vc_series_clear)

/* The handler of `apply`: a step that fails is an error. Other handlers may call it first. */
gboolean vc_series_insist (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error);

/* For a handler: fills in the outcome's `needs`, if @step is a backport that conflicts. */
gboolean vc_series_find_needs (VcSeries *series, const VcStep *step, VcOutcome *outcome,
                               GError **error);

/* Merges the step at hand into the tree so far, by @rules. The step must have a base: either it is
 * a backport, or the series' `effect` is set. */
VcMerge *vc_series_merge (const VcSeries *series, const VcStep *step, VcMergeRules rules,
                          GError **error);
