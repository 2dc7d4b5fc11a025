/* `update`: moves each pin to the newest release that all its steps reach with no person's help.
 * Each move is a rebase of its own, so one that fails changes nothing and stops no other. */
#pragma once

#include "jobs/check/outdated.h"
#include "jobs/rebase/rebase.h"

typedef struct
{
  char *const *only;   /* names; may be NULL */
  guint fixed_numbers; /* how many of a version's first numbers must stay as they are */
  gboolean accepts;    /* takes every proposal */
  gboolean commits;
  gboolean dry_run;

  /* Reads the recipe or the build files again, after a move has changed them. */
  gboolean (*reload) (VcOperand *operand, gpointer data, GError **error);
  gpointer data;
} VcMoveOptions;

/* What became of one pin. */
typedef struct
{
  const VcOutdated *outdated;
  const char *to;   /* the release that it has moved to; NULL if it stays */
  VcRebase *rebase; /* that moved it */
  char *commit;     /* with --commit: the id */

  /* The oldest newer release that it did not reach is held back for one of these reasons. */
  const char *held_at; /* NULL if there is none */
  VcRow *obstacle;     /* a step that needs a person */
  char *reason;        /* or anything else */
} VcMove;

typedef struct
{
  GPtrArray *outdated; /* VcOutdateds */
  GPtrArray *moves;    /* a VcMove for each of those that has a pin */
  gboolean dry_run;
  GError *failures; /* of the network or the disk, which should have worked */
} VcMoves;

VcMoves *vc_move_pins (const VcContext *context, VcOperand *operand, const VcMoveOptions *options,
                       GError **error);
void vc_moves_free (VcMoves *updates);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcMoves, vc_moves_free)
