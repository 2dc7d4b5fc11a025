/* OpenSSL's direct SHA-256 calls need no provider set-up, which costs milliseconds at start. */
#define OPENSSL_API_COMPAT 10101

#include "base/digest.h"

#include "base/error.h"
#include "base/file.h"

#include <fcntl.h>
#include <openssl/sha.h>
#include <string.h>

struct VcHasher
{
  SHA256_CTX state;
};

VcHasher *
vc_hasher_new (void)
{
  VcHasher *hasher = g_new (VcHasher, 1);
  SHA256_Init (&hasher->state);
  return hasher;
}

void
vc_hasher_add (VcHasher *hasher, const void *data, gsize size)
{
  SHA256_Update (&hasher->state, data, size);
}

void
vc_hasher_add_text (VcHasher *hasher, const char *text)
{
  vc_hasher_add (hasher, text != NULL ? text : "", text != NULL ? strlen (text) + 1 : 1);
}

VcDigest
vc_hasher_finish (VcHasher *hasher)
{
  VcDigest digest;
  SHA256_Final (digest.bytes, &hasher->state);
  SHA256_Init (&hasher->state);
  return digest;
}

void
vc_hasher_free (VcHasher *hasher)
{
  g_free (hasher);
}

VcDigest
vc_digest_of (const void *data, gsize size)
{
  VcHasher hasher;
  SHA256_Init (&hasher.state);
  vc_hasher_add (&hasher, data, size);
  return vc_hasher_finish (&hasher);
}

VcDigest
vc_digest_of_bytes (GBytes *bytes)
{
  return vc_digest_of (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes));
}

gboolean
vc_digest_of_fd (int fd, const char *name, VcDigest *digest, GError **error)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  char buffer[64 * 1024];
  gssize size;
  while ((size = vc_read_some (fd, buffer, sizeof buffer)) > 0)
    vc_hasher_add (hasher, buffer, (gsize) size);
  if (size < 0)
    return vc_fail_errno (error, "cannot read %s", name);
  *digest = vc_hasher_finish (hasher);
  return TRUE;
}

gboolean
vc_digest_of_file (const char *path, VcDigest *digest, GError **error)
{
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0)
    return vc_fail_errno (error, "cannot read %s", path);
  return vc_digest_of_fd (fd, path, digest, error);
}

gboolean
vc_digest_equal (const VcDigest *a, const VcDigest *b)
{
  return memcmp (a->bytes, b->bytes, sizeof a->bytes) == 0;
}

VcHex
vc_digest_hex (const VcDigest *digest)
{
  VcHex hex = { { 0 } };
  for (gsize i = 0; i < sizeof digest->bytes; i++)
    {
      hex.text[2 * i] = "0123456789abcdef"[digest->bytes[i] >> 4];
      hex.text[2 * i + 1] = "0123456789abcdef"[digest->bytes[i] & 15];
    }
  return hex;
}

gboolean
vc_digest_parse (const char *hex, VcDigest *digest)
{
  if (strlen (hex) != 2 * sizeof digest->bytes)
    return FALSE;
  for (gsize i = 0; i < sizeof digest->bytes; i++)
    {
      int high = g_ascii_xdigit_value (hex[2 * i]);
      int low = g_ascii_xdigit_value (hex[2 * i + 1]);
      if (high < 0 || low < 0)
        return FALSE;
      digest->bytes[i] = (guint8) (high << 4 | low);
    }
  return TRUE;
}
