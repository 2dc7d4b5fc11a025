/* What a source's tree lacks of its pin: by its `include` and `exclude` patterns, and by what no
 * tree holds. Both calls are cheap while the pin's tree still has its listing, so make them after
 * it is written out and before vc_pin_forget_files. */
#pragma once

#include "package/package.h"
#include "tree/manifest.h"

/* Collects an error for each pattern of @source that matches nothing in @version, which is its pin
 * or a target. For a target that is a VC_ERROR_CONFLICT. The cache remembers a pin that passed.
 *
 * A stand-in, a folder, or the commit behind an archive may lack files that the download has. For
 * those it gives notices instead. */
gboolean vc_package_check_patterns (const VcPackage *source, const VcPin *version, GError **error);

/* Gives a notice of the submodules and `.git` folders that the pin has and the tree lacks, unless
 * the recipe asks for that. */
gboolean vc_package_notice_left_out (const VcPackage *source, GError **error);

/* Gives a notice of the symlinks whose targets `strip_prefix` has cut off. @tree is the source's
 * result, and has @files. */
void vc_package_notice_cut_links (const VcPackage *source, const VcManifest *files, VcTree *tree);
