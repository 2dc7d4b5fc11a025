/* Bazel's downloads. Its rewriting keeps a URL's scheme from us, and drops its credentials. So both
 * come from the project's own files, where those tell. */
#include "jobs/mirror/recorder.h"

#include "base/error.h"
#include "base/url.h"
#include "deps/deps.h"
#include "tree/folder.h"

#include <string.h>

struct VcBazelRecorder
{
  gboolean has_read;       /* the project's files */
  GHashTable *plain_hosts; /* each with its port, if its URLs give one */
  GHashTable *secure_hosts;
  GPtrArray *auth_patterns;
};

VcBazelRecorder *
vc_bazel_recorder_new (void)
{
  VcBazelRecorder *bazel = g_new (VcBazelRecorder, 1);
  *bazel = (VcBazelRecorder){ FALSE, g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                              g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                              g_ptr_array_new_null_terminated (1, g_free, TRUE) };
  return bazel;
}

void
vc_bazel_recorder_free (VcBazelRecorder *bazel)
{
  g_hash_table_unref (bazel->plain_hosts);
  g_hash_table_unref (bazel->secure_hosts);
  g_ptr_array_unref (bazel->auth_patterns);
  g_free (bazel);
}

/* Notes the scheme of @url for its host. */
static void
note_scheme (VcBazelRecorder *bazel, const char *url)
{
  g_autofree char *origin = vc_url_origin (url);
  if (g_str_has_prefix (origin, "http://"))
    g_hash_table_add (bazel->plain_hosts, g_strdup (origin + strlen ("http://")));
  else if (g_str_has_prefix (origin, "https://"))
    g_hash_table_add (bazel->secure_hosts, g_strdup (origin + strlen ("https://")));
}

static char *
find_workspace (void)
{
  static const char *const marks[] = { "MODULE.bazel", "WORKSPACE", "WORKSPACE.bazel" };
  g_autofree char *folder = g_get_current_dir ();
  for (char *end = strchr (folder, '\0'); end != NULL; end = strrchr (folder, '/'))
    {
      *end = '\0';
      for (gsize i = 0; i < G_N_ELEMENTS (marks); i++)
        {
          g_autofree char *path = g_strconcat (folder, "/", marks[i], NULL);
          if (g_file_test (path, G_FILE_TEST_IS_REGULAR))
            return g_strconcat (folder, "/", NULL);
        }
    }
  return NULL;
}

/* The caller holds the mutex. */
static void
read_project (VcRecorder *recorder)
{
  VcBazelRecorder *bazel = recorder->bazel;
  g_autofree char *root = bazel->has_read ? NULL : find_workspace ();
  bazel->has_read = TRUE;
  g_autoptr (VcTree) tree = root != NULL ? vc_folder_tree_new (root, NULL) : NULL;
  g_autoptr (VcDeps) deps
      = tree != NULL ? vc_deps_find (tree, &(VcDepsOptions){ .jobs = 1, .skip_cmake = TRUE }, NULL)
                     : NULL;
  if (deps == NULL)
    return;
  vc_mirror_merge_registries (recorder->folder->index->registries, deps->registries);
  for (guint i = 0; i < deps->registries->len; i++)
    note_scheme (bazel, deps->registries->pdata[i]);
  for (guint i = 0; i < deps->declarations->len; i++)
    {
      const VcPin *pin = &((const VcDeclaration *) deps->declarations->pdata[i])->pin;
      for (char **url = pin->urls; url != NULL && *url != NULL; url++)
        note_scheme (bazel, *url);
      for (char **pattern = pin->auth_patterns; pattern != NULL && *pattern != NULL; pattern++)
        g_ptr_array_add (bazel->auth_patterns, g_strdup (*pattern));
    }
}

static gboolean
is_rewritten (const VcRecorder *recorder, const char *url)
{
  g_autofree char *origin = vc_fetcher_rewrite (recorder->fresh, url);
  return strcmp (origin, url) != 0;
}

/* To fall back on HTTP would let anyone on the way change a download. So it is only used where the
 * user or the project says so, and on this machine. Sets *@is_guess in the last case. */
static gboolean
goes_by_http (VcRecorder *recorder, const char *plain, const char *secure, gboolean *is_guess)
{
  g_autofree char *origin = vc_url_origin (plain);
  const char *host = origin + strlen ("http://");
  pthread_mutex_lock (&recorder->mutex);
  read_project (recorder);
  gboolean is_secure = g_hash_table_contains (recorder->bazel->secure_hosts, host);
  gboolean is_plain = g_hash_table_contains (recorder->bazel->plain_hosts, host);
  pthread_mutex_unlock (&recorder->mutex);
  if (is_rewritten (recorder, secure) || is_rewritten (recorder, plain))
    return !is_rewritten (recorder, secure);
  *is_guess = is_secure == is_plain
              && g_regex_match_simple ("^(localhost|127(\\.\\d+){3}|\\[::1\\])(:\\d+)?$", host,
                                       G_REGEX_RAW, 0);
  return *is_guess || (is_plain && !is_secure);
}

/* The registry that @url would be a file of, or NULL. */
static char *
registry_of (const char *url)
{
  g_autoptr (GRegex) layout
      = g_regex_new ("^([^?]+?)/(bazel_registry\\.json|modules/[^/]+/(metadata\\.json|[^/]+/"
                     "(MODULE\\.bazel|source\\.json|(patches|overlay)/[^?]+)))$",
                     G_REGEX_RAW, 0, NULL);
  g_autoptr (GMatchInfo) found = NULL;
  return g_regex_match (layout, url, 0, &found) ? g_match_info_fetch (found, 1) : NULL;
}

static gboolean
try_url (VcRecorder *recorder, VcServerCall *call, const char *url, gboolean *absent,
         GError **error)
{
  g_autofree char *registry = registry_of (url);
  const VcAsked asked = { .user = VC_FOR_BAZEL,
                          .url = url,
                          .registry = registry,
                          .is_list = registry != NULL && g_str_has_suffix (url, "/metadata.json"),
                          .has_headers = TRUE,
                          .auth_patterns = (char **) recorder->bazel->auth_patterns->pdata };
  gboolean answered = vc_recorder_try_file (recorder, call, &asked, absent, error);
  if (!answered && !*absent)
    return FALSE;
  pthread_mutex_lock (&recorder->mutex);
  if (!is_rewritten (recorder, url))
    note_scheme (recorder->bazel, url);
  /* One that has no module of this build is asked all the same. */
  g_autoptr (GPtrArray) registries = g_ptr_array_new ();
  if (registry != NULL && g_str_has_suffix (url, "/MODULE.bazel"))
    g_ptr_array_add (registries, registry);
  vc_mirror_merge_registries (recorder->folder->index->registries, registries);
  pthread_mutex_unlock (&recorder->mutex);
  return answered;
}

void
vc_record_bazel (VcRecorder *recorder, VcServerCall *call, const char *asked)
{
  g_autofree char *plain = g_strconcat ("http://", asked, NULL);
  g_autofree char *secure = g_strconcat ("https://", asked, NULL);
  gboolean is_guess = FALSE, absent = FALSE;
  gboolean is_plain = goes_by_http (recorder, plain, secure, &is_guess);
  g_autoptr (GError) error = NULL;
  if (try_url (recorder, call, is_plain ? plain : secure, &absent, &error)
      || (is_guess && !absent && try_url (recorder, call, secure, &absent, NULL)))
    return;
  vc_recorder_refuse (recorder, call, absent, error);
  g_autofree char *origin = vc_url_origin (plain);
  if (!absent && !is_plain && strchr (origin + strlen ("http://"), ':') != NULL)
    vc_say (recorder->context->progress, VC_SAY_NOTICE,
            "Bazel does not tell a URL's scheme; if that host has no HTTPS, give --rewrite "
            "https://%s=%s",
            origin + strlen ("http://"), origin);
}
