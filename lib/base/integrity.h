/* Hashes of the kinds that Bazel and CMake files use, written as "sha512-<base64>". The kinds are
 * md5, sha1, sha224, sha256, sha384, sha512, sha3_224, sha3_256, sha3_384 and sha3_512. */
#pragma once

#include "base/digest.h"

/* From a kind in any letter case and hex digits; NULL if they are not a hash of that kind. */
char *vc_integrity_from_hex (const char *kind, const char *hex);

gboolean vc_integrity_is_valid (const char *integrity);

/* Gives FALSE unless @integrity is a valid SHA-256. */
gboolean vc_integrity_to_digest (const char *integrity, VcDigest *digest);

/* The hash of the file at @path, of the kind that @like starts with. */
char *vc_integrity_of_file (const char *like, const char *path, GError **error);
