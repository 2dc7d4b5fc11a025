/* The kinds of step, one file each, and what they share. Only step.c calls them. */
#pragma once

#include "package/steps/step.h"

typedef struct
{
  /* Fills in the step's `paths`, and the other fields that its kind uses. NULL for a kind that only
   * touches the file named by its subject. */
  gboolean (*load) (VcStep *step, VcPin *pin, GError **error);

  /* Writes to @overlay, which is the step's own, or else sets the outcome's `merge`. The verdict
   * starts as `clean`. The caller adds the step's place to an error. */
  gboolean (*run) (const VcStep *step, VcOverlay *overlay, VcOutcome *outcome, GError **error);

  /* See vc_step_reconcile. NULL for a backport, which has its own base, and for a kind that has
   * @find_doubt. */
  gboolean (*reconcile) (const VcStep *step, VcTree *tree, VcOutcome *outcome, GError **error);

  /* Only for a kind that edits one file; such a step follows the file if upstream renames it. The
   * step fits and makes @change, but perhaps in the wrong place. Returns the reason to think so,
   * judging by the merge's @file, or NULL if there is none. */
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

/* Adds the file and line of @step to @error. */
void vc_recipe_step_blame (const VcRecipeStep *step, GError **error);

/* What a `copy` step writes, as VcChanges. @context is only needed for a download. */
GPtrArray *vc_copy_files (const VcContext *context, const VcRecipeStep *step, GError **error);

/* The rest is in edit.c. It is for the kinds that edit one file, which is the step's subject. */

/* The content of that regular file; VC_ERROR_CONFLICT if there is none. */
GBytes *vc_edit_step_read (const VcStep *step, VcOverlay *overlay, GError **error);

/* The step has turned upstream's version of @file into @result. Did it change the lines that it was
 * written for? It did if the merge puts them there too, or if the base has the same lines with the
 * same @context lines around them. */
gboolean vc_edit_step_hit_its_lines (const VcMergedFile *file, const VcFile *result, guint context);

/* Does each text under @node occur in @file at most as often as in @model? */
gboolean vc_edit_step_texts_are_gone (const VcNode *node, const VcFile *file, const VcFile *model);
