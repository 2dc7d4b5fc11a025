/* The parts of one entry under `dependencies:`. Each works on the entry at hand. */
#pragma once

#include "package/declared.h"
#include "package/dependencies.h"

/* The entry's declaration at @index, which lasts until the next edit. */
const VcDeclaration *vc_entry_declaration (const VcDependencies *dependencies, guint index);

/* The source's tree, as it is now. */
VcTree *vc_entry_declarer (const VcDependencies *dependencies);

/* Says "file:line: name: ...": a notice at once, and anything else once all has worked. */
void vc_entry_say (const VcDependencies *dependencies, const VcDeclaration *declaration,
                   VcSay level, const char *format, ...) G_GNUC_PRINTF (4, 5);

/* The package for the entry's declaration at @index. */
VcPackage *vc_entry_package (const VcDependencies *dependencies, guint index, GError **error);

/* dependency-stray.c: fails if a patch that no download was seen to get may be one for the
 * declaration at @index. */
gboolean vc_entry_check_strays (const VcDependencies *dependencies, guint index, GError **error);

/* dependency-pin.c: carries out `drop_patches` and `pin`. */
gboolean vc_entry_repin (const VcDependencies *dependencies, GError **error);

/* dependency-patch.c: writes the changes of @series as a patch, and wires that into the declaration
 * at @index. */
gboolean vc_entry_add_patch (const VcDependencies *dependencies, guint index,
                             const VcSeries *series, GError **error);

/* dependency-vendor.c: fails if the declarations cannot be vendored as the one @package. */
gboolean vc_entry_check_vendorable (const VcDependencies *dependencies, const VcPackage *package,
                                    GError **error);

/* dependency-vendor.c: puts the result of @series in the tree, and points the declarations at it.
 */
gboolean vc_entry_vendor (const VcDependencies *dependencies, const VcSeries *series,
                          GError **error);
