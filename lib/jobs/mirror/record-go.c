/* Go's modules. See "GOPROXY protocol" in Go's reference for modules. */
#include "jobs/mirror/recorder.h"

#include "base/file.h"
#include "base/setting.h"
#include "base/text.h"

#include <string.h>

#define DEFAULT_PROXIES "https://proxy.golang.org,direct"
#define DEFAULT_SUMS "sum.golang.org"

enum
{
  MOST_SUMS_BYTES = 16 << 20,
};

/* From the environment, or else as `go env -w` has written it. */
static char *
go_setting (const char *name, const char *otherwise)
{
  g_autofree char *usual = g_build_filename (g_get_user_config_dir (), "go", "env", NULL);
  g_autoptr (GBytes) bytes = vc_read_file (vc_setting ("GOENV", usual), NULL);
  gsize size;
  g_auto (GStrv) lines = g_strsplit (bytes != NULL ? vc_text_of (bytes, &size) : "", "\n", -1);
  const char *written = g_environ_getenv (lines, name);
  return g_strdup (vc_setting (name, written != NULL && *written != '\0' ? written : otherwise));
}

GStrv
vc_record_go_prepare (VcSession *session)
{
  g_autofree char *given = go_setting ("GOPROXY", DEFAULT_PROXIES);
  GStrv proxies = g_strsplit_set (given, ",|", -1);
  g_autoptr (GString) ours = g_string_new (NULL);
  const char *joint = given;
  for (guint i = 0; proxies[i] != NULL; i++)
    {
      joint += strlen (proxies[i]) + (i > 0);
      g_autofree char *number = g_strdup_printf ("%u", i);
      g_autofree char *url = vc_session_url (session, VC_ROUTE_GO, number);
      gboolean is_word = strpbrk (g_strstrip (proxies[i]), ".:/") == NULL; /* `direct` or `off` */
      g_string_append_printf (ours, "%s%.1s", is_word ? proxies[i] : url, joint);
    }
  g_autofree char *cache = g_build_filename (session->folder, "go", NULL);
  vc_session_set (session, "GOPROXY", ours->str);
  vc_session_set (session, "GOMODCACHE", cache);
  return proxies;
}

gboolean
vc_record_go_is_checking (const char *host)
{
  g_autofree char *database = go_setting ("GOSUMDB", DEFAULT_SUMS);
  return strcmp (g_strdelimit (database, "+ ", '\0'), host) == 0;
}

/* A proxy may pass on the checksum database. That changes all the time, so it is not stored. */
static void
pass_on (VcRecorder *recorder, VcServerCall *call, const char *url)
{
  g_autofree char *origin = vc_fetcher_rewrite (recorder->fresh, url);
  const VcHttpSink sink = vc_server_stream (call, "application/octet-stream");
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes
      = vc_http_read (vc_fetcher_http (recorder->fresh), &(VcHttpRequest){ .url = origin },
                      MOST_SUMS_BYTES, NULL, &error);
  if (bytes != NULL)
    sink.write (g_bytes_get_data (bytes, NULL), g_bytes_get_size (bytes), sink.data, NULL);
  else
    vc_recorder_refuse (recorder, call, TRUE, error);
}

void
vc_record_go (VcRecorder *recorder, VcServerCall *call, const char *asked)
{
  char *rest;
  guint64 number = g_ascii_strtoull (asked, &rest, 10);
  /* Go reads a proxy in a folder by the decoded path. */
  g_autofree char *path = g_uri_unescape_string (rest, "?#");
  if (number >= g_strv_length (recorder->go_proxies) || path == NULL || *path != '/'
      || strstr (path, "/../") != NULL)
    {
      vc_server_say (call, 404, NULL, "there is no such proxy\n");
      return;
    }
  const char *given = recorder->go_proxies[number];
  g_autofree char *proxy
      = g_strdup_printf ("%s%.*s", strstr (given, ":/") != NULL ? "" : "https://",
                         (int) strlen (given) - g_str_has_suffix (given, "/"), given);
  g_autofree char *url = g_strconcat (proxy, path, NULL);
  if (g_str_has_prefix (path, "/sumdb/"))
    {
      pass_on (recorder, call, url);
      return;
    }
  gboolean is_fixed = g_regex_match_simple ("/@v/v\\d+\\.\\d+\\.\\d+[^/]*$", path, G_REGEX_RAW, 0);
  vc_recorder_answer_file (
      recorder, call,
      &(VcAsked){ .user = VC_FOR_GO, .url = url, .registry = proxy, .is_list = !is_fixed });
}
