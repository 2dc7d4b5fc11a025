/* The text between a patch's diffs is passed over, unless it shows that a change would be lost. */
#pragma once

#include "patch/reader.h"

/* Fails with VC_ERROR_INVALID if this line belongs to a change that cannot be read. A commit
 * message may quote more than other text, so @in_message lets more pass. */
gboolean vc_check_stray_line (const VcReader *reader, gboolean in_message, GError **error);

/* Would this line start a diff or a hunk, if it were not indented? */
gboolean vc_reader_at_indented_diff (const VcReader *reader);

/* A cut takes away the end of what a diffstat lists. Gives the name in the last row of the
 * diffstat above the last diffs of @patch, if they change fewer of its lines; else NULL. */
char *vc_diffstat_unmet (const VcPatch *patch, guint *line);
