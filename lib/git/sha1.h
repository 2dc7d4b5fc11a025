/* SHA-1, for git's formats. It does not notice objects that were made to collide. */
#pragma once

#include <glib.h>

#define VC_SHA1_SIZE 20

typedef struct VcSha1 VcSha1;

VcSha1 *vc_sha1_new (void);
void vc_sha1_add (VcSha1 *sha1, const void *data, gsize size);
/* Frees @sha1. */
void vc_sha1_finish (VcSha1 *sha1, guint8 digest[VC_SHA1_SIZE]);
