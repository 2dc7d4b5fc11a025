/* `rebase`: moves pins, and takes the steps along. The recipe and its patches change all at once,
 * and only when every step has a place on the new version. */
#pragma once

#include "jobs/check/row.h"
#include "pin/context.h"
#include "recipe/recipe.h"

typedef enum
{
  VC_REBASE_KEPT,
  VC_REBASE_REFRESHED, /* it is a new or rewritten patch now */
  VC_REBASE_FOLLOWED,  /* it edits its file under the new name */
  VC_REBASE_DROPPED,
  VC_REBASE_STOPPED, /* it waits for a person */
} VcRebaseAction;

typedef struct
{
  VcRow *row;
  VcRebaseAction action;
  char *patch; /* the path of a refreshed one */
} VcRebasedStep;

typedef struct
{
  char *recipe;          /* the path that is written */
  GPtrArray *steps;      /* VcRebasedSteps, up to the one that it stopped at */
  GPtrArray *unresolved; /* paths of files with conflict markers; empty once it has finished */
} VcRebase;

typedef struct
{
  char *const *to;    /* "[NAME=]TARGET"s */
  const char *as;     /* where to write a new recipe, so that the old files stay; or NULL */
  const char *output; /* another folder whose trees may have unsaved edits, or NULL */
  gboolean continues; /* takes up the rebase that has stopped */
  gboolean accepts;   /* takes every proposal without stopping */
} VcRebaseOptions;

/* @variants are VcRecipes. A rebase that continues adds its --source and --upstream flags to
 * @context; `to` and `as` must then be NULL, or repeat it. It refuses while the recipe's trees have
 * unsaved edits. */
VcRebase *vc_rebase (const VcContext *context, const GPtrArray *variants,
                     const VcRebaseOptions *options, GError **error);
void vc_rebase_free (VcRebase *rebase);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcRebase, vc_rebase_free)

/* Forgets the rebase of @recipe that has stopped. */
gboolean vc_rebase_abort (const VcContext *context, const VcRecipe *recipe, GError **error);
