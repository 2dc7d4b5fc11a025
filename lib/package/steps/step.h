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

  /* For a recipe's step; NULL for a carried patch. The last two are those of the first. */
  const VcRecipeStep *written;
  const VcNode *node;
  const char *subject;
  /* For a carried patch. */
  const VcCarriedPatch *carried;
  const VcDeclaration *declaration;
  gboolean is_owned; /* a job may write it again, so it is merged like a recipe's */

  GPtrArray *paths;  /* that it may read or write; for `delete`, patterns */
  GHashTable *named; /* the same as a set */

  /* What its kind has loaded. */
  VcPatch *patch;
  VcPatchOptions options;
  VcBackport *backport;
  GPtrArray *copied; /* VcChanges */

  /* Its `fixed_by` commit once it was needed, in the whole repository and in the tree's folder. */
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

/* Is it a carried patch that must apply as it is written? No build merges one. */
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
/* Is it a patch with nothing to apply, as a series or a build file may list? */
gboolean vc_step_is_empty (const VcStep *step);
gboolean vc_step_touches (const VcStep *step, const char *path);
/* Do they have a file in common? */
gboolean vc_steps_overlap (const VcStep *a, const VcStep *b);

/* Tries @step on @tree as it is written, knowing nothing else. That it does not fit is no error,
 * but an outcome with a `problem`. */
VcOutcome *vc_step_try (const VcStep *step, VcTree *tree, GError **error);

/* Changes that @outcome to `upstreamed`. It takes over @how, which may be NULL. */
void vc_step_set_taken (const VcStep *step, VcOutcome *outcome, char *how);

/* Corrects that @outcome on @tree by its `merge`, which is that of the step's change to its base.
 */
gboolean vc_step_reconcile (const VcStep *step, VcTree *tree, VcOutcome *outcome, GError **error);

/* For a step that edits one file. If @merge shows that upstream has renamed that file, tries the
 * step on the new name, and makes that its @outcome. Does nothing for other steps. */
gboolean vc_step_follow_rename (const VcStep *step, const VcMerge *merge, VcTree *tree,
                                VcOutcome *outcome, GError **error);

/* For an edit that looks done, and whose change upstream has made to the @file that it edits: is
 * what it takes out really gone, and not just written somewhere else? */
gboolean vc_step_leaves_no_trace (const VcStep *step, const VcMergedFile *file);

/* These two need no loading. */

/* The download of a step whose file is remote; else NULL. */
VcDownload *vc_recipe_step_download (const VcRecipeStep *step);

/* Adds all that decides the step's result to @hasher, and nothing about this machine. */
gboolean vc_recipe_step_hash (const VcRecipeStep *step, VcHasher *hasher, GError **error);
