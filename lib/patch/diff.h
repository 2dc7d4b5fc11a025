/* The one place where patches are written. Each new patch is tested first: it is applied by the
 * rules of the program that it is for, and must give the intended files. Each hunk has enough
 * context to fit in one place only, both forwards and backwards. */
#pragma once

#include "patch/patch.h"

/* A git-style patch that makes @changes (VcChanges, in order of their paths) when it is applied
 * with @options; empty if there are none. @preamble is free text to put first, or NULL.
 * Fails with VC_ERROR_REFUSED, naming the file, on a change that the applier in @options would get
 * wrong or that lies outside their `dir`. */
GBytes *vc_diff_write (const GPtrArray *changes, const char *preamble,
                       const VcPatchOptions *options, GError **error);

/* The same, for a patch that replaces @patch, which must have a diff. The text above its first diff
 * is kept, and a diffstat in it is brought up to date. For a patch of several mails, use
 * merge/mails.h. */
GBytes *vc_diff_refresh (const GPtrArray *changes, const VcPatch *patch,
                         const VcPatchOptions *options, GError **error);

/* Could some applier take the first line of @line for a part of a diff? */
gboolean vc_line_looks_like_diff (const char *line);
