/* Requests to http, https, ftp and s3 URLs. Retries, time-outs, proxies, netrc, certificates, the
 * limit for each host and the rules for redirects are all here. Any thread may call. */
#pragma once

#include "base/progress.h"

#define VC_MAX_DOWNLOAD_BYTES (G_GUINT64_CONSTANT (32) << 30)
#define VC_MAX_REDIRECTS 20
#define VC_MAX_RETRY_AFTER_SECONDS 120
#define VC_REQUESTS_PER_HOST 60
#define VC_STALL_SECONDS 20 /* unless VENDORCTL_TIMEOUT says otherwise */
#define VC_STALL_FORMAT "timed out: it stalled for %d s (VENDORCTL_TIMEOUT sets how long to wait)"

enum
{
  VC_HTTP_UNAUTHORIZED = 401,
  VC_HTTP_PROXY_REFUSES = 407,
};

typedef struct VcHttp VcHttp;

/* Sets nothing up until the first request. */
VcHttp *vc_http_new (VcProgress *progress, gboolean offline);
void vc_http_free (VcHttp *http);

/* How long any server may be silent. */
gint64 vc_http_stall_seconds (const VcHttp *http);

/* Takes the body of a good answer. An error that it sets ends the request, and is passed on. */
typedef struct
{
  /* Optional. The body starts again from its first byte, so forget what was written. Without it, a
   * request that fails after its first byte is not tried again. */
  gboolean (*restart) (gpointer data, GError **error);
  gboolean (*write) (const void *bytes, gsize size, gpointer data, GError **error);
  gpointer data;
} VcHttpSink;

/* How to get in, beyond what the URL, ~/.netrc and the environment say. Each member may be NULL. */
typedef struct
{
  /* These are for the request's own host, and do not follow a redirect to another. */
  char *user, *password;
  GStrv headers;           /* "Name: value" */
  char *certificate, *key; /* files */
  gboolean is_signed;      /* for S3, so ~/.netrc does not count */

  GStrv patterns; /* "HOST=PATTERN", as in Bazel's `auth_patterns` */
  char *cookies;  /* a file in Netscape's format */
  char *trusted;  /* a file of certificates */
  char *proxy;
} VcHttpAccess;

void vc_http_access_clear (VcHttpAccess *access);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcHttpAccess, vc_http_access_clear)

typedef struct
{
  const char *url;            /* after vc_fetcher_rewrite */
  const VcHttpAccess *access; /* may be NULL */
  const char *const *headers; /* "Name: value", ending with NULL; they follow redirects */
  GBytes *post;               /* makes it a POST, which must be safe to repeat */
  const char *put;            /* makes it a PUT of this file */
  gboolean head;              /* makes it a HEAD */
  gboolean to_mirror;         /* allowed when offline */
  const char *label;          /* shows a progress bar */
  gboolean resume;            /* go on after a cut; the caller checks the whole by its hash */
  guint64 offset;             /* with @resume: how much the sink holds already */
  gboolean decode;            /* undo a Content-Encoding */
  guint64 limit;              /* of the body; 0 for VC_MAX_DOWNLOAD_BYTES */
} VcHttpRequest;

/* Of the last answer, also after a failure. Start with { 0 }. */
typedef struct
{
  guint status; /* 0 if none came */
  char *url;    /* after redirects; it keeps credentials only if the host is the same */
  char *content_type;
  guint64 length;    /* as announced; 0 if it was not */
  gboolean encoded;  /* it has a Content-Encoding */
  gboolean unframed; /* only the connection's end marked the body's, so a cut would not show */
  gboolean resumed;  /* the sink holds parts of several answers */
  gboolean absent;   /* the server says that there is no such file */
} VcHttpAnswer;

void vc_http_answer_clear (VcHttpAnswer *answer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (VcHttpAnswer, vc_http_answer_clear)

/* Whatever keeps it from a 2xx answer gives VC_ERROR_MISSING, as "URL: cause" with no credentials.
 * @sink and @answer may be NULL. */
gboolean vc_http_send (VcHttp *http, const VcHttpRequest *request, const VcHttpSink *sink,
                       VcHttpAnswer *answer, GError **error);

/* The same for a body of at most @limit bytes, which it gives. */
GBytes *vc_http_read (VcHttp *http, const VcHttpRequest *request, gsize limit, VcHttpAnswer *answer,
                      GError **error);
