/* Decides where in a file a hunk belongs, and whether its change is there already. */
#pragma once

#include "patch/appliers.h"
#include "patch/search.h"

/* Walks down one file, hunk by hunk. */
typedef struct
{
  VcHaystack *haystack;
  const VcApplierRules *rules;
  VcSide from; /* the side that an unpatched file shows */
  guint fuzz;
  VcLinePlace floor; /* the end of the last change */
  gint64 shift;      /* the offset between the file's line numbers and the patch's */
} VcLocator;

typedef enum
{
  VC_SPOT_NONE,
  VC_SPOT_TODO,      /* the file shows the hunk unpatched */
  VC_SPOT_DONE,      /* it shows it patched */
  VC_SPOT_EITHER,    /* the two sides of the hunk are the same */
  VC_SPOT_AMBIGUOUS, /* it fits two places equally well */
  VC_SPOT_BOTH_WAYS, /* one place shows it unpatched, and another patched */
  VC_SPOT_ELSEWHERE, /* the nearest place is in another function than the one that it names */
  VC_SPOT_ENDLESS,   /* it would still fit after it was applied */
} VcSpotKind;

typedef struct
{
  VcSpotKind kind;
  gint64 expected;    /* the line, from 0, where the hunk should start */
  gint64 line;        /* where it does */
  gint64 rival;       /* the other of two places */
  VcLinePlace change; /* its first changed line */
  guint lead, trail;  /* its lines of context */
  guint fuzz;
  gboolean loose;    /* the file's line ends win over the hunk's */
  gboolean doubtful; /* it has no context, and a patched file could look the same */
} VcSpot;

/* Is it clear where the hunk belongs, and whether it is there? */
gboolean vc_spot_is_decided (const VcSpot *spot);

/* The lines of one side of @hunk. */
GArray *vc_hunk_side (const VcHunk *hunk, VcSide side);

VcSpot vc_locator_find (const VcLocator *locator, const VcHunk *hunk);

/* Moves past @hunk, whose side @shown is at @spot. */
void vc_locator_pass (VcLocator *locator, const VcHunk *hunk, const VcSpot *spot, VcSide shown);

/* Explains why @hunk does not fit, as lines to put below a message. If the file has a similar
 * place, sets *@line (from 1) to where that first differs. */
char *vc_locator_explain (const VcLocator *locator, const VcHunk *hunk, const VcSpot *spot,
                          const char *path, guint *line);
