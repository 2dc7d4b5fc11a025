#include "git/stream.h"

#include "base/error.h"
#include "base/file.h"
#include "base/process.h"
#include "base/setting.h"
#include "base/text.h"
#include "base/url.h"
#include "git/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <netdb.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define GIT_PORT "9418"

struct VcGitStream
{
  int socket;
  int complaints; /* a file with what ssh says */
  GPid ssh;       /* 0 if there is none, or it has ended */
  gint64 stall_seconds;
  gboolean has_answered, was_asked;
  char buffer[1 << 16];
};

typedef struct
{
  char *host; /* with the user's name, if there is one */
  char *port; /* or NULL */
  char *path;
} Address;

static void
address_clear (Address *address)
{
  g_free (address->host);
  g_free (address->port);
  g_free (address->path);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Address, address_clear)

/* As git-clone(1) has it under "Git URLs". Brackets hold an IPv6 address. */
static gboolean
parse_address (const char *url, Address *address, GError **error)
{
  gboolean has_scheme = vc_url_has_scheme (url);
  g_autofree char *plain = has_scheme ? g_uri_unescape_string (url, NULL) : NULL;
  g_autoptr (GRegex) form = g_regex_new (
      has_scheme ? "^[^:]+://([^/]*@|)(?|\\[([^]/]+)\\]|([^:/]+))(?::(\\d*))?(?|/(~.*)|(/.*))$"
                 : "^([^/:]*@|)(?|\\[([^]/]+)\\]|([^:/]+))():(.+)$",
      VC_REGEX_BYTES, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  if (!g_regex_match (form, plain != NULL ? plain : url, 0, &found))
    return vc_fail (error, VC_ERROR_INVALID, "it needs a host and a path");
  g_auto (GStrv) parts = g_match_info_fetch_all (found);
  address->host = g_strconcat (parts[1], parts[2], NULL);
  address->port = *parts[3] != '\0' ? g_strdup (parts[3]) : NULL;
  address->path = g_strdup (parts[4]);
  /* ssh would take the first two for flags, and its settings may put a host's name in a command. */
  if (*address->host == '-' || *address->path == '-' || *parts[2] == '-'
      || !g_regex_match_simple ("^[\\w.@:%+-]+$", address->host, G_REGEX_RAW, 0))
    return vc_fail (error, VC_ERROR_INVALID, "its host or its path is not safe to give to ssh");
  return TRUE;
}

static void
set_time_limit (int socket, gint64 seconds)
{
  const struct timeval limit = { .tv_sec = seconds };
  setsockopt (socket, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit);
  setsockopt (socket, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit);
}

/* The start of the command, as git chooses it. Only the user's own setting is read by a shell. */
static void
add_ssh (VcFetcher *fetcher, GStrvBuilder *words, char **name)
{
  const char *line
      = vc_setting ("GIT_SSH_COMMAND", vc_git_settings_get (fetcher, "core.sshcommand"));
  if (line == NULL)
    {
      g_strv_builder_add (words, vc_setting ("GIT_SSH", "ssh"));
      *name = g_path_get_basename (vc_setting ("GIT_SSH", "ssh"));
      return;
    }
  g_autofree char *script = g_strconcat (line, " \"$@\"", NULL);
  g_strv_builder_add_many (words, "/bin/sh", "-c", script, "ssh", NULL);
  g_auto (GStrv) parts = NULL;
  *name = g_path_get_basename (g_shell_parse_argv (line, NULL, &parts, NULL) ? *parts : line);
}

static GStrv
ssh_command (VcFetcher *fetcher, const Address *address, gint64 stall_seconds)
{
  g_autoptr (GStrvBuilder) words = g_strv_builder_new ();
  g_autofree char *name = NULL;
  add_ssh (fetcher, words, &name);
  g_autofree char *limit = g_strdup_printf ("ConnectTimeout=%" G_GINT64_FORMAT, stall_seconds);
  if (strcmp (name, "ssh") == 0)
    g_strv_builder_add_many (words, "-o", "SendEnv=GIT_PROTOCOL", "-o", limit, NULL);
  if (address->port != NULL)
    g_strv_builder_add_many (words, strcmp (name, "plink") == 0 ? "-P" : "-p", address->port, NULL);
  g_autofree char *path = g_shell_quote (address->path);
  g_autofree char *command = g_strconcat ("git-upload-pack ", path, NULL);
  g_strv_builder_add_many (words, address->host, command, NULL);
  return g_strv_builder_end (words);
}

static gboolean
start_ssh (VcGitStream *stream, VcFetcher *fetcher, const Address *address, GError **error)
{
  g_autofree char *path = vc_cache_scratch (vc_fetcher_settings (fetcher)->cache, error);
  int ends[2];
  if (path == NULL)
    return FALSE;
  if ((stream->complaints = open (path, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) < 0
      || socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return vc_fail_errno (error, "cannot start ssh");
  stream->socket = ends[0];
  VC_AUTO_FD int theirs = ends[1];
  /* On a terminal, ssh may ask for a passphrase or about the host's key. */
  VC_AUTO_FD int terminal = open ("/dev/tty", O_RDONLY | O_CLOEXEC);
  set_time_limit (stream->socket, terminal >= 0 ? 0 : stream->stall_seconds);

  g_auto (GStrv) words = ssh_command (fetcher, address, stream->stall_seconds);
  g_auto (GStrv) environment
      = g_environ_setenv (g_get_environ (), "GIT_PROTOCOL", "version=2", TRUE);
  return vc_process_start (&(VcProgram){ (const char *const *) words, environment, NULL, theirs,
                                         theirs, stream->complaints },
                           &stream->ssh, error);
}

/* For a call on the socket that has failed. */
static gboolean
fail_transfer (const VcGitStream *stream, GError **error)
{
  if (errno == EAGAIN || errno == EINPROGRESS)
    return vc_fail (error, VC_ERROR_MISSING, VC_STALL_FORMAT, (int) stream->stall_seconds);
  return vc_fail (error, VC_ERROR_MISSING, "the connection failed: %s", strerror (errno));
}

static gboolean
send_all (const VcGitStream *stream, const char *data, gsize size, GError **error)
{
  return vc_send_all (stream->socket, data, size) || fail_transfer (stream, error);
}

static gboolean
connect_to_daemon (VcGitStream *stream, const Address *address, GError **error)
{
  struct addrinfo *all = NULL;
  int status = getaddrinfo (address->host, address->port != NULL ? address->port : GIT_PORT,
                            &(struct addrinfo){ .ai_socktype = SOCK_STREAM }, &all);
  if (status != 0)
    return vc_fail (error, VC_ERROR_MISSING, "cannot find its host: %s", gai_strerror (status));
  for (const struct addrinfo *one = all; one != NULL && stream->socket < 0; one = one->ai_next)
    {
      stream->socket = socket (one->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
      set_time_limit (stream->socket, stream->stall_seconds);
      if (stream->socket >= 0 && connect (stream->socket, one->ai_addr, one->ai_addrlen) != 0)
        vc_close (&stream->socket);
    }
  gboolean connected = stream->socket >= 0 || fail_transfer (stream, error);
  freeaddrinfo (all);
  if (!connected)
    return FALSE;

  g_autoptr (GString) request = g_string_new (NULL);
  g_string_printf (request, "git-upload-pack %s%chost=%s%s%s%c%cversion=2%c", address->path, 0,
                   address->host, address->port != NULL ? ":" : "",
                   address->port != NULL ? address->port : "", 0, 0, 0);
  g_autofree char *length = g_strdup_printf ("%04zx", request->len + 4);
  g_string_prepend (request, length);
  return send_all (stream, request->str, request->len, error);
}

VcGitStream *
vc_git_stream_open (VcFetcher *fetcher, const char *url, GError **error)
{
  g_auto (Address) address = { 0 };
  if (!parse_address (url, &address, error))
    return NULL;
  g_autoptr (VcGitStream) stream = g_new0 (VcGitStream, 1);
  stream->socket = stream->complaints = -1;
  stream->stall_seconds = vc_http_stall_seconds (vc_fetcher_http (fetcher));
  gboolean is_open = g_str_has_prefix (url, "git://")
                         ? connect_to_daemon (stream, &address, error)
                         : start_ssh (stream, fetcher, &address, error);
  return is_open ? g_steal_pointer (&stream) : NULL;
}

void
vc_git_stream_close (VcGitStream *stream)
{
  /* A flush tells the server that we want nothing. */
  if (stream->has_answered && !stream->was_asked)
    send_all (stream, "0000", 4, NULL);
  vc_close (&stream->socket);
  vc_close (&stream->complaints);
  if (stream->ssh != 0)
    {
      kill (stream->ssh, SIGTERM);
      vc_process_wait (stream->ssh);
    }
  g_free (stream);
}

gboolean
vc_git_stream_write (VcGitStream *stream, GBytes *data, GError **error)
{
  gsize size;
  const char *text = vc_text_of (data, &size);
  stream->was_asked = TRUE;
  return send_all (stream, text, size, error);
}

/* Called when ssh has nothing more to give. */
static gboolean
check_ssh (VcGitStream *stream, GError **error)
{
  int status = vc_process_wait (stream->ssh);
  stream->ssh = 0;
  if (status == 0)
    return TRUE;
  gssize size = pread (stream->complaints, stream->buffer, 2000, 0);
  stream->buffer[MAX (size, 0)] = '\0';
  g_autoptr (GString) said = g_string_new (g_strstrip (stream->buffer));
  g_string_replace (said, "\r", "", 0);
  g_string_replace (said, "\n", "\n  ", 0);
  g_autofree char *shown = vc_text_printable (said->str, "\n");
  vc_error_set (error, VC_ERROR_MISSING, "ssh ended with status %d%s%s", status,
                *shown != '\0' ? ": " : "", shown);
  vc_error_hint (error, "`git ls-remote` connects in the same way, and can ask about a new host");
  return FALSE;
}

gssize
vc_git_stream_read (VcGitStream *stream, const char **bytes, GError **error)
{
  *bytes = stream->buffer;
  gssize size = vc_read_some (stream->socket, stream->buffer, sizeof stream->buffer);
  if (size > 0 && !stream->has_answered)
    set_time_limit (stream->socket, stream->stall_seconds);
  stream->has_answered |= size > 0;
  if (stream->ssh != 0 && (size == 0 || (size < 0 && errno == ECONNRESET)))
    return check_ssh (stream, error) ? 0 : -1;
  return size >= 0 || fail_transfer (stream, error) ? size : -1;
}
