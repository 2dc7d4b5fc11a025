/* What became of one step on one tree. Every command works from this. */
#pragma once

#include "merge/merge.h"

typedef struct
{
  VcVerdict verdict;
  /* The VcChanges to the tree. If the step fails, these are the proposed result, or else the part
   * that merged without a conflict. */
  GPtrArray *changes;
  gboolean kept;     /* later steps run on top of @changes */
  gboolean complete; /* @changes finish the step, so no person is needed */

  gboolean is_fixed; /* the tree has the commit that the step's `fixed_by` names */

  VcMerge *merge;   /* the step's merge, with any conflicts; NULL if it had no base */
  GError *problem;  /* why the step does not apply as it is written, or NULL */
  char *message;    /* how the verdict came about, for a report; may be NULL */
  GPtrArray *files; /* the paths that fail, or else those that the step touches */
  char *renamed;    /* the new name of the file that it edits, if upstream renamed that */
  GPtrArray *needs; /* for a backport that conflicts: the earlier VcCommits that it needs */
} VcOutcome;

VcOutcome *vc_outcome_new (void);
VcOutcome *vc_outcome_ref (VcOutcome *outcome);
void vc_outcome_unref (VcOutcome *outcome);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcOutcome, vc_outcome_unref)

/* Swaps the contents of the two outcomes. */
void vc_outcome_swap (VcOutcome *a, VcOutcome *b);

/* Sets the verdict, and `kept` and `complete` to match. Takes over @message, which may be NULL. */
void vc_outcome_set (VcOutcome *outcome, VcVerdict verdict, char *message);

/* Takes a reference to @changes. */
void vc_outcome_set_changes (VcOutcome *outcome, GPtrArray *changes);

/* Sets the verdict, message, changes and files of @outcome from its `merge`. */
void vc_outcome_follow_merge (VcOutcome *outcome);

/* The VcMergedFiles that need a person; none unless it fails. Borrowed. */
const GPtrArray *vc_outcome_conflicts (const VcOutcome *outcome);
/* The VcDoubts about what it proposes, which may be all of its result or a part. Borrowed. */
const GPtrArray *vc_outcome_doubts (const VcOutcome *outcome);

/* Frees the file contents that @outcome holds, except those of conflicts. A report can then keep
 * many outcomes in little memory. */
void vc_outcome_shrink (VcOutcome *outcome);
