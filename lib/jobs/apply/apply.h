/* Makes each source's tree what the recipe gives. docs/guarantees.md has the promises. */
#pragma once

#include "package/steps/step.h"

typedef struct
{
  const char *output;
  gboolean in_place; /* @output is the one source's tree, unpacked by another tool */
  gboolean force, dry_run;
  gboolean git; /* each tree gets a repository; one that it has is kept up to date anyway */
} VcApplyOptions;

typedef enum
{
  VC_APPLIED_UNCHANGED,
  VC_APPLIED_CREATED,
  VC_APPLIED_UPDATED,
  VC_APPLIED_ADOPTED, /* only the stamp was written */
} VcAppliedAs;

typedef struct
{
  char *name, *root;
  VcAppliedAs as;
  guint written, removed; /* files */
  char *set_aside;        /* the folder that holds what --force has discarded, or NULL */
} VcApplied;

/* A VcApplied for each source. If it fails, no tree has changed, unless just a repository could not
 * be written. */
GPtrArray *vc_apply (const VcContext *context, const VcRecipe *recipe,
                     const VcApplyOptions *options, GError **error);

/* The local files and folders that decide the recipe's result, for a build system to watch. */
GPtrArray *vc_apply_inputs (const VcContext *context, const VcRecipe *recipe);
