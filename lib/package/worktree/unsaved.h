/* Edits are saved as changes to what the recipe gives. So a job that is about to change that looks
 * for edits first. */
#pragma once

#include "package/build-files.h"

/* Fails if a tree of @source, or a checkout of one of its dependencies, has edits that could not be
 * saved once the source has moved. @next has the source's new files, or is NULL. The trees of its
 * @heirs (paths of recipes) count too. It looks in the recipe's project and near the current
 * folder, and below @output unless that is NULL. */
gboolean vc_check_all_saved (const VcContext *context, const VcSource *source, VcTree *next,
                             const GPtrArray *heirs, const char *output, GError **error);

/* The same for the checkouts of @declaration, in the home of @files and below @output. */
gboolean vc_check_declared_saved (const VcBuildFiles *files, const VcDeclaration *declaration,
                                  const char *output, GError **error);
