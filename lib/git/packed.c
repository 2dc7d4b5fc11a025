#include "git/packed.h"

#include "base/error.h"
#include "base/platform.h"
#include "git/inflate.h"

#include <string.h>

gboolean
vc_pack_fail (GError **error)
{
  return vc_fail (error, VC_ERROR_MISMATCH, "the pack is damaged");
}

void
vc_pack_note_read (VcPackBytes *pack, gsize size)
{
  if (pack->mapped && atomic_fetch_add (&pack->touched, size) > VC_PACK_RESIDENT_BYTES)
    {
      atomic_store (&pack->touched, 0);
      vc_release_pages (pack->data, pack->size);
    }
}

/* Seven bits a byte, lowest first, going on from bit @shift of *@number. */
static gboolean
take_size (const guint8 **at, const guint8 *end, guint shift, gsize *number)
{
  do
    {
      if (*at == end || shift > 35)
        return FALSE;
      *number |= (gsize) (**at & 0x7f) << shift;
      shift += 7;
    }
  while (*(*at)++ & 0x80);
  return TRUE;
}

static guint8 *
allocate (gsize size, GError **error)
{
  if (size > VC_MAX_GIT_OBJECT_BYTES)
    return vc_fail_null (error, VC_ERROR_REFUSED, "a git object is past the limit of %d GB",
                         (int) (VC_MAX_GIT_OBJECT_BYTES >> 30));
  guint8 *data = g_try_malloc (size + 1);
  if (data == NULL)
    return vc_fail_null (error, VC_ERROR_SYSTEM, "a git object does not fit in memory");
  data[size] = '\0';
  return data;
}

static gboolean
take_distance (const guint8 **at, const guint8 *end, gsize most, gsize *distance)
{
  for (gboolean more = TRUE; more; *distance += more)
    {
      if (*at == end || *distance > most)
        return FALSE;
      *distance = *distance << 7 | (**at & 0x7f);
      more = (*(*at)++ & 0x80) != 0;
    }
  return *distance <= most;
}

gboolean
vc_packed_at (const VcPackBytes *pack, gsize offset, VcPacked *entry)
{
  if (offset >= pack->size)
    return FALSE;
  const guint8 *at = pack->data + offset;
  const guint8 *end = pack->data + pack->size;
  gsize distance = 0;
  *entry = (VcPacked){ .offset = offset, .size = *at & 0x0f, .type = *at >> 4 & 7 };
  if (((*at++ & 0x80) && !take_size (&at, end, 4, &entry->size))
      || (entry->type == GIT_OBJECT_OFS_DELTA && !take_distance (&at, end, offset, &distance)))
    return FALSE;
  entry->base_offset = offset - distance;
  if (entry->type == GIT_OBJECT_REF_DELTA)
    {
      if (end - at < GIT_OID_RAWSZ)
        return FALSE;
      entry->base_id = at;
      at += GIT_OID_RAWSZ;
    }
  entry->data_offset = (gsize) (at - pack->data);
  return entry->type != 0 && entry->type != 5;
}

GBytes *
vc_packed_inflate (VcPackBytes *pack, const VcPacked *entry, gsize *end, GError **error)
{
  g_autofree guint8 *data = allocate (entry->size, error);
  if (data == NULL)
    return NULL;
  gsize taken = vc_inflate (pack->data + entry->data_offset, pack->size - entry->data_offset, data,
                            entry->size);
  vc_pack_note_read (pack, taken);
  if (end != NULL)
    *end = entry->data_offset + taken;
  return taken > 0 || vc_pack_fail (error) ? g_bytes_new_take (g_steal_pointer (&data), entry->size)
                                           : NULL;
}

/* The bytes of an operand are there only where a bit of the instruction says so. */
static gsize
take_operand (const guint8 **at, const guint8 *end, guint bits, guint count)
{
  gsize operand = 0;
  for (guint i = 0; i < count; i++)
    if ((bits >> i & 1) && *at < end)
      operand |= (gsize) * (*at)++ << 8 * i;
  return operand;
}

GBytes *
vc_packed_apply_delta (GBytes *base, GBytes *delta, GError **error)
{
  gsize base_size, delta_size, claimed = 0, size = 0, made = 0;
  const guint8 *old = g_bytes_get_data (base, &base_size);
  const guint8 *at = g_bytes_get_data (delta, &delta_size);
  const guint8 *end = delta_size > 0 ? at + delta_size : at;
  gboolean sound
      = take_size (&at, end, 0, &claimed) && take_size (&at, end, 0, &size) && claimed == base_size;
  g_autofree guint8 *out = sound || vc_pack_fail (error) ? allocate (size, error) : NULL;
  if (out == NULL)
    return NULL;
  while (sound && at < end)
    {
      guint code = *at++;
      gboolean copies = (code & 0x80) != 0;
      gsize from = copies ? take_operand (&at, end, code, 4) : 0;
      gsize count = copies ? take_operand (&at, end, code >> 4, 3) : code;
      count = copies && count == 0 ? 0x10000 : count;
      sound = count > 0 && count <= size - made
              && from + count <= (copies ? base_size : (gsize) (end - at));
      if (sound)
        {
          memcpy (out + made, copies ? old + from : at, count);
          at += copies ? 0 : count;
          made += count;
        }
    }
  return (sound && made == size) || vc_pack_fail (error)
             ? g_bytes_new_take (g_steal_pointer (&out), size)
             : NULL;
}
