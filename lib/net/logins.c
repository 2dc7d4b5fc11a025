#include "net/logins.h"

#include "base/file.h"
#include "base/setting.h"
#include "base/text.h"
#include "base/url.h"
#include "net/netrc.h"

#include <pthread.h>
#include <string.h>

typedef enum
{
  UNTRIED,
  ON_TRIAL,
  ACCEPTED,
  REFUSED,
} Standing;

#define PROXY "proxy"

struct VcLogins
{
  pthread_mutex_t mutex;
  pthread_cond_t judged;
  GHashTable *standings;
  char *netrc; /* NULL until it is read */
};

VcLogins *
vc_logins_new (void)
{
  VcLogins *logins = g_new0 (VcLogins, 1);
  pthread_mutex_init (&logins->mutex, NULL);
  pthread_cond_init (&logins->judged, NULL);
  logins->standings = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  return logins;
}

void
vc_logins_free (VcLogins *logins)
{
  g_hash_table_unref (logins->standings);
  g_free (logins->netrc);
  pthread_cond_destroy (&logins->judged);
  pthread_mutex_destroy (&logins->mutex);
  g_free (logins);
}

static const char *
netrc_of (VcLogins *logins)
{
  pthread_mutex_lock (&logins->mutex);
  if (logins->netrc == NULL)
    {
      g_autofree char *usual = g_build_filename (g_get_home_dir (), ".netrc", NULL);
      g_autoptr (GBytes) bytes = vc_read_file (vc_setting ("NETRC", usual), NULL);
      gsize size, start = 0;
      gboolean is_text = bytes != NULL && vc_text_start (bytes, usual, &start, NULL);
      logins->netrc = g_strdup (is_text ? vc_text_of (bytes, &size) + start : "");
    }
  pthread_mutex_unlock (&logins->mutex);
  return logins->netrc;
}

static void
set_standing (VcLogins *logins, const char *key, Standing standing)
{
  g_hash_table_insert (logins->standings, g_strdup (key), GINT_TO_POINTER (standing));
  pthread_cond_broadcast (&logins->judged);
}

/* May the secret that @key stands for be sent? Sets *@trial if this is its first use. */
static gboolean
may_send (VcLogins *logins, const char *key, char **trial)
{
  Standing standing;
  pthread_mutex_lock (&logins->mutex);
  while ((standing = GPOINTER_TO_INT (g_hash_table_lookup (logins->standings, key))) == ON_TRIAL)
    pthread_cond_wait (&logins->judged, &logins->mutex);
  if (standing == UNTRIED)
    {
      set_standing (logins, key, ON_TRIAL);
      *trial = g_strdup (key);
    }
  pthread_mutex_unlock (&logins->mutex);
  return standing != REFUSED;
}

/* As libcurl looks for it. A web server's own environment may hold HTTP_PROXY from a stranger. */
const char *
vc_proxy_for (const char *scheme)
{
  g_autofree char *lower = g_strconcat (scheme, "_proxy", NULL);
  g_autofree char *upper = g_ascii_strup (lower, -1);
  const char *any = vc_setting ("all_proxy", vc_setting ("ALL_PROXY", NULL));
  return vc_setting (lower, strcmp (scheme, "http") == 0 ? any : vc_setting (upper, any));
}

static void
prepare_proxy (VcLogins *logins, const char *url, const VcHttpAccess *access, CURL *handle,
               VcLogin *login)
{
  const char *proxy = vc_proxy_for (vc_url_scheme (url));
  if (access->proxy != NULL)
    curl_easy_setopt (handle, CURLOPT_PROXY, proxy = access->proxy);
  gboolean has_password = proxy != NULL && strchr (proxy, '@') != NULL;
  gboolean sends = !has_password || may_send (logins, PROXY, &login->proxy_key);
  curl_easy_setopt (handle, CURLOPT_PROXYAUTH, sends ? CURLAUTH_ANY : CURLAUTH_NONE);
}

/* A name with its password, or else the value of an Authorization header. */
typedef struct
{
  char *user, *password, *header;
} Secret;

static void
secret_clear (Secret *secret)
{
  g_free (secret->user);
  g_free (secret->password);
  g_free (secret->header);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Secret, secret_clear)

static char *
decode (const char *text, gsize length)
{
  char *plain = g_uri_unescape_segment (text, text + length, NULL);
  return plain != NULL ? plain : g_strndup (text, length);
}

/* Gives @url without its name and password. */
static char *
take_from_url (const char *url, Secret *secret)
{
  const char *start = strstr (url, "://") + 3;
  const char *at = g_strrstr_len (start, (gssize) strcspn (start, "/?#"), "@");
  if (at == NULL)
    return g_strdup (url);
  const char *colon = memchr (start, ':', (gsize) (at - start));
  secret->user = decode (start, (gsize) ((colon != NULL ? colon : at) - start));
  if (colon != NULL)
    secret->password = decode (colon + 1, (gsize) (at - colon - 1));
  return g_strdup_printf ("%.*s%s", (int) (start - url), url, at + 1);
}

static const char *
value_after (char *const *lines, const char *start)
{
  for (; lines != NULL && *lines != NULL; lines++)
    if (g_ascii_strncasecmp (*lines, start, strlen (start)) == 0)
      return *lines + strlen (start);
  return NULL;
}

/* A password with no name is a token. */
static void
take_from_netrc (VcLogins *logins, const char *host, char *const *patterns, Secret *secret)
{
  secret->password = vc_netrc_find (netrc_of (logins), host, &secret->user);
  g_autofree char *start = g_strconcat (host, "=", NULL);
  const char *pattern = value_after (patterns, start);
  if (secret->password == NULL || (pattern == NULL && secret->user != NULL))
    return;
  GString *header = g_string_new (pattern != NULL ? pattern : "Bearer <password>");
  g_string_replace (header, "<login>", secret->user != NULL ? secret->user : "", 0);
  g_string_replace (header, "<password>", secret->password, 0);
  secret->header = g_strdelimit (g_string_free (header, FALSE), "\r\n", ' ');
}

static void
find_secret (VcLogins *logins, const char *url, const VcHttpAccess *access, Secret *secret)
{
  const char *header = value_after (access->headers, "Authorization:");
  if (access->password != NULL)
    {
      secret_clear (secret);
      *secret = (Secret){ g_strdup (access->user), g_strdup (access->password), NULL };
    }
  else if (header != NULL)
    secret->header = g_strchug (g_strdup (header));
  else if (secret->password == NULL)
    {
      g_autofree char *host = vc_url_host (url);
      take_from_netrc (logins, host, access->patterns, secret);
    }
}

static void
send_secret (const Secret *secret, CURL *handle, VcCurlList **headers)
{
  if (secret->header != NULL)
    {
      g_autofree char *line = g_strconcat ("Authorization: ", secret->header, NULL);
      *headers = curl_slist_append (*headers, line);
      return;
    }
  curl_easy_setopt (handle, CURLOPT_USERNAME, secret->user);
  curl_easy_setopt (handle, CURLOPT_PASSWORD, secret->password != NULL ? secret->password : "");
}

char *
vc_logins_begin (VcLogins *logins, const char *url, const VcHttpAccess *access, CURL *handle,
                 VcCurlList **headers, VcLogin *login)
{
  prepare_proxy (logins, url, access, handle, login);
  if (access->trusted != NULL)
    curl_easy_setopt (handle, CURLOPT_CAINFO, access->trusted);
  curl_easy_setopt (handle, CURLOPT_SSLCERT, access->certificate);
  curl_easy_setopt (handle, CURLOPT_SSLKEY, access->key);
  for (char *const *line = access->headers; line != NULL && *line != NULL; line++)
    if (value_after ((char *[]){ *line, NULL }, "Authorization:") == NULL)
      *headers = curl_slist_append (*headers, *line);

  g_auto (Secret) secret = { 0 };
  char *bare = take_from_url (url, &secret);
  if (!access->is_signed)
    find_secret (logins, bare, access, &secret);
  if (secret.user == NULL && secret.header == NULL)
    return bare;
  g_autofree char *origin = vc_url_origin (bare);
  g_autofree char *key = g_strjoin ("\n", origin, secret.header ? secret.header : secret.user,
                                    secret.password, NULL);
  login->sent = may_send (logins, key, &login->key);
  login->withheld = !login->sent;
  if (login->sent)
    send_secret (&secret, handle, headers);
  return bare;
}

void
vc_logins_end (VcLogins *logins, VcLogin *login, guint status)
{
  pthread_mutex_lock (&logins->mutex);
  /* With no answer nothing is known, but to try one at a time would add up the time-outs. */
  if (login->key != NULL && status == VC_HTTP_PROXY_REFUSES)
    set_standing (logins, login->key, UNTRIED);
  else if (login->key != NULL)
    set_standing (logins, login->key, status == VC_HTTP_UNAUTHORIZED ? REFUSED : ACCEPTED);
  if (status == VC_HTTP_PROXY_REFUSES)
    set_standing (logins, PROXY, REFUSED);
  else if (login->proxy_key != NULL)
    set_standing (logins, PROXY, ACCEPTED);
  pthread_mutex_unlock (&logins->mutex);
  g_clear_pointer (&login->key, g_free);
  g_clear_pointer (&login->proxy_key, g_free);
}
