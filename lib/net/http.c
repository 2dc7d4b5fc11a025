/* A request is made of attempts, and an attempt of hops: one exchange for each redirect. */
#include "net/http.h"

#include "base/error.h"
#include "base/setting.h"
#include "base/url.h"
#include "net/hosts.h"
#include "net/logins.h"
#include "net/s3.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC (FILE, fclose)

enum
{
  FIRST_PAUSE_MICROSECONDS = 200 * 1000,
  BUFFER_BYTES = 64 * 1024,
  MAX_ERROR_BODY_BYTES = 64 * 1024,
};

/* How many more attempts a kind of failure earns. */
typedef enum
{
  RETRY_NEVER = 0,
  RETRY_UNREACHABLE = 1, /* refused, unknown or silent */
  RETRY_BROKEN = 4,
  RETRY_BUSY = 6,
} Retries;

struct VcHttp
{
  VcProgress *progress;
  gboolean offline;
  gint64 stall_seconds;
  VcHosts *hosts;
  VcLogins *logins;
};

typedef struct
{
  VcHttp *http;
  const VcHttpRequest *request;
  const VcHttpSink *sink;
  VcHttpAnswer *answer;
  guint64 held;   /* by the sink */
  gboolean whole; /* the server cannot resume */

  /* Of the current hop. */
  CURL *handle;
  VcLogin login;
  guint64 offset; /* asked for */
  gboolean in_body, wanted, stalled;
  gsize skipped;
  curl_off_t moved;
  gint64 moved_at;

  /* Of the current attempt: a failure is either the caller's or the server's. */
  VcCurlList *cookies; /* that its hops have set */
  GError *error;
  char *cause;
  Retries retries;
  gint64 retry_after;
} Transfer;

VcHttp *
vc_http_new (VcProgress *progress, gboolean offline)
{
  VcHttp *http = g_new (VcHttp, 1);
  *http = (VcHttp){ progress, offline, VC_STALL_SECONDS, vc_hosts_new (), vc_logins_new () };
  const char *seconds = vc_setting ("VENDORCTL_TIMEOUT", NULL);
  if (seconds != NULL
      && !g_ascii_string_to_signed (seconds, 10, 1, G_MAXINT32, &http->stall_seconds, NULL))
    vc_say (progress, VC_SAY_NOTICE, "VENDORCTL_TIMEOUT is no number of seconds, so %d are used",
            VC_STALL_SECONDS);
  return http;
}

void
vc_http_free (VcHttp *http)
{
  vc_hosts_free (http->hosts);
  vc_logins_free (http->logins);
  g_free (http);
}

gint64
vc_http_stall_seconds (const VcHttp *http)
{
  return http->stall_seconds;
}

void
vc_http_access_clear (VcHttpAccess *access)
{
  char *texts[] = { access->user,    access->password, access->certificate, access->key,
                    access->cookies, access->trusted,  access->proxy };
  for (gsize i = 0; i < G_N_ELEMENTS (texts); i++)
    g_free (texts[i]);
  g_strfreev (access->headers);
  g_strfreev (access->patterns);
  *access = (VcHttpAccess){ 0 };
}

void
vc_http_answer_clear (VcHttpAnswer *answer)
{
  g_free (answer->url);
  g_free (answer->content_type);
  *answer = (VcHttpAnswer){ 0 };
}

G_GNUC_PRINTF (3, 4)
static gboolean
fail (Transfer *transfer, Retries retries, const char *format, ...)
{
  va_list arguments;
  va_start (arguments, format);
  transfer->cause = g_strdup_vprintf (format, arguments);
  va_end (arguments);
  transfer->retries = retries;
  return FALSE;
}

static gboolean
has_scheme (const char *url, const char *scheme)
{
  return g_ascii_strncasecmp (url, scheme, strlen (scheme)) == 0 && url[strlen (scheme)] == ':';
}

/* Of what comes before the path. */
static int
origin_length (const char *url)
{
  const char *host = vc_url_has_scheme (url) ? strstr (url, "://") + 3 : url;
  return (int) (host + strcspn (host, "/?#") - url);
}

static gboolean
have_one_origin (const char *a, const char *b)
{
  g_autofree char *left = vc_url_origin (a), *right = vc_url_origin (b);
  return strcmp (left, right) == 0;
}

static gboolean
is_good (const Transfer *transfer)
{
  return transfer->answer->status / 100 == 2 || has_scheme (transfer->answer->url, "ftp");
}

static void
read_answer (Transfer *transfer)
{
  long status = 0, tunnel_status = 0;
  curl_off_t length = 0;
  const char *type = NULL;
  curl_easy_getinfo (transfer->handle, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo (transfer->handle, CURLINFO_CONTENT_LENGTH_DOWNLOAD_T, &length);
  curl_easy_getinfo (transfer->handle, CURLINFO_CONTENT_TYPE, &type);
  curl_easy_getinfo (transfer->handle, CURLINFO_HTTP_CONNECTCODE, &tunnel_status);
  transfer->answer->status
      = (guint) (tunnel_status == VC_HTTP_PROXY_REFUSES ? tunnel_status : status);
  vc_logins_end (transfer->http->logins, &transfer->login, transfer->answer->status);
  transfer->answer->length = length > 0 ? (guint64) length + transfer->offset : 0;
  g_free (transfer->answer->content_type);
  transfer->answer->content_type = g_strdup (type);
}

static gboolean
starts_with (const char *line, gsize size, const char *start)
{
  return size > strlen (start) && g_ascii_strncasecmp (line, start, strlen (start)) == 0;
}

static size_t
on_header (char *line, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
  Transfer *transfer = data;
  if (starts_with (line, size, "HTTP/"))
    transfer->answer->unframed = starts_with (line, size, "HTTP/1");
  else if (starts_with (line, size, "Content-Length:")
           || starts_with (line, size, "Transfer-Encoding:"))
    transfer->answer->unframed = FALSE;
  else if (starts_with (line, size, "Content-Encoding:"))
    transfer->answer->encoded = TRUE;
  return size;
}

static size_t
on_body (char *bytes, G_GNUC_UNUSED size_t one, size_t size, void *data)
{
  Transfer *transfer = data;
  if (!transfer->in_body)
    {
      read_answer (transfer);
      transfer->in_body = TRUE;
      transfer->wanted = is_good (transfer) && transfer->sink != NULL;
      transfer->answer->resumed = transfer->offset > 0;
    }
  /* A short unwanted body is read to its end, which keeps the connection open. */
  if (!transfer->wanted)
    return (transfer->skipped += size) <= MAX_ERROR_BODY_BYTES ? size : 0;

  guint64 limit = transfer->request->limit > 0 ? transfer->request->limit : VC_MAX_DOWNLOAD_BYTES;
  if (MAX (transfer->held + size, transfer->answer->length) > limit)
    {
      g_autofree char *shown = vc_url_redact (transfer->request->url);
      return vc_fail (&transfer->error, VC_ERROR_REFUSED,
                      "%s is larger than the limit of %" G_GUINT64_FORMAT " MiB", shown,
                      limit >> 20);
    }
  if (!transfer->sink->write (bytes, size, transfer->sink->data, &transfer->error))
    return 0;
  transfer->held += size;
  if (transfer->request->label != NULL)
    vc_transfer (transfer->http->progress, transfer->request->label, transfer->held,
                 transfer->answer->length, FALSE);
  return size;
}

/* libcurl's own low-speed limit averages over several seconds, so it would come late. */
static int
on_tick (void *data, G_GNUC_UNUSED curl_off_t to_get, curl_off_t got, curl_off_t to_send,
         curl_off_t sent)
{
  Transfer *transfer = data;
  gint64 now = g_get_monotonic_time ();
  if (got + sent != transfer->moved)
    transfer->moved_at = now;
  transfer->moved = got + sent;
  if (transfer->request->put != NULL && transfer->request->label != NULL)
    vc_transfer (transfer->http->progress, transfer->request->label, (guint64) sent,
                 (guint64) to_send, FALSE);
  transfer->stalled = now - transfer->moved_at > transfer->http->stall_seconds * G_USEC_PER_SEC;
  return transfer->stalled;
}

static void
set_options (Transfer *transfer, const char *url)
{
  CURL *handle = transfer->handle;
  const VcHttpRequest *request = transfer->request;
  curl_easy_setopt (handle, CURLOPT_URL, url);
  curl_easy_setopt (handle, CURLOPT_NOSIGNAL, 1L);
  /* libcurl gives up on a silent address, and tries the host's next, after half of this time. */
  curl_easy_setopt (handle, CURLOPT_CONNECTTIMEOUT, (long) transfer->http->stall_seconds);
  curl_easy_setopt (handle, CURLOPT_USERAGENT, "vendorctl/" VC_VERSION);
  curl_easy_setopt (handle, CURLOPT_BUFFERSIZE, (long) BUFFER_BYTES);
  curl_easy_setopt (handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt (handle, CURLOPT_HEADERFUNCTION, on_header);
  curl_easy_setopt (handle, CURLOPT_HEADERDATA, transfer);
  curl_easy_setopt (handle, CURLOPT_WRITEFUNCTION, on_body);
  curl_easy_setopt (handle, CURLOPT_WRITEDATA, transfer);
  curl_easy_setopt (handle, CURLOPT_XFERINFOFUNCTION, on_tick);
  curl_easy_setopt (handle, CURLOPT_XFERINFODATA, transfer);
  curl_easy_setopt (handle, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt (handle, CURLOPT_NOBODY, (long) request->head);
  curl_easy_setopt (handle, CURLOPT_RESUME_FROM_LARGE, (curl_off_t) transfer->offset);
  if (request->decode)
    curl_easy_setopt (handle, CURLOPT_ACCEPT_ENCODING, "");
  if (request->post != NULL)
    {
      gsize size;
      const char *body = g_bytes_get_data (request->post, &size);
      curl_easy_setopt (handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t) size);
      curl_easy_setopt (handle, CURLOPT_POSTFIELDS, size > 0 ? body : "");
    }
}

static int
seek_upload (void *file, curl_off_t offset, int whence)
{
  return fseeko (file, offset, whence) == 0 ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_FAIL;
}

static FILE *
open_upload (CURL *handle, const char *path, GError **error)
{
  g_autoptr (FILE) file = fopen (path, "rbe");
  struct stat status;
  if (file == NULL || fstat (fileno (file), &status) != 0)
    return vc_fail_errno_null (error, "cannot read %s", path);
  curl_easy_setopt (handle, CURLOPT_UPLOAD, 1L);
  curl_easy_setopt (handle, CURLOPT_READDATA, file);
  curl_easy_setopt (handle, CURLOPT_SEEKFUNCTION, seek_upload);
  curl_easy_setopt (handle, CURLOPT_SEEKDATA, file);
  curl_easy_setopt (handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t) status.st_size);
  return g_steal_pointer (&file);
}

static gboolean
judge_code (Transfer *transfer, CURLcode code, const char *detail)
{
  /* Some of libcurl's messages quote a proxy's URL with its password. */
  if (*detail == '\0' || strchr (detail, '@') != NULL)
    detail = curl_easy_strerror (code);
  if (transfer->stalled || code == CURLE_OPERATION_TIMEDOUT)
    return fail (transfer, RETRY_UNREACHABLE, VC_STALL_FORMAT, (int) transfer->http->stall_seconds);
  switch (code)
    {
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
      return fail (transfer, RETRY_UNREACHABLE, "%s", detail);
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
      return fail (transfer, RETRY_BROKEN, "the connection was cut off: %s", detail);
    case CURLE_PEER_FAILED_VERIFICATION:
      return fail (transfer, RETRY_NEVER, "%s (SSL_CERT_FILE names the certificates to trust)",
                   detail);
    default:
      transfer->answer->absent = code == CURLE_REMOTE_FILE_NOT_FOUND;
      return fail (transfer, RETRY_NEVER, "%s", detail);
    }
}

static const char *
explain_denial (const Transfer *transfer, gboolean s3)
{
  if (s3)
    return "credentials come from AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or a profile; "
           "without s3:ListBucket, S3 also says this of an absent object";
  if (transfer->login.withheld)
    return "it has refused the password before, so that was not sent again";
  return transfer->login.sent ? "the password or token was refused"
                              : "credentials come from ~/.netrc";
}

static gboolean
judge_status (Transfer *transfer, gboolean s3)
{
  guint status = transfer->answer->status;
  transfer->answer->absent = status == 404 || status == 410;
  if (transfer->answer->absent)
    return fail (transfer, RETRY_NEVER, "HTTP %u, not found", status);
  if (status == VC_HTTP_PROXY_REFUSES)
    return fail (transfer, RETRY_NEVER, "HTTP %u, the proxy wants another name or password",
                 status);
  if (status == VC_HTTP_UNAUTHORIZED || status == 403)
    return fail (transfer, RETRY_NEVER, "HTTP %u, access denied (%s)", status,
                 explain_denial (transfer, s3));
  /* S3's 301 has no Location, and its 400 also stands for an expired token. */
  if (s3 && (status == 301 || status == 400))
    return fail (transfer, RETRY_NEVER, "HTTP %u (is AWS_REGION right%s?)", status,
                 status == 400 ? ", and any AWS_SESSION_TOKEN still valid" : "");
  if (status != 429 && status != 503)
    return fail (transfer, status == 408 || (status >= 500 && status != 501) ? RETRY_BROKEN : 0,
                 "HTTP %u", status);

  curl_off_t seconds = 0;
  curl_easy_getinfo (transfer->handle, CURLINFO_RETRY_AFTER, &seconds);
  if (seconds > VC_MAX_RETRY_AFTER_SECONDS)
    return fail (transfer, RETRY_NEVER, "HTTP %u, and the server asks to come back in %.0f s",
                 status, (double) seconds);
  transfer->retry_after = MAX (seconds, 0);
  return fail (transfer, status == 429 || seconds > 0 ? RETRY_BUSY : RETRY_BROKEN,
               "HTTP %u, the server is busy", status);
}

/* The part of the request's access that its current hop may use. */
static VcHttpAccess
access_for_hop (const Transfer *transfer, gboolean s3)
{
  const VcHttpRequest *request = transfer->request;
  VcHttpAccess all = request->access != NULL ? *request->access : (VcHttpAccess){ 0 };
  all.is_signed = s3;
  if (have_one_origin (request->url, transfer->answer->url))
    return all;
  return (VcHttpAccess){
    .patterns = all.patterns, .cookies = all.cookies, .trusted = all.trusted, .proxy = all.proxy
  };
}

/* Handles are shared, so cookies stay with the attempt. libcurl knows which host gets which. */
static CURLcode
perform_with_cookies (Transfer *transfer, const char *file)
{
  CURL *handle = transfer->handle;
  curl_easy_setopt (handle, CURLOPT_COOKIEFILE, file != NULL ? file : "");
  for (const VcCurlList *cookie = transfer->cookies; cookie != NULL; cookie = cookie->next)
    curl_easy_setopt (handle, CURLOPT_COOKIELIST, cookie->data);
  CURLcode code = curl_easy_perform (handle);
  g_clear_pointer (&transfer->cookies, curl_slist_free_all);
  curl_easy_getinfo (handle, CURLINFO_COOKIELIST, &transfer->cookies);
  curl_easy_setopt (handle, CURLOPT_COOKIELIST, "ALL");
  curl_easy_setopt (handle, CURLOPT_COOKIEFILE, NULL);
  return code;
}

/* Gives where a redirect leads in *@next. */
static gboolean
exchange (Transfer *transfer, const char *url, gboolean s3, char **next)
{
  CURL *handle = transfer->handle;
  const VcHttpRequest *request = transfer->request;
  g_autoptr (VcCurlList) headers = NULL;
  for (const char *const *line = request->headers; line != NULL && *line != NULL; line++)
    headers = curl_slist_append (headers, *line);
  g_autoptr (FILE) upload = NULL;
  if (request->put != NULL && !(upload = open_upload (handle, request->put, &transfer->error)))
    return FALSE;
  if (s3 && !vc_s3_sign (handle, request->put, &headers, &transfer->error))
    return FALSE;
  const VcHttpAccess access = access_for_hop (transfer, s3);
  transfer->login = (VcLogin){ 0 };
  g_autofree char *bare
      = vc_logins_begin (transfer->http->logins, url, &access, handle, &headers, &transfer->login);
  set_options (transfer, bare);
  char detail[CURL_ERROR_SIZE] = "";
  curl_easy_setopt (handle, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt (handle, CURLOPT_ERRORBUFFER, detail);

  transfer->in_body = transfer->stalled = FALSE;
  transfer->skipped = 0;
  transfer->moved = 0;
  transfer->moved_at = g_get_monotonic_time ();
  CURLcode code = perform_with_cookies (transfer, access.cookies);
  curl_easy_setopt (handle, CURLOPT_ERRORBUFFER, NULL);
  read_answer (transfer);
  if (transfer->error != NULL)
    return FALSE;

  guint status = transfer->answer->status;
  const char *location = NULL;
  curl_easy_getinfo (handle, CURLINFO_REDIRECT_URL, &location);
  if (status / 100 == 3 && location != NULL)
    return (*next = g_strdup (location)) != NULL;
  gboolean bad_status = status >= 300 && !is_good (transfer);
  if (transfer->offset > 0
      && (status == 416 || code == CURLE_BAD_DOWNLOAD_RESUME || code == CURLE_FTP_COULDNT_USE_REST
          || (!bad_status && (code == CURLE_RANGE_ERROR || status == 200))))
    {
      transfer->whole = TRUE;
      return fail (transfer, RETRY_BROKEN, "the server cannot resume a download");
    }
  if (bad_status)
    return judge_status (transfer, s3);
  return code == CURLE_OK || judge_code (transfer, code, detail);
}

static gboolean
hop (Transfer *transfer, char **next)
{
  const char *url = transfer->answer->url;
  gboolean s3 = has_scheme (url, "s3");
  g_auto (GStrv) words = g_strsplit (url, " ", -1);
  g_autofree char *endpoint = s3 ? vc_s3_endpoint (url) : g_strjoinv ("%20", words);
  if (!has_scheme (endpoint, "https") && !has_scheme (endpoint, "http")
      && !has_scheme (endpoint, "ftp"))
    return fail (transfer, RETRY_NEVER, "only http, https, ftp and s3 URLs can be fetched");

  g_autofree char *host = vc_url_origin (endpoint);
  transfer->handle = vc_hosts_enter (transfer->http->hosts, host);
  if (transfer->handle == NULL)
    return fail (transfer, RETRY_NEVER, "libcurl could not be set up");
  gboolean fine = exchange (transfer, endpoint, s3, next);
  vc_hosts_leave (transfer->http->hosts, host, transfer->handle,
                  !fine && transfer->retries == RETRY_BUSY, transfer->retry_after);
  return fine;
}

/* Redirects are followed here, not by libcurl, so that each is checked, and so that credentials and
 * signatures are worked out afresh for each host. */
static gboolean
follow (Transfer *transfer, const char *next)
{
  const char *url = transfer->answer->url;
  g_autofree char *shown = vc_url_redact (next);
  gboolean secure = has_scheme (url, "https");
  if (has_scheme (url, "s3"))
    return fail (transfer, RETRY_NEVER, "S3 redirects to %s (is AWS_REGION right?)", shown);
  if (!has_scheme (next, "https") && (secure || !has_scheme (next, "http")))
    return fail (transfer, RETRY_NEVER, "refused a redirect from %s to %s",
                 secure ? "HTTPS" : "HTTP", shown);

  char *target = have_one_origin (url, next) ? g_strdup_printf ("%.*s%s", origin_length (url), url,
                                                                next + origin_length (next))
                                             : g_strdup (next);
  vc_http_answer_clear (transfer->answer);
  transfer->answer->url = target;
  return TRUE;
}

static gboolean
attempt (Transfer *transfer)
{
  const VcHttpSink *sink = transfer->sink;
  if (transfer->held > 0 && (!transfer->request->resume || transfer->whole))
    {
      if (!sink->restart (sink->data, &transfer->error))
        return FALSE;
      transfer->held = 0;
    }
  transfer->offset = transfer->held;
  transfer->retry_after = 0;
  g_clear_pointer (&transfer->cookies, curl_slist_free_all);
  vc_http_answer_clear (transfer->answer);
  transfer->answer->url = g_strdup (transfer->request->url);
  for (guint hops = 0; hops <= VC_MAX_REDIRECTS; hops++)
    {
      g_autofree char *next = NULL;
      if (!hop (transfer, &next))
        return FALSE;
      if (next == NULL)
        return TRUE;
      if (!follow (transfer, next))
        return FALSE;
    }
  return fail (transfer, RETRY_NEVER, "a redirect loop: more than %d redirects", VC_MAX_REDIRECTS);
}

static gboolean
attempt_until_hopeless (Transfer *transfer, const char *shown)
{
  for (guint failures = 0;; failures++)
    {
      guint64 before = transfer->held;
      if (attempt (transfer))
        return TRUE;
      /* While a download that can resume gets further, it is worth going on. */
      if (transfer->request->resume && !transfer->whole && transfer->held > before && before > 0)
        failures = 0;
      if (transfer->error != NULL || failures >= transfer->retries
          || (transfer->held > 0 && transfer->sink->restart == NULL))
        return FALSE;
      g_autofree char *cause = g_steal_pointer (&transfer->cause);
      vc_say (transfer->http->progress, transfer->retry_after > 0 ? VC_SAY_STATUS : VC_SAY_DETAIL,
              "%s: %s; trying again", shown, cause);
      if (transfer->retry_after == 0 && transfer->held == before)
        g_usleep ((gulong) FIRST_PAUSE_MICROSECONDS << MIN (failures, 4));
    }
}

gboolean
vc_http_send (VcHttp *http, const VcHttpRequest *request, const VcHttpSink *sink,
              VcHttpAnswer *answer, GError **error)
{
  g_autofree char *shown = vc_url_redact (request->url);
  if (http->offline && !request->to_mirror)
    return vc_fail_at (error, VC_ERROR_MISSING, shown, 0, "not asked, because this run is offline");

  g_auto (VcHttpAnswer) unwanted = { 0 };
  Transfer transfer
      = { http, request, sink, answer != NULL ? answer : &unwanted, .held = request->offset };
  gboolean fine = attempt_until_hopeless (&transfer, shown);
  if (request->label != NULL)
    vc_transfer (http->progress, request->label, transfer.held, transfer.held, TRUE);
  if (transfer.error != NULL)
    g_propagate_error (error, transfer.error);
  else if (!fine)
    vc_error_set_at (error, VC_ERROR_MISSING, shown, 0, "%s", transfer.cause);
  g_free (transfer.cause);
  g_clear_pointer (&transfer.cookies, curl_slist_free_all);
  return fine;
}

static gboolean
forget_bytes (gpointer data, G_GNUC_UNUSED GError **error)
{
  g_string_truncate (data, 0);
  return TRUE;
}

static gboolean
keep_bytes (const void *bytes, gsize size, gpointer data, G_GNUC_UNUSED GError **error)
{
  g_string_append_len (data, bytes, (gssize) size);
  return TRUE;
}

GBytes *
vc_http_read (VcHttp *http, const VcHttpRequest *request, gsize limit, VcHttpAnswer *answer,
              GError **error)
{
  g_autoptr (GString) body = g_string_new (NULL);
  VcHttpRequest limited = *request;
  limited.limit = limit;
  if (!vc_http_send (http, &limited, &(VcHttpSink){ forget_bytes, keep_bytes, body }, answer,
                     error))
    return NULL;
  return g_string_free_to_bytes (g_steal_pointer (&body));
}
