/* libmicrohttpd asks for an answer's bytes, but our code writes them as it gets them. So a handler
 * runs on a second thread, and a pair of sockets lies between the two. */
#include "net/server.h"

#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "net/libmicrohttpd.h"

#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <zlib.h>

enum
{
  BUFFER_BYTES = 64 << 10,
  CONNECTION_BYTES = 256 << 10,
  MOST_CONNECTIONS = 1000,
  IDLE_SECONDS = 3600, /* a git client waits in silence while a large repository is fetched */
};

struct VcServer
{
  struct MHD_Daemon *daemon;
  char *url;
  VcServerHandler handler;
  gpointer data;
};

typedef struct
{
  VcServerCall call;
  const VcServer *server;
  struct MHD_Connection *connection;
  char *target;
  GByteArray *upload; /* NULL until the headers have come */
  pthread_t thread;
  gboolean has_thread;

  const char *type;
  int ends[2]; /* of a stream: libmicrohttpd's, and the handler's */
  gint is_cut;

  pthread_mutex_t mutex; /* guards the rest */
  pthread_cond_t decided;
  gboolean is_decided;
  guint status;
  struct MHD_Response *response; /* NULL to close the connection */
} Call;

static void
decide (Call *call, guint status, struct MHD_Response *response)
{
  pthread_mutex_lock (&call->mutex);
  call->is_decided = TRUE;
  call->status = status;
  call->response = response;
  pthread_cond_signal (&call->decided);
  pthread_mutex_unlock (&call->mutex);
}

const char *
vc_server_header (const VcServerCall *call, const char *name)
{
  for (guint i = 0; i < call->headers->len; i++)
    {
      const char *line = call->headers->pdata[i];
      if (g_ascii_strncasecmp (line, name, strlen (name)) == 0 && line[strlen (name)] == ':')
        return line + strlen (name) + strlen (": ");
    }
  return "";
}

void
vc_server_say (VcServerCall *public, guint status, const char *header, const char *text)
{
  Call *call = (Call *) public;
  if (call->is_decided)
    {
      g_atomic_int_set (&call->is_cut, TRUE);
      return;
    }
  struct MHD_Response *response
      = MHD_create_response_from_buffer (strlen (text), (void *) text, MHD_RESPMEM_MUST_COPY);
  g_auto (GStrv) parts = g_strsplit (header != NULL ? header : "Content-Type: text/plain", ": ", 2);
  MHD_add_response_header (response, parts[0], parts[1]);
  decide (call, status, response);
}

gboolean
vc_server_send_file (VcServerCall *call, const char *path)
{
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  struct stat status;
  if (fd < 0 || fstat (fd, &status) != 0 || !S_ISREG (status.st_mode)
      || fcntl (fd, F_SETFL, 0) != 0)
    return FALSE;
  struct MHD_Response *response = MHD_create_response_from_fd64 ((guint64) status.st_size, fd);
  fd = -1;
  MHD_add_response_header (response, "Content-Type", "application/octet-stream");
  decide ((Call *) call, MHD_HTTP_OK, response);
  return TRUE;
}

static ssize_t
read_stream (void *data, G_GNUC_UNUSED uint64_t offset, char *buffer, size_t size)
{
  Call *call = data;
  gssize got = vc_read_some (call->ends[0], buffer, size);
  if (got > 0)
    return got;
  return got < 0 || g_atomic_int_get (&call->is_cut) ? MHD_CONTENT_READER_END_WITH_ERROR
                                                     : MHD_CONTENT_READER_END_OF_STREAM;
}

static gboolean
write_stream (const void *bytes, gsize size, gpointer data, GError **error)
{
  Call *call = data;
  if (!call->is_decided)
    {
      if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, call->ends) != 0)
        return vc_fail_errno (error, "cannot answer");
      struct MHD_Response *response = MHD_create_response_from_callback (
          MHD_SIZE_UNKNOWN, BUFFER_BYTES, read_stream, call, NULL);
      MHD_add_response_header (response, "Content-Type", call->type);
      decide (call, MHD_HTTP_OK, response);
    }
  return vc_send_all (call->ends[1], bytes, size)
         || vc_fail (error, VC_ERROR_REFUSED, "the client has hung up");
}

VcHttpSink
vc_server_stream (VcServerCall *call, const char *type)
{
  ((Call *) call)->type = type;
  return (VcHttpSink){ NULL, write_stream, call };
}

int
vc_server_take_socket (VcServerCall *call)
{
  return MHD_get_connection_info (((Call *) call)->connection, MHD_CONNECTION_INFO_CONNECTION_FD)
      ->connect_fd;
}

static void *
run_handler (void *data)
{
  Call *call = data;
  call->server->handler (&call->call, call->server->data);
  vc_close (&call->ends[1]);
  if (!call->is_decided)
    decide (call, 0, NULL);
  return NULL;
}

/* This is the only place that gets the target before it is decoded. */
static void *
begin_call (void *server, const char *target, struct MHD_Connection *connection)
{
  Call *call = g_new (Call, 1);
  *call = (Call){
    .server = server, .connection = connection, .target = g_strdup (target), .ends = { -1, -1 }
  };
  call->call.target = call->target;
  call->call.headers = g_ptr_array_new_with_free_func (g_free);
  pthread_mutex_init (&call->mutex, NULL);
  pthread_cond_init (&call->decided, NULL);
  return call;
}

static void
end_call (G_GNUC_UNUSED void *server, G_GNUC_UNUSED struct MHD_Connection *connection, void **state,
          G_GNUC_UNUSED enum MHD_RequestTerminationCode code)
{
  Call *call = g_steal_pointer (state);
  if (call == NULL)
    return;
  vc_close (&call->ends[0]);
  if (call->has_thread)
    pthread_join (call->thread, NULL);
  g_ptr_array_unref (call->call.headers);
  g_clear_pointer (&call->call.body, g_bytes_unref);
  g_clear_pointer (&call->upload, g_byte_array_unref);
  g_free ((char *) call->call.method);
  g_free (call->target);
  pthread_cond_destroy (&call->decided);
  pthread_mutex_destroy (&call->mutex);
  g_free (call);
}

static enum MHD_Result
add_header (void *headers, G_GNUC_UNUSED enum MHD_ValueKind kind, const char *name,
            const char *value)
{
  g_ptr_array_add (headers, g_strconcat (name, ": ", value, NULL));
  return MHD_YES;
}

/* git packs a long request. Gives NULL if it is damaged or too long. */
static GBytes *
gunzip (const GByteArray *packed)
{
  g_autoptr (GByteArray) plain = g_byte_array_new ();
  z_stream stream = { .next_in = packed->data, .avail_in = packed->len };
  int status = inflateInit2 (&stream, MAX_WBITS + 16);
  while (status == Z_OK && stream.total_out <= VC_MAX_REQUEST_BYTES)
    {
      g_byte_array_set_size (plain, (guint) stream.total_out + BUFFER_BYTES);
      stream.next_out = plain->data + stream.total_out;
      stream.avail_out = BUFFER_BYTES;
      status = inflate (&stream, Z_NO_FLUSH);
    }
  inflateEnd (&stream);
  return status == Z_STREAM_END ? g_bytes_new (plain->data, stream.total_out) : NULL;
}

static enum MHD_Result
answer (Call *call)
{
  MHD_get_connection_values (call->connection, MHD_HEADER_KIND, add_header, call->call.headers);
  call->call.body = strcmp (vc_server_header (&call->call, "Content-Encoding"), "gzip") == 0
                        ? gunzip (call->upload)
                        : g_bytes_new (call->upload->data, call->upload->len);
  call->has_thread
      = call->call.body != NULL && pthread_create (&call->thread, NULL, run_handler, call) == 0;
  pthread_mutex_lock (&call->mutex);
  while (call->has_thread && !call->is_decided)
    pthread_cond_wait (&call->decided, &call->mutex);
  pthread_mutex_unlock (&call->mutex);
  if (call->response == NULL)
    return MHD_NO;
  enum MHD_Result result = MHD_queue_response (call->connection, call->status, call->response);
  MHD_destroy_response (call->response);
  return result;
}

/* Called for the headers, for each part of the body, and at the request's end. */
static enum MHD_Result
take_request (G_GNUC_UNUSED void *server, G_GNUC_UNUSED struct MHD_Connection *connection,
              G_GNUC_UNUSED const char *path, const char *method, G_GNUC_UNUSED const char *version,
              const char *part, size_t *size, void **state)
{
  Call *call = *state;
  if (call->upload == NULL)
    {
      call->call.method = g_strdup (method);
      call->upload = g_byte_array_new ();
      return MHD_YES;
    }
  if (*size == 0)
    return call->has_thread ? MHD_NO : answer (call);
  g_byte_array_append (call->upload, (const guint8 *) part, (guint) *size);
  *size = 0;
  return call->upload->len <= VC_MAX_REQUEST_BYTES ? MHD_YES : MHD_NO;
}

/* Gives a listening socket, or -1, and sets *@url. */
static int
listen_at (const char *address, char **url, GError **error)
{
  g_autofree char *host = vc_url_host (address);
  const char *colon = strchr (address + strlen (host), ':');
  const struct addrinfo hints = { .ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV };
  struct addrinfo *found = NULL;
  if ((colon != NULL && !g_ascii_string_to_unsigned (colon + 1, 10, 0, G_MAXUINT16, NULL, NULL))
      || getaddrinfo (host, colon != NULL ? colon + 1 : "0", &hints, &found) != 0)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s is no address to listen at", address);
      vc_error_hint (error, "write HOST or HOST:PORT, such as 0.0.0.0:8080");
      return -1;
    }
  int fd = socket (found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  struct sockaddr_storage bound;
  socklen_t size = sizeof bound;
  char port[NI_MAXSERV];
  if (fd < 0 || setsockopt (fd, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof (int)) != 0
      || bind (fd, found->ai_addr, found->ai_addrlen) != 0 || listen (fd, SOMAXCONN) != 0
      || getsockname (fd, (struct sockaddr *) &bound, &size) != 0
      || getnameinfo ((struct sockaddr *) &bound, size, NULL, 0, port, sizeof port, NI_NUMERICSERV)
             != 0)
    {
      vc_error_set_errno (error, "cannot listen at %s", address);
      vc_close (&fd);
    }
  else
    *url = g_strdup_printf (*address == '[' ? "http://[%s]:%s" : "http://%s:%s", host, port);
  freeaddrinfo (found);
  return fd;
}

VcServer *
vc_server_start (const char *address, VcServerHandler handler, gpointer data, GError **error)
{
  g_autoptr (VcServer) server = g_new (VcServer, 1);
  *server = (VcServer){ .handler = handler, .data = data };
  int fd = listen_at (address, &server->url, error);
  if (fd < 0)
    return NULL;
  /* clang-format off */
  server->daemon = MHD_start_daemon (
      MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
      take_request, server,
      MHD_OPTION_LISTEN_SOCKET, fd,
      MHD_OPTION_URI_LOG_CALLBACK, begin_call, server,
      MHD_OPTION_NOTIFY_COMPLETED, end_call, server,
      MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t) CONNECTION_BYTES,
      MHD_OPTION_CONNECTION_LIMIT, (unsigned) MOST_CONNECTIONS,
      MHD_OPTION_CONNECTION_TIMEOUT, (unsigned) IDLE_SECONDS,
      MHD_OPTION_END);
  /* clang-format on */
  return server->daemon != NULL ? g_steal_pointer (&server)
                                : vc_fail_errno_null (error, "cannot serve at %s", address);
}

void
vc_server_stop (VcServer *server)
{
  if (server->daemon != NULL)
    MHD_stop_daemon (server->daemon);
  g_free (server->url);
  g_free (server);
}

const char *
vc_server_url (const VcServer *server)
{
  return server->url;
}
