/* Fetching side by side what moving several pins will need, so that the moves need not wait for one
 * request after another. */
#pragma once

#include "pin/pin.h"

typedef struct
{
  const VcPin *pin; /* open, and its releases have been listed */
  const char *tag;  /* of the release that it is likely to move to */
  gboolean has_steps;
  gboolean keeps_commit; /* an archive of a commit is to go on naming a commit */
} VcLikelyMove;

/* @moves holds VcLikelyMoves. A failure is left for the move itself to report. */
void vc_fetch_ahead (const VcContext *context, const GArray *moves);
