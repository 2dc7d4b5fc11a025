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

/* The rest is about whole calls. New @lines are CMake code, indented by two spaces a level and with
 * no final line end. They are given the file's own indentation. */

/* Above @call, and above the comment that goes with it. */
void vc_cmake_insert_above (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call,
                            const char *lines);
void vc_cmake_insert_below (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *call,
                            const char *lines);

/* Removes the calls from @first to @last with their lines. With @comment, the comment lines right
 * above them go too. */
void vc_cmake_remove_calls (VcEdits *edits, const VcCmakeFile *file, const VcCmakeCall *first,
                            const VcCmakeCall *last, gboolean comment);

/* The comment that ends the line of @offset, from its `#` on. Empty if there is none. */
VcSpan vc_cmake_comment_after (const VcCmakeFile *file, gsize offset);

/* The comment that has the line above that of @offset to itself. Empty if there is none. */
VcSpan vc_cmake_comment_above (const VcCmakeFile *file, gsize offset);
