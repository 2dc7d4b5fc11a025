/* Three-way merges, as `git cherry-pick` makes them. "Theirs" is the change that is brought in, and
 * "ours" is the tree that takes it. */
#pragma once

#include "tree/overlay.h"

/* A file that needs a person. A side that has no such file is NULL. */
typedef struct
{
  char *path;   /* where the result belongs */
  char *source; /* the file's path in the changes; before a rename that they make */
  char *reason; /* follows the path in a sentence, such as "is not in the tree" */
  VcFile *base, *ours, *theirs;
  VcFile
      *marked; /* text with markers in diff3 style; where there can be none, theirs or else ours */
  guint line;  /* of the first marker, or 0 */
} VcConflict;

/* From best to worst; a merge has the worst of its files. */
typedef enum
{
  VC_MERGE_ALREADY, /* all of the change was there */
  VC_MERGE_CLEAN,   /* as a patch, it would have applied where it says */
  VC_MERGE_MOVED,   /* or at other lines */
  VC_MERGE_MERGED,  /* it took the base, or a rename */
  VC_MERGE_CONFLICT,
} VcMergeOutcome;

typedef struct
{
  VcMergeOutcome outcome;
  gboolean partly;      /* some of the change was there already, but not all */
  GPtrArray *conflicts; /* VcConflicts */
} VcMerge;

/* Brings @changes (VcChanges, made to @base) into @overlay, following renames on either side. Files
 * that conflict stay as they were, and the others are written. The labels go on the markers. @base
 * is only used when @overlay lacks a changed file. A conflict is no error. */
VcMerge *vc_merge (VcTree *base, const GPtrArray *changes, VcOverlay *overlay,
                   const char *ours_label, const char *theirs_label, GError **error);
void vc_merge_free (VcMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcMerge, vc_merge_free)
