/* The owner of a package is what writes it down: a recipe with its patch and series files, or a
 * project's build files with their patches. Every change to those goes through it. It decides which
 * file may be written over and where a new one goes, and it changes them all at once or not at all.
 *
 * Steps are named by their @source and @dependency; that is NULL for a source's own steps. Build
 * files have no @source. */
#pragma once

#include "merge/mails.h"
#include "package/build-files.h"
#include "package/users.h"
#include "recipe/edit.h"

typedef struct VcFileEdits VcFileEdits;

typedef struct
{
  const VcRecipe *recipe; /* NULL for build files */
  const VcBuildFiles *files;
  char *path;     /* of the recipe that is written, or of the checkout */
  VcBatch *batch; /* takes the changes; the caller sets and frees it */
  /* Set by the caller. If build files download the archive of a commit, they then get the new tag's
   * commit, and not the tag. */
  gboolean keeps_commits;
  /* Set by the caller: a source that moves keeps its old version too. One with `versions` does. */
  gboolean adds_version;

  GHashTable *new_versions; /* the names of the sources whose `version` it has changed */

  /* The rest is the owner's own. */
  VcRecipeEdit *edit;
  VcFileEdits *file_edits;
  VcUsers *users;       /* NULL until they are needed */
  GHashTable *loaded;   /* the path of a patch that is rewritten, to the text that was read */
  GHashTable *placed;   /* the paths of new patches */
  GHashTable *unlisted; /* a series file to its lines that go, each with its patch's path */
  GHashTable *listed;   /* a series file to the paths of patches that it is to have in that order */
  GHashTable *dropping; /* the dependencies whose `drop_patches` it has written */
} VcOwner;

/* With @copy, the result is a new recipe there, and no file of the old one changes. @operand must
 * outlive the owner. */
VcOwner *vc_owner_new (const VcOperand *operand, const char *copy, GError **error);
void vc_owner_free (VcOwner *owner);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcOwner, vc_owner_free)

/* Says that the declarations called @dependency are to change. With @moves, their group does. */
gboolean vc_owner_choose (VcOwner *owner, const char *dependency, gboolean moves, GError **error);

/* If @source, which may be NULL, has several `versions`, all changes to it from now on are for the
 * one that it has. */
gboolean vc_owner_keep_to_version (VcOwner *owner, const VcSource *source, GError **error);

/* Fails if changing @step would break a recipe that extends this one and has its own pin. The calls
 * below check this themselves. If @step is NULL, the change is to the package's `drop_patches`. */
gboolean vc_owner_check_heirs (VcOwner *owner, const char *source, const char *dependency,
                               const VcRecipeStep *step, GError **error);

/* The paths of the recipes that extend this one. Borrowed. */
const GPtrArray *vc_owner_heirs (VcOwner *owner);

/* Says which recipes extend this one, and so change with it. Call it before the commit. */
void vc_owner_name_heirs (VcOwner *owner, VcProgress *progress);

/* A patch step to take the place of @step. The caller sets the trees and changes of @refresh.
 * Nothing is recorded yet. */
VcStep *vc_owner_rewrite (VcOwner *owner, const VcStep *step, VcRefresh refresh, GError **error);

/* Records that @rewritten step, and gives the path of its patch. A new file goes into a folder that
 * is named for @version, or with NULL into the recipe's `patch_dir` itself. */
char *vc_owner_replace_step (VcOwner *owner, const char *source, const char *dependency,
                             const VcStep *rewritten, const char *version, GError **error);

/* Adds a last step, a patch that makes @changes, and gives its path. @why and @when may be NULL. If
 * the last step is a series file of the recipe's own, the patch goes into that. */
char *vc_owner_add_patch (VcOwner *owner, const char *source, const char *dependency,
                          const char *name, const char *why, const VcNode *when,
                          const GPtrArray *changes, GError **error);

/* Adds @node, a step as a recipe writes it, as the last one. */
gboolean vc_owner_add_step (VcOwner *owner, const char *source, const char *dependency,
                            const VcNode *node, GError **error);

/* Makes @step edit the file at @path, which is upstream's new name for its file. */
gboolean vc_owner_follow_rename (VcOwner *owner, const char *source, const char *dependency,
                                 const VcRecipeStep *step, const char *path, GError **error);

/* Loads the recipe as the changes so far leave it, with the values that @source has for its
 * options. */
VcRecipe *vc_owner_load_changed (const VcOwner *owner, const VcSource *source, GError **error);

/* A step in the new order of a package. */
typedef struct
{
  const VcStep *step; /* NULL for a new patch */
  char *path;         /* from vc_owner_replace_step, if that was called; is set for a new patch */

  /* A new patch. Its name has no ending, and gets a number if it is taken. */
  char *name, *preamble;
  const GPtrArray *changes;
} VcPlacedStep;

/* Gives @package the VcPlacedSteps in @order, which has all of its steps that were not dropped. A
 * new patch joins the series file of its neighbours. Call it last before the commit. */
gboolean vc_owner_arrange (VcOwner *owner, const VcPackage *package, GPtrArray *order,
                           GError **error);

/* Takes @step out. Its file stays. With @for_all_values, it may even use an option. */
gboolean vc_owner_drop_step (VcOwner *owner, const char *source, const char *dependency,
                             const VcRecipeStep *step, gboolean for_all_values, GError **error);

/* For build files: takes @patch out of the declarations that are changing. */
gboolean vc_owner_drop_patch (VcOwner *owner, const VcCarriedPatch *patch, GError **error);

/* For build files: does a declaration that is not changing have the file of @patch too? */
gboolean vc_owner_shares_patch (const VcOwner *owner, const VcCarriedPatch *patch);

/* Lists the carried patch @step under the `drop_patches` of the dependency @package. */
gboolean vc_owner_drop_carried (VcOwner *owner, const VcPackage *package, const VcStep *step,
                                GError **error);

/* Moves the pin of @package to @version, which is from vc_pin_find_version. Gives the target whose
 * tree is what `apply` will start from. */
VcPin *vc_owner_move_pin (VcOwner *owner, const VcPackage *package, VcPin *version, GError **error);

gboolean vc_owner_commit (VcOwner *owner, GError **error);

/* After the commit: the lock file that it has left out of date, or NULL. *@command refreshes it. */
const char *vc_owner_stale_lock (const VcOwner *owner, const char **command);

/* The name of an option that @step uses, or NULL; @step may be NULL. Such a step is a different
 * change for each value, and a job sees only some values. So the owner will not drop it or turn it
 * into a plain patch. */
const char *vc_owner_option_of (const VcOwner *owner, const VcRecipeStep *step);

/* At most @length bytes of @text, fit to be a file's name. */
char *vc_plain_name (const char *text, gsize length);
