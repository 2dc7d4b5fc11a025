/* Hashes of the kinds that Bazel and CMake files use, written as "sha512-<base64>". The kinds are
 * md5, sha1, sha224, sha256, sha384, sha512, sha3_224, sha3_256, sha3_384 and sha3_512. An
 * integrity may list several with a space between them, and then all must hold. */
#pragma once

#include "base/digest.h"

/* Makes an integrity from a @kind, in any letter case, and @hex digits. NULL if those are not a
 * hash of that kind. */
char *vc_integrity_from_hex (const char *kind, const char *hex);

/* The hex digits of the first hash of a valid @integrity. Sets *@kind to its kind, unless NULL. */
char *vc_integrity_to_hex (const char *integrity, const char **kind);

gboolean vc_integrity_is_valid (const char *integrity);

/* Gives FALSE unless @integrity is a valid SHA-256. */
gboolean vc_integrity_to_digest (const char *integrity, VcDigest *digest);

/* Hashes the file at @path with each kind that the integrity @like has. @like may also be just the
 * name of a kind. */
char *vc_integrity_of_file (const char *like, const char *path, GError **error);
