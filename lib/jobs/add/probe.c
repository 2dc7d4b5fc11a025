#include "jobs/add/probe.h"

#include "archive/archive.h"
#include "archive/format.h"
#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "git/tree.h"
#include "jobs/add/license-gnu.h"
#include "jobs/add/license.h"
#include "net/forge.h"
#include "pin/file-name.h"

#include <fcntl.h>
#include <string.h>

static gboolean
matches (const char *pattern, const char *text)
{
  return g_regex_match_simple (pattern, text, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* @name without what @ending matches. */
static char *
stem (const char *name, const char *ending)
{
  g_autoptr (GRegex) regex = g_regex_new (ending, G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
  return g_regex_replace_literal (regex, name, -1, 0, "", 0, NULL);
}

/* Fills in what is still unknown. */
static void
read_label (VcProbe *probe, const char *label)
{
  if (probe->name == NULL)
    probe->name = vc_file_name_project (label);
  if (probe->pin.version == NULL)
    probe->pin.version = vc_file_name_version (label);
}

static gboolean
read_license (const VcContext *context, VcProbe *probe, VcTree *tree, GError **error)
{
  vc_license_want (tree);
  g_autoptr (GPtrArray) ids = vc_license_of_tree (tree, error);
  if (ids != NULL && ids->len == 1 && vc_gnu_is_open (ids->pdata[0]))
    vc_say (context->progress, VC_SAY_NOTICE,
            "it is not clear whether later versions of its licence apply, or an exception or a "
            "second licence: find out, and write "
            "`license:` yourself, such as `%s-only` or `%s-or-later`",
            (char *) ids->pdata[0], (char *) ids->pdata[0]);
  else if (ids != NULL && ids->len == 1)
    probe->license = g_strdup (ids->pdata[0]);
  else if (ids != NULL && ids->len > 1)
    vc_say (context->progress, VC_SAY_NOTICE,
            "its licence files differ (%s, %s): read whether both or either applies, and write "
            "`license:` yourself",
            (char *) ids->pdata[0], (char *) ids->pdata[1]);
  return ids != NULL;
}

static VcProbe *
probe_git (const VcContext *context, const char *location, const char *ref, GError **error)
{
  VcCommitId commit;
  g_autoptr (VcGitRepo) repo = vc_git_open (context->fetcher, location, error);
  if (repo == NULL || !vc_git_resolve (repo, ref != NULL ? ref : "HEAD", &commit, error))
    return NULL;
  g_autoptr (VcProbe) probe = g_new0 (VcProbe, 1);
  g_autoptr (VcTree) tree = vc_git_tree_new (repo, &commit, NULL, error);
  g_autoptr (VcFile) modules = NULL;
  if (tree == NULL || !read_license (context, probe, tree, error)
      || !vc_tree_read (tree, ".gitmodules", &modules, error))
    return NULL;
  probe->pin.kind = VC_PIN_GIT;
  probe->pin.commit = g_strdup (commit.text);
  probe->pin.submodules = modules != NULL && g_bytes_get_size (modules->data) > 0;
  if (ref != NULL
      && (strlen (ref) < 7 || g_ascii_strncasecmp (commit.text, ref, strlen (ref)) != 0))
    {
      probe->pin.ref = g_strdup (ref);
      probe->pin.version = g_strdup (vc_forge_version (ref));
    }
  g_autofree char *project = stem (location, "/*\\.git/*$|/+$");
  probe->name = stem (project, "^.*[/:]");
  return g_steal_pointer (&probe);
}

/* A login or error page that came with status 200 must not be pinned as the file. */
static gboolean
read_file (VcProbe *probe, const char *path, const char *name, GError **error)
{
  char start[16 * 1024] = { 0 };
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_CLOEXEC);
  if (fd < 0 || vc_read_some (fd, start, sizeof start - 1) < 0)
    return vc_fail_errno (error, "cannot read %s", path);
  if (matches ("^(\\xef\\xbb\\xbf)?\\s*<(!doctype html|html|head|body)", start)
      && !matches ("\\.x?html?$", name))
    {
      vc_error_set (error, VC_ERROR_REFUSED, "it is a web page");
      vc_error_hint (error,
                     "give the URL of the download itself, and keep a password for it in ~/.netrc");
      return FALSE;
    }
  if (matches (VC_ARCHIVE_ENDING, name))
    {
      vc_error_set (error, VC_ERROR_REFUSED,
                    "it is named like an archive, but is no zip or tar file");
      vc_error_hint (error, "check the URL");
      return FALSE;
    }
  g_autoptr (GBytes) text = g_bytes_new_static (start, strlen (start));
  probe->pin.kind = VC_PIN_FILE;
  probe->license = vc_license_of_text (text);
  g_autofree char *label = stem (name, "(?<=.)\\.[a-z]\\w*$");
  read_label (probe, label);
  return TRUE;
}

static gboolean
read_download (const VcContext *context, VcProbe *probe, const VcDownload *download, GError **error)
{
  g_autofree char *name = vc_url_file_name (download->urls[0]);
  g_autoptr (VcTree) tree
      = vc_archive_tree_new (download->path, &download->sha256, NULL, context->jobs);
  g_autoptr (GError) failure = NULL;
  /* A single compressed file is pinned as it is, so it must not be read as an archive. */
  g_autofree char *bare = vc_bare_file_name (name);
  if (bare == NULL)
    vc_archive_tree_set_origin (tree, download->urls[0], context->progress);
  /* These are zip files and libraries that are used whole. */
  if (matches ("\\.([ajw]ar|whl|a|r?lib)$", name))
    return read_file (probe, download->path, name, error);
  if (!read_license (context, probe, tree, &failure))
    {
      if (g_error_matches (failure, VC_ERROR, VC_ERROR_INVALID))
        return read_file (probe, download->path, name, error);
      g_propagate_error (error, g_steal_pointer (&failure));
      return FALSE;
    }
  const char *prefix = vc_archive_tree_prefix (tree, error);
  if (prefix == NULL)
    return FALSE;
  /* If the file name has no digits, as in download.tar.gz, the top folder is more likely to show
   * the name and version. */
  read_label (probe,
              strpbrk (name, G_CSET_DIGITS) || !strpbrk (prefix, G_CSET_DIGITS) ? name : prefix);
  read_label (probe, prefix);
  probe->pin.strip_prefix = *prefix != '\0' ? g_strdup (prefix) : NULL;
  return TRUE;
}

static VcProbe *
probe_download (const VcContext *context, const char *location, GError **error)
{
  g_autofree char *shown = vc_url_redact (location);
  g_autoptr (VcDownload) download
      = vc_download_new (shown, (char *[]){ (char *) location, NULL }, NULL);
  if (!vc_fetch_all (context->fetcher, &download, 1, VC_FETCH_DEFAULT, error))
    return NULL;
  g_autoptr (VcProbe) probe = g_new0 (VcProbe, 1);
  probe->pin.sha256 = g_strdup (vc_digest_hex (&download->sha256).text);
  g_autoptr (VcForgeUrl) forge = vc_forge_parse (location);
  if (forge != NULL)
    {
      probe->name = g_path_get_basename (forge->project);
      probe->pin.version = g_strdup (vc_forge_version (forge->ref));
    }
  if (read_download (context, probe, download, error))
    return g_steal_pointer (&probe);
  vc_error_within (error, "%s", shown);
  return NULL;
}

VcProbe *
vc_probe (const VcContext *context, const char *location, const char *ref, GError **error)
{
  g_autofree char *path = vc_url_local_path (location);
  g_autofree char *name = vc_url_file_name (location);
  if (path != NULL && !g_file_test (path, G_FILE_TEST_EXISTS))
    return vc_fail_null (error, VC_ERROR_INVALID, "there is no file or repository at %s", path);
  if (ref != NULL && matches (VC_ARCHIVE_ENDING, name))
    return vc_fail_null (error, VC_ERROR_INVALID,
                         "--ref is for git repositories, and %s is an archive", name);
  if (ref != NULL
      || (path != NULL ? g_file_test (path, G_FILE_TEST_IS_DIR)
                       : matches ("\\.git/?$|^(git|(git\\+)?ssh)://|^[^/]*:(?!//)", location)))
    return probe_git (context, location, ref, error);

  /* A repository's URL need not end in .git, and then gives a web page or nothing. */
  g_autoptr (GError) failure = NULL;
  VcProbe *probe = probe_download (context, location, &failure);
  if (probe == NULL && path == NULL && !matches (VC_ARCHIVE_ENDING, name))
    probe = probe_git (context, location, NULL, NULL);
  if (probe == NULL)
    g_propagate_error (error, g_steal_pointer (&failure));
  return probe;
}

void
vc_probe_free (VcProbe *probe)
{
  g_free (probe->name);
  vc_pin_clear (&probe->pin);
  g_free (probe->license);
  g_free (probe);
}
