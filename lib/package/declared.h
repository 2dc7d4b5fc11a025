/* The files that a declaration names: its download, its patches, and what the build adds.
 * @declarer is the tree whose build files hold the declaration. */
#pragma once

#include "deps/upstream.h"

/* This run's fetcher and registries. With @recursive, downloads are fetched to read what they
 * declare. */
VcDepsOptions vc_declared_options (const VcContext *context, gboolean recursive);

/* vc_deps_find with those. */
VcDeps *vc_declared_find (const VcContext *context, VcTree *tree, gboolean recursive,
                          GError **error);

/* Opens its pin under @name. @upstream, unless NULL, holds an upstream that takes the place of the
 * one that its URLs suggest. */
VcPin *vc_declared_open (const VcContext *context, const VcDeclaration *declaration,
                         VcTree *declarer, const char *name, const VcPin *upstream, GError **error);

/* The download of an archive or a file; NULL for git, and for one that is bundled. */
VcDownload *vc_declared_download (const VcDeclaration *declaration);

/* Adds the VcDownloads of its remote patches and added files to @downloads. */
void vc_declared_extra_downloads (const VcDeclaration *declaration, GPtrArray *downloads);

/* The label of one of its patches that is in a repository that cannot be read; else NULL. */
const char *vc_declared_lost_patch (const VcDeclaration *declaration);

/* For a patch in another download, this fetches that one and applies its patches first. */
GBytes *vc_carried_read (const VcContext *context, const VcCarriedPatch *patch, VcTree *declarer,
                         GError **error);

VcFile *vc_added_read (const VcContext *context, const VcAddedFile *added, VcTree *declarer,
                       GError **error);

/* Fails if the build changes it in a way that is not understood, so that it may lack patches. */
gboolean vc_declared_check_understood (const VcDeclaration *declaration, GError **error);

/* Downloads @moved, which has the URLs of another version of @declaration, and fills in all that
 * the build file must say about it. @old is the declaration's pin, opened. */
gboolean vc_declared_complete (const VcPin *old, const VcDeclaration *declaration, VcPin *moved,
                               GError **error);

/* Says what may keep a new patch of @declaration from having its effect. */
void vc_declared_notice_patched (VcProgress *progress, const VcDeclaration *declaration);

/* The build files of a recipe's source can name any local file too. Fails for one outside the
 * project, unless it is an archive whose hash they know. A checkout is not held to this: it is code
 * that its user runs anyway. */
gboolean vc_declared_check_readable (const VcContext *context, const VcDeclaration *declaration,
                                     GError **error);
