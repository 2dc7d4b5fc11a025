/* The questions that a series asks about a step, once it has been tried and merged. */
#pragma once

#include "package/series.h"

/* Limits two searches among the steps that share a file. To see whether upstream has a patch, at
 * most this many later patches are undone. To see why a step fails, it is compared with at most
 * this many earlier failures. */
#define VC_MAX_STACKED_PATCHES 32

/* The tree that the step at hand was written for, or NULL if that is not known. Borrowed. */
VcTree *vc_series_base_of (const VcSeries *series, const VcStep *step);

/* taken.c: makes @outcome `upstreamed` if there is proof that the tree has the step's change. */
gboolean vc_series_find_taken (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error);

/* taken.c: finds the first patches of the series that another tool has applied already, and returns
 * them as a set. They are looked for together, since later patches can hide the lines of earlier
 * ones. */
GHashTable *vc_series_find_applied (const VcSeries *series);

/* removed.c: double-checks an `upstreamed` step that only removes files or lines. If upstream has
 * only moved them somewhere else, the outcome becomes a conflict. */
gboolean vc_series_check_removal (const VcSeries *series, const VcStep *step, VcOutcome *outcome,
                                  GError **error);

/* fixed-by.c: does the version @fixer have the commit that the step's `fixed_by` names? */
gboolean vc_fix_has_landed (VcStep *step, VcPin *fixer, gboolean *answer, GError **error);

/* propose.c: if git's rules leave a conflict in a patch or a backport, tries our further rules.
 * Then it looks for signs that the result is broken, even if it merged without a conflict. */
gboolean vc_series_propose (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error);

/* propose.c: will that search read the C headers of the pin and the target? */
gboolean vc_series_reads_headers (const VcSeries *series);

/* blocked.c: makes a conflict `blocked` if it comes from an earlier step that failed. */
gboolean vc_series_find_blocker (VcSeries *series, VcStep *step, VcOutcome *outcome,
                                 GError **error);

/* Handles @fault, a failure to search upstream's history for a step that fails, and takes it over.
 * If the series has a base, the verdict depends on that search, so this is an error. On the pin the
 * step fails either way, so @fault only becomes a hint. */
gboolean vc_series_lacks_history (const VcSeries *series, VcOutcome *outcome, GError *fault,
                                  GError **error);
