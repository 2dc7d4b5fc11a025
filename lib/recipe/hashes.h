/* The keys `sha256`, `sha512` and `integrity`. A map may have any of them, and all must hold. */
#pragma once

#include "recipe/node.h"

/* Has @map, which may be NULL, one of these keys with a value? */
gboolean vc_hashes_are_given (const VcNode *map);

/* Sets *@sha256 to the SHA-256 of @map in lower case, under whichever key it is written, and
 * *@integrity to its other hashes, the strongest first (see base/integrity.h). Each is NULL if
 * there is none. Fails if two contradict each other, or if all are weak. */
gboolean vc_hashes_read (const VcNode *map, char **sha256, char **integrity, GError **error);

/* A map with the hashes of the file at @path. It has the same keys and kinds of hash as @like, or
 * `sha256` if @like has none. */
VcNode *vc_hashes_of_file (const VcNode *like, const char *path, GError **error);
