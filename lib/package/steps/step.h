/* A step reads an overlay and writes to it. Every command runs steps through this one door. */
#pragma once

#include "pin/context.h"
#include "recipe/recipe.h"
#include "tree/overlay.h"

/* Whose steps these are. */
typedef struct
{
  const VcContext *context;
  const char *name;         /* of the source or dependency, as --upstream names it */
  const char *upstream_git; /* NULL if unknown; --upstream comes first */
  const char *upstream_ref; /* the pin there, or NULL */
  gboolean proven;          /* the step matches the pin, so what it removes may be gone already */
} VcStepScope;

VcStepScope vc_step_scope (const VcContext *context, const VcSource *source);

/* How a step went, when it did not fail. */
typedef enum
{
  VC_FIT_CLEAN,   /* where it says */
  VC_FIT_MOVED,   /* at other lines, or with fuzz */
  VC_FIT_MERGED,  /* by a three-way merge, or after a rename */
  VC_FIT_ALREADY, /* its change was there, and nothing was written */
} VcFit;

/* All or nothing. A step that does not fit gives VC_ERROR_CONFLICT or VC_ERROR_PARTLY; any other
 * error says nothing about the fit. */
gboolean vc_step_run (const VcStepScope *scope, const VcStep *step, VcOverlay *overlay, VcFit *fit,
                      GError **error);

/* Adds the paths (for `delete`, patterns) that @step may read or write to @paths, as new strings.
 */
gboolean vc_step_paths (const VcStepScope *scope, const VcStep *step, GPtrArray *paths,
                        GError **error);

/* The content of a patch or copy step's file, local or fetched. */
GBytes *vc_step_input (const VcContext *context, const VcStep *step, GError **error);

/* The download of a step whose file is remote; else NULL. */
VcDownload *vc_step_download (const VcStep *step);

/* Adds all that decides the step's result to @hasher, and nothing about this machine. */
gboolean vc_step_hash (const VcStep *step, VcHasher *hasher, GError **error);

/* Tells @tree which files @steps will read. It goes on after a failure, and names them all. */
gboolean vc_steps_want (const VcStepScope *scope, const GPtrArray *steps, VcTree *tree,
                        GError **error);

/* Runs @steps in order, with a notice for each whose change is already there. */
gboolean vc_steps_run (const VcStepScope *scope, const GPtrArray *steps, VcOverlay *overlay,
                       GError **error);
