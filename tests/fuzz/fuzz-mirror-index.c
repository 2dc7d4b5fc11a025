#include "fuzz.h"

#include "base/path.h"
#include "store/mirror.h"

/* Whatever an index says, its paths stay in the mirror, and printing it loses nothing. */
int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) text = g_bytes_new_static (data, size);
  g_autoptr (VcMirrorIndex) index = vc_mirror_index_parse (text, "index", NULL);
  if (index == NULL)
    return 0;

  g_autoptr (GPtrArray) places = vc_mirror_index_places (index);
  for (guint i = 0; i < places->len; i++)
    {
      const VcMirrorPlace *place = places->pdata[i];
      g_autofree char *clean = vc_path_clean (place->path, NULL);
      g_assert_cmpstr (clean, ==, place->path);
      g_assert_true (vc_mirror_index_find (index, place->file) == place->file);
    }

  g_autoptr (GBytes) printed = vc_mirror_index_print (index);
  g_autoptr (VcMirrorIndex) again = vc_mirror_index_parse (printed, "printed", NULL);
  g_autoptr (GBytes) reprinted = vc_mirror_index_print (again);
  g_assert_true (g_bytes_equal (printed, reprinted));
  return 0;
}
