/* `edit`: a dependency's files in a worktree of their own, for a person to edit. */
#pragma once

#include "jobs/apply/apply.h"
#include "package/build-files.h"

/* Checks out the dependency @name of a checkout, or of whichever source declares it, and gives the
 * folder. Of @options, `output`, `force` and `git` count. Edits in a checkout that is there stay,
 * unless it says `force`. */
char *vc_edit (const VcContext *context, const VcOperand *operand, const char *name,
               const VcApplyOptions *options, GError **error);

/* The package for the dependency @name, as the steps of @source leave it. */
VcPackage *vc_find_dependency (VcPackage *source, const char *name, GError **error);

/* The same for the one among @sources (VcPackages) that declares it. */
VcPackage *vc_find_dependency_among (const GPtrArray *sources, const char *name, GError **error);
