/* The lines of a file: comparing them with another's, and finding a run of them. Everywhere here, a
 * NULL file stands for an empty one. */
#pragma once

#include "tree/tree.h"

/* How many unchanged lines a patch usually shows on each side of a change. */
#define VC_USUAL_CONTEXT 3

/* Is @file text? A symlink or a binary file is not. */
gboolean vc_file_has_lines (const VcFile *file);

/* The line end that all lines of @file use, "\n" or "\r\n". NULL if there is no one such end. */
const char *vc_file_line_end (const VcFile *file);

/* A copy of @file with @end as the end of each line. */
VcFile *vc_file_with_line_end (const VcFile *file, const char *end);

/* Lines [start, end), counted from 0. */
typedef struct
{
  gsize start, end;
} VcLineRange;

static inline gsize
vc_range_length (VcLineRange range)
{
  return range.end - range.start;
}

typedef struct
{
  VcLineRange before, after;
} VcLineChange;

/* The hunks of a diff with @context lines around each change, as VcLineChanges. */
GArray *vc_lines_compare (const VcFile *before, const VcFile *after, guint context);

/* The same with no context, where lines that differ only in white space count as equal. */
GArray *vc_lines_compare_loosely (const VcFile *before, const VcFile *after);

/* For hash tables. */
guint vc_line_hash (const char *line, gsize size);

/* A file that is split into lines. One thread uses it at a time. */
typedef struct VcLines VcLines;

VcLines *vc_lines_new (const VcFile *file);
void vc_lines_free (VcLines *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcLines, vc_lines_free)

gsize vc_lines_count (const VcLines *lines);

/* The line at @index, with its line end. It is borrowed, and not NUL-terminated. */
const char *vc_lines_at (const VcLines *lines, gsize index, gsize *size);

/* The lines in @range, with their line ends. */
GBytes *vc_lines_slice (const VcLines *lines, VcLineRange range);
void vc_lines_append (const VcLines *lines, VcLineRange range, GString *out);

/* The same as new strings, one for each line, without their line ends. */
GPtrArray *vc_lines_texts (const VcLines *lines, VcLineRange range);

/* How often the whole lines in @run occur together in @lines. It stops counting at @most. */
guint vc_lines_occurrences (VcLines *lines, GBytes *run, guint most);
