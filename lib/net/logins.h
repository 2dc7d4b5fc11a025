/* What each exchange with a server gets to log in with, and what servers have refused. An account
 * may be locked after a few wrong passwords. So all other uses of a secret wait for its first,
 * and one that was refused is not sent again. */
#pragma once

#include "net/http.h"
#include "net/libcurl.h"

typedef struct VcLogins VcLogins;

VcLogins *vc_logins_new (void);
void vc_logins_free (VcLogins *logins);

/* The secrets of one exchange. Start with { 0 }. */
typedef struct
{
  char *key, *proxy_key; /* they stand for secrets whose first use this is, or are NULL */
  gboolean sent;         /* the server gets one */
  gboolean withheld;     /* it has refused that before */
} VcLogin;

/* Gives @handle and @headers what is known for the host of @url.
 * Gives the URL to ask, which has no password in it. */
char *vc_logins_begin (VcLogins *logins, const char *url, const VcHttpAccess *access, CURL *handle,
                       VcCurlList **headers, VcLogin *login);

/* Call it as soon as the answer's @status is known, or with 0 if none came. It may be called again.
 */
void vc_logins_end (VcLogins *logins, VcLogin *login, guint status);

/* The proxy that the environment names for URLs of @scheme, or NULL. */
const char *vc_proxy_for (const char *scheme);
