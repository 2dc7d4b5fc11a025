#include "git/settings.h"

#include "base/process.h"
#include "base/setting.h"
#include "base/text.h"

#include <pthread.h>
#include <string.h>

typedef struct
{
  pthread_mutex_t mutex;
  GPtrArray *entries; /* each is a key, a newline and a value; NULL until they are read */
} Settings;

static GBytes *
ask_git (const char *const *words, const char *input)
{
  g_auto (GStrv) environment = g_environ_unsetenv (g_get_environ (), "GIT_DIR");
  environment = g_environ_setenv (environment, "GIT_TERMINAL_PROMPT", "0", FALSE);
  return vc_process_ask (&(VcProgram){ .words = words, .environment = environment, .folder = "/" },
                         input);
}

static GPtrArray *
ask_for_entries (const char *const *words)
{
  GPtrArray *entries = g_ptr_array_new_with_free_func (g_free);
  g_autoptr (GBytes) output = ask_git (words, "");
  gsize size = 0;
  const char *text = output != NULL ? vc_text_of (output, &size) : "";
  for (gsize at = 0; at < size; at += strlen (text + at) + 1)
    g_ptr_array_add (entries, g_strdup (text + at));
  return entries;
}

static void
free_settings (gpointer data)
{
  Settings *settings = data;
  g_clear_pointer (&settings->entries, g_ptr_array_unref);
  pthread_mutex_destroy (&settings->mutex);
  g_free (settings);
}

static const GPtrArray *
entries_of (VcFetcher *fetcher)
{
  Settings *settings = g_new0 (Settings, 1);
  pthread_mutex_init (&settings->mutex, NULL);
  settings = vc_fetcher_share (fetcher, "git-settings", settings, free_settings);
  pthread_mutex_lock (&settings->mutex);
  if (settings->entries == NULL)
    settings->entries = ask_for_entries ((const char *[]){ "git", "config", "-z", "--list", NULL });
  pthread_mutex_unlock (&settings->mutex);
  return settings->entries;
}

static const char *
last_value (const GPtrArray *entries, const char *key)
{
  for (guint i = entries->len; i-- > 0;)
    {
      const char *entry = entries->pdata[i];
      if (g_str_has_prefix (entry, key) && entry[strlen (key)] == '\n')
        return entry + strlen (key) + 1;
    }
  return NULL;
}

const char *
vc_git_settings_get (VcFetcher *fetcher, const char *key)
{
  return last_value (entries_of (fetcher), key);
}

/* An entry "url.NEW.insteadof\nOLD". */
#define BEFORE_NEW "url."
#define BEFORE_OLD ".insteadof\n"

static const char *
end_of_new (const char *entry)
{
  return g_str_has_prefix (entry, BEFORE_NEW) ? strstr (entry + strlen (BEFORE_NEW), BEFORE_OLD)
                                              : NULL;
}

char *
vc_git_settings_rewrite (VcFetcher *fetcher, const char *location)
{
  const GPtrArray *entries = entries_of (fetcher);
  const char *new = "";
  int new_length = 0;
  gsize longest = 0;
  for (guint i = 0; i < entries->len; i++)
    {
      const char *end = end_of_new (entries->pdata[i]);
      const char *old = end != NULL ? end + strlen (BEFORE_OLD) : "";
      if (strlen (old) <= longest || !g_str_has_prefix (location, old))
        continue;
      longest = strlen (old);
      new = (const char *) entries->pdata[i] + strlen (BEFORE_NEW);
      new_length = (int) (end - new);
    }
  return g_strdup_printf ("%.*s%s", new_length, new, location + longest);
}

GStrv
vc_git_settings_rewritten (VcFetcher *fetcher)
{
  const GPtrArray *entries = entries_of (fetcher);
  g_autoptr (GStrvBuilder) starts = g_strv_builder_new ();
  for (guint i = 0; i < entries->len; i++)
    if (end_of_new (entries->pdata[i]) != NULL)
      g_strv_builder_add (starts, end_of_new (entries->pdata[i]) + strlen (BEFORE_OLD));
  return g_strv_builder_end (starts);
}

/* The path that @variable gives, or else @key; or NULL. */
static char *
path_setting (const GPtrArray *entries, const char *variable, const char *key)
{
  const char *path = last_value (entries, key);
  if (variable != NULL)
    path = vc_setting (variable, path);
  if (path != NULL && g_str_has_prefix (path, "~/"))
    return g_build_filename (g_get_home_dir (), path + 2, NULL);
  return g_strdup (path);
}

static gboolean
is_about_http (gconstpointer entry, G_GNUC_UNUSED gconstpointer nothing)
{
  return g_str_has_prefix (entry, "http.");
}

/* It goes on a command line, where others may see it. */
static char *
without_password (const char *url)
{
  g_autoptr (GRegex) password = g_regex_new ("(://[^/:@]*):[^/]*@", G_REGEX_RAW, 0, NULL);
  return g_regex_replace (password, url, -1, 0, "\\1@", 0, NULL);
}

VcHttpAccess
vc_git_settings_access (VcFetcher *fetcher, const char *url)
{
  g_autofree char *bare = without_password (url);
  const char *const words[] = { "git", "config", "-z", "--get-urlmatch", "http", bare, NULL };
  gboolean has_any = g_ptr_array_find_with_equal_func ((GPtrArray *) entries_of (fetcher), NULL,
                                                       is_about_http, NULL);
  g_autoptr (GPtrArray) entries = has_any ? ask_for_entries (words) : g_ptr_array_new ();
  const char *header = last_value (entries, "http.extraheader");
  return (VcHttpAccess){
    .headers = header != NULL ? g_strsplit (header, "\n", -1) : NULL,
    .cookies = path_setting (entries, NULL, "http.cookiefile"),
    .certificate = path_setting (entries, "GIT_SSL_CERT", "http.sslcert"),
    .key = path_setting (entries, "GIT_SSL_KEY", "http.sslkey"),
    .trusted = path_setting (entries, "GIT_SSL_CAINFO", "http.sslcainfo"),
    .proxy = g_strdup (last_value (entries, "http.proxy")),
  };
}

gboolean
vc_git_credential_fill (const char *url, VcHttpAccess *access)
{
  g_autofree char *bare = without_password (url);
  g_autofree char *question = g_strdup_printf ("url=%s\n\n", bare);
  g_autoptr (GBytes) output
      = ask_git ((const char *[]){ "git", "credential", "fill", NULL }, question);
  gsize size;
  g_auto (GStrv) lines = g_strsplit (output != NULL ? vc_text_of (output, &size) : "", "\n", -1);
  const char *user = g_environ_getenv (lines, "username");
  const char *password = g_environ_getenv (lines, "password");
  if (user == NULL || password == NULL)
    return FALSE;
  access->user = g_strdup (user);
  access->password = g_strdup (password);
  return TRUE;
}

void
vc_git_credential_approve (const char *url, const VcHttpAccess *access)
{
  g_autofree char *news = g_strdup_printf ("url=%s\nusername=%s\npassword=%s\n\n", url,
                                           access->user, access->password);
  GBytes *output = ask_git ((const char *[]){ "git", "credential", "approve", NULL }, news);
  g_clear_pointer (&output, g_bytes_unref);
}
