#include "git/inflate.h"

#include <zlib.h>

#ifdef VC_HAVE_ISAL
#include <isa-l/igzip_lib.h>

gsize
vc_inflate (const guint8 *in, gsize available, guint8 *out, gsize size)
{
  g_autofree struct inflate_state *state = g_new (struct inflate_state, 1);
  isal_inflate_init (state);
  state->crc_flag = ISAL_ZLIB;
  state->next_in = (guint8 *) in;
  state->avail_in = (guint32) MIN (available, G_MAXINT32);
  state->next_out = out;
  state->avail_out = (guint32) size;
  if (isal_inflate (state) != ISAL_DECOMP_OK || state->block_state != ISAL_BLOCK_FINISH
      || state->total_out != size)
    return 0;
  /* It reads ahead into a buffer of bits. */
  return (gsize) (state->next_in - in) - (gsize) state->read_in_length / 8;
}
#else
gsize
vc_inflate (const guint8 *in, gsize available, guint8 *out, gsize size)
{
  uLongf made = size;
  uLong taken = available;
  return uncompress2 (out, &made, in, &taken) == Z_OK && made == size ? taken : 0;
}
#endif

guint32
vc_crc32 (const guint8 *data, gsize size)
{
  return (guint32) crc32_z (0, data, size);
}
