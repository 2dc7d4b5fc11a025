/* The causes for which something is unresolved, in words, each with the next thing to try. */
#pragma once

#include "deps/deps.h"

typedef struct
{
  const char *name; /* in JSON */
  VcCause cause;
  const char *title, *hint;
  /* An entry that was given no cause has this one if its reason holds one of these phrases. */
  const char *phrases[8];
} VcCauseText;

/* The most pressing first. Ends with an empty row. */
extern const VcCauseText vc_causes[];

const VcCauseText *vc_cause_of (const VcUnresolved *entry);
