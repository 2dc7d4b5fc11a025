#include "jobs/mirror/session.h"

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define PROXY_USER "vendorctl"

static const char *const route_names[] = {
  [VC_ROUTE_BAZEL] = "bazel", [VC_ROUTE_CMAKE] = "cmake", [VC_ROUTE_GIT] = "git",
  [VC_ROUTE_PIP] = "pip",     [VC_ROUTE_GO] = "go",
};

char *
vc_session_url (const VcSession *session, VcRoute route, const char *rest)
{
  return g_strjoin ("/", vc_server_url (session->server), session->token, route_names[route], rest,
                    NULL);
}

/* It takes as long wherever the two differ. */
static gboolean
starts_with_secret (const char *text, const char *secret)
{
  gsize length = strlen (secret);
  if (strlen (text) < length)
    return FALSE;
  guint difference = 0;
  for (gsize i = 0; i < length; i++)
    difference |= (guchar) (text[i] ^ secret[i]);
  return difference == 0;
}

static void
answer_as_proxy (VcServerCall *call, const VcSession *session)
{
  g_autofree char *login = g_strconcat (PROXY_USER ":", session->token, NULL);
  g_autofree char *encoded = g_base64_encode ((const guchar *) login, strlen (login));
  g_autofree char *expected = g_strconcat ("Basic ", encoded, NULL);
  if (starts_with_secret (vc_server_header (call, "Proxy-Authorization"), expected))
    session->answer (call, VC_ROUTE_PROXY, call->target, session->data);
  else
    vc_server_say (call, VC_HTTP_PROXY_REFUSES, "Proxy-Authenticate: Basic realm=\"vendorctl\"",
                   "");
}

static void
answer (VcServerCall *call, gpointer data)
{
  const VcSession *session = data;
  if (*call->target != '/')
    {
      answer_as_proxy (call, session);
      return;
    }
  for (VcRoute route = 0; route < VC_ROUTE_PROXY; route++)
    {
      g_autofree char *start = g_strjoin ("/", "", session->token, route_names[route], "", NULL);
      if (!starts_with_secret (call->target, start))
        continue;
      session->answer (call, route, call->target + strlen (start), session->data);
      return;
    }
  vc_server_say (call, 403, NULL, "this server is only for the command that vendorctl runs\n");
}

void
vc_session_set (VcSession *session, const char *name, const char *value)
{
  session->environment = value != NULL ? g_environ_setenv (session->environment, name, value, TRUE)
                                       : g_environ_unsetenv (session->environment, name);
}

void
vc_session_be_proxy (VcSession *session, const char *scheme)
{
  g_autofree char *url = g_strconcat ("http://" PROXY_USER ":", session->token, "@",
                                      vc_server_url (session->server) + strlen ("http://"), NULL);
  g_autofree char *lower = g_strconcat (scheme, "_proxy", NULL);
  g_autofree char *upper = g_ascii_strup (lower, -1);
  vc_session_set (session, lower, url);
  vc_session_set (session, upper, url);
}

/* A recording must see the hosts that the user's own proxy is not asked for, too. */
static void
keep_proxies_away (VcSession *session)
{
  const char *own = g_environ_getenv (session->environment, "no_proxy");
  if (own == NULL)
    own = g_environ_getenv (session->environment, "NO_PROXY");
  g_autofree char *hosts
      = g_strjoin (",", VC_SESSION_HOST, session->is_recording ? "localhost" : own, NULL);
  vc_session_set (session, "no_proxy", hosts);
  vc_session_set (session, "NO_PROXY", hosts);
}

static char *
new_token (GError **error)
{
  VcDigest random;
  return getentropy (&random, sizeof random) == 0
             ? g_strndup (vc_digest_hex (&random).text, 32)
             : vc_fail_errno_null (error, "cannot get random numbers");
}

gboolean
vc_session_begin (VcSession *session, const VcBuild *build, GError **error)
{
  session->environment = g_strdupv ((char **) build->environment);
  if ((session->token = new_token (error)) == NULL
      || (session->folder = vc_cache_scratch (session->context->cache, error)) == NULL)
    return FALSE;
  /* The token is written into its files. */
  if (mkdir (session->folder, 0700) != 0)
    return vc_fail_errno (error, "cannot make the folder %s", session->folder);
  vc_process_hold_signals ();
  if ((session->server = vc_server_start (VC_SESSION_HOST, answer, session, error)) == NULL)
    return FALSE;
  keep_proxies_away (session);
  return vc_session_prepare_tools (session, error);
}

gboolean
vc_session_run (VcSession *session, const VcBuild *build, int *status, GError **error)
{
  g_auto (GStrv) words = g_strdupv ((char **) build->command);
  char *wrapper = vc_session_wrapper (session, words[0]);
  if (wrapper != NULL)
    {
      vc_session_set (session, "VENDORCTL_PROGRAM", words[0]);
      g_free (words[0]);
      words[0] = wrapper;
    }
  const VcProgram program = { .words = (const char *const *) words,
                              .environment = session->environment,
                              .out = build->spares_stdout ? STDERR_FILENO : 0 };
  GPid process;
  gboolean started = vc_process_start (&program, &process, error);
  if (started)
    *status = vc_process_attend (process);
  g_clear_pointer (&session->server, vc_server_stop);
  return started;
}

void
vc_session_clear (VcSession *session)
{
  g_clear_pointer (&session->server, vc_server_stop);
  if (session->folder != NULL)
    vc_remove_all (session->folder, NULL);
  g_clear_pointer (&session->folder, g_free);
  g_clear_pointer (&session->token, g_free);
  g_clear_pointer (&session->environment, g_strfreev);
}
