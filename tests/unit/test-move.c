#include "pin/move.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"
#define HOST "https://example.org/"
#define ASSETS "https://github.com/o/p/releases/download/"

/* @guess and @expected may be NULL. */
static void
assert_moves (const char *url, const char *guess, VcPin pin, VcPin to, const char *expected)
{
  pin.urls = (char *[]){ (char *) url, NULL };
  g_auto (VcPin) known = vc_pin_copy (&pin);
  vc_pin_guess_upstream (&known);
  g_auto (GStrv) moved
      = vc_pin_moved_urls (&known, &to, guess ? (char *[]){ (char *) guess } : NULL);
  g_assert_cmpstr (moved != NULL ? *moved : NULL, ==, expected);
}

static void
assert_moves_to (const char *url, char *tag, char *version, const char *expected)
{
  assert_moves (url, NULL, (VcPin){ 0 }, (VcPin){ .upstream_ref = tag, .version = version },
                expected);
}

static void
test_an_asset_keeps_its_own_spelling (void)
{
  assert_moves_to (ASSETS "curl-8_12_0/curl-8.12.0.tar.gz", "curl-8_21_0", "8.21.0",
                   ASSETS "curl-8_21_0/curl-8.21.0.tar.gz");
  assert_moves_to (ASSETS "release-74-2/icu4c-74_2-src.tgz", "release-75-1", "75.1",
                   ASSETS "release-75-1/icu4c-75_1-src.tgz");
  assert_moves_to (ASSETS "OpenSSL_1_1_1w/openssl-1.1.1w.tar.gz", "openssl-3.0.0", "3.0.0",
                   ASSETS "openssl-3.0.0/openssl-3.0.0.tar.gz");
  assert_moves_to (ASSETS "p-1.2/p-1.2.zip", "v1.3", "1.3", ASSETS "v1.3/p-1.3.zip");
  assert_moves_to (ASSETS "v1.2/p-1.2.0.zip", "v1.3", "1.3", ASSETS "v1.3/p-1.3.0.zip");
  assert_moves_to (ASSETS "v1.2.0-rc1/p-1.2.0rc1.zip", "v1.2.0-rc2", "1.2.0-rc2",
                   ASSETS "v1.2.0-rc2/p-1.2.0rc2.zip");
  assert_moves_to (ASSETS "1.2/p-1.2.zip", "v1.3", "1.3", ASSETS "v1.3/p-v1.3.zip");
  assert_moves_to (ASSETS "v1.2/src.zip", "v1.3", "1.3", ASSETS "v1.3/src.zip");
  assert_moves_to (ASSETS "files/p-1.2.zip", "v1.3", "1.3", ASSETS "files/p-1.3.zip");
}

static void
test_each_spelling_in_a_url_moves (void)
{
  assert_moves_to (HOST "1.84.0/source/boost_1_84_0.7z", NULL, "1.85.0",
                   HOST "1.85.0/source/boost_1_85_0.7z");
  assert_moves_to (HOST "libxml2/2.13/libxml2-2.13.5.tar.xz", NULL, "2.14.0",
                   HOST "libxml2/2.14/libxml2-2.14.0.tar.xz");
  assert_moves_to (HOST "v5.x/linux-5.19.tar.xz", NULL, "6.1", HOST "v6.x/linux-6.1.tar.xz");
  assert_moves_to (HOST "sqlite-autoconf-3420000.tar.gz", "version-3.43.1", "3.43.1",
                   HOST "sqlite-autoconf-3430100.tar.gz");
  assert_moves_to (HOST "x86_64/lib2-2.tar.gz", NULL, "3", HOST "x86_64/lib2-3.tar.gz");
  assert_moves_to ("https://1.2.example.org/11.2/p-1.2.zip", NULL, "1.2.1",
                   "https://1.2.example.org/11.2/p-1.2.1.zip");
  assert_moves (HOST "p/+archive/release-1.2.tar.gz", NULL,
                (VcPin){ .upstream_ref = "release-1.2" },
                (VcPin){ .upstream_ref = "v1.3", .version = "1.3" }, HOST "p/+archive/v1.3.tar.gz");
  assert_moves (HOST "1.2/p_1_2_3/p-1.2.3.zip", HOST "1.2/p_1_2_3/p-1.3.0.zip",
                (VcPin){ .version = "1.2.3" }, (VcPin){ .version = "1.3.0" },
                HOST "1.3/p_1_3_0/p-1.3.0.zip");
}

static void
test_two_digits_are_a_version_only_after_the_name (void)
{
  assert_moves_to (ASSETS "v1.3/p13.zip", "v1.3.1", "1.3.1", ASSETS "v1.3.1/p131.zip");
  assert_moves_to (ASSETS "v1.3.1/p131.zip", "v1.3", "1.3", ASSETS "v1.3/p13.zip");
  assert_moves_to (ASSETS "v1.3/P-13-src.7z", "v1.4", "1.4", ASSETS "v1.4/P-14-src.7z");
  assert_moves_to (ASSETS "v1.3/p12.zip", "v1.4", "1.4", ASSETS "v1.4/p12.zip");
  assert_moves_to (ASSETS "v6.4/win64.zip", "v6.5", "6.5", ASSETS "v6.5/win64.zip");
  assert_moves_to (ASSETS "v1.1/p-cuda11.zip", "v1.2", "1.2", ASSETS "v1.2/p-cuda11.zip");
}

static void
test_the_old_version_is_never_the_new_url (void)
{
  assert_moves_to (HOST "p-1.2.zip", COMMIT, NULL, NULL);
  assert_moves_to (HOST "latest.zip", "v1.3", "1.3", NULL);
  assert_moves_to (ASSETS "v1_2/p-1.2.zip", "nightly", NULL, NULL);
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_set_nonfatal_assertions ();
  g_test_add_func ("/move/assets", test_an_asset_keeps_its_own_spelling);
  g_test_add_func ("/move/spellings", test_each_spelling_in_a_url_moves);
  g_test_add_func ("/move/old-version", test_the_old_version_is_never_the_new_url);
  g_test_add_func ("/move/two-digits", test_two_digits_are_a_version_only_after_the_name);
  return g_test_run ();
}
