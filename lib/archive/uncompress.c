#include "archive/uncompress.h"

#include "archive/decompress.h"
#include "base/error.h"

static GBytes *
fail_damaged (const char *name, const GError *cause, GError **error)
{
  return vc_fail_at_null (error, VC_ERROR_INVALID, name, 0, "cannot decompress it: %s",
                          cause->message);
}

/* Decoders pass over what follows their data, but that may be more of the file. */
static gboolean
check_rest (GBytes *data, guint64 used, const char *name, GError **error)
{
  gsize size;
  const char *bytes = g_bytes_get_data (data, &size);
  while (used < size && (bytes[used] == '\0' || g_ascii_isspace (bytes[used])))
    used++;
  if (used >= size)
    return TRUE;
  vc_error_set_at (error, VC_ERROR_INVALID, name, 0,
                   "other data follows its compressed part, at byte %" G_GUINT64_FORMAT, used);
  vc_error_hint (error, "decompress the parts, then join them");
  return FALSE;
}

GBytes *
vc_uncompress (GBytes *data, gsize limit, const char *name, GError **error)
{
  g_autoptr (GError) cause = NULL;
  g_autoptr (VcStream) stream = vc_stream_of_bytes (data, &cause);
  if (stream == NULL)
    return fail_damaged (name, cause, error);
  if (!vc_stream_is_compressed (stream))
    return g_bytes_ref (data);

  g_autoptr (GString) plain = g_string_new (NULL);
  const void *block;
  for (gssize size; (size = vc_stream_next (stream, &block, &cause)) != 0;)
    {
      if (size < 0)
        return fail_damaged (name, cause, error);
      if ((gsize) size > limit - plain->len)
        return vc_fail_at_null (error, VC_ERROR_REFUSED, name, 0,
                                "it decompresses to more than the limit of %zu bytes", limit);
      g_string_append_len (plain, block, size);
    }
  if (!check_rest (data, vc_stream_used (stream), name, error))
    return NULL;
  return g_string_free_to_bytes (g_steal_pointer (&plain));
}
