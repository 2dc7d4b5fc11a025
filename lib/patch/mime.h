/* What a mail program does to a patch: it splits the mail into parts, and encodes them. */
#pragma once

#include "patch/reader.h"

/* Does this line end a part of a mail? */
gboolean vc_reader_at_boundary (const VcReader *reader);

/* Fails with VC_ERROR_INVALID if a diff from @reader on is in quoted-printable or base64. A diff
 * that reads the same with and without its encoding passes. */
gboolean vc_mime_check (VcReader reader, GError **error);
