/* Which worktrees a recipe has. */
#pragma once

#include "package/worktree/worktree.h"

/* The recipe's sources as they were applied under @output: loaded again with the options that --set
 * gave then, where it does not say otherwise now. With @in_place, @output is the one source's tree.
 * The VcSources are added to @sources, and borrow from @recipe and from the recipes that it gives.
 */
GPtrArray *vc_applied_sources (const VcContext *context, const VcRecipe *recipe, const char *output,
                               gboolean in_place, GPtrArray *sources, GError **error);

/* The roots of the trees that @recipe has made under @output, and no longer names. There are none
 * if it is narrowed to some of its sources. */
GPtrArray *vc_abandoned_trees (const VcRecipe *recipe, const char *output);

/* Fails if a tree of @source, or a checkout of one of its dependencies, has edits that `save` has
 * yet to record. It looks in the recipe's project and the current folder, and below @output unless
 * that is NULL. */
gboolean vc_check_all_saved (const VcContext *context, const VcSource *source, const char *output,
                             GError **error);
