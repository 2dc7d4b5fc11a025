/* What an owner does with build files in place of a recipe. Only files in package/ include this;
 * package/owner.h says what each call is for. */
#pragma once

#include "package/owner.h"

VcFileEdits *vc_file_edits_new (const VcBuildFiles *files, GError **error);
void vc_file_edits_free (VcFileEdits *edits);

VcPin *vc_file_edits_move (VcFileEdits *edits, const VcPackage *package, VcPin *version,
                           gboolean keeps_commit, GError **error);
/* @loaded is the text that @rewritten takes the place of. */
char *vc_file_edits_replace (VcFileEdits *edits, const VcStep *rewritten, GBytes *loaded,
                             GError **error);
gboolean vc_file_edits_drop (VcFileEdits *edits, const VcCarriedPatch *patch, GError **error);
char *vc_file_edits_add (VcFileEdits *edits, const char *dependency, const char *name,
                         const char *why, const GPtrArray *changes, GError **error);
/* Makes @patch the last of the declarations that are changing. */
gboolean vc_file_edits_move_last (VcFileEdits *edits, const VcCarriedPatch *patch, GError **error);
/* Would a new patch called @name meet a file that is there? */
gboolean vc_file_edits_has_name (const VcFileEdits *edits, const char *name);
gboolean vc_file_edits_commit (VcFileEdits *edits, VcBatch *batch, GError **error);

/* A declaration that stays as it is and has the file of @patch too; or NULL. */
const VcDeclaration *vc_file_edits_other_user (const VcFileEdits *edits,
                                               const VcCarriedPatch *patch);
