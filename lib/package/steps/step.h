/* A step is one change to a tree: a step of a recipe, or a patch that a build file carries. It is
 * loaded once, and can then be tried on any number of trees. Jobs run steps through a series. */
#pragma once

#include "deps/deps.h"
#include "package/outcome.h"
#include "package/steps/backport.h"
#include "recipe/recipe.h"

typedef struct VcStep VcStep;
struct VcStep
{
  VcStepKind kind;
  char *name;              /* in reports */
  guint position;          /* among the steps of its package */
  VcStep *earlier, *later; /* its neighbours in its group, or NULL: see package/groups.h */
  const VcContext *context;

  /* For a recipe's step; NULL for a carried patch. @node and @subject are copied from @written. */
  const VcRecipeStep *written;
  const VcNode *node;
  const char *subject;
  /* For a carried patch. */
  const VcCarriedPatch *carried;
  const VcDeclaration *declaration;
  gboolean is_owned; /* the patch is the user's own, so it is merged and may be rewritten */

  GPtrArray *paths;  /* that it may read or write; for `delete`, patterns */
  GHashTable *named; /* the same as a set */

  /* What its kind has loaded. */
  VcPatch *patch;
  VcPatchOptions options;
  VcBackport *backport;
  GPtrArray *copied; /* VcChanges */

  /* Its `fixed_by` commit, loaded when it is first needed. The first has all of the commit's
   * changes, and the second only those in the tree's folder. */
  VcBackport *fix, *fix_in_folder;
};

/* Reads or fetches all that @written needs. @pin is that of its source or dependency. */
VcStep *vc_step_load (const VcRecipeStep *written, VcPin *pin, GError **error);

/* The step for a patch that @declaration carries, whose file holds @text. */
VcStep *vc_step_load_carried (const VcContext *context, const VcDeclaration *declaration,
                              const VcCarriedPatch *carried, GBytes *text, GError **error);

/* The step that backports @commit of @pin's upstream, which no recipe has yet. */
VcStep *vc_step_of_commit (VcPin *pin, const VcCommitId *commit, GError **error);

/* A new patch step that makes @changes at strip level 1. No recipe has it yet. @preamble, which may
 * be NULL, is the text above its diff. */
VcStep *vc_step_of_changes (const VcContext *context, const char *name, const GPtrArray *changes,
                            const char *preamble, GError **error);

/* A patch step that takes the place of @step, with @text and @options. */
VcStep *vc_step_rewrite (const VcStep *step, GBytes *text, const VcPatchOptions *options,
                         GError **error);

void vc_step_free (VcStep *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcStep, vc_step_free)

/* Is it a carried patch that we may not rewrite? It must apply as it is written, since no build
 * tool merges. */
static inline gboolean
vc_step_is_fixed (const VcStep *step)
{
  return step->carried != NULL && !step->is_owned;
}

/* Sets VC_ERROR_CONFLICT at the place that names @step. */
void vc_step_fail (const VcStep *step, GError **error, const char *format, ...)
    G_GNUC_PRINTF (3, 4);

/* Adds all that decides its result to @hasher. */
gboolean vc_step_hash (const VcStep *step, VcHasher *hasher, GError **error);

/* Is it neither a patch nor a backport? */
gboolean vc_step_is_edit (const VcStep *step);
/* Is it a patch with no diff? A series file or a build file may list one as a placeholder. */
gboolean vc_step_is_empty (const VcStep *step);
gboolean vc_step_touches (const VcStep *step, const char *path);
/* Do they have a file in common? */
gboolean vc_steps_overlap (const VcStep *a, const VcStep *b);

/* Tries @step on @tree as it is written, with no base and no merge. If it does not fit, that is not
 * an error: the outcome has a `problem`. */
VcOutcome *vc_step_try (const VcStep *step, VcTree *tree, GError **error);

/* Given that @step applies to @tree: is it a patch that would not do so without fuzz? */
gboolean vc_step_needs_fuzz (const VcStep *step, VcTree *tree);

/* Makes the @outcome of @step `upstreamed`. Takes over @how, the message, which may be NULL. */
void vc_step_set_taken (const VcStep *step, VcOutcome *outcome, char *how);

/* @outcome is from trying @step on @tree, and its `merge` is the step's change to its base, merged
 * into @tree. Where the two disagree, this corrects the outcome by the merge. */
gboolean vc_step_reconcile (const VcStep *step, VcTree *tree, VcOutcome *outcome, GError **error);

/* For a step that edits one file. If @merge shows that upstream has renamed that file, tries the
 * step on the new name, and makes that its @outcome. Does nothing for other steps. */
gboolean vc_step_follow_rename (const VcStep *step, const VcMerge *merge, VcTree *tree,
                                VcOutcome *outcome, GError **error);

/* For an edit that upstream seems to have made to @file: is the text that the step removes really
 * gone? It could also have moved, for example into a variable. */
gboolean vc_step_leaves_no_trace (const VcStep *step, const VcMergedFile *file);

/* These two work on a step that is not loaded. */

/* The download of a step whose file is remote; else NULL. */
VcDownload *vc_recipe_step_download (const VcRecipeStep *step);

/* Adds all that decides the step's result to @hasher. The digest is the same on every machine. */
gboolean vc_recipe_step_hash (const VcRecipeStep *step, VcHasher *hasher, GError **error);
