/* How a change fares on a tree. A hunk, a patch, a merge and a step all get one of these. */
#pragma once

#include <glib.h>

/* From best to worst. vendorctl-check(1) explains each. */
typedef enum
{
  VC_VERDICT_CLEAN,
  VC_VERDICT_MOVED,
  VC_VERDICT_MERGES,
  VC_VERDICT_UPSTREAMED, /* the tree has the change already */
  VC_VERDICT_PROBABLY,   /* it seems to, in its own way; the proposal is to drop the step */
  VC_VERDICT_REVIEW,     /* there is a proposed result, which a person should look at */
  VC_VERDICT_PARTLY,
  VC_VERDICT_BLOCKED,
  VC_VERDICT_CONFLICT,
  VC_VERDICT_ERROR, /* there is no answer */
} VcVerdict;

#define VC_VERDICT_COUNT (VC_VERDICT_ERROR + 1)

/* A set of verdicts, with bit 1 << verdict for each. */
typedef guint VcVerdicts;

#define VC_VERDICTS_PROPOSING (1U << VC_VERDICT_PROBABLY | 1U << VC_VERDICT_REVIEW)
#define VC_VERDICTS_FAILING                                                                        \
  (VC_VERDICTS_PROPOSING | 1U << VC_VERDICT_PARTLY | 1U << VC_VERDICT_BLOCKED                      \
   | 1U << VC_VERDICT_CONFLICT | 1U << VC_VERDICT_ERROR)

const char *vc_verdict_name (VcVerdict verdict);
/* What @verdict means, as words to put after a step's name. */
const char *vc_verdict_meaning (VcVerdict verdict);

gboolean vc_verdict_in (VcVerdict verdict, VcVerdicts verdicts);
/* Is it clean, moved or merges? */
gboolean vc_verdict_applies (VcVerdict verdict);
/* Is it one of VC_VERDICTS_PROPOSING? */
gboolean vc_verdict_proposes (VcVerdict verdict);
/* Is it one of VC_VERDICTS_FAILING? */
gboolean vc_verdict_fails (VcVerdict verdict);

/* Reads lists of names with commas between them. "none" names no verdict. */
gboolean vc_verdicts_parse (char *const *lists, VcVerdicts *verdicts, GError **error);
