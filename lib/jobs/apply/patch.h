/* `patch`: the patch engine alone, on any folder. */
#pragma once

#include "patch/apply.h"

typedef struct
{
  GPtrArray *patches; /* VcPatches */
  VcVerdict *fits;    /* one for each */
  GPtrArray *changes; /* VcChanges */
} VcPatched;

/* Applies the patches in @files ("-" is standard input) to @folder, all or none. With @dry_run
 * nothing is written. */
VcPatched *vc_patch_folder (const char *folder, char *const *files, const VcPatchOptions *options,
                            gboolean dry_run, GError **error);
void vc_patched_free (VcPatched *patched);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcPatched, vc_patched_free)
