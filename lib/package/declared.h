/* The files behind a declaration: fetched, then changed as the build would change them.
 * @declarer is the tree whose build files hold the declaration. */
#pragma once

#include "deps/upstream.h"
#include "package/steps/step.h"
#include "patch/apply.h"

/* This run's fetcher and registries. With @recursive, downloads are fetched to read what they
 * declare. */
VcDepsOptions vc_declared_options (const VcContext *context, gboolean recursive);

/* vc_deps_find with those. */
VcDeps *vc_declared_find (const VcContext *context, VcTree *tree, gboolean recursive,
                          GError **error);

/* The download of an archive or a file; NULL for git, and for one that is bundled. */
VcDownload *vc_declared_download (const VcDeclaration *declaration);

/* Adds the VcDownloads of its remote patches and added files to @downloads. */
void vc_declared_extra_downloads (const VcDeclaration *declaration, GPtrArray *downloads);

/* As it is downloaded. A git one comes from --upstream, if that has the declaration's name. */
VcTree *vc_declared_origin (const VcContext *context, const VcDeclaration *declaration,
                            VcTree *declarer, GError **error);

/* A carried patch, and the @options that its applier uses. An empty one has no files. */
VcPatch *vc_carried_patch (const VcContext *context, const VcCarriedPatch *patch, VcTree *declarer,
                           VcPatchOptions *options, GError **error);

/* Applies a carried patch by the rules of its applier. See vc_patch_apply. */
gboolean vc_carried_apply (const VcContext *context, const VcCarriedPatch *patch, VcTree *declarer,
                           VcOverlay *overlay, VcPatchFit *fit, GError **error);

/* Puts in the added files that come before the patches (@early), or after them. */
gboolean vc_declared_add_files (const VcContext *context, const VcDeclaration *declaration,
                                VcTree *declarer, gboolean early, VcOverlay *overlay,
                                GError **error);

/* Tells @origin which of its files the carried patches and added files touch. */
void vc_declared_want (const VcContext *context, const VcDeclaration *declaration, VcTree *declarer,
                       VcTree *origin);

/* @origin with the carried patches: what one more patch would be applied to. */
VcOverlay *vc_declared_patched (const VcContext *context, const VcDeclaration *declaration,
                                VcTree *declarer, VcTree *origin, GError **error);

/* What the build sees: the origin, the patches and the added files. */
VcTree *vc_declared_tree (const VcContext *context, const VcDeclaration *declaration,
                          VcTree *declarer, GError **error);

/* Puts all of @files into @folder of @overlay. */
gboolean vc_declared_copy (VcTree *files, const char *folder, VcOverlay *overlay, GError **error);
