/* Is each tree what the recipe gives? */
#pragma once

#include "base/path.h"
#include "package/steps/step.h"

typedef enum
{
  VC_TREE_CURRENT,
  VC_TREE_EDITED,
  VC_TREE_STALE, /* made from other inputs; it may have edits too */
  VC_TREE_UNFINISHED,
  VC_TREE_UNSTAMPED,
  VC_TREE_ABSENT,
  VC_TREE_ABANDONED, /* the recipe has made it, and no longer names it */
} VcTreeState;

#define VC_ABANDONED_TEXT                                                                          \
  "the recipe no longer names this tree; delete it, or delete its " VC_STAMP_NAME " to keep it"

typedef struct
{
  char *name;       /* of the source; NULL for an abandoned tree */
  char *dependency; /* for a checkout; else NULL */
  char *root;
  VcTreeState state;
  gboolean overridden;                 /* it was made with --source */
  gboolean unverified;                 /* see VcStamp */
  GPtrArray *edited, *added, *missing; /* paths */
  GPtrArray *inner;                    /* the roots of other trees that lie in it */
  char *unnamed;                       /* why the files that differ cannot be named, or NULL */
} VcTreeStatus;

/* A VcTreeStatus for each source under @output, then for each checkout that has edits and each
 * abandoned tree. With @in_place, @output is the one source's tree. */
GPtrArray *vc_status (const VcContext *context, const VcRecipe *recipe, const char *output,
                      gboolean in_place, GError **error);

/* Refuses --in-place for a recipe that has not been narrowed to one source. */
gboolean vc_check_in_place (const VcRecipe *recipe, GError **error);
