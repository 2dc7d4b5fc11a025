/* The inside of a VcWork, for `apply` and `status`. Members are worked out when first needed. */
#pragma once

#include "package/worktree/destination.h"
#include "package/worktree/records.h"
#include "package/worktree/work.h"

struct VcWork
{
  const VcContext *context;
  const VcSource *source;
  VcPackage *package; /* of @source */
  VcDestination *place;
  VcTurn *turn;
  VcStamp *wanted; /* what the recipe asks for */
  VcPin *pin;      /* the package's; NULL if the tree was made from something that is not at hand */
  VcStart starts;  /* what the steps may find there */

  VcManifest *origin_files; /* before the steps */
  VcTree *origin;
  VcOverlay *result;
  GPtrArray *changes; /* of the result */
  VcManifest *result_files;

  VcManifest *made; /* the files as the stamp says; NULL if they cannot be named */
  VcScan disk;
};

/* Takes over @place. With @as_made, a tree that was made with --source or --in-place counts as what
 * was asked for, unless the call names another --source. */
VcWork *vc_work_new (const VcContext *context, const VcSource *source, VcDestination *place,
                     gboolean as_made, GError **error);

/* Sets the result and its files by running the steps on @origin, whose files are @origin_files. */
gboolean vc_work_build_on (VcWork *work, VcTree *origin, GError **error);

/* The same on vc_work_origin, unless that is done. */
gboolean vc_work_build (VcWork *work, GError **error);

/* Sets @disk and @made. It also looks for the result's files, if they are known. */
gboolean vc_work_scan (VcWork *work, gboolean hash_all, GError **error);

/* Saves the index for a tree that is, or is about to be, @stamp's with @files. They keep how they
 * were seen by the scan or, for a new folder, by the writer. */
void vc_work_save_index (const VcWork *work, const VcStamp *stamp, VcManifest *files,
                         gboolean same_folders);

typedef enum
{
  VC_DRIFT_NONE,
  VC_DRIFT_EDITED,
  VC_DRIFT_ADDED,
  VC_DRIFT_MISSING,
} VcDrift;

/* How a path's entry on disk differs from the one that it should have. */
VcDrift vc_work_drift (const VcWork *work, const char *path, const VcEntry *wanted,
                       const VcEntry *disk);
