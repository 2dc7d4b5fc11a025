/* One row of a report: the outcome of one step on one target. */
#pragma once

#include "git/history.h"
#include "package/outcome.h"

/* An upstream commit at which a step's verdict changed, with the new verdict. */
typedef struct
{
  VcCommitId commit;
  char *subject;
  VcVerdict verdict;
} VcTurningPoint;

/* The `step` of a row that has a failure. */
#define VC_ALL_STEPS "(all steps)"

typedef struct
{
  const char *operand; /* the recipe or folder, as it was named; NULL if a call has only one */
  char *source;        /* NULL without a recipe */
  char *dependency;    /* NULL for a source's own step */
  char *against;
  char *step;
  char *options; /* the options that give this outcome; NULL if the defaults do */
  char *file;    /* an absolute path: the patch, or else the recipe */
  guint line;
  VcOutcome *outcome;
  GError *failure;    /* why its package has no answer on this target, or NULL */
  GPtrArray *history; /* VcTurningPoints */
  GPtrArray *doubts;  /* a copy of the outcome's VcDoubts, which outlasts its merge */
  GHashTable *causes; /* maps a VcRegion that clashes to the upstream VcCommit that caused it */
} VcRow;

/* A row that has only its @outcome, to which it takes a reference. */
VcRow *vc_row_new (VcOutcome *outcome);
void vc_row_free (VcRow *row);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRow, vc_row_free)

void vc_row_add_turning_point (VcRow *row, const VcCommit *commit, VcVerdict verdict);

/* The row for the recipe or folder at @path, which has no answer at all because of @failure. */
VcRow *vc_row_of_failure (const char *path, const GError *failure);

/* How many of @rows have one of @verdicts. */
guint vc_rows_count (const GPtrArray *rows, VcVerdicts verdicts);
