/* A dependency's files in a folder of their own, for a person to edit. In place of a stamp the
 * folder holds the digest of what was checked out, so that a change to the recipe since then is
 * never taken for an edit. */
#pragma once

#include "package/package.h"
#include "store/batch.h"
#include "store/lock.h"
#include "tree/manifest.h"

/* Checkouts are at OUTPUT/vendorctl-edit/SOURCE/DEPENDENCY. */
#define VC_CHECKOUTS_NAME "vendorctl-edit"

typedef struct
{
  const VcContext *context;
  char *folder;
  VcPackage *source;
  VcPackage *package;   /* a child of @source */
  VcOverlay *result;    /* its pin after its steps */
  VcManifest *expected; /* of @result */
  VcLock *lock;
} VcCheckout;

/* The names of @source's dependencies that are checked out under @output. */
GStrv vc_checkout_names (const VcSource *source, const char *output);

/* Works out what the checkout of @source's dependency @name should hold. */
VcCheckout *vc_checkout_open (VcPackage *source, const char *name, const char *output,
                              GError **error);
void vc_checkout_free (VcCheckout *checkout);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcCheckout, vc_checkout_free)

/* VcChanges from what the recipe gives to what is in the folder. */
GPtrArray *vc_checkout_edits (const VcCheckout *checkout, GError **error);

/* Has @batch note that the recipe now gives the checkout with @saved (VcChanges). */
void vc_checkout_mark (const VcCheckout *checkout, const GPtrArray *saved, VcBatch *batch);

/* `edit`: checks out the dependency @name of whichever source declares it, and gives the folder.
 * Edits in a checkout that is there stay, unless @force. */
char *vc_checkout_make (const VcContext *context, const VcRecipe *recipe, const char *name,
                        const char *output, gboolean force, GError **error);
