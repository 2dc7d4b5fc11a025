/* An extract is what the cache keeps of a pinned archive that was read without being unpacked: its
 * listing, and the files that were asked for. So the next `check` hashes it, but inflates nothing.
 */
#pragma once

#include "archive/read.h"
#include "store/cache.h"

#define VC_MAX_EXTRACT_BYTES (16 << 20)

typedef struct
{
  VcManifest *listing; /* only its paths count */
  GStrv empty, git;    /* the hollows of those kinds */
  GHashTable *files;   /* path to VcFile */
} VcExtract;

/* NULL if there is none. The archive's own hash is not looked at. */
VcExtract *vc_extract_load (VcCache *cache, const VcArchiveFile *archive);
void vc_extract_free (VcExtract *extract);

/* Adds new strings to @paths. */
void vc_extract_list_hollows (const VcExtract *extract, VcHollow kind, GPtrArray *paths);

/* @archive has had a pass. @files maps paths to VcFiles; if they are too large, nothing is kept. */
void vc_extract_save (VcCache *cache, const VcArchiveFile *archive, GHashTable *files);
