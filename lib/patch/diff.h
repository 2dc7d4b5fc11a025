/* The one place where patches are written. Each is proved before it is given out: the applier that
 * it is for gets the intended files from it. Each hunk has enough context to fit in one place only,
 * both forwards and backwards. */
#pragma once

#include "patch/patch.h"

/* A git-style patch that makes @changes (VcChanges, in order of their paths) when it is applied
 * with @options; empty if there are none. @preamble is free text to put first, or NULL.
 * Fails with VC_ERROR_REFUSED, naming the file, on a change that the applier in @options would get
 * wrong or that lies outside their `dir`. */
GBytes *vc_diff_write (const GPtrArray *changes, const char *preamble,
                       const VcPatchOptions *options, GError **error);

/* The same, to take the place of @patch, which has a diff. It keeps the text before the first one;
 * merge/mails.h does this for a patch of several mails. */
GBytes *vc_diff_refresh (const GPtrArray *changes, const VcPatch *patch,
                         const VcPatchOptions *options, GError **error);

/* Could some applier take the first line of @line for a part of a diff? */
gboolean vc_line_looks_like_diff (const char *line);
