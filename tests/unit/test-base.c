#include "base/path.h"
#include "base/url.h"

static void
test_urls_are_shown_without_secrets (void)
{
  static const char *const cases[][2] = {
    { "https://me:p@ss@host/a", "https://host/a" },
    { "https://me:hun/ter#2@host/a", "https://host/a" },
    { "https://host:8080/@scope/a", "https://host:8080/@scope/a" },
    { "https://[::1]/@scope/a", "https://[::1]/@scope/a" },
    { "ssh://git:secret@host/a", "ssh://git@host/a" },
    { "https://host/a?v=1&private_token=x", "https://host/a?v=1&private_token=REDACTED" },
    { "https://user:a/b@c@host/a", "https://host/a" },
    { "git@host:a", "git@host:a" },
  };
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autofree char *shown = vc_url_redact (cases[i][0]);
      g_assert_cmpstr (shown, ==, cases[i][1]);
    }
}

static void
test_globs_start_at_the_root_and_take_what_is_below (void)
{
  g_assert_true (vc_glob_match ("doc", "doc/a/b"));
  g_assert_true (vc_glob_match ("**/*.o", "a.o"));
  g_assert_true (vc_glob_match ("a/**/t?st/[xy]", "a/test/b/test/y"));
  g_assert_false (vc_glob_match ("*.o", "a/b.o"));
  g_assert_false (vc_glob_match ("doc", "docs"));
  g_assert_false (vc_glob_match ("doc/**", "doc"));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/url/redact", test_urls_are_shown_without_secrets);
  g_test_add_func ("/path/glob", test_globs_start_at_the_root_and_take_what_is_below);
  return g_test_run ();
}
