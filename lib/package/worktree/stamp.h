/* The stamp says what a tree was made from. man/vendorctl-stamp.5 has the format. */
#pragma once

#include "package/steps/step.h"
#include "tree/manifest.h"

typedef enum
{
  VC_MADE_FROM_PIN,
  VC_MADE_FROM_OVERRIDE, /* --source */
  VC_MADE_IN_PLACE,
} VcMadeFrom;

typedef struct
{
  VcMadeFrom from;
  VcDigest pin;      /* of the source's keys */
  VcDigest stand_in; /* of the archive or folder that was used in the pin's place, if one was */
  VcDigest steps;    /* of the steps and dependencies, with their files */
  GHashTable *options;
  GStrv ignore;
  VcDigest tree; /* of the files that @ignore does not match */

  /* Set while the tree is being changed: its files before, and those that are on their way. */
  VcManifest *leaving, *coming;
} VcStamp;

/* The stamp that @source gives, but for the tree's digest. */
VcStamp *vc_stamp_for (const VcContext *context, const VcSource *source, GError **error);

/* Fails with VC_ERROR_REFUSED if it is damaged, and VC_ERROR_INVALID if it is of a later format. */
VcStamp *vc_stamp_parse (GBytes *bytes, GError **error);
GBytes *vc_stamp_format (const VcStamp *stamp);

void vc_stamp_free (VcStamp *stamp);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcStamp, vc_stamp_free)

/* One digest of all that decides the files before any step. */
VcDigest vc_stamp_origin (const VcStamp *stamp);

gboolean vc_stamp_same_origin (const VcStamp *a, const VcStamp *b);
/* The same origin and steps, and so the same files? */
gboolean vc_stamp_same_inputs (const VcStamp *a, const VcStamp *b);
/* Would they be written the same? */
gboolean vc_stamp_equal (const VcStamp *a, const VcStamp *b);
