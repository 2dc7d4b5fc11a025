#include "net/hosts.h"

#include "base/setting.h"
#include "net/http.h"

#include <pthread.h>
#include <unistd.h>

enum
{
  MAX_IDLE_HANDLES = 64, /* each holds a few file descriptors */
};

typedef struct
{
  guint active, limit;
  gint64 paused_until;
  GSList *idle;
} Host;

struct VcHosts
{
  pthread_mutex_t mutex;
  pthread_cond_t left;
  GHashTable *by_name;
  guint idle_count;
  gboolean started;
  const char *bundle; /* of certificates to trust */
};

static void
free_host (gpointer data)
{
  Host *host = data;
  for (GSList *link = host->idle; link != NULL; link = link->next)
    curl_easy_cleanup (link->data);
  g_slist_free (host->idle);
  g_free (host);
}

VcHosts *
vc_hosts_new (void)
{
  VcHosts *hosts = g_new0 (VcHosts, 1);
  pthread_mutex_init (&hosts->mutex, NULL);
  pthread_cond_init (&hosts->left, NULL);
  hosts->by_name = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_host);
  return hosts;
}

void
vc_hosts_free (VcHosts *hosts)
{
  g_hash_table_unref (hosts->by_name);
  if (hosts->started)
    curl_global_cleanup ();
  pthread_cond_destroy (&hosts->left);
  pthread_mutex_destroy (&hosts->mutex);
  g_free (hosts);
}

/* A libcurl that was moved, as in a relocatable build, has lost the bundle that it was built with.
 */
static const char *
find_bundle (void)
{
  static const char *const usual[]
      = { "/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
          "/etc/ssl/ca-bundle.pem" };
  const char *bundle = curl_version_info (CURLVERSION_NOW)->cainfo;
  for (gsize i = 0; bundle != NULL && access (bundle, R_OK) != 0 && i < G_N_ELEMENTS (usual); i++)
    bundle = usual[i];
  return vc_setting ("CURL_CA_BUNDLE", vc_setting ("SSL_CERT_FILE", bundle));
}

static void
set_trust (CURL *handle, const char *bundle)
{
  const char *folder = vc_setting ("SSL_CERT_DIR", NULL);
  curl_easy_setopt (handle, CURLOPT_CAINFO, bundle);
  curl_easy_setopt (handle, CURLOPT_PROXY_CAINFO, bundle);
  if (folder != NULL)
    curl_easy_setopt (handle, CURLOPT_CAPATH, folder);
}

CURL *
vc_hosts_enter (VcHosts *hosts, const char *name)
{
  pthread_mutex_lock (&hosts->mutex);
  if (!hosts->started && (hosts->started = curl_global_init (CURL_GLOBAL_DEFAULT) == CURLE_OK))
    hosts->bundle = find_bundle ();
  Host *host = g_hash_table_lookup (hosts->by_name, name);
  if (host == NULL)
    {
      host = g_new0 (Host, 1);
      host->limit = VC_REQUESTS_PER_HOST;
      g_hash_table_insert (hosts->by_name, g_strdup (name), host);
    }
  while (host->active >= host->limit)
    pthread_cond_wait (&hosts->left, &hosts->mutex);

  CURL *handle = host->idle != NULL ? host->idle->data : NULL;
  host->idle = g_slist_remove (host->idle, handle);
  hosts->idle_count -= handle != NULL;
  if (handle == NULL && hosts->started)
    handle = curl_easy_init ();
  if (handle != NULL)
    set_trust (handle, hosts->bundle);
  host->active += handle != NULL;
  gint64 pause = host->paused_until - g_get_monotonic_time ();
  pthread_mutex_unlock (&hosts->mutex);
  if (pause > 0)
    g_usleep ((gulong) pause);
  return handle;
}

void
vc_hosts_leave (VcHosts *hosts, const char *name, CURL *handle, gboolean busy, gint64 pause_seconds)
{
  curl_easy_reset (handle);
  pthread_mutex_lock (&hosts->mutex);
  Host *host = g_hash_table_lookup (hosts->by_name, name);
  host->active--;
  if (busy)
    host->limit = MAX (MIN (host->limit, host->active), 2);
  host->paused_until
      = MAX (host->paused_until, g_get_monotonic_time () + pause_seconds * G_USEC_PER_SEC);
  gboolean keep = hosts->idle_count < MAX_IDLE_HANDLES;
  if (keep)
    host->idle = g_slist_prepend (host->idle, handle);
  hosts->idle_count += keep;
  pthread_cond_broadcast (&hosts->left);
  pthread_mutex_unlock (&hosts->mutex);
  if (!keep)
    curl_easy_cleanup (handle);
}
