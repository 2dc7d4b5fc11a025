/* The edits that people have made in a recipe's trees, and in checkouts of dependencies. */
#pragma once

#include "package/build-files.h"
#include "package/worktree/worktree.h"

/* Which edits count. A pattern may be written from the current folder, if it leads into the tree
 * from there. Any other pattern starts at the tree's root. */
typedef struct
{
  const char *output;
  const char *dependency; /* only this one's checkout; NULL for all trees and checkouts */
  char *const *paths;     /* NULL for all */
  char *const *exclude;
} VcPick;

typedef struct
{
  const VcSource *source; /* with the options that its tree was made with; NULL without a recipe */
  GPtrArray *recipes;     /* the VcRecipes that @source may belong to */
  VcWorktree *worktree;
  GPtrArray *changes; /* the VcChanges that were picked */
  guint unpicked;
} VcEdited;

/* A VcEdited for each folder that exists; it is an error if none does. Set @to_change if one of
 * them is to be locked. The only tree of a recipe is then locked at once. */
GPtrArray *vc_edited_find (const VcContext *context, const VcOperand *operand, const VcPick *pick,
                           gboolean to_change, GError **error);

/* Locks the folder until @edited is freed. If it was not locked yet, its edits are read again. */
gboolean vc_edited_lock (VcEdited *edited, const VcPick *pick, GError **error);

/* NULL for a source's own tree. */
const char *vc_edited_dependency (const VcEdited *edited);
