/* The rules behind the verdicts. A judge takes the candidates of a trial through one target. */
#pragma once

#include "jobs/check/trial.h"

/* A patch that no longer shows is looked for under this many later ones that touch its files. */
#define VC_MAX_STACKED_PATCHES 32

/* For `fixed_by: {in: NAME}`: the target at which NAME stands. Borrowed. */
typedef struct
{
  const VcTarget *(*find) (const char *name, gpointer data, GError **error);
  gpointer data;
} VcOthers;

typedef struct
{
  VcTrial *trial;
  const VcTarget *target;
  const VcOthers *others;
  VcOverlay *overlay; /* the target, with the candidates that applied so far */

  GHashTable *failed; /* the VcCandidates that failed */
  GQueue passed;      /* the others, until they have been run on @spared */
  VcOverlay *spared;  /* the pin without those that failed */
} VcJudge;

VcJudge *vc_judge_new (VcTrial *trial, const VcTarget *target, const VcOthers *others);
void vc_judge_free (VcJudge *judge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcJudge, vc_judge_free)

/* The verdict on the candidate at @index. Indexes must rise, with vc_judge_settle after each. */
VcAttempt *vc_judge_candidate (VcJudge *judge, guint index, GError **error);

/* Goes on past the candidate at @index: with the changes of @attempt if its verdict is one that
 * applies, and else without. */
void vc_judge_settle (VcJudge *judge, guint index, const VcAttempt *attempt);

/* Merges what the candidate at @index does to the pin into @attempt, whatever its kind. If the
 * candidate does not apply to the pin, @attempt gets no merge. */
gboolean vc_judge_merge (VcJudge *judge, guint index, VcAttempt *attempt, GError **error);

/* Adds the commits that the candidate at @index needs to @attempt, if it is a backport that
 * conflicts.
 */
gboolean vc_judge_find_needs (VcJudge *judge, guint index, VcAttempt *attempt, GError **error);
