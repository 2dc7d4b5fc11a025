/* Bringing one tree up to date, in two halves: all that can fail for want of an input, a fit or
 * disk space comes first, and changes no tree. */
#pragma once

#include "jobs/apply/apply.h"
#include "jobs/apply/plan.h"

typedef struct
{
  VcWorktree *worktree;
  const VcApplyOptions *options;
  gint64 time; /* for the files that are unpacked */
  VcStage *stage;
  VcPlan plan;        /* empty for a folder that does not exist yet */
  gboolean unpacked;  /* the whole result is in the stage */
  GPtrArray *notices; /* texts for when it is done, or NULL */
  char *set_aside;    /* once it has finished: where discarded files are, or NULL */
} VcRenewal;

/* Is the tree known to be up to date? Needs no turn. */
gboolean vc_renewal_check (VcRenewal *renewal, gboolean *current, GError **error);

/* Will it read the whole pin? If not, the tree and the cache are likely to have all it needs. */
gboolean vc_renewal_needs_pin (VcRenewal *renewal);

/* These need the turn, unless it is a dry run. */
gboolean vc_renewal_prepare (VcRenewal *renewal, GError **error);
gboolean vc_renewal_commit (VcRenewal *renewal, GError **error);

/* After all trees are committed. */
void vc_renewal_finish (VcRenewal *renewal);

void vc_renewal_clear (VcRenewal *renewal);
