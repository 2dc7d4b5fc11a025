/* Which worktrees a recipe has. */
#pragma once

#include "package/worktree/worktree.h"

/* Adds each of the recipe's VcSources to @sources, with the options that its tree under @output was
 * made with. A --set in this call still wins. With @in_place, @output is the tree of the only
 * source.
 *
 * The sources belong to @recipe, or to the further VcRecipes in the list that is returned. So keep
 * that list while they are in use. */
GPtrArray *vc_applied_sources (const VcContext *context, const VcRecipe *recipe, const char *output,
                               gboolean in_place, GPtrArray *sources, GError **error);

/* Adds the folders in the scanned @worktree that have a stamp of their own to @roots. */
void vc_worktree_list_inner (const VcWorktree *worktree, GPtrArray *roots);

/* The roots of the trees that @recipe once made under @output, and no longer names. @inner lists
 * the stamped folders inside its current trees, which are looked at too. The result is empty if
 * --only has left out some sources. */
GPtrArray *vc_abandoned_trees (const VcRecipe *recipe, const char *output, const GPtrArray *inner);

/* The checkouts under @output that @recipe has made for sources that it no longer has. */
GPtrArray *vc_abandoned_checkouts (const VcRecipe *recipe, const char *output);
