/* `backport`: adds upstream commits, with the earlier ones that they need. A recipe gets a
 * `backport` step for each, and a checkout a patch. All are added, or none. */
#pragma once

#include "package/build-files.h"

typedef struct
{
  char *package;
  VcCommitId id;
  char *subject;
  gboolean is_needed; /* it was not asked for, but a later one needs it */
  gboolean is_there;  /* the package has its change already, so it was left out */
  char *patch;        /* in a checkout: the path of its file */
} VcBackported;

/* Each of @wanted is "[NAME=]COMMIT", "[NAME=]A..B" or "[NAME=]REF", and all are for one package.
 * Gives the VcBackporteds in their order. */
GPtrArray *vc_backport_commits (const VcContext *context, const VcOperand *operand,
                                char *const *wanted, GError **error);
