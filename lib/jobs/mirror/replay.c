/* `mirror serve` with a command: the session of a recording, answered from the mirror alone. */
#include "base/error.h"
#include "base/url.h"
#include "git/mirror.h"
#include "jobs/mirror/config.h"
#include "jobs/mirror/folder.h"
#include "jobs/mirror/serve.h"
#include "jobs/mirror/session.h"

#include <string.h>

typedef struct
{
  const char *mirror;
  const VcMirrorIndex *index;
  pthread_mutex_t mutex;
  GPtrArray *misses;
} Replay;

static void
note_miss (Replay *replay, const char *what)
{
  char *shown = vc_url_redact (what);
  pthread_mutex_lock (&replay->mutex);
  /* Tools try again. Each URL is listed once, in the place of its last try. */
  guint earlier;
  if (g_ptr_array_find_with_equal_func (replay->misses, shown, g_str_equal, &earlier))
    g_ptr_array_remove_index (replay->misses, earlier);
  g_ptr_array_add (replay->misses, shown);
  pthread_mutex_unlock (&replay->mutex);
}

static gboolean
send_by_url (VcServerCall *call, const Replay *replay, const char *url)
{
  const VcMirrorFile *file = vc_mirror_index_latest (replay->index, url);
  return file != NULL && vc_mirror_send_file (call, replay->mirror, file->path);
}

static void
answer (VcServerCall *call, VcRoute route, const char *asked, gpointer data)
{
  Replay *replay = data;
  g_autofree char *location = route == VC_ROUTE_GIT ? vc_serve_find_repository (asked) : NULL;
  if (location != NULL)
    {
      g_autofree char *repository = vc_git_mirror_path (location);
      if (!vc_serve_git (call, &(VcGitSupply){ .mirror = replay->mirror, .repository = repository },
                         NULL))
        note_miss (replay, location);
      return;
    }
  g_autofree char *url = g_strconcat (route == VC_ROUTE_BAZEL ? "https://" : "", asked, NULL);
  g_autofree char *plain = g_strconcat (route == VC_ROUTE_BAZEL ? "http://" : "", asked, NULL);
  if (vc_serve_is_read (call)
      && (send_by_url (call, replay, url) || send_by_url (call, replay, plain)))
    return;
  note_miss (replay, url);
  vc_server_say (call, 404, NULL, "this is not in the mirror\n");
}

/* pip and Go find a package by its name, whichever index it came from. */
static gboolean
prepare_packages (VcSession *session, const Replay *replay, GError **error)
{
  g_autofree char *links
      = vc_config_pip_links (replay->index, replay->mirror, session->folder, error);
  g_autofree char *proxies = vc_config_go_proxies (replay->index, replay->mirror, "direct");
  vc_session_set (session, "PIP_NO_INDEX", "1");
  vc_session_set (session, "PIP_FIND_LINKS", links);
  vc_session_set (session, "RULES_PYTHON_PIP_ISOLATED", "0");
  vc_session_set (session, "GOPROXY", proxies);
  vc_session_set (session, "GOSUMDB", "off");
  for (guint i = 0; i < replay->index->files->len; i++)
    if (((const VcMirrorFile *) replay->index->files->pdata[i])->user == VC_FOR_OTHER)
      vc_session_be_proxy (session, "http");
  return links != NULL;
}

static void
fail_command (const Replay *replay, int status, GError **error)
{
  enum
  {
    SHOWN = 10,
  };
  g_autoptr (GString) lines = g_string_new (NULL);
  const GPtrArray *misses = replay->misses;
  for (guint i = misses->len - MIN (misses->len, SHOWN); i < misses->len; i++)
    g_string_append_printf (lines, "\n  %s", (const char *) misses->pdata[i]);
  vc_error_set (error, VC_ERROR_REFUSED, "the command ended with status %d%s%s", status,
                misses->len > 0 ? "; the last that it asked for in vain:" : "", lines->str);
  if (misses->len > 0)
    vc_error_hint (error, "`vendorctl mirror record` stores what a build needs");
}

gboolean
vc_mirror_replay (const VcContext *context, const char *mirror, const VcBuild *build,
                  GError **error)
{
  g_autofree char *folder = vc_mirror_resolve_folder (context->fetcher, mirror, error);
  g_autoptr (VcMirrorIndex) index
      = folder != NULL ? vc_mirror_require_index (context->fetcher, folder, error) : NULL;
  if (index == NULL)
    return FALSE;
  g_autoptr (GPtrArray) misses = g_ptr_array_new_with_free_func (g_free);
  Replay replay = { folder, index, PTHREAD_MUTEX_INITIALIZER, misses };
  g_auto (VcSession) session = { .context = context, .answer = answer, .data = &replay };
  int status = 0;
  if (!vc_session_begin (&session, build, error) || !prepare_packages (&session, &replay, error)
      || !vc_session_run (&session, build, &status, error))
    return FALSE;
  if (status != 0)
    fail_command (&replay, status, error);
  return status == 0;
}
