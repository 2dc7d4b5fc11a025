/* Folds edits that were made to a finished tree into one of the steps that gave it. */
#pragma once

#include "package/series.h"

/* What a patch must do from now on; nothing, if the edits undo it. */
typedef struct
{
  const VcStep *step; /* NULL for the new step */
  GPtrArray *effect;  /* the VcChanges that it makes now */
  GPtrArray *changes; /* those that it is to make */
} VcRewrite;

/* @start is a series that has not run, and @edits are VcChanges to its result. They go into the
 * recipe's step, or the checkout's patch, at @index, or into a new one if that is one past the
 * last.
 *
 * Gives the VcRewrites after which the steps give the edited tree: the chosen step's first, then
 * those of later patches that would no longer fit. Fails with VC_ERROR_CONFLICT if a later step is
 * in the way. */
GPtrArray *vc_amend (const VcSeries *start, guint index, const GPtrArray *edits, GError **error);
