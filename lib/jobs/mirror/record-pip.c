/* pip's downloads. It asks for N/PROJECT/, the page of a project in the index of that number, and
 * then for file/N/NAME, the link of that number. Only the files are stored, since a mirror can list
 * those itself. pip never sees the real URLs, which may hold secrets. */
#include "jobs/mirror/recorder.h"

#include "base/error.h"
#include "base/file.h"
#include "base/ini.h"
#include "base/path.h"
#include "base/setting.h"
#include "base/text.h"
#include "base/url.h"

#include <string.h>

#define DEFAULT_INDEX "https://pypi.org/simple"
#define LINKS "file/"

enum
{
  MOST_PAGE_BYTES = 256 << 20,
};

struct VcPipRecorder
{
  GStrv indexes;
  char *start;          /* of the URLs of links */
  GPtrArray *links;     /* each is a project, a space and a URL */
  GHashTable *projects; /* each that has a page, to whether pip has taken a file of it */
};

/* As pip finds it: in the environment, or else in the last of its files that has it. */
static char *
pip_setting (const char *variable, const char *key)
{
  static const char *const sections[] = { "download", "install", "global" };
  g_autofree char *own = g_build_filename (g_get_user_config_dir (), "pip", "pip.conf", NULL);
  g_autofree char *old = g_build_filename (g_get_home_dir (), ".pip", "pip.conf", NULL);
  g_autofree char *site = g_build_filename (vc_setting ("VIRTUAL_ENV", "/usr"), "pip.conf", NULL);
  const char *named = vc_setting ("PIP_CONFIG_FILE", "");
  const char *const files[] = { named, site, own, old, "/etc/pip.conf", "/etc/xdg/pip/pip.conf" };
  char *value = g_strdup (vc_setting (variable, NULL));
  for (gsize i = 0; strcmp (named, "/dev/null") != 0 && i < G_N_ELEMENTS (files); i++)
    for (gsize k = 0; value == NULL && k < G_N_ELEMENTS (sections); k++)
      value = vc_ini_get (files[i], sections[k], key);
  return value;
}

VcPipRecorder *
vc_pip_recorder_new (VcSession *session)
{
  g_autofree char *first = pip_setting ("PIP_INDEX_URL", "index-url");
  g_autofree char *more = pip_setting ("PIP_EXTRA_INDEX_URL", "extra-index-url");
  g_autofree char *all = g_strjoin (" ", first != NULL ? first : DEFAULT_INDEX, more, NULL);
  VcPipRecorder *pip = g_new (VcPipRecorder, 1);
  *pip = (VcPipRecorder){ g_regex_split_simple ("\\s+", g_strstrip (all), G_REGEX_RAW, 0),
                          vc_session_url (session, VC_ROUTE_PIP, LINKS),
                          g_ptr_array_new_with_free_func (g_free),
                          g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  g_autoptr (GString) extra = g_string_new (NULL);
  for (guint i = 0; pip->indexes[i] != NULL; i++)
    {
      g_autofree char *number = g_strdup_printf ("%u", i);
      g_autofree char *url = vc_session_url (session, VC_ROUTE_PIP, number);
      if (i == 0)
        vc_session_set (session, "PIP_INDEX_URL", url);
      else
        g_string_append_printf (extra, " %s", url);
    }
  vc_session_set (session, "PIP_EXTRA_INDEX_URL", extra->len > 0 ? extra->str : NULL);
  vc_session_set (session, "PIP_NO_CACHE_DIR", "1");
  vc_session_set (session, "PIP_DISABLE_PIP_VERSION_CHECK", "1");
  /* Otherwise Bazel's rules for Python have pip pass over these. */
  vc_session_set (session, "RULES_PYTHON_PIP_ISOLATED", "0");
  return pip;
}

void
vc_pip_recorder_free (VcPipRecorder *pip)
{
  g_strfreev (pip->indexes);
  g_free (pip->start);
  g_ptr_array_unref (pip->links);
  g_hash_table_unref (pip->projects);
  g_free (pip);
}

typedef struct
{
  VcPipRecorder *pip;
  const char *project;
  const char *url; /* of the page */
} Page;

/* pip logs in at an index's host also for the files that it links to in full. */
static char *
resolve_link (const char *page, const char *link)
{
  g_autofree char *url = g_uri_resolve_relative (page, link, G_URI_FLAGS_ENCODED, NULL);
  if (url == NULL)
    return NULL;
  g_autofree char *from = vc_url_origin (page), *to = vc_url_origin (url);
  if (strcmp (from, to) != 0 || !vc_url_has_scheme (url))
    return g_steal_pointer (&url);
  const char *host = strstr (page, "://") + 3, *other = strstr (url, "://") + 3;
  return g_strdup_printf ("%.*s%s", (int) (host + strcspn (host, "/") - page), page,
                          other + strcspn (other, "/"));
}

static gboolean
rewrite_link (const GMatchInfo *found, GString *out, gpointer data)
{
  const Page *page = data;
  g_autofree char *written = g_match_info_fetch (found, 1);
  g_autoptr (GString) link = g_string_new_len (written, (gssize) strcspn (written, "#"));
  g_string_replace (link, "&amp;", "&", 0);
  g_autofree char *url = resolve_link (page->url, link->str);
  /* A page on a server must not make us read this machine's files. */
  if (url == NULL || (!g_str_has_prefix (url, "http") && !g_str_has_prefix (page->url, "file:")))
    return FALSE;
  g_autofree char *name = vc_url_file_name (url);
  g_autofree char *address = g_strdup_printf ("%s%u/%s%s", page->pip->start, page->pip->links->len,
                                              name, strchrnul (written, '#'));
  g_string_append_printf (out, "href=\"%s\"", g_strdelimit (address, "\"", '_'));
  g_ptr_array_add (page->pip->links, g_strconcat (page->project, " ", url, NULL));
  return FALSE;
}

/* Sets @answer's URL and `absent` also for a page on this machine. */
static GBytes *
read_page (VcRecorder *recorder, const char *url, const VcHttpAccess *access, VcHttpAnswer *answer,
           GError **error)
{
  g_autofree char *origin = vc_fetcher_rewrite (recorder->fresh, url);
  g_autofree char *folder = vc_url_local_path (origin);
  const VcHttpRequest request = { .url = origin,
                                  .access = strcmp (origin, url) == 0 ? access : NULL,
                                  .headers = (const char *[]){ "Accept: text/html", NULL },
                                  .decode = TRUE };
  if (folder == NULL)
    return vc_http_read (vc_fetcher_http (recorder->fresh), &request, MOST_PAGE_BYTES, answer,
                         error);
  g_autofree char *path = g_build_filename (folder, "index.html", NULL);
  answer->url = g_strdup (url);
  answer->absent = !g_file_test (path, G_FILE_TEST_EXISTS);
  return vc_read_file (path, error);
}

static void
answer_page (VcRecorder *recorder, VcServerCall *call, const char *url, const VcHttpAccess *access)
{
  g_auto (VcHttpAnswer) answer = { 0 };
  g_autoptr (GError) error = NULL;
  g_autoptr (GBytes) bytes = read_page (recorder, url, access, &answer, &error);
  if (bytes == NULL)
    {
      vc_recorder_refuse (recorder, call, answer.absent, error);
      return;
    }
  gsize size;
  const char *data = vc_text_of (bytes, &size);
  g_autofree char *text = g_strndup (data, size);
  g_autofree char *project = vc_url_file_name (url);
  g_autoptr (GRegex) link
      = g_regex_new ("href=(?|\"([^\"]*)\"|'([^']*)')", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
  pthread_mutex_lock (&recorder->mutex);
  g_autofree char *rewritten = g_regex_replace_eval (
      link, text, -1, 0, 0, rewrite_link, &(Page){ recorder->pip, project, answer.url }, NULL);
  if (!g_hash_table_contains (recorder->pip->projects, project))
    g_hash_table_insert (recorder->pip->projects, g_strdup (project), NULL);
  pthread_mutex_unlock (&recorder->mutex);
  vc_server_say (call, 200, "Content-Type: text/html", rewritten != NULL ? rewritten : "");
}

static void
answer_link (VcRecorder *recorder, VcServerCall *call, guint64 number)
{
  const GPtrArray *links = recorder->pip->links;
  pthread_mutex_lock (&recorder->mutex);
  g_auto (GStrv) link = number < links->len ? g_strsplit (links->pdata[number], " ", 2) : NULL;
  if (link != NULL)
    g_hash_table_insert (recorder->pip->projects, g_strdup (link[0]), GINT_TO_POINTER (TRUE));
  pthread_mutex_unlock (&recorder->mutex);
  if (link == NULL)
    {
      vc_server_say (call, 404, NULL, "there is no such link\n");
      return;
    }
  /* An index may have a file's metadata beside it. */
  g_autoptr (GString) url = g_string_new (link[1]);
  if (g_str_has_suffix (call->target, ".metadata"))
    g_string_insert (url, (gssize) strcspn (url->str, "?"), ".metadata");
  /* pip reads a version such as 1.0+cpu from the file's name. */
  g_autoptr (GString) listed = g_string_new (url->str);
  g_string_replace (listed, "%2B", "+", 0);
  vc_recorder_answer_file (
      recorder, call, &(VcAsked){ .user = VC_FOR_PIP, .url = url->str, .listed_as = listed->str });
}

void
vc_record_pip (VcRecorder *recorder, VcServerCall *call, const char *asked)
{
  gboolean is_link = g_str_has_prefix (asked, LINKS);
  char *rest;
  guint64 number = g_ascii_strtoull (asked + (is_link ? strlen (LINKS) : 0), &rest, 10);
  if (is_link)
    answer_link (recorder, call, number);
  else if (number >= g_strv_length (recorder->pip->indexes) || *rest != '/')
    vc_server_say (call, 404, NULL, "there is no such index\n");
  else
    {
      const char *index = recorder->pip->indexes[number];
      g_autofree char *url = g_strconcat (index, rest + g_str_has_suffix (index, "/"), NULL);
      answer_page (recorder, call, url, NULL);
    }
}

void
vc_record_pip_url (VcRecorder *recorder, VcServerCall *call, const char *url)
{
  const char *login = vc_server_header (call, "Authorization");
  g_autofree char *header = g_strconcat ("Authorization: ", login, NULL);
  if (strstr (vc_server_header (call, "Accept"), "text/html") != NULL)
    answer_page (recorder, call, url,
                 &(VcHttpAccess){ .headers = (char *[]){ *login != '\0' ? header : NULL, NULL } });
  else
    vc_recorder_answer_file (recorder, call,
                             &(VcAsked){ .user = VC_FOR_OTHER, .url = url, .has_headers = TRUE });
}

void
vc_record_pip_finish (VcRecorder *recorder)
{
  GHashTableIter projects;
  g_hash_table_iter_init (&projects, recorder->pip->projects);
  for (gpointer name, has_file; g_hash_table_iter_next (&projects, &name, &has_file);)
    if (has_file == NULL)
      vc_recorder_note_gap (
          recorder, name,
          "pip has looked it up and downloaded nothing, so it may have had it already");
}
