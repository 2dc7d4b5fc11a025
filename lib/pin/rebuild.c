#include "pin/rebuild.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/process.h"
#include "base/text.h"
#include "base/url.h"
#include "net/forge.h"
#include "pin/pin.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>

enum
{
  /* How long git makes a short id, by the number of objects in a repository. */
  FEWEST_DIGITS = 7,
  MOST_DIGITS = 16,
};

VcGitRepo *
vc_download_upstream (const VcContext *context, const VcDownload *download, char **ref,
                      GError **error)
{
  g_auto (VcPin) pin = vc_pin_copy (&(VcPin){ .urls = download->urls,
                                              .upstream_git = download->upstream_git,
                                              .upstream_ref = download->upstream_ref });
  vc_pin_guess_upstream (&pin);
  const char *clone = vc_context_clone (context, download->label);
  const char *git = clone != NULL ? clone : pin.upstream_git;
  *ref = g_steal_pointer (&pin.upstream_ref);
  return git != NULL && *ref != NULL ? vc_git_open (context->fetcher, git, error) : NULL;
}

static gboolean
write_to_file (const void *bytes, gsize size, gpointer fd, GError **error)
{
  return vc_write_all (*(int *) fd, bytes, size)
         || vc_fail_errno (error, "cannot write an archive");
}

static gboolean
write_to_gzip (const void *bytes, gsize size, gpointer fd, GError **error)
{
  return vc_send_all (*(int *) fd, bytes, size) || vc_fail_errno (error, "cannot write to gzip");
}

static gboolean
write_gzipped (VcGitRepo *repo, const VcCommitId *commit, VcGitArchiveForm *form, int file,
               GError **error)
{
  int ends[2];
  if (socketpair (AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
    return vc_fail_errno (error, "cannot start gzip");
  g_auto (GStrv) environment = g_environ_unsetenv (g_get_environ (), "GZIP");
  const VcProgram gzip
      = { (const char *[]){ "gzip", "-cn", NULL }, environment, NULL, ends[1], file, 0 };
  GPid process;
  gboolean started = vc_process_start (&gzip, &process, error);
  vc_close (&ends[1]);
  gboolean written
      = started
        && vc_git_archive (repo, commit, form, &(VcHttpSink){ NULL, write_to_gzip, ends }, error);
  vc_close (&ends[0]);
  int status = started ? vc_process_wait (process) : 0;
  return written
         && (status == 0 || vc_fail (error, VC_ERROR_SYSTEM, "gzip ended with status %d", status));
}

char *
vc_write_forge_archive (const VcContext *context, VcGitRepo *repo, const VcCommitId *commit,
                        VcGitArchiveForm *form, gboolean gzips, GError **error)
{
  g_autofree char *path = vc_cache_scratch (context->cache, error);
  if (path == NULL)
    return NULL;
  VC_AUTO_FD int file = open (path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (file < 0)
    return vc_fail_errno_null (error, "cannot write %s", path);
  gboolean written = gzips ? write_gzipped (repo, commit, form, file, error)
                           : vc_git_archive (repo, commit, form,
                                             &(VcHttpSink){ NULL, write_to_file, &file }, error);
  return written ? g_steal_pointer (&path) : NULL;
}

static void
add_top (GPtrArray *tops, char *top)
{
  if (*top == '\0' || g_ptr_array_find_with_equal_func (tops, top, g_str_equal, NULL))
    g_free (top);
  else
    g_ptr_array_add (tops, top);
}

/* The names that the archive's top folder may have, the likeliest first. */
static GPtrArray *
list_tops (const VcDownload *download, const char *url, const VcForgeUrl *forge,
           const VcCommitId *commit, const char *clone)
{
  GPtrArray *tops = g_ptr_array_new_with_free_func (g_free);
  const char *prefix = download->strip_prefix != NULL ? download->strip_prefix : "";
  add_top (tops, g_strndup (prefix, strcspn (prefix, "/")));
  if (tops->len > 0)
    return tops;

  g_autofree char *file = vc_url_file_name (url);
  if (strstr (url, "/-/archive/") != NULL)
    add_top (tops,
             g_strndup (file, strlen (file)
                                  - strlen (g_str_has_suffix (file, ".zip") ? ".zip" : ".tar.gz")));
  if (strstr (url, "ball/") != NULL || strstr (url, "/legacy.") != NULL)
    add_top (tops,
             g_strdelimit (g_strdup_printf ("%s-%.7s", forge->project, commit->text), "/", '-'));
  const char *ref = g_str_has_prefix (commit->text, forge->ref) ? commit->text : forge->ref;
  ref += (*ref == 'v' || *ref == 'V') && g_ascii_isdigit (ref[1]);
  /* A repository that was renamed still answers to its old URL, but under its new name. */
  const char *const names[] = { vc_path_name (forge->project), vc_path_name (clone) };
  for (gsize i = 0; i < G_N_ELEMENTS (names); i++)
    {
      int length = (int) strlen (names[i]) - (g_str_has_suffix (names[i], ".git") ? 4 : 0);
      add_top (tops, g_strdelimit (g_strdup_printf ("%.*s-%s", length, names[i], ref), "/+", '-'));
    }
  return tops;
}

/* Gives TRUE if the search is over: the file is taken, or none can be made. */
static gboolean
offer_archives (const VcRebuilding *rebuilding, const VcContext *context, VcGitRepo *repo,
                const VcCommitId *commit, VcGitArchiveForm form, GError **error)
{
  for (form.id_digits = FEWEST_DIGITS; form.id_digits <= MOST_DIGITS; form.id_digits++)
    {
      g_autofree char *path
          = vc_write_forge_archive (context, repo, commit, &form, form.zone == NULL, error);
      if (path == NULL || rebuilding->offer (path, vc_git_name (repo), rebuilding->data))
        return TRUE;
      if (!form.uses_short_id)
        break;
    }
  return FALSE;
}

/* GitHub writes the times of a zip in California's zone. */
static GTimeZone *
zone_of (const VcForgeUrl *forge)
{
  if (strcmp (forge->host, "github.com") != 0)
    return g_time_zone_new_utc ();
  GTimeZone *zone = g_time_zone_new_identifier ("America/Los_Angeles");
  return zone != NULL ? zone : g_time_zone_new_identifier ("PST8PDT,M3.2.0,M11.1.0");
}

static void
rebuild_archive (const VcRebuilding *rebuilding, const VcContext *context, const char *url,
                 const VcForgeUrl *forge)
{
  g_autofree char *known_ref = NULL;
  g_autoptr (VcGitRepo) repo
      = vc_download_upstream (context, rebuilding->download, &known_ref, NULL);
  gboolean is_local = repo != NULL && vc_git_is_local (repo);
  /* A host that gave no answer for the archive would only make us wait again. */
  if (repo == NULL
      || !(is_local || rebuilding->was_answered || vc_fetcher_settings (context->fetcher)->offline))
    return;

  g_autoptr (GError) error = NULL;
  VcCommitId commit;
  if (vc_git_resolve (repo, forge->ref, &commit, &error))
    {
      g_autoptr (GPtrArray) tops
          = list_tops (rebuilding->download, url, forge, &commit, vc_git_name (repo));
      gboolean is_zip
          = g_regex_match_simple ("\\.zip([?#]|$)|[/.]zip(ball)?/", url, G_REGEX_RAW, 0);
      g_autoptr (GTimeZone) zone = is_zip ? zone_of (forge) : NULL;
      const char *tag = g_str_has_prefix (commit.text, forge->ref) ? NULL : forge->ref;
      gboolean is_over = FALSE;
      for (guint i = 0; !is_over && i < tops->len; i++)
        is_over
            = offer_archives (rebuilding, context, repo, &commit,
                              (VcGitArchiveForm){ tops->pdata[i], zone, tag, 0, FALSE }, &error);
      if (!is_over)
        g_string_append_printf (rebuilding->notes, "\n  an archive made from %s has another hash",
                                vc_git_name (repo));
    }
  if (error != NULL && is_local)
    g_string_append_printf (rebuilding->notes, "\n  it cannot be made from the clone: %s",
                            vc_error_summary (error));
}

/* The ids in the `index` lines of a forge's patch get longer as the repository grows. */
static void
rebuild_patch (const VcRebuilding *rebuilding, const VcContext *context)
{
  g_autoptr (GBytes) bytes = vc_read_file (rebuilding->wrong_patch, NULL);
  gsize size = 0;
  const char *text = bytes != NULL ? vc_text_of (bytes, &size) : "";
  for (guint digits = FEWEST_DIGITS; bytes != NULL && digits <= MOST_DIGITS; digits++)
    {
      g_autofree char *pattern = g_strdup_printf (
          "^(index [0-9a-f]{%u})[0-9a-f]+(\\.\\.[0-9a-f]{%u})[0-9a-f]+", digits, digits);
      g_autoptr (GRegex) ids = g_regex_new (pattern, G_REGEX_RAW | G_REGEX_MULTILINE, 0, NULL);
      g_autofree char *shorter = g_regex_replace (ids, text, -1, 0, "\\1\\2", 0, NULL);
      g_autofree char *path = vc_cache_scratch (context->cache, NULL);
      if (shorter == NULL || strlen (shorter) == size || path == NULL
          || !vc_write_file (path, shorter, strlen (shorter), NULL)
          || rebuilding->offer (path, "today's patch, with the shorter ids that it had",
                                rebuilding->data))
        return;
    }
}

void
vc_rebuild (const VcRebuilding *rebuilding, gconstpointer context)
{
  if (rebuilding->wrong_patch != NULL)
    {
      rebuild_patch (rebuilding, context);
      return;
    }
  for (char **url = rebuilding->download->urls; *url != NULL; url++)
    {
      g_autoptr (VcForgeUrl) forge = vc_forge_parse (*url);
      if (forge == NULL || forge->release)
        continue;
      rebuild_archive (rebuilding, context, *url, forge);
      return;
    }
}
