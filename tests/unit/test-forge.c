#include "net/forge.h"

#define COMMIT "0123456789abcdef0123456789abcdef01234567"
#define HUB "https://github.com/o/lib2"
#define COPY "https://mirror.example/github.com/o/lib2"
#define LAB "https://gitlab.example/group/sub/lib2"

static void
test_urls_give_their_repository_and_move (void)
{
  /* NOLINTBEGIN(bugprone-suspicious-missing-comma): the URLs are joined on purpose */
  static const char *const cases[][5] = {
    { HUB "/archive/refs/tags/v1.2.tar.gz", HUB ".git", "v1.2", "v1.10",
      HUB "/archive/refs/tags/v1.10.tar.gz" },
    { HUB "/archive/refs/tags/v1.2.zip", HUB ".git", "v1.2", COMMIT,
      HUB "/archive/" COMMIT ".zip" },
    { HUB "/archive/release/1.2.tar.gz", HUB ".git", "release/1.2", "v2",
      HUB "/archive/v2.tar.gz" },
    { HUB "/archive/v1.2/lib2-1.2.tar.gz", HUB ".git", "v1.2", "v1.3",
      HUB "/archive/v1.3/lib2-1.3.tar.gz" },
    { HUB "/releases/download/v1.2/lib2-1.2.tar.xz", HUB ".git", "v1.2", "v1.3",
      HUB "/releases/download/v1.3/lib2-1.3.tar.xz" },
    { HUB "/releases/download/v2/lib2-2.tar.xz", HUB ".git", "v2", "v3",
      HUB "/releases/download/v3/lib2-3.tar.xz" },
    { HUB "/releases/download/v1.2/a.zip", HUB ".git", "v1.2", COMMIT, NULL },
    { COPY "/archive/" COMMIT ".zip", HUB ".git", COMMIT, "v1", COPY "/archive/v1.zip" },
    { "https://codeload.github.com/o/lib2/tar.gz/v1", HUB ".git", "v1", "v2",
      "https://codeload.github.com/o/lib2/tar.gz/v2" },
    { LAB "/-/archive/3.4.0/lib2-3.4.0.tar.bz2", LAB ".git", "3.4.0", "a/b",
      LAB "/-/archive/a/b/lib2-a-b.tar.bz2" },
    { "https://u:p@m.example/x/gitlab.com/o/e/-/archive/v1/e-v1.zip", "https://gitlab.com/o/e.git",
      "v1", "v2", "https://u:p@m.example/x/gitlab.com/o/e/-/archive/v2/e-v2.zip" },
    { HUB "/archive//" COMMIT ".zip", HUB ".git", COMMIT, "v1", HUB "/archive//v1.zip" },
    { "https://codeberg.org/o/e/archive/v1.tar.gz", "https://codeberg.org/o/e.git", "v1", "v2",
      "https://codeberg.org/o/e/archive/v2.tar.gz" },
    { "https://bitbucket.org/o/e/get/v1.zip", "https://bitbucket.org/o/e.git", "v1", "v2",
      "https://bitbucket.org/o/e/get/v2.zip" },
    { "https://a.googlesource.com/o/e/+archive/v1.tar.gz", "https://a.googlesource.com/o/e.git",
      "v1", COMMIT, "https://a.googlesource.com/o/e/+archive/" COMMIT ".tar.gz" },
  };
  /* NOLINTEND(bugprone-suspicious-missing-comma) */
  for (gsize i = 0; i < G_N_ELEMENTS (cases); i++)
    {
      g_autoptr (VcForgeUrl) forge = vc_forge_parse (cases[i][0]);
      g_autofree char *moved = vc_forge_url_at (cases[i][0], cases[i][3]);
      g_assert_cmpstr (forge->git, ==, cases[i][1]);
      g_assert_cmpstr (forge->ref, ==, cases[i][2]);
      g_assert_cmpstr (moved, ==, cases[i][4]);
    }
}

static void
test_other_hosts_are_not_guessed (void)
{
  g_assert_null (vc_forge_parse ("https://example.org/pub/lib/archive/lib-1.0.tar.gz"));
  g_assert_null (vc_forge_parse ("https://notgithub.com/o/lib/archive/v1.tar.gz"));
}

static void
test_versions_are_found_in_tags (void)
{
  g_assert_cmpstr (vc_forge_version ("v2.4.1"), ==, "2.4.1");
  g_assert_cmpstr (vc_forge_version ("hdf5-1.14"), ==, "1.14");
  g_assert_cmpstr (vc_forge_version ("tcl8.6"), ==, "8.6");
  g_assert_cmpstr (vc_forge_version ("eigen3-3.4"), ==, "3.4");
  g_assert_cmpstr (vc_forge_version ("mesh-3d-1.0"), ==, "1.0");
  g_assert_null (vc_forge_version ("12ab34c"));
  g_assert_null (vc_forge_version ("main"));
  g_assert_null (vc_forge_version (COMMIT));
}

int
main (int argc, char **argv)
{
  g_test_init (&argc, &argv, NULL);
  g_test_add_func ("/forge/urls", test_urls_give_their_repository_and_move);
  g_test_add_func ("/forge/others", test_other_hosts_are_not_guessed);
  g_test_add_func ("/forge/versions", test_versions_are_found_in_tags);
  return g_test_run ();
}
