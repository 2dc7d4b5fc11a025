/* The questions that a series asks about a step, once it has been tried and merged. */
#pragma once

#include "package/series.h"

/* A patch that no longer shows is looked for under this many later ones that touch its files. A
 * step that fails is compared with as many earlier ones that failed. */
#define VC_MAX_STACKED_PATCHES 32

/* The tree that the step at hand was written for, or NULL if that is not known. Borrowed. */
VcTree *vc_series_base_of (const VcSeries *series, const VcStep *step);

/* taken.c: makes @outcome `upstreamed` if there is proof that the tree has the step's change. */
gboolean vc_series_find_taken (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error);

/* taken.c: the set of the first patches that the starting tree holds already. One by one, they
 * could not be recognised under the later ones. */
GHashTable *vc_series_find_applied (const VcSeries *series);

/* removed.c: for an `upstreamed` step that only removes files or lines. Makes it a conflict if they
 * have turned up somewhere else. */
gboolean vc_series_check_removal (const VcSeries *series, const VcStep *step, VcOutcome *outcome,
                                  GError **error);

/* fixed-by.c: is the commit that the step's `fixed_by` names in @fixer? */
gboolean vc_fix_has_landed (VcStep *step, VcPin *fixer, gboolean *answer, GError **error);

/* propose.c: for a patch or a backport that git's rules do not settle, tries all the others. Then
 * asks whether the result, however it came about, is broken. */
gboolean vc_series_propose (VcSeries *series, VcStep *step, VcOutcome *outcome, GError **error);

/* propose.c: will it look for names in the headers of the two versions? */
gboolean vc_series_reads_headers (const VcSeries *series);

/* blocked.c: makes a conflict `blocked` if it comes from an earlier step that failed. */
gboolean vc_series_find_blocker (VcSeries *series, VcStep *step, VcOutcome *outcome,
                                 GError **error);

/* Takes over @fault, which kept history from being searched for a step that fails. With a base it
 * is an error. On the pin the step fails either way, so it is only a hint there. */
gboolean vc_series_lacks_history (const VcSeries *series, VcOutcome *outcome, GError *fault,
                                  GError **error);
