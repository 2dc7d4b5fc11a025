#include "fetch/git-stream.h"

#include "base/error.h"
#include "fetch/libgit2.h"

#include <string.h>

struct VcGitStream
{
  git_smart_subtransport tap; /* stands between libgit2's client and @carrier */
  git_smart_subtransport *carrier;
  git_smart_subtransport_stream *connection;
  git_remote *remote;
  git_transport *client;
  gboolean ssh, unknown_host, asked;
  guint logins; /* how many ways to log in have been offered */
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
fail (GError **error)
{
  const git_error *cause = git_error_last ();
  g_autofree char *text = g_strdup (cause != NULL ? cause->message : "the connection failed");
  text[strcspn (text, "\r\n")] = '\0';
  return vc_fail (error, VC_ERROR_MISSING, "%s", text);
}

VcGitStream *
vc_git_stream_open (const char *url, GError **error)
{
  /* libgit2 puts the path between quotes in a command for the server's shell, unescaped. */
  if (strchr (url, '\'') != NULL || strstr (url, "%27") != NULL)
    return vc_fail_null (error, VC_ERROR_INVALID, "a quote cannot be part of this kind of URL");

  vc_libgit2_init ();
  g_autoptr (VcGitStream) stream = g_new0 (VcGitStream, 1);
  stream->ssh = !g_str_has_prefix (url, "git://");
  git_smart_subtransport_definition definition = { make_tap, 0, stream };
  git_remote_connect_options options;
  git_remote_connect_options_init (&options, GIT_REMOTE_CONNECT_OPTIONS_VERSION);
  options.callbacks.credentials = offer_login;
  options.callbacks.payload = stream;
  if (git_remote_create_detached (&stream->remote, url) == 0
      && git_transport_smart (&stream->client, stream->remote, &definition) == 0)
    stream->client->connect (stream->client, url, GIT_DIRECTION_FETCH, &options);
  if (stream->connection != NULL)
    return g_steal_pointer (&stream);

  if (!stream->unknown_host)
    {
      fail (error);
      return NULL;
    }
  vc_error_set (error, VC_ERROR_MISSING, "the host key is not the one in ~/.ssh/known_hosts");
  vc_error_hint (error, "connect once with ssh, which shows the key or says that it has changed");
  return NULL;
}

void
vc_git_stream_close (VcGitStream *stream)
{
  if (stream->connection != NULL)
    {
      /* A flush tells the server that we want nothing. */
      if (!stream->asked)
        stream->connection->write (stream->connection, "0000", 4);
      stream->connection->free (stream->connection);
    }
  if (stream->client != NULL)
    stream->client->free (stream->client);
  git_remote_free (stream->remote);
  g_free (stream);
}

gboolean
vc_git_stream_write (VcGitStream *stream, GBytes *data, GError **error)
{
  stream->asked = TRUE;
  return stream->connection->write (stream->connection, g_bytes_get_data (data, NULL),
                                    g_bytes_get_size (data))
             == 0
         || fail (error);
}

gssize
vc_git_stream_read (VcGitStream *stream, char *buffer, gsize size, GError **error)
{
  /* libgit2 reads the server's complaints into the buffer, and takes them to end with a NUL. */
  memset (buffer, 0, size);
  size_t got;
  if (stream->connection->read (stream->connection, buffer, size - 1, &got) == 0)
    return (gssize) got;
  fail (error);
  return -1;
}
