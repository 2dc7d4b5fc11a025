#include "base/size.h"

char *
vc_size_text (guint64 bytes)
{
  /* GLib puts a no-break space before the unit. */
  g_autofree char *text = g_format_size (bytes);
  return g_utf8_normalize (text, -1, G_NORMALIZE_NFKC);
}
