#include "pin/release-line.h"

#include <string.h>

typedef struct
{
  GStrv names; /* in the order in which they were made */
  guint questions;
} History;

static VcTagOrder
order_by_position (const char *tag, const char *other, gpointer data)
{
  History *history = data;
  history->questions++;
  char **name = history->names;
  while (strcmp (*name, tag) != 0 && strcmp (*name, other) != 0)
    name++;
  return strcmp (*name, tag) == 0 ? VC_TAG_EARLIER : VC_TAG_LATER;
}

/* @expected is the newer releases, or ? and the tag that leaves a doubt. The project is called
 * engine. Gives the number of questions about commits. */
static guint
assert_newer (const char *tags, const char *pin, const char *expected)
{
  g_auto (GStrv) names = g_strsplit (tags, " ", -1);
  History history = { names, 0 };
  const VcTagList list = { names, (char *[]){ "engine", NULL }, order_by_position, &history };
  g_auto (VcReleaseLine) line = vc_release_line (&list, pin);
  g_autoptr (GString) got = g_string_new (NULL);
  for (guint i = line.first_newer; i < line.releases->len; i++)
    g_string_append_printf (got, "%s%s", got->len > 0 ? " " : "", (char *) line.releases->pdata[i]);
  if (line.doubt != NULL)
    g_string_append_printf (got, "?%s", line.doubt);
  g_assert_cmpstr (got->str, ==, expected);
  return history.questions;
}

static void
assert_newer_by_names (const char *tags, const char *pin, const char *expected)
{
  g_assert_cmpuint (assert_newer (tags, pin, expected), ==, 0);
}

static void
test_numbers_decide_the_order (void)
{
  assert_newer_by_names ("v1.10 v1.9 v1.9.1 v2.0", NULL, "v1.9 v1.9.1 v1.10 v2.0");
  assert_newer_by_names ("curl-7_88_1 curl-8_0_0 curl-7_9", "curl-7_9", "curl-7_88_1 curl-8_0_0");
  assert_newer_by_names ("release-74-2 release-74-1 release-75-rc", "release-74-1", "release-74-2");
  assert_newer_by_names ("2023-09-01 2023-11-01 2025-01-01", "2023-11-01", "2025-01-01");
  assert_newer_by_names ("20230802 20230802.1 20240116.0", "20230802", "20230802.1 20240116.0");
  assert_newer_by_names ("n6.1 n6.1.1 n6.2-dev n7.0", "n6.1", "n6.1.1 n7.0");
  assert_newer_by_names ("pcre2-10.42 pcre2-10.43-RC1 pcre2-10.43", "pcre2-10.42", "pcre2-10.43");
  assert_newer ("1.1.1 1.1.1a 1.1.1z 1.1.1za 1.1.2", "1.1.1", "1.1.1a 1.1.1z 1.1.1za 1.1.2");
  g_assert_cmpint (vc_version_compare ("2.10", "2.10.0"), ==, 0);
  g_assert_cmpint (vc_version_compare ("2.10-rc1", "2.10"), <, 0);
}

static void
test_pre_releases_are_left_out (void)
{
  assert_newer_by_names ("v1.0 v2.0-rc1 v2.0.0-beta.2 v2.0a1 v2.0.dev3 v3.0-pc v3-init v2.0b "
                         "nightly nightly-2024.01.01 v2.0.0-3 v2.0.0-4 v2.0-rc1+b",
                         "v1.0", "");
  assert_newer ("nightly", NULL, "");
  assert_newer ("v1.0 v2.0-rc1 v2.0-rc2 v2.0", "v2.0-rc1", "v2.0");
  assert_newer ("v1.0a v1.0 v1.1a v1.1 v1.2a", "v1.0", "v1.1");
}

static void
test_some_suffixes_are_on_every_release (void)
{
  assert_newer_by_names ("v2.9-1 v2.9-2 v2.10-1", "v2.9-1", "v2.9-2 v2.10-1");
  assert_newer_by_names ("j-0.13-20171207 j-0.13.1-20180305", "j-0.13-20171207",
                         "j-0.13.1-20180305");
  assert_newer_by_names ("v1.0+3 v1.0+10 v1.1+1", "v1.0+3", "v1.0+10 v1.1+1");
  assert_newer_by_names ("v1.0 v1.0+build5", "v1.0", "");
  assert_newer ("v1.0 v1.0-kernel v1.1 v1.1-kernel", "v1.0-kernel", "v1.1-kernel");
  assert_newer ("v1.0 v1.1-1 v1.2-1", "v1.0", "?v1.2-1");
  assert_newer ("v1.0 v1.1-odd", "v1.0", "?v1.1-odd");
}

static void
test_a_line_goes_on_under_a_new_name (void)
{
  assert_newer ("release-1.11 release-1.12 v1.12 v1.13", "release-1.11", "release-1.12 v1.13");
  assert_newer ("OpenSSL_1_1_1w openssl-3.0.0", "OpenSSL_1_1_1w", "openssl-3.0.0");
  assert_newer ("hdf5-1_14_3 hdf5_1.14.4 hdf5-1.14.5 2.0.0", "hdf5-1_14_3",
                "hdf5_1.14.4 hdf5-1.14.5 2.0.0");
  assert_newer ("engine-0.7.0 0.8.0 engine-0.9.0", "engine-0.7.0", "0.8.0 engine-0.9.0");
  assert_newer ("r130 r131 v1.7.3", "r130", "r131 v1.7.3");
  assert_newer ("v1.0 engine-1.1", "v1.0", "engine-1.1");
  assert_newer ("v2.0.8 v22.9.24 v23.1.4", "v2.0.8", "v22.9.24 v23.1.4");
  assert_newer ("release-1.0 v1.1 v1.2", NULL, "release-1.0 v1.1 v1.2");
  assert_newer_by_names ("release-1.12 v1.13 v1.14", "v1.14", "");
}

static void
test_strays_are_left_out (void)
{
  assert_newer ("v0.1.0 1.0.0 v0.2.0 v0.3.0", "v0.2.0", "v0.3.0");
  assert_newer ("v0.1.0 v1.0.0 v0.2.0 v0.3.0", "v0.3.0", "");
  assert_newer ("v9.9 v1.0 v1.1", "v1.0", "v1.1");
  assert_newer ("V20000512 R_2_5_0 R_2_6_0", "R_2_6_0", "");
  assert_newer ("v1.0 v1.1 20240101 9.0.0", "v1.0", "v1.1");
}

static void
test_other_packages_are_left_out (void)
{
  assert_newer_by_names ("a-1.0 b-1.0 a-1.1 b-2.0", "a-1.1", "");
  assert_newer_by_names ("v1.0 go/v1.0 v1.1 go/v1.2", "v1.1", "");
  assert_newer ("v1.0 go/v1.0 go/v1.1 v1.2", "go/v1.0", "go/v1.1");
  assert_newer ("graph-v9.0 v1.0", "v1.0", "");
  assert_newer ("graph-v9.0 v1.0", "main", "v1.0");
}

static void
test_what_may_be_newer_leaves_a_doubt (void)
{
  assert_newer ("old-1.0 new-2.0", "old-1.0", "?new-2.0");
  assert_newer ("old-3.0 v1.0", "old-3.0", "?v1.0");
  assert_newer ("v1.0 20240101", "v1.0", "?20240101");
}

static void
test_a_release_with_two_numberings_is_listed_once (void)
{
  const char *tags = "v3.20.0 v3.21.12 v21.12 v4.22.0 v22.0 v26.0 v5.26.0 v26.1 v5.26.1 v30.0";
  assert_newer (tags, "v3.21.12", "v22.0 v26.0 v26.1 v30.0");
  assert_newer (tags, "v5.26.0", "v5.26.1 v30.0");
  assert_newer (tags, "v26.0", "v26.1 v30.0");
  assert_newer (tags, "v3.20.0", "v3.21.12 v22.0 v26.0 v26.1 v30.0");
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
  g_test_set_nonfatal_assertions ();
  g_test_add_func ("/release/numbers-decide-the-order", test_numbers_decide_the_order);
  g_test_add_func ("/release/pre-releases-are-left-out", test_pre_releases_are_left_out);
  g_test_add_func ("/release/suffixes", test_some_suffixes_are_on_every_release);
  g_test_add_func ("/release/new-names", test_a_line_goes_on_under_a_new_name);
  g_test_add_func ("/release/strays", test_strays_are_left_out);
  g_test_add_func ("/release/other-packages", test_other_packages_are_left_out);
  g_test_add_func ("/release/doubts", test_what_may_be_newer_leaves_a_doubt);
  g_test_add_func ("/release/two-numberings", test_a_release_with_two_numberings_is_listed_once);
  g_test_add_func ("/release/within", test_a_release_is_within_a_major_or_minor_version);
  return g_test_run ();
}
