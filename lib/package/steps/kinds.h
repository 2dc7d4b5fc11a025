/* The kinds of step, one file each, and what they share. Only step.c calls them. */
#pragma once

#include "package/steps/step.h"

typedef struct
{
  /* Fills in the step's `paths`, and what else its kind has. NULL if it touches just its subject.
   */
  gboolean (*load) (VcStep *step, VcPin *pin, GError **error);

  /* Writes to @overlay, which is the step's own, or else sets the outcome's `merge`. The verdict
   * starts as `clean`. The caller adds the step's place to an error. */
  gboolean (*run) (const VcStep *step, VcOverlay *overlay, VcOutcome *outcome, GError **error);

  /* See vc_step_reconcile. NULL for a kind that brings its own base, or that has @find_doubt. */
  gboolean (*reconcile) (const VcStep *step, VcTree *tree, VcOutcome *outcome, GError **error);

  /* For a kind that edits one file, whose renames are followed. Says why its @change, which fits,
   * may not be the one that it was written for, given the merge's @file. NULL if there is no doubt.
   */
  char *(*find_doubt) (const VcStep *step, const VcMergedFile *file, const VcChange *change);

  /* See vc_step_leaves_no_trace. NULL if there is nothing more to check. */
  gboolean (*leaves_no_trace) (const VcStep *step, const VcMergedFile *file);
} VcStepClass;

extern const VcStepClass vc_patch_step;
extern const VcStepClass vc_backport_step;
extern const VcStepClass vc_bazel_step;
extern const VcStepClass vc_cmake_step;
extern const VcStepClass vc_copy_step;
extern const VcStepClass vc_delete_step;
extern const VcStepClass vc_replace_step;
extern const VcStepClass vc_append_step;

/* The content of a patch or copy step's file, local or fetched. */
GBytes *vc_recipe_step_read (const VcContext *context, const VcRecipeStep *step, GError **error);

/* Sets *@patterns to the clean forms of the step's `paths`, or to NULL if it has none. */
gboolean vc_step_read_patterns (const VcStep *step, GStrv *patterns, GError **error);

/* Says in @error where the recipe has @step. */
void vc_recipe_step_blame (const VcRecipeStep *step, GError **error);

/* What a `copy` step writes, as VcChanges. @context is only needed for a download. */
GPtrArray *vc_copy_files (const VcContext *context, const VcRecipeStep *step, GError **error);

/* edit.c has these, for the kinds that edit the one file that is their subject. */

/* The content of that regular file; VC_ERROR_CONFLICT if there is none. */
GBytes *vc_edit_step_read (const VcStep *step, VcOverlay *overlay, GError **error);

/* Did the step change the lines of upstream's @file that it was written for, to give @result? Those
 * are where the merge has them, or have moved along with @context lines around them. */
gboolean vc_edit_step_hit_its_lines (const VcMergedFile *file, const VcFile *result, guint context);

/* Has @file none of the texts under @node more often than @model has it? */
gboolean vc_edit_step_texts_are_gone (const VcNode *node, const VcFile *file, const VcFile *model);
