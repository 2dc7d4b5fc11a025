/* A bill of materials: what a recipe's trees are made of, and what their builds download; or what a
 * project's own checkout downloads. */
#pragma once

#include "package/build-files.h"
#include "package/declared.h"

typedef struct
{
  const VcSource *source; /* NULL for a checkout */
  VcDeps *deps; /* as declared after the steps, `pin` and `drop_patches`; NULL if not looked for */
} VcBillSource;

typedef struct
{
  char *name;
  const char *description; /* or NULL */
  GArray *sources;         /* VcBillSources */
  /* Maps each patch step or VcCarriedPatch to the hash of its file, as "sha256:<hex>". */
  GHashTable *digests;
  GHashTable *entries; /* maps a VcDeclaration to its VcDependency, if it has one */
  /* For a checkout: maps a VcDeclaration to its open VcPin, which has its commit if that is
   * known. */
  GHashTable *pins;
} VcBill;

typedef enum
{
  VC_BILL_SOURCES, /* fetches nothing */
  VC_BILL_DECLARED,
  VC_BILL_RECURSIVE,
} VcBillDepth;

/* @operand must outlive the bill. */
VcBill *vc_bill_new (const VcContext *context, const VcOperand *operand, VcBillDepth depth,
                     GError **error);
void vc_bill_free (VcBill *bill);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcBill, vc_bill_free)
