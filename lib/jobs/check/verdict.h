/* What `check` says about one step on one target. */
#pragma once

#include "merge/merge.h"

/* From best to worst. */
typedef enum
{
  VC_VERDICT_CLEAN,
  VC_VERDICT_MOVED,
  VC_VERDICT_MERGES,
  VC_VERDICT_UPSTREAMED,
  VC_VERDICT_PARTLY,
  VC_VERDICT_BLOCKED,
  VC_VERDICT_CONFLICT,
} VcVerdict;

#define VC_VERDICT_COUNT (VC_VERDICT_CONFLICT + 1)

/* A set of verdicts, with bit 1 << verdict for each. */
typedef guint VcVerdicts;

#define VC_VERDICTS_FAILING                                                                        \
  (1U << VC_VERDICT_PARTLY | 1U << VC_VERDICT_BLOCKED | 1U << VC_VERDICT_CONFLICT)

const char *vc_verdict_name (VcVerdict verdict);
/* A phrase that follows a step's name. */
const char *vc_verdict_meaning (VcVerdict verdict);
gboolean vc_verdict_in (VcVerdict verdict, VcVerdicts verdicts);
/* Is it clean, moved or merges? */
gboolean vc_verdict_applies (VcVerdict verdict);

/* Reads lists of names with commas between them. "none" names no verdict. */
gboolean vc_verdicts_parse (char *const *lists, VcVerdicts *verdicts, GError **error);

/* An upstream commit that a result points to. */
typedef struct
{
  char *commit;
  char *subject;
  VcVerdict verdict; /* in a history: from this commit on */
} VcCitation;

/* Lines that a step and upstream changed in different ways. */
typedef struct
{
  char *path;
  guint line; /* in upstream's file */
  GStrv base, step, upstream;
} VcClash;

typedef struct
{
  char *source;     /* NULL without a recipe */
  char *dependency; /* NULL for a source's own step */
  char *against;
  char *step;
  char *options; /* the settings that give this verdict, unless the defaults do; else NULL */
  VcVerdict verdict;
  char *file; /* an absolute path: the patch, or else the recipe */
  guint line;
  char *message;      /* how the verdict came about, in one or more lines; may be NULL */
  GPtrArray *files;   /* the paths that fail, or else those that the step touches */
  GPtrArray *clashes; /* VcClashes */
  GPtrArray *history; /* VcCitations */
  GPtrArray *needs;   /* VcCitations */
} VcStepResult;

VcStepResult *vc_step_result_new (void);
void vc_step_result_free (VcStepResult *result);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcStepResult, vc_step_result_free)

/* How many of @results have one of @verdicts. */
guint vc_results_count (const GPtrArray *results, VcVerdicts verdicts);

/* Adds @path to the files, unless it is the last one there. */
void vc_step_result_add_file (VcStepResult *result, const char *path);
void vc_step_result_add_clashes (VcStepResult *result, const VcConflict *conflict);
void vc_citations_add (GPtrArray *citations, const char *commit, const char *subject,
                       VcVerdict verdict);
