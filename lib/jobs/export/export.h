/* A recipe's result for people who do not run vendorctl. */
#pragma once

#include "package/package.h"

typedef struct
{
  char *name;   /* a numbered file name of plain ASCII, such as 0001-quiet-logs.patch */
  GBytes *text; /* for strip level 1 */
} VcExportPatch;

/* The VcExportPatches that turn the pin of the source @package, without its top folder, into what
 * `apply` gives. The first deletes what `include` and `exclude` leave out. Then there is one for
 * each commit of package/commits.h.
 *
 * Fails with VC_ERROR_REFUSED, naming the step, if @applier cannot make one of the changes. */
GPtrArray *vc_export_patches (VcPackage *package, VcApplier applier, GError **error);

/* The kinds of export. Each puts its files in @files, which starts empty and becomes the folder. */
gboolean vc_export_series (const VcContext *context, const VcRecipe *recipe, VcOverlay *files,
                           GError **error);
gboolean vc_export_bazel (const VcContext *context, const VcRecipe *recipe, VcOverlay *files,
                          GError **error);
gboolean vc_export_cmake (const VcContext *context, const VcRecipe *recipe, VcOverlay *files,
                          GError **error);

/* Writes @files (VcChanges) to the folder @to, and removes those of the last export there. Any
 * other file in their way is an error, or is set aside with @force. */
gboolean vc_export_write (const VcContext *context, const GPtrArray *files, const char *to,
                          gboolean force, GError **error);

/* Fails if another source of this export lies inside @source. Bazel and CMake fetch each source
 * into a folder of its own, and cannot nest them. */
gboolean vc_export_check_alone (const VcSource *source, GError **error);
