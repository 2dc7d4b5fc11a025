/* One try of one patch: what apply.c and the apply-*.c files share. */
#pragma once

#include "patch/appliers.h"
#include "patch/apply.h"

/* How one hunk went, or one file's diff as a whole. */
typedef struct
{
  VcVerdict fit;
  const VcFileDiff *file;
  const VcHunk *hunk; /* NULL for the whole file */
  char *path;         /* in the tree */
  guint patch_line;
  char *problem; /* why it failed, or NULL */
} VcPlacement;

/* An empty list of VcPlacements. They borrow from their patch. */
GPtrArray *vc_placements_new (void);

typedef struct
{
  const VcPatch *patch;
  const VcPatchOptions *options;
  const VcApplierRules *rules;
  /* This try applies the patch in reverse, to learn whether it is there already. Every part must be
   * found in its patched form, and the try stops at the first that is not. */
  gboolean undo;
  VcSide from;        /* the side that is replaced */
  VcOverlay *overlay; /* the try's own */
  GPtrArray *placements;

  /* how many parts have each fit; those that prove nothing are left out */
  guint tally[VC_VERDICT_COUNT];
  guint doubtful;   /* of those, how many a patched tree could show as well */
  guint guessed;    /* of those, hunks with no context that were found elsewhere */
  guint traded;     /* of those, renames with no hunks whose new name is taken */
  guint missing;    /* diffs whose file is not there */
  gboolean layered; /* a diff may build on an earlier one */
  gboolean unsafe;
} VcPatchRun;

/* Records how a part went. The caller keeps the tally. */
VcPlacement *vc_run_note (VcPatchRun *run, const VcFileDiff *file, const VcHunk *hunk,
                          const char *path, VcVerdict fit);

/* Records and counts a failure. */
VcPlacement *vc_run_fail (VcPatchRun *run, const VcFileDiff *file, const VcHunk *hunk,
                          const char *path, const char *format, ...) G_GNUC_PRINTF (5, 6);

/* Has an undo met a part that is not there? */
gboolean vc_run_is_over (const VcPatchRun *run);

/* The paths that @diff reads and writes. FALSE, with a failure noted, if it has none that may be
 * touched. */
gboolean vc_run_paths (VcPatchRun *run, const VcFileDiff *diff, char **source, char **target);

/* For a diff whose old and new names differ although it is no rename: decides which file is meant,
 * and sets both paths to that. */
gboolean vc_run_choose (VcPatchRun *run, const VcFileDiff *diff, char **source, char **target,
                        GError **error);

/* Tries every diff. An error means that the tree could not be read; a diff that does not fit is
 * only recorded. */
gboolean vc_run_files (VcPatchRun *run, GError **error);

/* Returns @data with those hunks of @file applied that fit. */
GBytes *vc_run_hunks (VcPatchRun *run, const VcFileDiff *file, const char *path, GBytes *data);
