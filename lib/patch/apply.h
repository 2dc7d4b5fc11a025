/* Applying patches: offsets yes, fuzz when asked, all or nothing, and safe to do twice. */
#pragma once

#include "patch/patch.h"
#include "tree/overlay.h"

typedef enum
{
  VC_PATCH_CLEAN,   /* where it says */
  VC_PATCH_MOVED,   /* at other lines, or with fuzz */
  VC_PATCH_ALREADY, /* its change was there */
  VC_PATCH_FAILED,
} VcPatchFit;

/* How one hunk went, or one file's diff as a whole. */
typedef struct
{
  VcPatchFit fit;
  const VcFileDiff *file;
  const VcHunk *hunk; /* NULL for the whole file */
  char *path;         /* in the tree */
  guint patch_line;
  guint file_line; /* where it fits, or where it differs from the nearest likeness; 0 for none */
  guint fuzz;      /* that it needed */
  char *problem;   /* why it failed, or NULL */
} VcPlacement;

/* An empty list of VcPlacements. They borrow from their patch. */
GPtrArray *vc_placements_new (void);

/* Changes @overlay, or leaves it alone if the patch is there already or fails. A patch that does
 * not fit gives VC_ERROR_CONFLICT, or VC_ERROR_PARTLY if some of it is there already, or
 * VC_ERROR_REFUSED if it is unsafe. @placements, unless NULL, gains an entry for every hunk, also
 * after a failure. */
gboolean vc_patch_apply (const VcPatch *patch, const VcPatchOptions *options, VcOverlay *overlay,
                         VcPatchFit *fit, GPtrArray *placements, GError **error);

/* The same for VcPatches that may build on each other, of which the first few or all may be there
 * already. @options and @fits have one item for each. */
gboolean vc_patches_apply (const GPtrArray *patches, const VcPatchOptions *options,
                           VcOverlay *overlay, VcPatchFit *fits, GError **error);

/* Adds the caller's advice to a conflict for which the engine had none. */
void vc_patch_hint (GError **error, const char *advice);
