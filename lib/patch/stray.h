/* The text between a patch's diffs is passed over, unless it shows that a change would be lost. */
#pragma once

#include "patch/reader.h"

/* Fails with VC_ERROR_INVALID if this line looks like part of a change that we cannot read. Commit
 * messages often quote code, so the test is less strict with @in_message. */
gboolean vc_check_stray_line (const VcReader *reader, gboolean in_message, GError **error);

/* Would this line start a diff or a hunk, if it were not indented? */
gboolean vc_reader_at_indented_diff (const VcReader *reader);
