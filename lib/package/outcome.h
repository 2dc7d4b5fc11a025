/* What became of one step on one tree. Every command works from this. */
#pragma once

#include "merge/merge.h"

typedef struct
{
  VcVerdict verdict;
  /* VcChanges to the tree. For a step that fails, its proposal, or else those that a merge made
   * without a conflict. */
  GPtrArray *changes;
  gboolean kept;     /* later steps run on top of @changes */
  gboolean complete; /* @changes are all that is left to do, so no person is needed */

  gboolean is_fixed; /* the commit that its `fixed_by` names is there */

  VcMerge *merge;   /* with its conflicts; NULL if the step had no base to merge from */
  GError *problem;  /* why the step does not apply as it is written, or NULL */
  char *message;    /* how the verdict came about, for a report; may be NULL */
  GPtrArray *files; /* the paths that fail, or else those that the step touches */
  char *renamed;    /* where the file that it edits has gone, or NULL */
  GPtrArray *needs; /* for a backport that conflicts: the earlier VcCommits that it needs */
} VcOutcome;

VcOutcome *vc_outcome_new (void);
VcOutcome *vc_outcome_ref (VcOutcome *outcome);
void vc_outcome_unref (VcOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcOutcome, vc_outcome_unref)

/* Trades the contents of the two. */
void vc_outcome_swap (VcOutcome *a, VcOutcome *b);

/* Gives it a verdict, and takes over @message, which may be NULL. */
void vc_outcome_set (VcOutcome *outcome, VcVerdict verdict, char *message);

/* Takes a reference to @changes. */
void vc_outcome_set_changes (VcOutcome *outcome, GPtrArray *changes);

/* Takes its verdict, changes and files from its merge. */
void vc_outcome_follow_merge (VcOutcome *outcome);

/* The VcMergedFiles that need a person; none unless it fails. Borrowed. */
const GPtrArray *vc_outcome_conflicts (const VcOutcome *outcome);
/* The VcDoubts about what it proposes, which may be all of its result or a part. Borrowed. */
const GPtrArray *vc_outcome_doubts (const VcOutcome *outcome);

/* Lets go of the content of its files, but for the conflicts, so that a report can keep it. */
void vc_outcome_shrink (VcOutcome *outcome);
