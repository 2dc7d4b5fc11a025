/* Folds edits that were made to a finished tree into one of the steps that gave it. */
#pragma once

#include "package/steps/step.h"

typedef struct
{
  const VcStepScope *scope;
  VcTree *base;           /* what the steps run on */
  const GPtrArray *steps; /* VcSteps */
  const VcSource *source; /* whose `dependencies:` follow the steps; NULL if none do */
  guint index;            /* of the step that takes the edits; one past the last for a new one */
  const char *name;       /* for a new step: its patch's name, and preamble (or NULL) */
  const char *preamble;
} VcAmendment;

/* New text for a patch; empty if nothing is left of it. */
typedef struct
{
  const VcStep *step; /* NULL for the new step */
  GBytes *text;
} VcRewrite;

/* VcRewrites after which the steps give the tree with @edits (VcChanges to their present result):
 * the chosen step's first, then those of later patches that would no longer fit. Fails with
 * VC_ERROR_CONFLICT if a later step is in the way. */
GPtrArray *vc_amend (const VcAmendment *amendment, const GPtrArray *edits, GError **error);
