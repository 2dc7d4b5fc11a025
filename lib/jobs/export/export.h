/* A recipe's result for people who do not run vendorctl. */
#pragma once

#include "package/package.h"

typedef struct
{
  char *name;   /* a numbered file name of plain ASCII, such as 0001-quiet-logs.patch */
  GBytes *text; /* for strip level 1 */
} VcExportPatch;

/* VcExportPatches that lead from the pin of the source @package, less its top folder, to what
 * `apply` gives: a mail for `include` and `exclude`, and one for each commit of package/commits.h.
 * Fails with VC_ERROR_REFUSED, naming the step, on what @applier cannot do. */
GPtrArray *vc_export_patches (VcPackage *package, VcApplier applier, GError **error);

/* The kinds of export. Each puts its files in @files, which starts empty and becomes the folder. */
gboolean vc_export_series (const VcContext *context, const VcRecipe *recipe, VcOverlay *files,
                           GError **error);
gboolean vc_export_bazel (const VcContext *context, const VcRecipe *recipe, VcOverlay *files,
                          GError **error);
gboolean vc_export_cmake (const VcContext *context, const VcRecipe *recipe, VcOverlay *files,
                          GError **error);

/* Puts @files (VcChanges that add them) in the folder @to, in place of the last export there. Any
 * other file in their way is an error; with @force it is set aside. */
gboolean vc_export_write (const VcContext *context, const GPtrArray *files, const char *to,
                          gboolean force, GError **error);

/* Fails if another source of this export lies inside @source. A build fetches each into a folder of
 * its own. */
gboolean vc_export_check_alone (const VcSource *source, GError **error);
