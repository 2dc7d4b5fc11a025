/* The files that a declaration names: its download, its patches, and what the build adds.
 * @declarer is the tree whose build files hold the declaration. */
#pragma once

#include "deps/upstream.h"

/* The options for reading build files in this run. With @recursive, each download is fetched too,
 * to read what it declares in turn. */
VcDepsOptions vc_declared_options (const VcContext *context, gboolean recursive);

/* Calls vc_deps_find with those options. */
VcDeps *vc_declared_find (const VcContext *context, VcTree *tree, gboolean recursive,
                          GError **error);

/* Opens the pin of @declaration under @name. If @upstream is not NULL, its repository and ref are
 * used in place of those that the declaration's URLs suggest. */
VcPin *vc_declared_open (const VcContext *context, const VcDeclaration *declaration,
                         VcTree *declarer, const char *name, const VcPin *upstream, GError **error);

/* The download of an archive or a file. NULL for a git commit, and for an archive that lies in the
 * declaring tree itself. */
VcDownload *vc_declared_download (const VcDeclaration *declaration);

/* Adds the VcDownloads of its remote patches and added files to @downloads. */
void vc_declared_extra_downloads (const VcDeclaration *declaration, GPtrArray *downloads);

/* If a patch of @declaration lies in a repository that cannot be read, returns that patch's label;
 * else NULL. */
const char *vc_declared_lost_patch (const VcDeclaration *declaration);

/* Reads the text of @patch. If it lies in another download, that download is fetched and patched
 * first. */
GBytes *vc_carried_read (const VcContext *context, const VcCarriedPatch *patch, VcTree *declarer,
                         GError **error);

VcFile *vc_added_read (const VcContext *context, const VcAddedFile *added, VcTree *declarer,
                       GError **error);

/* Fails if the build changes the download in a way that we do not understand, since we may then
 * have missed some of its patches. */
gboolean vc_declared_check_understood (const VcDeclaration *declaration, GError **error);

/* Fails if the patches of a module fitted its registry's MODULE.bazel @before an edit, and do not
 * @after it. */
gboolean vc_declared_check_module_file (const VcDeclaration *before, const VcDeclaration *after,
                                        GError **error);

/* Fetches the download, and fails unless its patches apply. */
gboolean vc_declared_check_patches (const VcContext *context, const VcDeclaration *declaration,
                                    VcTree *declarer, GError **error);

/* @moved has the URLs of another version of @declaration. Downloads it, and fills in the rest of
 * what the build file must say, such as the hash. @old is the declaration's pin, opened. */
gboolean vc_declared_complete (const VcPin *old, const VcDeclaration *declaration, VcPin *moved,
                               GError **error);

/* Warns of anything that could keep a new patch of @declaration from working, such as a pin that
 * can move. */
void vc_declared_notice_patched (VcProgress *progress, const VcDeclaration *declaration);

/* Fails if @declaration names a local file outside the project, unless that is an archive with a
 * hash. The build files of a recipe's source may be a stranger's, and could name any file. A
 * project's own checkout is exempt, since its user runs that code anyway. */
gboolean vc_declared_check_readable (const VcContext *context, const VcDeclaration *declaration,
                                     GError **error);
