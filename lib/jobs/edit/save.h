/* `save`: records edits as a patch step. The patches and the recipe or build files change together,
 * or not at all. */
#pragma once

#include "jobs/edit/edited.h"

typedef struct
{
  VcPick pick;
  const char *name; /* of the patch; with @amend it may be NULL for the last one */
  const char *why;  /* or NULL */
  gboolean amend;
  gboolean commits; /* make the steps match the commits; the three above are then unused */
} VcSaveOptions;

typedef struct
{
  char *source;       /* NULL without a recipe */
  char *dependency;   /* or NULL */
  GPtrArray *patches; /* the paths that were written; empty if all was saved already */
  GPtrArray *changes; /* VcChanges */

  /* For `commits`. */
  guint commits;
  GPtrArray *dropped; /* the names of the steps that were taken out */
  gboolean reordered;
} VcSaved;

VcSaved *vc_save (const VcContext *context, const VcOperand *operand, const VcSaveOptions *options,
                  GError **error);
void vc_saved_free (VcSaved *saved);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcSaved, vc_saved_free)
