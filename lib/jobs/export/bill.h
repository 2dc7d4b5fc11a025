/* A bill of materials: what a recipe's trees are made of, and what their builds download. */
#pragma once

#include "package/declared.h"
#include "recipe/recipe.h"

typedef struct
{
  const VcSource *source;
  VcDeps *deps; /* as declared after the steps, `pin` and `drop_patches`; NULL if not looked for */
} VcBillSource;

typedef struct
{
  const VcRecipe *recipe;
  GArray *sources;     /* VcBillSources */
  GHashTable *digests; /* each patch step to the hash of its file, as "sha256:<hex>" */
  GHashTable *entries; /* a VcDeclaration to the VcDependency that covers it, if one does */
} VcBill;

typedef enum
{
  VC_BILL_SOURCES, /* fetches nothing */
  VC_BILL_DECLARED,
  VC_BILL_RECURSIVE,
} VcBillDepth;

/* @recipe must outlive the bill. */
VcBill *vc_bill_new (const VcContext *context, const VcRecipe *recipe, VcBillDepth depth,
                     GError **error);
void vc_bill_free (VcBill *bill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBill, vc_bill_free)
