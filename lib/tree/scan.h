/* Finds what is in a folder now, reading only what may have changed since it was last looked at. */
#pragma once

#include "tree/manifest.h"

typedef struct
{
  VcManifest *known;         /* the paths to look for, with how they were last seen */
  const VcManifest *folders; /* how folders that held nothing else were last seen; may be NULL */
  char *const *ignore;       /* other paths that match are listed as VC_MODE_OTHER, unopened */
  gboolean hash_others;      /* else other files are listed with no digest */
  guint jobs;
} VcScanOptions;

typedef struct
{
  VcManifest *files; /* everything but the stamp, the lock and the staging folder */
  VcManifest *folders;
  gboolean learned; /* the next scan could skip more than this one did */
} VcScan;

gboolean vc_scan (const char *root, const VcScanOptions *options, VcScan *scan, GError **error);
void vc_scan_clear (VcScan *scan);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcScan, vc_scan_clear)

/* Is the file at @entry's path still the one that it describes? The folder @parent holds that file,
 * and @status is how it looks now. */
gboolean vc_entry_is_at (const VcEntry *entry, int parent, const struct stat *status);
