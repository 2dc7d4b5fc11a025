/* Targets: other versions to try in a pin's place. Each is an open pin itself, which is cut down to
 * the same folder and files. */
#pragma once

#include "pin/upstream.h"

/* @text is a ref, a commit, `latest`, an archive or a folder. */
VcPin *vc_target_open (VcPin *pin, const char *text, GError **error);

/* The same for a @ref that is no path, whatever the disk holds. */
VcPin *vc_target_open_ref (VcPin *pin, const char *ref, GError **error);
VcPin *vc_target_open_commit (VcPin *pin, const VcCommitId *commit, GError **error);

/* The same for the archive or folder at the absolute @path. It is not read yet. */
VcPin *vc_target_open_path (const VcPin *pin, const char *path);

/* Opens the plain @values as a target for @pin. */
VcPin *vc_target_new (const VcPin *pin, const VcPin *values, const char *label);

/* The version that @target has or is named for; NULL for a commit, and for most branches. */
char *vc_target_version (const VcPin *target);

/* Is the TARGET @text an archive or a folder, and not a ref? */
gboolean vc_target_is_location (const char *text);

/* Splits "[NAME=]TARGET". *@name is NULL if there is none. Gives the TARGET, within @text. */
const char *vc_target_split (const char *text, char **name);
