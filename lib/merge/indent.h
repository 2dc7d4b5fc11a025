/* How lines are indented, and how a merge follows a change to that. Only files in merge/ include
 * this. */
#pragma once

#include "merge/rules.h"

/* The line at @index without the white space at its ends, as a new string. */
char *vc_line_trimmed (const VcLines *lines, gsize index);
gboolean vc_line_is_blank (const VcLines *lines, gsize index);
gint64 vc_line_column (const VcLines *lines, gsize index);

/* The least column of the lines in @range that are not blank. */
gint64 vc_lines_least_column (const VcLines *lines, VcLineRange range);

/* The step's lines in @region, indented as upstream has now indented the lines around them. NULL if
 * it has not. */
GBytes *vc_region_indented (const VcMerging *merging, const VcRegion *region);

/* The lines in @range, moved sideways as far as the line @old of @before was to become the line
 * @new of @after. */
GBytes *vc_lines_indented_like (const VcLines *lines, VcLineRange range, const VcLines *before,
                                gsize old, const VcLines *after, gsize new);

/* Is it one line, whose indentation the step changes? */
gboolean vc_region_shifts (const VcMerging *merging, const VcRegion *region);

/* Upstream's lines at @index, if they lie in a block that the step indents, indented with it. */
GBytes *vc_region_shifted_along (const VcMerging *merging, guint index);
