/* Comparing and merging the lines of single files. NULL stands for an empty file. */
#pragma once

#include "base/digest.h"
#include "tree/overlay.h"

/* Has it lines to merge? A symlink or a binary file has not. */
gboolean vc_file_has_lines (const VcFile *file);

/* Gives the merged text, or with *@conflict set, the text with markers in diff3 style. Only @base
 * may be NULL. */
GBytes *vc_lines_merge (const VcFile *base, const VcFile *ours, const VcFile *theirs,
                        const char *ours_label, const char *theirs_label, gboolean *conflict,
                        GError **error);

/* Lines [start, end), counted from 0. */
typedef struct
{
  gsize start, end;
} VcLineRange;

typedef struct
{
  VcLineRange before, after;
  VcDigest text; /* of its lines, with their signs */
} VcLineChange;

/* The hunks of a diff with @context lines around each change, as VcLineChanges. */
GArray *vc_lines_compare (const VcFile *before, const VcFile *after, guint context);

/* A patch id: equal for VcChanges that remove and add the same lines in the same files, whatever
 * their places and white space. With @reverse, the id of the changes that undo these. */
VcDigest vc_changes_id (const GPtrArray *changes, gboolean reverse);

/* A number that VcChanges with equal patch ids share, and that takes no diff. Those that undo them
 * have its negative. */
gint64 vc_changes_weight (const GPtrArray *changes);
