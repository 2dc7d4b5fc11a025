/* What makes a patch that we write safe to rely on. */
#pragma once

#include "patch/patch.h"

/* How many lines of context a diff from @before to @after needs, so that no hunk fits a second
 * place in either. It is at least the usual three. */
guint vc_context_needed (const VcFile *before, const VcFile *after);

/* Would a patch of @changes (VcChanges), with the usual context, have a hunk that fits a second
 * place? */
gboolean vc_changes_have_look_alikes (const GPtrArray *changes);

/* Applies the patch @text with @options to the old files of @changes, and fails with
 * VC_ERROR_REFUSED unless that gives their new files. */
gboolean vc_patch_prove (GBytes *text, const GPtrArray *changes, const VcPatchOptions *options,
                         GError **error);

/* Why a patch may have to be `plain`, and how a project gets rid of that need. */
#define VC_GIT_SKIPS                                                                               \
  "If the build folder is inside a git checkout, `git apply` skips such a diff and reports "       \
  "success"
#define VC_GIT_SKIPS_REMEDY "in the patch command, write `git --git-dir=. apply`"

/* Says that @what cannot be in a `plain` patch. Gives FALSE. */
gboolean vc_refuse_git_diff (const char *what, GError **error);
