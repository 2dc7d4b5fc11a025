#include "pin/release.h"

static void
assert_releases (const char *tags, const char *like, const char *expected)
{
  g_auto (GStrv) list = g_strsplit (tags, " ", -1);
  g_autoptr (GPtrArray) releases = vc_releases (list, like);
  g_ptr_array_add (releases, NULL);
  g_autofree char *joined = g_strjoinv (" ", (char **) releases->pdata);
  g_assert_cmpstr (joined, ==, expected);
}

static void
test_numbers_decide_the_order (void)
{
  assert_releases ("v1.10 v1.9 v1.9.1 v10.0 v2", NULL, "v1.9 v1.9.1 v1.10 v2 v10.0");
  assert_releases ("curl-7_88_1 curl-8_0_0 curl-7_9", NULL, "curl-7_9 curl-7_88_1 curl-8_0_0");
  assert_releases ("1.1.1w 1.1.1 1.1.1a 1.1.2", NULL, "1.1.1 1.1.1a 1.1.1w 1.1.2");
  g_assert_cmpint (vc_version_compare ("2.10", "2.10.0"), ==, 0);
  g_assert_cmpint (vc_version_compare ("2.10-rc1", "2.10"), <, 0);
}

static void
test_pre_releases_are_left_out (void)
{
  assert_releases ("v2.0-rc1 v2.0.0-beta.2 v2.0a1 v2.0.dev3 v3.0-pc v1.0 nightly", NULL, "v1.0");
  assert_releases ("nightly", NULL, "");
}

static void
test_other_families_are_left_out (void)
{
  assert_releases ("graph-v9.0 v1.0 2.0 20240101", "v1.0", "v1.0 2.0");
  assert_releases ("graph-v9.0 v1.0 v2.0", "graph-v8.0", "graph-v9.0");
  assert_releases ("graph-v9.0 v1.0", "main", "v1.0");
  assert_releases ("20230125.3 20240116.0", "20230125.3", "20230125.3 20240116.0");
}

static void
test_a_release_is_within_a_major_or_minor_version (void)
{
  g_assert_true (vc_release_is_within ("2.4.1", "v2.9", 1));
  g_assert_false (vc_release_is_within ("2.4.1", "v2.9", 2));
  g_assert_true (vc_release_is_within ("8.12.0", "curl-8_12_1", 2));
  g_assert_true (vc_release_is_within ("2", "2.0.3", 2));
  g_assert_false (vc_release_is_within ("2.4", "main", 1));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/release/numbers-decide-the-order", test_numbers_decide_the_order);
  g_test_add_func ("/release/pre-releases-are-left-out", test_pre_releases_are_left_out);
  g_test_add_func ("/release/other-families-are-left-out", test_other_families_are_left_out);
  g_test_add_func ("/release/within", test_a_release_is_within_a_major_or_minor_version);
  return g_test_run ();
}
