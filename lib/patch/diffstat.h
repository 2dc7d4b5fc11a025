/* The table of changed files that git puts above a mail's diffs. */
#pragma once

#include "patch/patch.h"

/* Looks for a patch that was cut off. The last file of its last diffstat would then have fewer
 * changed lines than that says. Returns that file's name if so; else NULL. */
char *vc_diffstat_unmet (const VcPatch *patch, guint *line);

/* The diffstat of @patch, whose names lose @strip parts. */
char *vc_diffstat_of (const VcPatch *patch, guint strip);

/* Where the last diffstat of @text is; empty if it has none. */
VcSpan vc_diffstat_find (const char *text, gsize size);
