#include "pin/mismatch.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "base/size.h"
#include "git/tree.h"
#include "pin/pin.h"
#include "tree/writer.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum
{
  HEAD_BYTES = 1024,
  NAMES_SHOWN = 5,
};

static gboolean
is_web_page (const char *head)
{
  g_autofree char *lower = g_ascii_strdown (head, -1);
  return strstr (lower, "<!doctype html") != NULL || strstr (lower, "<html") != NULL
         || strstr (lower, "<title") != NULL || strstr (lower, "<body") != NULL;
}

static const char *
kind_of (const char *path, const char *head, gsize size, gboolean *archive)
{
  gboolean text = strlen (head) == size && (guchar) head[MIN (size, 1)] != 0x8b;
  if (size == 0)
    return "an empty file";
  if (text && is_web_page (head))
    return "a web page (HTML), such as a login or an error page";
  if (g_str_has_prefix (head, "version https://git-lfs"))
    return "a Git LFS pointer";

  g_autoptr (VcTree) tree = vc_archive_tree_new (path, NULL, "", 1);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) paths = vc_tree_list (tree, "", &error);
  *archive = paths != NULL;
  if (*archive)
    return "a valid archive";
  if (error->code == VC_ERROR_REFUSED || g_str_has_prefix (head, "PK\3\4"))
    return "a cut-off (truncated) or damaged archive";
  return text ? "a text file" : "a file that is no archive";
}

static char *
describe (const char *path, gboolean *archive)
{
  char head[HEAD_BYTES + 1] = { 0 };
  struct stat status;
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_CLOEXEC);
  gssize size = fd >= 0 && fstat (fd, &status) == 0 ? vc_read_some (fd, head, HEAD_BYTES) : -1;
  if (size < 0)
    return g_strdup ("a file that cannot be read");
  g_autofree char *length = vc_size_text ((guint64) status.st_size);
  return g_strdup_printf ("%s, of %s", kind_of (path, head, (gsize) size, archive), length);
}

static VcManifest *
hash_files (const VcContext *context, VcTree *tree, GError **error)
{
  g_autoptr (VcWriter) writer = vc_writer_new (-1, 0, context->jobs);
  return vc_tree_write_out (tree, writer, error) ? vc_writer_finish (writer, error) : NULL;
}

static VcTree *
open_upstream (const VcContext *context, const char *git, const char *ref, GError **error)
{
  VcCommitId commit;
  g_autoptr (VcGitRepo) repo = vc_git_open (context->fetcher, git, error);
  return repo != NULL && vc_git_resolve (repo, ref, &commit, error)
             ? vc_git_tree_new (repo, &commit, FALSE, error)
             : NULL;
}

static char *
tell_apart (const VcManifest *archive, const VcManifest *commit, const char *ref)
{
  g_autoptr (GString) names = g_string_new (NULL);
  guint count = 0;
  for (VcJoin join = { .of = { archive, commit } }; vc_join_next (&join);)
    if (!vc_entry_equal (join.entry[0], join.entry[1]) && count++ < NAMES_SHOWN)
      g_string_append_printf (names, "\n    %s %s",
                              join.entry[0] == NULL   ? "lacks  "
                              : join.entry[1] == NULL ? "adds   "
                                                      : "changes",
                              join.path);
  if (count == 0)
    return g_strdup_printf ("its files are the same as upstream's at %s: only the packing changed",
                            ref);
  return g_strdup_printf ("its files differ from upstream's at %s, in %u %s:%s%s", ref, count,
                          count == 1 ? "path" : "paths", names->str,
                          count > NAMES_SHOWN ? "\n    ..." : "");
}

static char *
compare (const VcDownload *download, const char *path, gconstpointer data)
{
  const VcContext *context = data;
  g_auto (VcPin) pin = vc_pin_copy (&(VcPin){ .urls = download->urls,
                                              .upstream_git = download->upstream_git,
                                              .upstream_ref = download->upstream_ref });
  vc_pin_guess_upstream (&pin);
  g_autoptr (VcPin) opened = vc_pin_open (context, download->label, &pin);
  const char *git = opened->upstream_git, *ref = opened->upstream_ref;
  if (git == NULL || ref == NULL)
    return NULL;

  g_autoptr (GError) error = NULL;
  g_autoptr (VcTree) upstream = open_upstream (context, git, ref, &error);
  g_autoptr (VcTree) archive = vc_archive_tree_new (path, NULL, NULL, context->jobs);
  g_autoptr (VcManifest) theirs = upstream != NULL ? hash_files (context, upstream, &error) : NULL;
  g_autoptr (VcManifest) ours = theirs != NULL ? hash_files (context, archive, &error) : NULL;
  if (ours != NULL)
    return tell_apart (ours, theirs, ref);
  return g_strdup_printf ("it could not be compared with upstream: %s", vc_error_summary (error));
}

VcExplainer
vc_explainer (const VcContext *context)
{
  return (VcExplainer){ describe, compare, context };
}
