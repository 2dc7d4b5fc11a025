/* A diff that is as fine as lines allow. Where a plain one says that some lines became others, this
 * says which became which. */
#pragma once

#include "patch/lines.h"

/* Two lines are taken for versions of one if they share this many percent of their words. */
#define VC_ALIKE 50

/* The VcLineChanges from @before to @after. A line that was edited, if only in its white space, is
 * a change of its own. So changes may touch. */
GArray *vc_lines_align (const VcFile *before, const VcFile *after);
