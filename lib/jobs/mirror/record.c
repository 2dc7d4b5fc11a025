#include "jobs/mirror/recorder.h"

#include "base/error.h"
#include "base/path.h"
#include "base/url.h"
#include "deps/deps.h"
#include "git/protocol.h"
#include "jobs/mirror/serve.h"
#include "net/tunnel.h"

#include <string.h>
#include <sys/stat.h>

#define THE_COMMAND "the command"

enum
{
  SAVE_MICROSECONDS = 5 * G_USEC_PER_SEC,
  /* Unlike after a 5xx, no tool asks again. We have done that already. */
  HTTP_FAILED_DEPENDENCY = 424,
};

void
vc_recorder_note_gap (VcRecorder *recorder, const char *name, const char *reason)
{
  pthread_mutex_lock (&recorder->mutex);
  g_hash_table_insert (recorder->recording->gaps, g_strdup (name), g_strdup (reason));
  pthread_mutex_unlock (&recorder->mutex);
}

/* Until a recording has succeeded, the mirror keeps what the earlier one needed too. The caller
 * holds the mutex. */
static gboolean
save (VcRecorder *recorder, const char *unfinished, GError **error)
{
  VcRecording *copy = vc_recording_new (recorder->recording->name);
  vc_recording_add_all (copy, recorder->recording);
  GHashTableIter gaps;
  g_hash_table_iter_init (&gaps, recorder->recording->gaps);
  for (gpointer name, reason; g_hash_table_iter_next (&gaps, &name, &reason);)
    if (!vc_deps_skips (&(VcDepsOptions){ .skip = recorder->build->skip }, name))
      g_hash_table_insert (copy->gaps, g_strdup (name), g_strdup (reason));
  if (unfinished != NULL)
    g_hash_table_insert (copy->gaps, g_strdup (THE_COMMAND), g_strdup (unfinished));
  if (g_hash_table_size (copy->gaps) > 0 && recorder->earlier != NULL)
    vc_recording_add_all (copy, recorder->earlier);
  vc_mirror_index_put_recording (recorder->folder->index, copy);
  recorder->saved_at = g_get_monotonic_time ();
  return vc_mirror_folder_list_clonable (recorder->folder, error)
         && vc_mirror_folder_save (recorder->folder, error);
}

static gboolean
save_unfinished (VcRecorder *recorder, GError **error)
{
  return save (recorder, "it has not run to its end", error);
}

static gboolean
list_file (VcRecorder *recorder, const VcAsked *asked, const VcMirrorFile *entry, gboolean is_new,
           GError **error)
{
  const char *url = entry->urls[0];
  const VcHex hex = vc_digest_hex (&entry->sha256);
  const char *hash = asked->is_list ? "" : hex.text;
  const char *before = g_hash_table_lookup (recorder->recording->files, url);
  if (before != NULL && strcmp (before, hash) != 0)
    g_hash_table_insert (recorder->recording->gaps, g_strdup (url),
                         g_strdup ("it gave two different files, and a mirror holds only one"));
  if (before == NULL)
    vc_mirror_report_add (recorder->report, is_new ? VC_ITEM_STORED : VC_ITEM_PRESENT,
                          (VcMirrorItem){ entry->name, entry->urls, NULL, entry->size });
  g_hash_table_insert (recorder->recording->files, g_strdup (url), g_strdup (hash));
  vc_mirror_index_add (recorder->folder->index, entry);
  return g_get_monotonic_time () - recorder->saved_at < SAVE_MICROSECONDS
         || save_unfinished (recorder, error);
}

static gboolean
store (VcRecorder *recorder, const VcAsked *asked, const VcDownload *download, GError **error)
{
  g_autofree char *url = vc_url_redact (asked->listed_as != NULL ? asked->listed_as : asked->url);
  g_autofree char *registry = asked->registry != NULL ? vc_url_redact (asked->registry) : NULL;
  struct stat status = { 0 };
  stat (download->path, &status);
  const VcMirrorFile entry = { .name = download->label,
                               .user = asked->user,
                               .urls = (char *[]){ url, NULL },
                               .sha256 = download->sha256,
                               .is_recorded = TRUE,
                               .size = (guint64) status.st_size,
                               .registry = registry };
  gboolean is_new = FALSE;
  if (!vc_mirror_folder_put (recorder->folder, &entry, download->path, &is_new, error))
    return FALSE;
  pthread_mutex_lock (&recorder->mutex);
  gboolean listed = list_file (recorder, asked, &entry, is_new, error);
  pthread_mutex_unlock (&recorder->mutex);
  return listed;
}

/* Passes a file on while it comes, since a tool will not wait long for its first byte. */
typedef struct
{
  VcHttpSink client;
  VcHasher *hasher;       /* of what the client has got */
  guint64 sent, position; /* they differ after the download has started again */
} Relay;

static gboolean
restart_relay (gpointer relay, G_GNUC_UNUSED GError **error)
{
  ((Relay *) relay)->position = 0;
  return TRUE;
}

static gboolean
write_relay (const void *bytes, gsize size, gpointer data, GError **error)
{
  Relay *relay = data;
  gsize known = (gsize) MIN (size, relay->sent - relay->position);
  relay->position += size;
  relay->sent += size - known;
  vc_hasher_add (relay->hasher, (const char *) bytes + known, size - known);
  return known == size
         || relay->client.write ((const char *) bytes + known, size - known, relay->client.data,
                                 error);
}

/* Those that the tool has added for the origin, such as a token. */
static GStrv
own_headers (const VcServerCall *call)
{
  g_autoptr (GRegex) ours
      = g_regex_new ("^(Host|Connection|Keep-Alive|TE|Upgrade|Expect|User-Agent|"
                     "Accept-Encoding|Range|(If|Proxy|Content)-[^:]*):",
                     G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
  g_autoptr (GStrvBuilder) headers = g_strv_builder_new ();
  for (guint i = 0; i < call->headers->len; i++)
    if (!g_regex_match (ours, call->headers->pdata[i], 0, NULL))
      g_strv_builder_add (headers, call->headers->pdata[i]);
  return g_strv_builder_end (headers);
}

static gboolean
fetch (VcRecorder *recorder, const VcAsked *asked, VcDownload *download, GError **error)
{
  /* The mirror cannot tell such a URL from one with another secret. */
  g_autofree char *shown = vc_url_redact (asked->url);
  gboolean is_vague
      = vc_mirror_file_is_vague (&(VcMirrorFile){ .urls = (char *[]){ shown, NULL } });
  gboolean asks_origin
      = recorder->build->force || is_vague || asked->is_list || asked->user == VC_FOR_OTHER;
  if (asks_origin && !vc_fetcher_settings (recorder->fresh)->offline)
    return vc_fetch_all (recorder->fresh, &download, 1, VC_FETCH_DEFAULT, error);
  return vc_fetch_all (recorder->kept, &download, 1, VC_FETCH_DEFAULT, error);
}

gboolean
vc_recorder_try_file (VcRecorder *recorder, VcServerCall *call, const VcAsked *asked,
                      gboolean *absent, GError **error)
{
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  Relay relay = { vc_server_stream (call, "application/octet-stream"), hasher, 0, 0 };
  const VcHttpSink onlooker = { restart_relay, write_relay, &relay };
  g_autofree char *name = vc_url_file_name (asked->url);
  g_autoptr (VcDownload) download
      = vc_download_new (name, (char *[]){ (char *) asked->url, NULL }, NULL);
  download->onlooker = strcmp (call->method, "HEAD") != 0 ? &onlooker : NULL;
  g_autofree char *origin = vc_fetcher_rewrite (recorder->fresh, asked->url);
  if (asked->has_headers && strcmp (origin, asked->url) == 0)
    download->access.headers = own_headers (call);
  download->access.patterns = g_strdupv ((char **) asked->auth_patterns);

  gboolean fetched = fetch (recorder, asked, download, error);
  *absent = download->absent;
  if (!fetched)
    return FALSE;
  if (!store (recorder, asked, download, error))
    {
      g_autofree char *shown = vc_url_redact (asked->url);
      vc_recorder_note_gap (recorder, shown, "it could not be stored");
      return FALSE;
    }
  if (relay.sent == 0)
    return vc_server_send_file (call, download->path)
           || vc_fail_errno (error, "cannot read %s", download->path);
  VcDigest sent = vc_hasher_finish (hasher);
  return vc_digest_equal (&sent, &download->sha256)
         || vc_fail (error, VC_ERROR_MISMATCH, "%s changed while it was fetched", name);
}

void
vc_recorder_refuse (VcRecorder *recorder, VcServerCall *call, gboolean absent, const GError *error)
{
  /* Tools ask one registry after the other, so an absent file is nothing to speak of. */
  vc_say (recorder->context->progress, absent ? VC_SAY_DETAIL : VC_SAY_NOTICE, "%s",
          vc_error_text (error));
  vc_server_say (call, absent ? 404 : HTTP_FAILED_DEPENDENCY, NULL, vc_error_text (error));
}

gboolean
vc_recorder_answer_file (VcRecorder *recorder, VcServerCall *call, const VcAsked *asked)
{
  g_autoptr (GError) error = NULL;
  gboolean absent = FALSE;
  if (!vc_recorder_try_file (recorder, call, asked, &absent, &error))
    vc_recorder_refuse (recorder, call, absent, error);
  return error == NULL;
}

/* What goes through a tunnel is encrypted, so it can only be named. */
static void
answer_connect (VcRecorder *recorder, VcServerCall *call, const char *authority)
{
  g_autofree char *host = vc_url_host (authority);
  if (!vc_record_go_is_checking (host))
    vc_recorder_note_gap (recorder, host, "a program has asked this host itself, over HTTPS");
  if (vc_fetcher_settings (recorder->fresh)->offline)
    vc_server_say (call, 403, NULL, "this run of vendorctl is offline\n");
  else
    vc_tunnel (authority, vc_server_take_socket (call));
}

static gboolean
is_remote (const char *url)
{
  return g_regex_match_simple ("^(https?|ftp)://", url, G_REGEX_RAW | G_REGEX_CASELESS, 0);
}

static void
answer (VcServerCall *call, VcRoute route, const char *asked, gpointer data)
{
  VcRecorder *recorder = data;
  /* This waits until the recorder is ready. */
  pthread_mutex_lock (&recorder->mutex);
  pthread_mutex_unlock (&recorder->mutex);
  if (route == VC_ROUTE_GIT)
    vc_record_git (recorder, call, asked);
  else if (route == VC_ROUTE_PROXY && strcmp (call->method, "CONNECT") == 0)
    answer_connect (recorder, call, asked);
  else if (!vc_serve_is_read (call))
    {
      g_autofree char *host = vc_url_host (asked);
      vc_recorder_note_gap (recorder, host, "a program has tried to send something to this host");
      vc_server_say (call, 501, NULL, "vendorctl records only downloads\n");
    }
  else if (route == VC_ROUTE_BAZEL)
    vc_record_bazel (recorder, call, asked);
  else if (route == VC_ROUTE_PIP)
    vc_record_pip (recorder, call, asked);
  else if (route == VC_ROUTE_GO)
    vc_record_go (recorder, call, asked);
  else if (!is_remote (asked))
    vc_server_say (call, 400, NULL, "that is no URL of a server\n");
  else if (route == VC_ROUTE_PROXY
           && g_str_has_prefix (vc_server_header (call, "User-Agent"), "pip/"))
    vc_record_pip_url (recorder, call, asked);
  else
    vc_recorder_answer_file (
        recorder, call,
        &(VcAsked){ .user = route == VC_ROUTE_CMAKE ? VC_FOR_CMAKE : VC_FOR_OTHER,
                    .url = asked,
                    .has_headers = TRUE });
}

static void
say_if_grave (VcProgress *quiet, VcSay level, const char *text)
{
  vc_say (((VcRecorder *) quiet)->context->progress, level == VC_SAY_NOTICE ? level : VC_SAY_DETAIL,
          "%s", text);
}

static void
show_no_transfer (G_GNUC_UNUSED VcProgress *quiet, G_GNUC_UNUSED const char *label,
                  G_GNUC_UNUSED guint64 done, G_GNUC_UNUSED guint64 total,
                  G_GNUC_UNUSED gboolean ended)
{
}

static void
free_offer (gpointer offer)
{
  vc_git_offer_clear (offer);
  g_free (offer);
}

/* Two commands in one folder get two names. The command itself may hold a secret. */
static char *
default_name (const VcBuild *build)
{
  g_autofree char *folder = g_get_current_dir ();
  g_autofree char *line = g_strjoinv ("\n", (char **) build->command);
  const VcDigest digest = vc_digest_of (line, strlen (line));
  return g_strdup_printf ("%s-%s-%.6s", vc_path_name (folder), vc_path_name (build->command[0]),
                          vc_digest_hex (&digest).text);
}

static void
open_recorder (VcRecorder *recorder)
{
  g_autofree char *name = default_name (recorder->build);
  recorder->recording
      = vc_recording_new (recorder->build->name != NULL ? recorder->build->name : name);
  const VcRecording *earlier
      = vc_mirror_index_recording (recorder->folder->index, recorder->recording->name);
  if (earlier != NULL)
    vc_recording_add_all (recorder->earlier = vc_recording_new (earlier->name), earlier);

  VcFetchSettings settings = *vc_fetcher_settings (recorder->context->fetcher);
  settings.progress = &recorder->quiet;
  recorder->fresh = vc_fetcher_new (&settings);
  settings.mirrors = recorder->mirrors = vc_mirror_put_first (recorder->folder->path, &settings);
  recorder->kept = vc_fetcher_new (&settings);
  recorder->bazel = vc_bazel_recorder_new ();
  recorder->grown = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  recorder->offers = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_offer);
}

static void
close_recorder (VcRecorder *recorder)
{
  vc_session_clear (&recorder->session);
  g_clear_pointer (&recorder->fresh, vc_fetcher_free);
  g_clear_pointer (&recorder->kept, vc_fetcher_free);
  g_clear_pointer (&recorder->bazel, vc_bazel_recorder_free);
  g_clear_pointer (&recorder->pip, vc_pip_recorder_free);
  g_clear_pointer (&recorder->offers, g_hash_table_unref);
  g_clear_pointer (&recorder->recording, vc_recording_free);
  g_clear_pointer (&recorder->earlier, vc_recording_free);
  g_clear_pointer (&recorder->folder, vc_mirror_folder_close);
  g_clear_pointer (&recorder->grown, g_hash_table_unref);
  g_strfreev (recorder->mirrors);
  g_strfreev (recorder->go_proxies);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcRecorder, close_recorder)

static gboolean
finish (VcRecorder *recorder, int status, GError **error)
{
  vc_record_git_finish (recorder);
  vc_record_pip_finish (recorder);
  const VcRecording *recording = recorder->recording;
  g_autofree char *failure = NULL;
  if (status != 0)
    failure = g_strdup_printf ("it ended with status %d", status);
  else if (g_hash_table_size (recording->files) + g_hash_table_size (recording->clones) == 0)
    failure = g_strdup ("it was not seen to download anything; it may have had it all already");
  if (!save (recorder, failure, error))
    return FALSE;

  const VcRecording *saved = vc_mirror_index_recording (recorder->folder->index, recording->name);
  vc_recording_report_gaps (saved, NULL, recorder->report);
  g_autoptr (GPtrArray) names = vc_recording_keys (recording->gaps);
  for (guint i = 0; i < names->len; i++)
    if (!g_hash_table_contains (saved->gaps, names->pdata[i]))
      vc_mirror_report_add (recorder->report, VC_ITEM_SKIPPED,
                            (VcMirrorItem){ .name = names->pdata[i] });
  vc_say (recorder->context->progress, VC_SAY_STATUS, "Recorded as %s%s", saved->name,
          g_hash_table_size (saved->gaps) > 0 ? ", and marked incomplete" : "");
  return TRUE;
}

static gboolean
begin (VcRecorder *recorder, GError **error)
{
  VcSession *session = &recorder->session;
  if (!vc_session_begin (session, recorder->build, error) || !save_unfinished (recorder, error))
    return FALSE;
  vc_session_be_proxy (session, "http");
  vc_session_be_proxy (session, "https");
  recorder->pip = vc_pip_recorder_new (session);
  recorder->go_proxies = vc_record_go_prepare (session);
  return TRUE;
}

gboolean
vc_mirror_record (const VcContext *context, const char *mirror, const VcBuild *build,
                  VcMirrorReport *report, GError **error)
{
  g_autofree char *program = g_find_program_in_path (build->command[0]);
  if (program == NULL)
    return vc_fail (error, VC_ERROR_INVALID, "there is no program %s", build->command[0]);
  g_auto (VcRecorder) recorder = { .quiet = { say_if_grave, show_no_transfer },
                                   .context = context,
                                   .build = build,
                                   .mutex = PTHREAD_MUTEX_INITIALIZER,
                                   .report = report };
  if ((recorder.folder = vc_mirror_folder_open (context->fetcher, mirror, TRUE, error)) == NULL)
    return FALSE;
  open_recorder (&recorder);
  VcSession *session = &recorder.session;
  *session = (VcSession){
    .context = context, .answer = answer, .data = &recorder, .is_recording = TRUE
  };
  /* The server runs from here on, so its threads must wait until the recorder is ready. */
  pthread_mutex_lock (&recorder.mutex);
  gboolean is_ready = begin (&recorder, error);
  pthread_mutex_unlock (&recorder.mutex);
  int status = 0;
  return is_ready && vc_session_run (session, build, &status, error)
         && finish (&recorder, status, error);
}
