/* `rebase`: moves pins, and takes the steps along. The recipe or the build files change together
 * with the patches, and only when every step has a place on the new version. */
#pragma once

#include "jobs/check/row.h"
#include "package/build-files.h"
#include "store/batch.h"

typedef enum
{
  VC_REBASE_KEPT,
  VC_REBASE_REFRESHED, /* it is a new or rewritten patch now */
  VC_REBASE_FOLLOWED,  /* it edits its file under the new name */
  VC_REBASE_DROPPED,
  VC_REBASE_SKIPPED, /* a person has left it out */
  VC_REBASE_STOPPED, /* it waits for a person */
} VcRebaseAction;

const char *vc_rebase_action_name (VcRebaseAction action);

typedef struct
{
  VcRow *row;
  VcRebaseAction action;
  char *patch;        /* the path of a refreshed one */
  gboolean is_shared; /* it was dropped or skipped, but another download still has its file */
} VcRebasedStep;

typedef struct
{
  char *path;
  GBytes *text;
} VcShownPatch;

/* What rules propose for the step that has stopped. At a conflict, it is all but the clashes. */
typedef struct
{
  char *folder;     /* that has its files at their paths in the tree */
  GPtrArray *files; /* the paths of those */
  VcShownPatch old, proposed;
} VcProposal;

void vc_proposal_free (VcProposal *proposal);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcProposal, vc_proposal_free)

typedef struct
{
  char *name;
  char *from; /* its old version, ref or commit; or NULL */
  char *to;
} VcMovedPin;

typedef struct
{
  gboolean finished;
  GPtrArray *pins;       /* VcMovedPins */
  char *recipe;          /* the path that is written; NULL for a checkout */
  GPtrArray *steps;      /* VcRebasedSteps, up to the one that it stopped at */
  GPtrArray *unresolved; /* paths of files with conflict markers */
  VcProposal *proposal;  /* or NULL */

  /* Once it has finished. */
  GPtrArray *files;         /* the paths that it has changed */
  const char *stale_lock;   /* a lock file that is now out of date, or NULL */
  const char *lock_command; /* that refreshes it */
} VcRebase;

VcRebase *vc_rebase_ref (VcRebase *rebase);
void vc_rebase_unref (VcRebase *rebase);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRebase, vc_rebase_unref)

/* How a rebase gets past the step at which it has stopped. */
typedef enum
{
  VC_RESUME_NONE,     /* it has not stopped: this starts one */
  VC_RESUME_CONTINUE, /* with the files as they are now */
  VC_RESUME_SKIP,     /* without the step */
  VC_RESUME_KEEP,     /* with the step, but without what is proposed for it */
} VcResume;

typedef struct
{
  char *const *to;    /* "[NAME=]TARGET"s */
  const char *as;     /* where to write a new recipe, so that the old files stay; or NULL */
  const char *output; /* another folder whose trees may have unsaved edits, or NULL */
  VcResume resume;
  gboolean accepts;       /* takes every proposal without stopping */
  gboolean keeps_commits; /* see package/owner.h */
  gboolean adds_version;  /* the same */
  gboolean is_alone;      /* no person is there to ask, so a stop leaves nothing to go on from */
  gboolean dry_run;       /* it does all but write; only with @is_alone */

  VcBatchGuard guard; /* may be NULL */
  /* Gives the result to the user. A later run acts on a stop only if this has succeeded. */
  gboolean (*show) (VcRebase *rebase, gpointer data, GError **error);
  gpointer data; /* for those two */
} VcRebaseOptions;

/* A rebase that continues adds its --source and --upstream flags to @context; `to` and `as` must
 * then be NULL, or repeat it. It refuses while a tree that moves has unsaved edits. Gives FALSE
 * with no error when it stops for a person. */
gboolean vc_rebase (const VcContext *context, const VcOperand *operand,
                    const VcRebaseOptions *options, GError **error);

/* Forgets the rebase of @operand that has stopped. */
gboolean vc_rebase_abort (const VcContext *context, const VcOperand *operand, GError **error);

/* Fails if a rebase of @operand has stopped, and waits. */
gboolean vc_rebase_check_idle (const VcOperand *operand, GError **error);
