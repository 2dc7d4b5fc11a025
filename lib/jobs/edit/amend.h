/* Folds edits that were made to a finished tree into one of the steps that gave it. */
#pragma once

#include "package/series.h"

/* A patch's old and new changes. The new ones are empty if the edits undo the patch. */
typedef struct
{
  const VcStep *step; /* NULL for the new step */
  GPtrArray *effect;  /* the VcChanges that it makes now */
  GPtrArray *changes; /* those that it is to make */
} VcRewrite;

/* Folds @edits into the step at @index. That counts the recipe's steps, or a checkout's patches;
 * one past the last means a new step. @start is a series that has not run, and @edits are VcChanges
 * to its result.
 *
 * Returns the VcRewrites that make the steps give the edited tree. The first is for the chosen
 * step, and the others are for later patches that would no longer fit. Fails with VC_ERROR_CONFLICT
 * if the edits change what a later step writes. */
GPtrArray *vc_amend (const VcSeries *start, guint index, const GPtrArray *edits, GError **error);
