#include "git/libgit2.h"

#include "base/error.h"

static gpointer
start (G_GNUC_UNUSED gpointer data)
{
  git_libgit2_init ();
  for (int level = GIT_CONFIG_LEVEL_PROGRAMDATA; level <= GIT_CONFIG_LEVEL_GLOBAL; level++)
    git_libgit2_opts (GIT_OPT_SET_SEARCH_PATH, level, "");
  /* Mapped packs count as memory, and the defaults would map whole gigabytes. */
  git_libgit2_opts (GIT_OPT_SET_MWINDOW_SIZE, (size_t) 16 << 20);
  git_libgit2_opts (GIT_OPT_SET_MWINDOW_MAPPED_LIMIT, (size_t) 128 << 20);
  /* The store checks each object against its id, several times as fast. The slow search for made
   * collisions is done once, where objects come in (git-index.h), as git does it. */
  git_libgit2_opts (GIT_OPT_ENABLE_STRICT_HASH_VERIFICATION, 0);
  /* We keep what we read twice in parsed form. */
  git_libgit2_opts (GIT_OPT_ENABLE_CACHING, 0);
  /* libgit2 refuses a clone with an extension that it does not know. These do not change how
   * refs and objects are read. */
  const char *harmless[]
      = { "partialclone", "preciousobjects", "relativeworktrees", "worktreeconfig" };
  git_libgit2_opts (GIT_OPT_SET_EXTENSIONS, harmless, G_N_ELEMENTS (harmless));
  return NULL;
}

void
vc_libgit2_init (void)
{
  static GOnce once = G_ONCE_INIT;
  g_once (&once, start, NULL);
}

gboolean
vc_libgit2_fail (GError **error, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  g_autofree char *what = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  const git_error *cause = git_error_last ();
  return vc_fail (error, VC_ERROR_SYSTEM, "%s: %s", what,
                  cause != NULL ? cause->message : "libgit2 gave no reason");
}
