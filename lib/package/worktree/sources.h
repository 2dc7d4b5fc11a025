/* Which worktrees a recipe has. */
#pragma once

#include "package/worktree/worktree.h"

/* The recipe's sources as they were applied under @output: loaded again with the options that --set
 * gave then, where it does not say otherwise now. With @in_place, @output is the one source's tree.
 * The VcSources are added to @sources, and borrow from @recipe and from the recipes that it gives.
 */
GPtrArray *vc_applied_sources (const VcContext *context, const VcRecipe *recipe, const char *output,
                               gboolean in_place, GPtrArray *sources, GError **error);

/* Adds the folders in the scanned @worktree that have a stamp of their own to @roots. */
void vc_worktree_list_inner (const VcWorktree *worktree, GPtrArray *roots);

/* The roots of the trees that @recipe has made under @output, and no longer names. @inner has the
 * folders with a stamp inside its trees. There are none if it is narrowed to some of its sources.
 */
GPtrArray *vc_abandoned_trees (const VcRecipe *recipe, const char *output, const GPtrArray *inner);

/* The checkouts under @output that @recipe has made for sources that it no longer has. */
GPtrArray *vc_abandoned_checkouts (const VcRecipe *recipe, const char *output);
