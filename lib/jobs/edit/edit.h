/* `edit`: a dependency's files in a worktree of their own, for a person to edit. */
#pragma once

#include "package/package.h"

/* Checks out the dependency @name of whichever source declares it, and gives the folder. Edits in a
 * checkout that is there stay, unless @force. */
char *vc_edit (const VcContext *context, const VcRecipe *recipe, const char *name,
               const char *output, gboolean force, GError **error);

/* The package for the dependency @name, as the steps of @source leave it. */
VcPackage *vc_find_dependency (VcPackage *source, const char *name, GError **error);
