/* The folder where a source's tree is, or will be. */
#pragma once

#include "package/worktree/stamp.h"
#include "tree/stage.h"

typedef struct
{
  char *root;
  gboolean in_place; /* so nothing is written beside it */
  gboolean exists;
  VcStamp *stamp; /* NULL if there is none, or a damaged one */
} VcDestination;

/* @source's place under @output, or with @in_place that folder itself. Refuses a path that leads
 * through a symlink below @output. */
VcDestination *vc_destination_find (const VcSource *source, const char *output, gboolean in_place,
                                    GError **error);
void vc_destination_free (VcDestination *place);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcDestination, vc_destination_free)

/* Looks again, as after waiting for the lock. */
gboolean vc_destination_refresh (VcDestination *place, GError **error);

/* Has a run that is under way, or was killed, put anything beside the tree? */
gboolean vc_destination_has_litter (const VcDestination *place);

/* The turn to change some VcDestinations. Their parent folders are made, and go again if left
 * empty. */
typedef struct VcTurn VcTurn;
VcTurn *vc_turn_take (const GPtrArray *places, VcProgress *progress, GError **error);
void vc_turn_end (VcTurn *turn);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcTurn, vc_turn_end)

/* These need the turn. The second writes @stamp to @stage as a new file called @name. */
VcStage *vc_destination_stage (const VcDestination *place, GError **error);
gboolean vc_stage_stamp (VcStage *stage, const VcStamp *stamp, const char *name, GError **error);
