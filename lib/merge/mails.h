/* Writes a patch again so that each of its mails keeps its author, its message and its own part of
 * the change. */
#pragma once

#include "merge/merge.h"
#include "patch/patch.h"

/* A patch, and what it is to become. Each tree only has to have the files that the changes beside
 * it leave alone. */
typedef struct
{
  const VcPatch *patch;
  const VcPatchOptions *options; /* with which it applies now */
  VcTree *base;
  const GPtrArray *effect; /* the VcChanges that it makes to @base */
  VcTree *tree;
  const GPtrArray *changes; /* the VcChanges that it is to make to @tree */
  const char *preamble;     /* for the owner: words in place of all that the patch has; or NULL */
} VcRefresh;

/* The new text, for applying with @options. Each mail's part is merged on its own, and what is new
 * goes into the last one. *@emptied counts the mails that have no part left, and are left out.
 * Fails with VC_ERROR_CONFLICT if a change cannot be given to one mail. */
GBytes *vc_mails_refresh (const VcRefresh *refresh, const VcPatchOptions *options, guint *emptied,
                          GError **error);
