/* As in digest.c, the direct calls spare OpenSSL's set-up. */
#define OPENSSL_API_COMPAT 10101

#include "git/sha1.h"

#include <openssl/sha.h>

struct VcSha1
{
  SHA_CTX state;
};

VcSha1 *
vc_sha1_new (void)
{
  VcSha1 *sha1 = g_new (VcSha1, 1);
  SHA1_Init (&sha1->state);
  return sha1;
}

void
vc_sha1_add (VcSha1 *sha1, const void *data, gsize size)
{
  SHA1_Update (&sha1->state, data, size);
}

void
vc_sha1_finish (VcSha1 *sha1, guint8 digest[VC_SHA1_SIZE])
{
  SHA1_Final (digest, &sha1->state);
  g_free (sha1);
}
