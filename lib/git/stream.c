#include "git/stream.h"

#include "base/error.h"
#include "git/libgit2.h"
#include "net/http.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <time.h>

typedef gboolean (*Call) (VcGitStream *stream);

struct VcGitStream
{
  git_smart_subtransport tap; /* stands between libgit2's client and @carrier */
  git_smart_subtransport *carrier;
  git_smart_subtransport_stream *connection;
  git_remote *remote;
  git_transport *client;
  gboolean ssh, unknown_host;
  guint logins; /* how many ways to log in have been offered */
  char *url;
  GBytes *request;
  char buffer[1 << 16];
  size_t filled;

  /* libgit2 has no time-out before 1.7, and hides its sockets. So a thread makes the calls, and is
   * left behind if one stalls. */
  gint64 stall_seconds;
  pthread_t thread;
  pthread_mutex_t mutex;
  pthread_cond_t changed;
  Call call;     /* NULL between calls */
  GError *error; /* of the last call */
  gboolean stalled, closed;
};

/* Keeps the connection, and stops the client before it reads anything. */
static int
tap_action (G_GNUC_UNUSED git_smart_subtransport_stream **out, git_smart_subtransport *tap,
            const char *url, git_smart_service_t service)
{
  VcGitStream *stream = (VcGitStream *) tap;
  git_smart_subtransport_stream *connection = NULL;
  int status = stream->carrier->action (&connection, stream->carrier, url, service);
  stream->connection = status == 0 ? connection : NULL;
  stream->unknown_host = status == GIT_ECERTIFICATE;
  return GIT_EUSER;
}

static int
tap_close (G_GNUC_UNUSED git_smart_subtransport *tap)
{
  return 0;
}

static void
tap_free (git_smart_subtransport *tap)
{
  git_smart_subtransport *carrier = ((VcGitStream *) tap)->carrier;
  carrier->free (carrier);
}

static int
make_tap (git_smart_subtransport **out, git_transport *client, void *data)
{
  VcGitStream *stream = data;
  stream->tap = (git_smart_subtransport){ tap_action, tap_close, tap_free };
  *out = &stream->tap;
  return stream->ssh ? git_smart_subtransport_ssh (&stream->carrier, client, NULL)
                     : git_smart_subtransport_git (&stream->carrier, client, NULL);
}

/* libgit2 gives up on a key that it cannot load, so one with a passphrase ends the search. */
static int
offer_login (git_credential **out, G_GNUC_UNUSED const char *url, const char *user, unsigned kinds,
             void *data)
{
  static const char *const keys[] = { "id_ed25519", "id_ecdsa", "id_rsa" };
  VcGitStream *stream = data;
  if (kinds & GIT_CREDENTIAL_USERNAME)
    return git_credential_username_new (out, g_get_user_name ());
  if (stream->logins == 0)
    {
      stream->logins++;
      const char *agent = g_getenv ("SSH_AUTH_SOCK");
      if (agent != NULL && g_file_test (agent, G_FILE_TEST_EXISTS))
        return git_credential_ssh_key_from_agent (out, user);
    }
  while (stream->logins <= G_N_ELEMENTS (keys))
    {
      g_autofree char *key
          = g_build_filename (g_get_home_dir (), ".ssh", keys[stream->logins++ - 1], NULL);
      if (g_file_test (key, G_FILE_TEST_EXISTS))
        return git_credential_ssh_key_new (out, user, NULL, key, NULL);
    }
  git_error_set_str (GIT_ERROR_SSH, "the server takes none of the keys in the agent and ~/.ssh");
  return GIT_EUSER;
}

static gboolean
fail (VcGitStream *stream)
{
  const git_error *cause = git_error_last ();
  const char *text = cause != NULL ? cause->message : "the connection failed";
  return vc_fail (&stream->error, VC_ERROR_MISSING, "%.*s", (int) strcspn (text, "\r\n"), text);
}

static gboolean
call_connect (VcGitStream *stream)
{
  git_smart_subtransport_definition definition = { make_tap, 0, stream };
  git_remote_connect_options options;
  git_remote_connect_options_init (&options, GIT_REMOTE_CONNECT_OPTIONS_VERSION);
  options.callbacks.credentials = offer_login;
  options.callbacks.payload = stream;
  if (git_remote_create_detached (&stream->remote, stream->url) == 0
      && git_transport_smart (&stream->client, stream->remote, &definition) == 0)
    stream->client->connect (stream->client, stream->url, GIT_DIRECTION_FETCH, &options);
  if (!stream->unknown_host)
    return stream->connection != NULL || fail (stream);
  vc_error_set (&stream->error, VC_ERROR_MISSING,
                "the host key is not the one in ~/.ssh/known_hosts");
  vc_error_hint (&stream->error,
                 "connect once with ssh, which shows the key or says that it has changed");
  return FALSE;
}

static gboolean
call_write (VcGitStream *stream)
{
  gsize size;
  const char *data = g_bytes_get_data (stream->request, &size);
  return stream->connection->write (stream->connection, data, size) == 0 || fail (stream);
}

static gboolean
call_read (VcGitStream *stream)
{
  /* libgit2 reads the server's complaints into the buffer, and takes them to end with a NUL. */
  memset (stream->buffer, 0, sizeof stream->buffer);
  return stream->connection->read (stream->connection, stream->buffer, sizeof stream->buffer - 1,
                                   &stream->filled)
             == 0
         || fail (stream);
}

static gboolean
call_hang_up (VcGitStream *stream)
{
  if (stream->connection != NULL)
    {
      /* A flush tells the server that we want nothing. */
      if (stream->request == NULL)
        stream->connection->write (stream->connection, "0000", 4);
      stream->connection->free (stream->connection);
    }
  if (stream->client != NULL)
    stream->client->free (stream->client);
  git_remote_free (stream->remote);
  return TRUE;
}

static void *
make_calls (void *data)
{
  /* libgit2 writes with a plain send(), so a server that hangs up would end the program. */
  sigset_t blocked;
  sigemptyset (&blocked);
  sigaddset (&blocked, SIGPIPE);
  pthread_sigmask (SIG_BLOCK, &blocked, NULL);

  VcGitStream *stream = data;
  pthread_mutex_lock (&stream->mutex);
  while (!stream->closed)
    {
      Call call = stream->call;
      if (call == NULL)
        {
          pthread_cond_wait (&stream->changed, &stream->mutex);
          continue;
        }
      pthread_mutex_unlock (&stream->mutex);
      call (stream);
      pthread_mutex_lock (&stream->mutex);
      stream->call = NULL;
      pthread_cond_broadcast (&stream->changed);
    }
  pthread_mutex_unlock (&stream->mutex);
  return NULL;
}

static gboolean
run (VcGitStream *stream, Call call, GError **error)
{
  struct timespec deadline;
  clock_gettime (CLOCK_REALTIME, &deadline);
  deadline.tv_sec += stream->stall_seconds;
  pthread_mutex_lock (&stream->mutex);
  if (!stream->stalled)
    stream->call = call;
  pthread_cond_broadcast (&stream->changed);
  while (stream->call != NULL && !stream->stalled)
    stream->stalled = pthread_cond_timedwait (&stream->changed, &stream->mutex, &deadline) != 0;
  pthread_mutex_unlock (&stream->mutex);
  if (stream->stalled)
    return vc_fail (error, VC_ERROR_MISSING, VC_STALL_FORMAT, (int) stream->stall_seconds);
  if (stream->error == NULL)
    return TRUE;
  g_propagate_error (error, g_steal_pointer (&stream->error));
  return FALSE;
}

VcGitStream *
vc_git_stream_open (const char *url, gint64 stall_seconds, GError **error)
{
  /* libgit2 puts the path between quotes in a command for the server's shell, unescaped. */
  if (strchr (url, '\'') != NULL || strstr (url, "%27") != NULL)
    return vc_fail_null (error, VC_ERROR_INVALID, "a quote cannot be part of this kind of URL");

  vc_libgit2_init ();
  VcGitStream *started = g_new0 (VcGitStream, 1);
  pthread_mutex_init (&started->mutex, NULL);
  pthread_cond_init (&started->changed, NULL);
  if (pthread_create (&started->thread, NULL, make_calls, started) != 0)
    {
      g_free (started);
      return vc_fail_null (error, VC_ERROR_SYSTEM, "cannot start a thread");
    }
  g_autoptr (VcGitStream) stream = started;
  stream->url = g_strdup (url);
  stream->ssh = !g_str_has_prefix (url, "git://");
  stream->stall_seconds = stall_seconds;
  return run (stream, call_connect, error) ? g_steal_pointer (&stream) : NULL;
}

void
vc_git_stream_close (VcGitStream *stream)
{
  if (!run (stream, call_hang_up, NULL))
    {
      pthread_detach (stream->thread);
      return;
    }
  pthread_mutex_lock (&stream->mutex);
  stream->closed = TRUE;
  pthread_cond_broadcast (&stream->changed);
  pthread_mutex_unlock (&stream->mutex);
  pthread_join (stream->thread, NULL);
  pthread_cond_destroy (&stream->changed);
  pthread_mutex_destroy (&stream->mutex);
  g_clear_pointer (&stream->request, g_bytes_unref);
  g_free (stream->url);
  g_free (stream);
}

gboolean
vc_git_stream_write (VcGitStream *stream, GBytes *data, GError **error)
{
  stream->request = g_bytes_ref (data);
  return run (stream, call_write, error);
}

gssize
vc_git_stream_read (VcGitStream *stream, const char **bytes, GError **error)
{
  *bytes = stream->buffer;
  return run (stream, call_read, error) ? (gssize) stream->filled : -1;
}
