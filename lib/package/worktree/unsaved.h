/* `save` finds edits by comparing a tree with what the recipe gives. That no longer works once the
 * pin has moved, so a job that moves one looks for unsaved edits first. */
#pragma once

#include "package/build-files.h"

/* Fails if a tree of @source, or a checkout of one of its dependencies, has edits that could not be
 * saved after the source has moved. @next has the source's new files, or is NULL. Trees of the
 * recipes at the paths in @heirs count too.
 *
 * It looks for trees in the recipe's project, below the current folder, and below @output unless
 * that is NULL. */
gboolean vc_check_all_saved (const VcContext *context, const VcSource *source, VcTree *next,
                             const GPtrArray *heirs, const char *output, GError **error);

/* The same for the checkouts of @declaration, in the home of @files and below @output. */
gboolean vc_check_declared_saved (const VcBuildFiles *files, const VcDeclaration *declaration,
                                  const char *output, GError **error);
