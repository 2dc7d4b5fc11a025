/* The input is a patch, then a form feed, then the content of the file `f`. Besides reading and
 * applying that, it checks that whatever changed can be written as a patch and applied again. */
#include "fuzz.h"

#include "patch/apply.h"
#include "patch/diff.h"
#include "patch/series-file.h"
#include "tree/changes.h"

#include <string.h>

static void
check_round_trip (VcOverlay *base, const GPtrArray *changes)
{
  const VcPatchOptions options = { .strip = 1 };
  g_autoptr (GBytes) text = vc_diff_write (changes, NULL, &options, NULL);
  g_autoptr (VcPatch) patch = vc_patch_parse (text, "written", NULL);
  g_autoptr (VcOverlay) again = vc_overlay_new (vc_overlay_tree (base));
  VcVerdict fit;
  g_assert_true (patch != NULL && vc_patch_apply (patch, &options, again, &fit, NULL, NULL));
  g_autoptr (GPtrArray) made = vc_overlay_changes (again);
  g_assert_true (vc_changes_equal (changes, made));
}

static void
try_patch (const VcPatch *patch, const VcPatchOptions *options, VcOverlay *base)
{
  g_autoptr (VcOverlay) overlay = vc_overlay_new (vc_overlay_tree (base));
  VcVerdict fit;
  gboolean applied = vc_patch_apply (patch, options, overlay, &fit, NULL, NULL);
  g_autoptr (GPtrArray) changes = vc_overlay_changes (overlay);
  g_assert_true (changes->len == 0 || (applied && fit != VC_VERDICT_UPSTREAMED));
  if (changes->len == 0)
    return;
  check_round_trip (base, changes);
  g_autoptr (GBytes) refreshed = vc_diff_refresh (changes, patch, options, NULL);
  g_assert_true (refreshed == NULL || g_bytes_get_size (refreshed) > 0);
}

int
LLVMFuzzerTestOneInput (const uint8_t *data, size_t size)
{
  const uint8_t *divide = memchr (data, '\f', size);
  size_t length = divide != NULL ? (size_t) (divide - data) : size;
  g_autoptr (GBytes) text = g_bytes_new (data, length);
  g_autoptr (GPtrArray) series = vc_series_file_parse (text, "series", NULL);
  g_assert_true (series == NULL || series->len <= length);
  g_autoptr (VcPatch) patch = vc_patch_parse (text, "fuzz", NULL);
  g_autoptr (VcTree) nothing = vc_empty_tree_new ();
  g_autoptr (VcOverlay) base = vc_overlay_new (nothing);
  if (divide != NULL)
    vc_overlay_write (base, "f", g_bytes_new (divide + 1, size - length - 1), NULL);

  static const VcPatchOptions ways[] = {
    { .strip = 1 },
    { .strip = 1, .fuzz = 3 },
    { .strip = 1, .fuzz = 1, .reverse = TRUE },
    { .strip = 1, .fuzz = 2, .applier = VC_APPLIER_GNU },
    { .strip = 1, .applier = VC_APPLIER_GIT },
    { .strip = 1, .applier = VC_APPLIER_BAZEL },
  };
  for (size_t i = 0; patch != NULL && i < G_N_ELEMENTS (ways); i++)
    try_patch (patch, &ways[i], base);
  return 0;
}
