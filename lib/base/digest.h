/* SHA-256. */
#pragma once

#include <glib.h>

typedef struct
{
  guint8 bytes[32];
} VcDigest;

/* Lower-case hex, by value: `vc_digest_hex (&digest).text` lasts until the end of the statement. */
typedef struct
{
  char text[65];
} VcHex;

typedef struct VcHasher VcHasher;

VcHasher *vc_hasher_new (void);
void vc_hasher_add (VcHasher *hasher, const void *data, gsize size);
/* Adds @text with its NUL, so that fields cannot run together. NULL counts as "". */
void vc_hasher_add_text (VcHasher *hasher, const char *text);
/* Returns the digest, and resets @hasher for new input. */
VcDigest vc_hasher_finish (VcHasher *hasher);
void vc_hasher_free (VcHasher *hasher);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (VcHasher, vc_hasher_free)

VcDigest vc_digest_of (const void *data, gsize size);
VcDigest vc_digest_of_bytes (GBytes *bytes);
/* Reads @fd to its end. @name is for the message. */
gboolean vc_digest_of_fd (int fd, const char *name, VcDigest *digest, GError **error);
gboolean vc_digest_of_file (const char *path, VcDigest *digest, GError **error);

gboolean vc_digest_equal (const VcDigest *a, const VcDigest *b);
VcHex vc_digest_hex (const VcDigest *digest);
/* Takes exactly 64 hex digits of either case. */
gboolean vc_digest_parse (const char *hex, VcDigest *digest);
