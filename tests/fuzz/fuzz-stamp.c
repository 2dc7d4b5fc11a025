/* Stamps, and the manifests that they and the cache's indexes hold. */
#include "fuzz.h"

#include "package/worktree/stamp.h"

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  g_autoptr (GBytes) bytes = g_bytes_new (data, size);
  gsize offset = 0;
  g_autoptr (VcManifest) manifest = vc_manifest_parse (bytes, &offset);
  for (VcJoin join = { .of = { manifest } }; vc_join_next (&join);)
    g_assert_true (vc_manifest_find (manifest, join.path) == join.entry[0]);

  g_autoptr (VcStamp) stamp = vc_stamp_parse (bytes, NULL);
  if (stamp != NULL)
    {
      vc_stamp_read_lists (stamp);
      g_autoptr (GBytes) written = vc_stamp_format (stamp);
      g_autoptr (VcStamp) again = vc_stamp_parse (written, NULL);
      g_assert_true (again != NULL && vc_stamp_will_do (stamp, again));
    }
  return 0;
}
