/* The work folder of a rebase that has stopped. It holds what was asked for, what the person has
 * been shown and has chosen, and a folder for each question. Those are all of its state: --continue
 * starts again from the first step, and takes the answers where it meets the same questions. */
#pragma once

#include "base/json.h"
#include "package/build-files.h"
#include "package/series.h"

/* Beside the recipe; for a shipped one, in the current folder; for a checkout, in its home. */
char *vc_rebase_folder_path (const VcOperand *operand);

/* The file that says what was asked for. Once it is gone, the rebase is over. */
char *vc_rebase_request_path (const char *folder);

/* Sets *@request to NULL if no rebase is under way. */
gboolean vc_rebase_request_read (const char *folder, json_t **request, GError **error);

/* For the request: an object whose keys are the digests of all steps of @operand. */
json_t *vc_rebase_list_steps (const VcOperand *operand, GError **error);
gboolean vc_rebase_step_digest (const VcStep *step, VcHex *digest, GError **error);

/* Removes the folder, and whatever a killed run left beside it. */
gboolean vc_rebase_folder_remove (const char *folder, GError **error);

/* Makes the folder with @request in it, unless it is there. */
gboolean vc_rebase_folder_make (const char *folder, const json_t *request, GError **error);

/* Makes the folder @path in it with @files (VcChanges), all at once. */
gboolean vc_rebase_folder_add (const char *folder, const char *path, const GPtrArray *files,
                               GError **error);

/* Writes the file @path in it, which is only to be read. */
gboolean vc_rebase_folder_show (const char *path, GBytes *text, GError **error);

/* Has someone changed @path since vc_rebase_folder_add or vc_rebase_folder_show wrote it? */
gboolean vc_rebase_file_is_edited (const char *path);

/* Puts @request, which was read from there and changed, in the place of the old one. */
gboolean vc_rebase_request_write (const char *folder, const json_t *request, GError **error);

/* Moves out all that a person has edited or put there, but for the questions in the set @taken, and
 * says where it is. A question that has changed gets a new folder, and leaves its old one. */
gboolean vc_rebase_folder_rescue (const char *folder, GHashTable *taken, VcProgress *progress,
                                  GError **error);
