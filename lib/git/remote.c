#include "git/remote.h"

#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "git/settings.h"
#include "git/stream.h"

#include <string.h>

struct VcGitRemote
{
  VcFetcher *fetcher;
  char *url; /* with no final slash; it follows redirects */
  char *name;
  gboolean known;
  VcHttpAccess access;
  VcGitOffer offer;
  VcGitStream *stream; /* a connection that has made its offer, and waits for a request */
};

VcGitRemote *
vc_git_remote_new (VcFetcher *fetcher, const char *url)
{
  VcGitRemote *remote = g_new0 (VcGitRemote, 1);
  remote->fetcher = fetcher;
  remote->url = g_strndup (url, strlen (url) - g_str_has_suffix (url, "/"));
  remote->name = vc_url_redact (url);
  return remote;
}

void
vc_git_remote_free (VcGitRemote *remote)
{
  g_clear_pointer (&remote->stream, vc_git_stream_close);
  vc_git_offer_clear (&remote->offer);
  vc_http_access_clear (&remote->access);
  g_free (remote->url);
  g_free (remote->name);
  g_free (remote);
}

gboolean
vc_git_remote_is_known (const VcGitRemote *remote)
{
  return remote->known;
}

static gboolean
is_http (const VcGitRemote *remote)
{
  const char *scheme = vc_url_scheme (remote->url);
  return g_strcmp0 (scheme, "http") == 0 || g_strcmp0 (scheme, "https") == 0;
}

static gboolean
feed_reply (const void *bytes, gsize size, gpointer reply, GError **error)
{
  return vc_git_reply_feed (reply, bytes, size, error);
}

static gboolean
restart_reply (gpointer data, GError **error)
{
  VcGitReply *reply = data;
  vc_git_reply_clear (reply);
  if (reply->kind == VC_GIT_REPLY_OFFER)
    vc_git_offer_clear (reply->offer);
  return reply->pack == NULL || reply->pack->restart (reply->pack->data, error);
}

#define DISCOVERY "/info/refs?service=git-upload-pack"

/* With no @request, asks for the offer. */
static gboolean
send_http (VcGitRemote *remote, GBytes *request, VcGitReply *reply, VcHttpAnswer *answer,
           GError **error)
{
  /* Some servers give their git answers only to an agent that starts with "git/". */
  static const char agent[] = "User-Agent: git/2.0 (vendorctl " VC_VERSION ")";
  const char *const headers[]
      = { agent,
          request == NULL || remote->offer.version_2 ? "Git-Protocol: version=2" : "Git-Protocol:",
          request != NULL ? "Content-Type: application/x-git-upload-pack-request" : NULL,
          "Accept: application/x-git-upload-pack-result", NULL };
  g_autofree char *url
      = g_strconcat (remote->url, request != NULL ? "/git-upload-pack" : DISCOVERY, NULL);
  return vc_http_send (vc_fetcher_http (remote->fetcher),
                       &(VcHttpRequest){ .url = url,
                                         .access = &remote->access,
                                         .headers = headers,
                                         .post = request,
                                         .label = reply->pack != NULL ? remote->name : NULL,
                                         .decode = TRUE },
                       &(VcHttpSink){ restart_reply, feed_reply, reply }, answer, error);
}

static void
take_settings (VcGitRemote *remote)
{
  vc_http_access_clear (&remote->access);
  remote->access = vc_git_settings_access (remote->fetcher, remote->url);
}

/* A repository that has moved is asked at its new place from now on, with that place's settings. */
static void
follow_redirect (VcGitRemote *remote, const VcHttpAnswer *answer)
{
  if (answer->url == NULL || !g_str_has_suffix (answer->url, DISCOVERY))
    return;
  g_autofree char *old = remote->url;
  remote->url = g_strndup (answer->url, strlen (answer->url) - strlen (DISCOVERY));
  g_autofree char *from = vc_url_origin (old), *to = vc_url_origin (remote->url);
  if (strcmp (from, to) != 0)
    take_settings (remote);
}

static gboolean
talk_http (VcGitRemote *remote, GBytes *request, VcGitReply *reply, GError **error)
{
  static const char advertisement[] = "application/x-git-upload-pack-advertisement";
  if (request == NULL)
    take_settings (remote);
  g_auto (VcHttpAnswer) answer = { 0 };
  g_autoptr (GError) fault = NULL;
  send_http (remote, request, reply, &answer, &fault);
  follow_redirect (remote, &answer);
  if (answer.status == VC_HTTP_UNAUTHORIZED && remote->access.password == NULL
      && vc_git_credential_fill (remote->url, &remote->access))
    {
      g_clear_error (&fault);
      if (send_http (remote, request, reply, &answer, &fault))
        vc_git_credential_approve (remote->url, &remote->access);
    }
  if (fault != NULL)
    {
      if (answer.status == VC_HTTP_UNAUTHORIZED)
        vc_error_hint (&fault, "git's credential helpers were asked too; try `git ls-remote`");
      g_propagate_error (error, g_steal_pointer (&fault));
      return FALSE;
    }
  /* gitprotocol-http(5): that is how a client tells a server of plain files. */
  return request != NULL || reply->ended
         || (answer.content_type != NULL && g_str_has_prefix (answer.content_type, advertisement))
         || vc_fail (error, VC_ERROR_MISSING,
                     "the answer is not that of a git server with the smart protocol");
}

static gboolean
read_reply (VcGitStream *stream, VcGitReply *reply, GError **error)
{
  for (guint64 total = 0; !reply->ended;)
    {
      const char *buffer;
      gssize got = vc_git_stream_read (stream, &buffer, error);
      if (got <= 0)
        return got == 0;
      if ((total += (guint64) got) > VC_MAX_DOWNLOAD_BYTES)
        return vc_fail (error, VC_ERROR_INVALID, "the download is past the limit of %d GB",
                        (int) (VC_MAX_DOWNLOAD_BYTES >> 30));
      if (!vc_git_reply_feed (reply, buffer, (gsize) got, error))
        return FALSE;
    }
  return TRUE;
}

/* A connection serves one request, and starts with the offer. */
static gboolean
talk_stream (VcGitRemote *remote, GBytes *request, VcGitReply *reply, GError **error)
{
  if (request == NULL)
    {
      g_clear_pointer (&remote->stream, vc_git_stream_close);
      remote->stream = vc_git_stream_open (remote->fetcher, remote->url, error);
      return remote->stream != NULL && read_reply (remote->stream, reply, error);
    }
  g_auto (VcGitReply) offer = { .kind = VC_GIT_REPLY_OFFER, .offer = &remote->offer };
  if (remote->stream == NULL && !talk_stream (remote, NULL, &offer, error))
    return FALSE;
  g_autoptr (VcGitStream) stream = g_steal_pointer (&remote->stream);
  return vc_git_stream_write (stream, request, error) && read_reply (stream, reply, error);
}

static gboolean
check_scheme (const VcGitRemote *remote, GError **error)
{
  static const char *const known[] = { "http", "https", "ssh", "git+ssh", "ssh+git", "git", NULL };
  const char *scheme = vc_url_has_scheme (remote->url) ? vc_url_scheme (remote->url) : "ssh";
  return (scheme != NULL && g_strv_contains (known, scheme))
         || vc_fail (error, VC_ERROR_INVALID,
                     "a git repository needs a path, or a file, http, https, ssh or git URL");
}

static gboolean
talk (VcGitRemote *remote, GBytes *request, VcGitReply *reply, GError **error)
{
  g_autoptr (GError) fault = NULL;
  if (check_scheme (remote, &fault)
      && (is_http (remote) ? talk_http : talk_stream) (remote, request, reply, &fault))
    {
      if (reply->ended)
        return TRUE;
      vc_error_set (&fault, VC_ERROR_MISSING, "the server's answer was cut off");
    }
  /* The HTTP layer names the URL in its own errors. */
  if (vc_error_place (fault, NULL) == NULL)
    vc_error_locate (&fault, remote->name, 0);
  if (fault->code == VC_ERROR_MISSING && *vc_error_hints (fault) == NULL)
    vc_error_hint (&fault, "check the URL; --mirror, --rewrite and --upstream name other places");
  g_propagate_error (error, g_steal_pointer (&fault));
  return FALSE;
}

const VcGitOffer *
vc_git_remote_offer (VcGitRemote *remote, const char *const *prefixes, GError **error)
{
  g_auto (VcGitReply) offer = { .kind = VC_GIT_REPLY_OFFER, .offer = &remote->offer };
  if (!remote->known && !talk (remote, NULL, &offer, error))
    {
      vc_git_offer_clear (&remote->offer);
      if (error != NULL && (*error)->code == VC_ERROR_REFUSED)
        (*error)->code = VC_ERROR_MISSING;
      return NULL;
    }
  remote->known = TRUE;
  if (!remote->offer.version_2 || (prefixes != NULL && *prefixes == NULL))
    return &remote->offer;

  g_autoptr (GBytes) request = vc_git_ask_refs (prefixes);
  g_auto (VcGitReply) refs = { .kind = VC_GIT_REPLY_REFS, .offer = &remote->offer };
  return talk (remote, request, &refs, error) ? &remote->offer : NULL;
}

const VcGitRef *
vc_git_remote_ref (const VcGitRemote *remote, const char *name)
{
  return remote->offer.refs != NULL ? g_hash_table_lookup (remote->offer.refs, name) : NULL;
}

gboolean
vc_git_remote_fetch (VcGitRemote *remote, const VcGitRequest *request, const char *folder,
                     VcGitPack *pack, GError **error)
{
  if (!remote->offer.side_band)
    return vc_fail (error, VC_ERROR_MISSING, "%s: the server is too old: it lacks side-band-64k",
                    remote->name);
  g_autofree char *path = g_build_filename (folder, "incoming", NULL);
  g_autoptr (GBytes) bytes = vc_git_ask_pack (&remote->offer, request);
  VC_AUTO_FD int fd = -1;
  VcHttpSink sink;
  g_auto (VcGitReply) reply = { .kind = VC_GIT_REPLY_PACK, .pack = &sink };
  g_autoptr (GError) fault = NULL;
  if (!vc_git_pack_sink (path, &fd, &sink, error) || !talk (remote, bytes, &reply, error))
    return FALSE;
  return vc_git_pack_adopt (path, vc_fetcher_settings (remote->fetcher)->jobs, pack, &fault)
         || vc_fail (error, fault->code == VC_ERROR_REFUSED ? VC_ERROR_INVALID : fault->code,
                     "%s: %s", remote->name, vc_error_text (fault));
}
