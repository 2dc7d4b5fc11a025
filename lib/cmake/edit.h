/* Changes to a call's arguments, in the call's own layout. New arguments are CMake code. */
#pragma once

#include "cmake/syntax.h"

/* Puts the NULL-terminated @items before the argument at @index, or last if that is the call's
 * count. Where the call has an argument or a keyword to a line, so has each item. */
void vc_cmake_insert (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call, guint index,
                      const char *const *items);

/* Removes each argument for which @gone is set, and the lines that they leave empty. */
void vc_cmake_remove (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call,
                      const gboolean *gone);

/* Puts @items (at least one) in the place of the arguments from @first to @last. */
void vc_cmake_replace (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call,
                       guint first, guint last, const char *const *items);
