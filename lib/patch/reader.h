/* What the parts of the patch parser share. */
#pragma once

#include "patch/patch.h"

/* Stands on one line of a patch. A copy of it can look ahead. */
typedef struct
{
  const char *name;
  const char *start; /* of the first line */
  const char *text;  /* equals @end after the last line */
  const char *end;
  gsize size;  /* without the "\n" */
  gsize width; /* without trailing white space */
  guint line;
} VcReader;

VcReader vc_reader_start (const char *name, const char *text, gsize size);
void vc_reader_advance (VcReader *reader);
VcReader vc_reader_next (const VcReader *reader);

/* Steps over lines that are blank or indented. */
void vc_reader_skip_context (VcReader *reader);

gboolean vc_reader_done (const VcReader *reader);
gboolean vc_reader_starts (const VcReader *reader, const char *prefix);
gboolean vc_reader_ends (const VcReader *reader, const char *suffix);
gboolean vc_reader_holds (const VcReader *reader, const char *words);

/* Does the start of the line match the regular expression @pattern? */
gboolean vc_reader_matches (const VcReader *reader, const char *pattern);

/* The pattern of " src/log.c | 2 +-". */
#define VC_DIFFSTAT_ROW "^ \\S.* \\| +(\\d+( [-+]+)?$|Bin)"

/* The rest of the line after @prefix, without trailing white space; NULL if it starts otherwise. */
char *vc_reader_after (const VcReader *reader, const char *prefix);

/* Is this a `---` line with a `+++` line after it? Above a hunk, one of them or the other order
 * will do. */
gboolean vc_reader_at_names (const VcReader *reader);

/* Sets VC_ERROR_INVALID at the reader's line, and gives FALSE. */
gboolean vc_reader_fail (const VcReader *reader, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Each reads one part of @file's diff and stops on the line after it. */
gboolean vc_read_git_header (VcReader *reader, VcFileDiff *file, GError **error);
void vc_read_names (VcReader *reader, VcFileDiff *file, gboolean *epoch);
gboolean vc_read_unified_hunks (VcReader *reader, VcFileDiff *file, GError **error);
gboolean vc_read_context_hunks (VcReader *reader, VcFileDiff *file, GError **error);
gboolean vc_read_binary (VcReader *reader, VcFileDiff *file, GError **error);

/* Subversion's section of properties, and its `Index:` line that has a notice and no diff. */
gboolean vc_reader_at_svn_properties (const VcReader *reader);
gboolean vc_reader_at_svn_notice (const VcReader *reader);
gboolean vc_read_svn_notice (VcReader *reader, VcFileDiff *file, GError **error);

/* Reads the properties of @file, if they come next. */
gboolean vc_read_svn_properties (VcReader *reader, VcFileDiff *file, GError **error);

void vc_hunk_free (VcHunk *hunk);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcHunk, vc_hunk_free)
