/* The work folder of a rebase that has stopped. It holds what was asked for, and for each conflict
 * a folder of files to resolve. Those are all of its state: --continue starts again from the first
 * step, and takes the resolved files where it meets the same conflict. */
#pragma once

#include "base/json.h"
#include "package/series.h"

/* Beside the recipe; for a shipped one, in the current folder. */
char *vc_rebase_folder_path (const VcRecipe *recipe);

/* The file that says what was asked for. Once it is gone, the rebase is over. */
char *vc_rebase_request_path (const char *folder);

/* Sets *@request to NULL if no rebase is under way. */
gboolean vc_rebase_request_read (const char *folder, json_t **request, GError **error);

/* For the request: an object whose keys are the digests of all steps of @variants (VcRecipes). */
json_t *vc_rebase_list_steps (const GPtrArray *variants, GError **error);
gboolean vc_rebase_step_digest (const VcRecipeStep *step, VcHex *digest, GError **error);

/* Removes the folder, and whatever a killed run left beside it. */
gboolean vc_rebase_folder_remove (const char *folder, GError **error);

/* Deals with a @step of @series that needs a person. If its files are in @folder and resolved, they
 * become the changes of its @outcome. Otherwise they are written there if need be, along with
 * @request, and the paths of those that still have markers are added to @open. */
gboolean vc_rebase_resolve (const char *folder, const json_t *request, const VcSeries *series,
                            const VcStep *step, VcOutcome *outcome, GPtrArray *open,
                            GError **error);
