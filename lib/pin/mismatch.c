#include "pin/mismatch.h"

#include "archive/archive.h"
#include "base/error.h"
#include "base/file.h"
#include "base/size.h"
#include "git/tree.h"
#include "pin/rebuild.h"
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
kind_of (const char *path, const char *head, gsize size, VcCame *came)
{
  gboolean text = strlen (head) == size && (guchar) head[MIN (size, 1)] != 0x8b;
  if (size == 0)
    return "an empty file";
  if (text && is_web_page (head))
    return "a web page (HTML), such as a login or an error page";
  if (g_str_has_prefix (head, "version https://git-lfs"))
    return "a Git LFS pointer";

  if (text && g_regex_match_simple ("^(From [0-9a-f]{40} |diff --git )", head, G_REGEX_RAW, 0))
    {
      *came = VC_CAME_PATCH;
      return "a patch";
    }

  g_autoptr (VcTree) tree = vc_archive_tree_new (path, NULL, "", 1);
  g_autoptr (GError) error = NULL;
  g_autoptr (GPtrArray) paths = vc_tree_list (tree, "", &error);
  if (paths != NULL)
    {
      *came = VC_CAME_ARCHIVE;
      return "a valid archive";
    }
  if (error->code == VC_ERROR_REFUSED || g_str_has_prefix (head, "PK\3\4"))
    return "a cut-off (truncated) or damaged archive";
  return text ? "a text file" : "a file that is no archive";
}

static char *
describe (const char *path, VcCame *came)
{
  char head[HEAD_BYTES + 1] = { 0 };
  struct stat status;
  VC_AUTO_FD int fd = open (path, O_RDONLY | O_CLOEXEC);
  gssize size = fd >= 0 && fstat (fd, &status) == 0 ? vc_read_some (fd, head, HEAD_BYTES) : -1;
  if (size < 0)
    return g_strdup ("a file that cannot be read");
  g_autofree char *length = vc_size_text ((guint64) status.st_size);
  return g_strdup_printf ("%s, of %s", kind_of (path, head, (gsize) size, came), length);
}

static VcManifest *
hash_files (const VcContext *context, VcTree *tree, GError **error)
{
  g_autoptr (VcWriter) writer = vc_writer_new (-1, 0, context->jobs);
  return vc_tree_write_out (tree, writer, error) ? vc_writer_finish (writer, error) : NULL;
}

/* A line for each of the first paths in which the two differ. Gives how many do. */
static guint
list_differences (const VcManifest *archive, const VcManifest *commit, GString *names)
{
  guint count = 0;
  for (VcJoin join = { .of = { archive, commit } }; vc_join_next (&join);)
    if (!vc_entry_equal (join.entry[0], join.entry[1]) && count++ < NAMES_SHOWN)
      g_string_append_printf (names, "\n    %s %s",
                              join.entry[0] == NULL   ? "lacks  "
                              : join.entry[1] == NULL ? "adds   "
                                                      : "changes",
                              join.path);
  return count;
}

/* @commit as `git archive` gives it, which is not as it is stored if it has attributes. */
static VcTree *
open_exported (const VcContext *context, VcGitRepo *repo, const VcCommitId *commit, const char *ref,
               GError **error)
{
  VcGitArchiveForm form = { .top = "top", .id_digits = 7 };
  form.tag = g_str_has_prefix (commit->text, ref) ? NULL : ref;
  g_autofree char *path = vc_write_forge_archive (context, repo, commit, &form, FALSE, error);
  return path != NULL ? vc_archive_tree_new (path, NULL, NULL, context->jobs) : NULL;
}

static char *
tell_apart (const VcContext *context, const char *path, VcGitRepo *repo, const char *ref,
            GError **error)
{
  VcCommitId commit;
  if (!vc_git_resolve (repo, ref, &commit, error))
    return NULL;
  g_autoptr (VcTree) exported = open_exported (context, repo, &commit, ref, error);
  g_autoptr (VcTree) archive = vc_archive_tree_new (path, NULL, NULL, context->jobs);
  g_autoptr (VcManifest) theirs = exported != NULL ? hash_files (context, exported, error) : NULL;
  g_autoptr (VcManifest) ours = theirs != NULL ? hash_files (context, archive, error) : NULL;
  if (ours == NULL)
    return NULL;
  g_autoptr (GString) names = g_string_new (NULL);
  g_autoptr (GString) other_names = g_string_new (NULL);
  guint count = list_differences (ours, theirs, names);
  g_autoptr (VcTree) stored = count > 0 ? vc_git_tree_new (repo, &commit, NULL, NULL) : NULL;
  g_autoptr (VcManifest) plain = stored != NULL ? hash_files (context, stored, NULL) : NULL;
  if (count == 0 || (plain != NULL && list_differences (ours, plain, other_names) == 0))
    return g_strdup_printf ("its files are the same as upstream's at %s: only the packing changed",
                            ref);
  return g_strdup_printf ("its files differ from upstream's at %s, in %u %s:%s%s", ref, count,
                          count == 1 ? "path" : "paths", names->str,
                          count > NAMES_SHOWN ? "\n    ..." : "");
}

static char *
compare (const VcDownload *download, const char *path, gconstpointer data)
{
  g_autoptr (GError) error = NULL;
  g_autofree char *ref = NULL;
  g_autoptr (VcGitRepo) repo = vc_download_upstream (data, download, &ref, &error);
  char *answer = repo != NULL ? tell_apart (data, path, repo, ref, &error) : NULL;
  if (error == NULL)
    return answer;
  return g_strdup_printf ("it could not be compared with upstream: %s", vc_error_summary (error));
}

VcExplainer
vc_explainer (const VcContext *context)
{
  return (VcExplainer){ describe, compare, vc_rebuild, context };
}
