/* A step or a carried patch, loaded once so that it can be tried on many trees. */
#pragma once

#include "jobs/check/verdict.h"
#include "package/declared.h"
#include "package/steps/backport.h"

typedef struct
{
  const VcStepScope *scope;
  const VcStep *step; /* NULL for a patch that a build file carries */
  char *name;
  char *file;        /* where a report points, as an absolute path */
  guint line;        /* there; 0 if @file is the patch itself */
  GPtrArray *paths;  /* that it may read or write; for `delete`, patterns */
  GHashTable *named; /* the same as a set */
  VcPatch *patch;
  VcPatchOptions options;
  VcBackport *backport;
} VcCandidate;

VcCandidate *vc_candidate_of_step (const VcStepScope *scope, const VcStep *step, GError **error);

/* @declarer holds the build files. Reports point at @file and @line. */
VcCandidate *vc_candidate_of_carried (const VcStepScope *scope, const VcCarriedPatch *carried,
                                      VcTree *declarer, const char *file, guint line,
                                      GError **error);
void vc_candidate_free (VcCandidate *candidate);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCandidate, vc_candidate_free)

/* Is it neither a patch nor a backport? */
gboolean vc_candidate_is_edit (const VcCandidate *candidate);

gboolean vc_candidate_touches (const VcCandidate *candidate, const char *path);

/* Do they have a file in common? */
gboolean vc_candidates_overlap (const VcCandidate *a, const VcCandidate *b);

/* On conflict markers. */
#define VC_LABEL_UPSTREAM "upstream"
#define VC_LABEL_STEP "our change"

/* How a candidate went on one tree. */
typedef struct
{
  VcStepResult *result;
  VcOverlay *overlay;    /* on that tree: what it changed; after a merge, what did not conflict */
  VcMerge *merge;        /* if it was merged */
  GPtrArray *placements; /* of a patch */
  GError *invalid; /* why an edit could not be run: its file or the step itself is malformed */
  char *renamed;   /* where the file that it edits has gone, if it followed it */
} VcAttempt;

/* Tries @candidate as `apply` would. A step that does not fit is no error. */
VcAttempt *vc_candidate_try (const VcCandidate *candidate, VcTree *tree, GError **error);
void vc_attempt_free (VcAttempt *attempt);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcAttempt, vc_attempt_free)

/* Would `apply` get past it? Only for an attempt that is fresh from vc_candidate_try. */
gboolean vc_attempt_fits (const VcAttempt *attempt);

/* Gives @attempt the `merge` and `overlay` of @changes, made to @base, merged into @tree. */
gboolean vc_attempt_merge (VcAttempt *attempt, VcTree *base, const GPtrArray *changes, VcTree *tree,
                           GError **error);

/* Gives @attempt a new verdict. It takes over @message, which may be NULL. */
void vc_attempt_overrule (VcAttempt *attempt, const VcCandidate *candidate, VcVerdict verdict,
                          char *message);

/* The same for a failing verdict that its merge explains. */
void vc_attempt_explain_conflicts (VcAttempt *attempt, const VcCandidate *candidate,
                                   VcVerdict verdict);

/* Did @attempt of @candidate on @tree fail for want of text that @earlier would have put there? */
gboolean vc_attempt_misses_text_of (const VcAttempt *attempt, const VcCandidate *candidate,
                                    const VcCandidate *earlier, VcTree *tree, gboolean *answer,
                                    GError **error);
