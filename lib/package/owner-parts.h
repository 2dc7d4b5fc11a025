/* What the files of the owner share. */
#pragma once

#include "package/owner.h"

/* May lines be added to the series file that the recipe's step @node names, and be moved there? */
gboolean vc_owner_owns_series (VcOwner *owner, const VcNode *node, const char *path);

/* Takes @path for a new patch with @text, if nothing else is there. */
gboolean vc_owner_claim (VcOwner *owner, const char *path, GBytes *text);

/* owner-order.c: the path of the series file that a new last patch of the package can join, or
 * NULL. *@node becomes the step that names it. */
char *vc_owner_last_series (VcOwner *owner, const char *source, const char *dependency,
                            const VcNode **node);

/* owner-order.c: how the patches of the series step @node are applied. The result borrows. */
VcPatchOptions vc_series_step_options (const VcNode *node);

/* owner-order.c: has the series file at @series list the patch at @path after those that were
 * given before. */
void vc_owner_list_patch (VcOwner *owner, const char *series, const char *path);

/* owner-versions.c: the source @package is to move to @version. Fails if a recipe that extends this
 * one would lose a change by that, and names the steps of other sources that turn on it. */
gboolean vc_owner_check_version_users (VcOwner *owner, const VcPackage *package,
                                       const char *version, GError **error);

/* @target in at most @length bytes, for the name of a folder. In a recipe with several versions, an
 * archive goes by its version. */
char *vc_owner_name_target (const VcOwner *owner, const char *target, gsize length);
