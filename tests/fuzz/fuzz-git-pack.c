/* Whatever a server sends as a pack. */
#include "fuzz.h"
#include "little-memory.h"

#include "git/pack-index.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) pack = g_bytes_new_static (data, size);
  g_autoptr (GError) error = NULL;
  git_oid checksum;
  g_autoptr (GBytes) index = vc_git_index (pack, FALSE, 1, &checksum, &error);
  g_assert_true ((index == NULL) != (error == NULL));
  return 0;
}
