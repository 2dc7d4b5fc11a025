/* The edits that people have made in a recipe's trees, and in checkouts of dependencies. */
#pragma once

#include "package/build-files.h"
#include "package/worktree/worktree.h"

/* Which edits count. A pattern starts at the current folder if it leads into the tree from there,
 * and else at the tree's root. */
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
  GPtrArray *recipes;     /* which keep it alive */
  VcWorktree *worktree;
  GPtrArray *changes; /* the VcChanges that were picked */
  guint unpicked;
} VcEdited;

/* A VcEdited for each folder that exists; it is an error if none does. @to_change says that one
 * of them will be locked. */
GPtrArray *vc_edited_find (const VcContext *context, const VcOperand *operand, const VcPick *pick,
                           gboolean to_change, GError **error);

/* Locks the folder until @edited is freed. If it was not locked yet, its edits are read again. */
gboolean vc_edited_lock (VcEdited *edited, const VcPick *pick, GError **error);

/* NULL for a source's own tree. */
const char *vc_edited_dependency (const VcEdited *edited);
