/* Checks and notices about files that a pin has and its source's tree does not. `include` and
 * `exclude` leave some out, and no tree holds `.git` folders or submodules that were not fetched.
 *
 * The first two calls need the pin's list of files. They are cheap after the tree is written out
 * and before vc_pin_forget_files. */
#pragma once

#include "package/package.h"
#include "tree/manifest.h"

/* Adds an error for each pattern of @source that matches nothing in @version, which is its pin or a
 * target. For a target, the code is VC_ERROR_CONFLICT. The cache remembers a pin that has passed.
 *
 * If @version is not the real download, the pattern may be right after all, so there is only a
 * notice. That holds for a stand-in, a folder, and the commit behind an archive. */
gboolean vc_package_check_patterns (const VcPackage *source, const VcPin *version, GError **error);

/* Gives a notice of the submodules and `.git` folders that the pin has and the tree lacks, unless
 * the recipe asks for that. */
gboolean vc_package_notice_left_out (const VcPackage *source, GError **error);

/* Gives a notice of symlinks that point to files which `strip_prefix` has cut off. @tree is the
 * source's result, and @files is its list of files. */
void vc_package_notice_cut_links (const VcPackage *source, const VcManifest *files, VcTree *tree);
