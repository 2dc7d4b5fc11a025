/* What upstream's history says about a change: did it land, and was it kept? */
#pragma once

#include "merge/merge.h"
#include "pin/upstream.h"

/* A change to look for. It is found by ancestry, by patch id, or by a "cherry picked from" line. */
typedef struct
{
  VcHistory history;
  const GPtrArray *changes; /* VcChanges */
  const VcCommitId *commit; /* that made them, or NULL */
  /* Where to start if the repository lacks @commit, or there is none. NULL for all of history. */
  const VcCommitId *since;
} VcSoughtChange;

/* Did @change land before @target, and stay? @merge, which may be NULL, is its merge into @target.
 * A commit may have undone the change as a part of other work, so the history of the files that
 * conflict there is searched too. */
gboolean vc_change_landed (const VcSoughtChange *change, const VcMerge *merge,
                           const VcCommitId *target, gboolean *answer, GError **error);
