/* Pointing Bazel, CMake and git at a session's server. */
#include "jobs/mirror/session.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "git/settings.h"
#include "jobs/mirror/config.h"

#include <string.h>
#include <sys/stat.h>

static const char wrapper[] = {
#include "session-tool.sh.inc"
};

static char *
write_file (const VcSession *session, const char *name, const char *text, GError **error)
{
  return vc_config_write (session->folder, name, text, error);
}

static gboolean
put_wrapper (const VcSession *session, const char *name, GError **error)
{
  g_autofree char *inside = vc_path_join ("bin", name);
  g_autofree char *path = write_file (session, inside, wrapper, error);
  return path != NULL
         && (chmod (path, 0700) == 0 || vc_fail_errno (error, "cannot write %s", path));
}

char *
vc_session_wrapper (const VcSession *session, const char *program)
{
  const char *name = vc_path_name (program);
  if (!g_regex_match_simple ("^(cmake3?|bazel(isk)?(-(real|linux|[0-9]).*)?)$", name, G_REGEX_RAW,
                             0))
    return NULL;
  const char *kind = *name == 'c' ? "cmake" : "bazel";
  return put_wrapper (session, kind, NULL) ? g_build_filename (session->folder, "bin", kind, NULL)
                                           : NULL;
}

/* A script must not find a program that the user does not have. */
static gboolean
prepare_wrappers (VcSession *session, GError **error)
{
  static const char *const names[] = { "bazel", "bazelisk", "cmake" };
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      g_autofree char *found = g_find_program_in_path (names[i]);
      if (found != NULL && !put_wrapper (session, names[i], error))
        return FALSE;
    }
  const char *own = g_environ_getenv (session->environment, "PATH");
  g_autofree char *path = g_strconcat (session->folder, "/bin:", own, NULL);
  vc_session_set (session, "PATH", path);
  return TRUE;
}

/* A policy overrules the flags of the project and of the command line, and Bazel passes over those
 * that its release does not know. */
static gboolean
prepare_bazel (const VcSession *session, GError **error)
{
  static const char *const hiding[] = { "distdir", "experimental_remote_downloader" };
  g_autofree char *target = vc_session_url (session, VC_ROUTE_BAZEL, "$1");
  g_autofree char *rule = g_strconcat ("rewrite (.*) ", target, "\n", NULL);
  g_autofree char *rules = write_file (session, "downloader.cfg", rule, error);
  if (rules == NULL)
    return FALSE;
  g_autoptr (GString) policy = g_string_new (NULL);
  vc_config_overrule (policy, "experimental_downloader_config", (const char *[]){ rules, NULL });
  if (session->is_recording)
    {
      vc_config_overrule (policy, "repository_cache", (const char *[]){ "", NULL });
      vc_config_overrule (policy, "repo_contents_cache", (const char *[]){ "", NULL });
      for (gsize i = 0; i < G_N_ELEMENTS (hiding); i++)
        g_string_append_printf (policy, "flag_policies { flag_name: \"%s\" use_default {} } ",
                                hiding[i]);
    }
  g_autofree char *path = write_file (session, "bazel.policy", policy->str, error);
  return path != NULL;
}

static gboolean
prepare_cmake (VcSession *session, GError **error)
{
  g_autoptr (VcMirrorIndex) nothing = vc_mirror_index_new ();
  g_autofree char *hook = vc_config_cmake (nothing, session->folder, NULL, NULL, NULL);
  /* A build folder keeps its copy of the hook after the server is gone. */
  g_autofree char *marked
      = g_strconcat ("set_property(GLOBAL PROPERTY vendorctl_needs_server TRUE)\n", hook, NULL);
  g_autofree char *path = write_file (session, "hook.cmake", marked, error);
  g_autofree char *url = vc_session_url (session, VC_ROUTE_CMAKE, "");
  vc_session_set (session, "VENDORCTL_SERVER", url);
  vc_session_set (session, "VENDORCTL_RECORDING", session->is_recording ? session->folder : NULL);
  if (session->is_recording)
    vc_session_set (session, "CPM_SOURCE_CACHE", NULL);
  return path != NULL;
}

static void
redirect_git (const VcSession *session, GString *settings, char *const *starts)
{
  for (; *starts != NULL; starts++)
    {
      g_autofree char *url = vc_session_url (session, VC_ROUTE_GIT, *starts);
      vc_config_instead_of (settings, url, *starts);
    }
}

/* Writes the file that git is to read in place of the one that @variable names, or else of @usual.
 * Ours come first, since the first of two equal `insteadOf`s counts. */
static gboolean
put_git_settings (VcSession *session, const char *variable, const char *ours, char *const *usual,
                  GError **error)
{
  g_autoptr (GString) settings = g_string_new (ours);
  char *const given[] = { (char *) g_environ_getenv (session->environment, variable), NULL };
  for (char *const *path = *given != NULL ? given : usual; *path != NULL; path++)
    {
      vc_config_append_quoted (g_string_append (settings, "[include]\n\tpath = "), *path);
      g_string_append_c (settings, '\n');
    }
  /* What no `insteadOf` has caught must fail, and not pass unseen. */
  g_string_append (settings, "[protocol]\n\tversion = 2\n[protocol \"ssh\"]\n\tallow = never\n"
                             "[http \"http://" VC_SESSION_HOST "\"]\n\tproxy =\n");
  g_autofree char *path = write_file (session, variable, settings->str, error);
  vc_session_set (session, variable, path);
  return path != NULL;
}

static gboolean
prepare_git (VcSession *session, GError **error)
{
  g_autoptr (GString) ours = g_string_new (NULL);
  g_auto (GStrv) rewritten = vc_git_settings_rewritten (session->context->fetcher);
  redirect_git (session, ours,
                (char *[]){ "https://", "http://", "ssh://", "git://", "git@", NULL });
  redirect_git (session, ours, rewritten);
  g_autofree char *newer = g_build_filename (g_get_user_config_dir (), "git", "config", NULL);
  return put_git_settings (session, "GIT_CONFIG_SYSTEM", ours->str,
                           (char *[]){ "/etc/gitconfig", NULL }, error)
         && put_git_settings (session, "GIT_CONFIG_GLOBAL", ours->str,
                              (char *[]){ newer, "~/.gitconfig", NULL }, error);
}

gboolean
vc_session_prepare_tools (VcSession *session, GError **error)
{
  return prepare_wrappers (session, error) && prepare_bazel (session, error)
         && prepare_cmake (session, error) && prepare_git (session, error);
}
