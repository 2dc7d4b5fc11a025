/* The three-way merge of a step's changes into another version of the tree. It follows renames on
 * either side, as `git cherry-pick` does. */
#pragma once

#include "merge/regions.h"
#include "patch/verdict.h"
#include "tree/overlay.h"

/* How one of the step's files fared. */
typedef struct
{
  char *path;                       /* where the result belongs */
  char *source;                     /* its path in the base */
  VcFile *versions[VC_MERGE_SIDES]; /* NULL where a side has no such file */
  VcFile *result;                   /* NULL if it is deleted, or has a problem */
  GArray *regions;                  /* VcRegions; NULL if its lines did not have to be merged */
  char *problem; /* NULL unless it needs a person; it follows the path in a sentence */
} VcMergedFile;

/* The line of upstream's file, from 1, where the first conflict is; 0 if none is between lines. */
guint vc_merged_file_line (const VcMergedFile *file);

/* Why a merge's result is only a proposal. */
typedef struct
{
  char *path;
  guint line;       /* of upstream's file, from 1; 0 for the file as a whole */
  const char *rule; /* what was found */
  char *why;        /* what was done about it, or what may be wrong */
  char *name;       /* in the code, if the doubt is about one */
} VcDoubt;

typedef struct
{
  /* `clean` or `moved` if a patch of the changes would have done as well. Never `partly`. */
  VcVerdict verdict;
  gboolean partly;      /* some of the changes were there already, but not all */
  GPtrArray *files;     /* VcMergedFiles */
  GPtrArray *conflicts; /* those of them that have a problem */
  GPtrArray *changes;   /* VcChanges to the tree, for the others */
  GPtrArray *doubts;    /* VcDoubts; with any, the verdict is `review` at best */
} VcMerge;

/* Merges @changes (VcChanges, made to @base) into @tree, which stays as it is. @base is only read
 * when @tree lacks a changed file. A conflict is no error. */
VcMerge *vc_merge (VcTree *base, const GPtrArray *changes, VcTree *tree, VcMergeRules rules,
                   GError **error);
/* result.c */

VcMerge *vc_merge_new (void);

/* Adds a doubt, and takes over @why. The result is borrowed. */
VcDoubt *vc_merge_doubt (VcMerge *merge, const char *path, guint line, const char *rule, char *why);

void vc_merge_take_changes (VcMerge *merge, VcOverlay *result);

/* Gives @file, which has a result, the content @text in its place, and takes that over. */
gboolean vc_merge_set_result (VcMerge *merge, VcTree *tree, VcMergedFile *file, GBytes *text,
                              GError **error);

/* Makes @result, which has no conflicts, the proposal. */
void vc_merge_settle (VcMerge *merge, VcOverlay *result);

/* Makes it the proposal that nothing changes. Takes over @why. */
void vc_merge_propose_drop (VcMerge *merge, const char *rule, char *why);

void vc_merge_free (VcMerge *merge);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcMerge, vc_merge_free)
