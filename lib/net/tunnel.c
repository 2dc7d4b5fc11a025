#include "net/tunnel.h"

#include "net/hosts.h"
#include "net/logins.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>

/* Both sockets are non-blocking. */
static gboolean
await (int socket, short event)
{
  return poll (&(struct pollfd){ socket, event, 0 }, 1, -1) > 0 || errno == EINTR;
}

static gboolean
send_to_client (int client, const char *bytes, gsize size)
{
  while (size > 0)
    {
      gssize sent = send (client, bytes, size, MSG_NOSIGNAL);
      if (sent < 0 && (errno != EAGAIN || !await (client, POLLOUT)))
        return FALSE;
      bytes += MAX (sent, 0);
      size -= (gsize) MAX (sent, 0);
    }
  return TRUE;
}

static gboolean
send_to_server (CURL *handle, int server, const char *bytes, gsize size)
{
  while (size > 0)
    {
      size_t sent = 0;
      CURLcode code = curl_easy_send (handle, bytes, size, &sent);
      if (code != CURLE_OK && (code != CURLE_AGAIN || !await (server, POLLOUT)))
        return FALSE;
      bytes += sent;
      size -= sent;
    }
  return TRUE;
}

static void
pass_bytes (CURL *handle, int server, int client)
{
  char buffer[32 << 10];
  for (;;)
    {
      gssize asked = recv (client, buffer, sizeof buffer, MSG_DONTWAIT);
      if (asked == 0 || (asked < 0 && errno != EAGAIN)
          || !send_to_server (handle, server, buffer, (gsize) MAX (asked, 0)))
        return;
      size_t given = 0;
      CURLcode code = curl_easy_recv (handle, buffer, sizeof buffer, &given);
      if (code != CURLE_AGAIN && (given == 0 || !send_to_client (client, buffer, given)))
        return;
      if (asked < 0 && code == CURLE_AGAIN)
        poll ((struct pollfd[]){ { client, POLLIN, 0 }, { server, POLLIN, 0 } }, 2, -1);
    }
}

void
vc_tunnel (const char *authority, int client)
{
  VcHosts *hosts = vc_hosts_new ();
  CURL *handle = vc_hosts_enter (hosts, authority);
  g_autofree char *url = g_strconcat ("http://", authority, NULL);
  const char *proxy = vc_proxy_for ("https");
  curl_socket_t server = CURL_SOCKET_BAD;
  if (handle != NULL)
    {
      curl_easy_setopt (handle, CURLOPT_URL, url);
      curl_easy_setopt (handle, CURLOPT_NOSIGNAL, 1L);
      curl_easy_setopt (handle, CURLOPT_CONNECT_ONLY, 1L);
      curl_easy_setopt (handle, CURLOPT_CONNECTTIMEOUT, (long) VC_STALL_SECONDS);
      curl_easy_setopt (handle, CURLOPT_PROXY, proxy != NULL ? proxy : "");
      curl_easy_setopt (handle, CURLOPT_PROXYAUTH, CURLAUTH_ANY);
      curl_easy_setopt (handle, CURLOPT_HTTPPROXYTUNNEL, 1L);
      if (curl_easy_perform (handle) == CURLE_OK)
        curl_easy_getinfo (handle, CURLINFO_ACTIVESOCKET, &server);
    }
  const char *answer = server != CURL_SOCKET_BAD
                           ? "HTTP/1.1 200 Connected\r\n\r\n"
                           : "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 0\r\n\r\n";
  if (send_to_client (client, answer, strlen (answer)) && server != CURL_SOCKET_BAD)
    pass_bytes (handle, server, client);
  if (handle != NULL)
    vc_hosts_leave (hosts, authority, handle, FALSE, 0);
  vc_hosts_free (hosts);
}
