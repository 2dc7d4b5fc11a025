/* `edit`: a dependency's files in a worktree of their own, for a person to edit. */
#pragma once

#include "jobs/apply/apply.h"
#include "package/build-files.h"

/* Puts the files of the dependency @name in a folder, and returns its path. The dependency is
 * declared by a project's build files, or by one of a recipe's sources. If the folder is there
 * already, its edits stay unless `force` is set. The only other @options that count are `output`
 * and `git`. */
char *vc_edit (const VcContext *context, const VcOperand *operand, const char *name,
               const VcApplyOptions *options, GError **error);

/* The package for the dependency @name, as the steps of @source leave it. */
VcPackage *vc_find_dependency (VcPackage *source, const char *name, GError **error);

/* The same for the one among @sources (VcPackages) that declares it. */
VcPackage *vc_find_dependency_among (const GPtrArray *sources, const char *name, GError **error);
