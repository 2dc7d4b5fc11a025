/* Where the programs that apply patches differ. */
#pragma once

#include "patch/patch.h"

/* Which hunks a program takes only at the very start or end of the file. */
typedef enum
{
  VC_ANCHOR_NONE,
  VC_ANCHOR_UNEVEN, /* those with less context on that side */
  VC_ANCHOR_BARE,   /* those at line 1, and those with no context after them */
} VcAnchor;

typedef struct
{
  const char *name;
  VcAnchor anchor;
  /* it notices a patch that is applied already, and refuses an ambiguous one */
  gboolean careful;
  gboolean fuzzy;      /* it can ignore lines of context */
  gboolean loose;      /* a hunk fits whichever line ends the file has */
  gboolean normalises; /* each line of a patched file ends in LF */
  guint usual_fuzz;    /* what it allows unless told otherwise */
  guint unknown_forms; /* VcForms that it rejects or gets wrong */
} VcApplierRules;

const VcApplierRules *vc_applier_rules (VcApplier applier);

/* Describes one of @forms that @rules do not know; NULL if they know all. */
const char *vc_applier_unknown_form (const VcApplierRules *rules, guint forms);
