#include "tree/committed.h"

#include "base/path.h"
#include "tree/gitattributes.h"
#include "tree/gitignore.h"

GPtrArray *
vc_commit_notices (const VcManifest *files, VcTree *tree, const char *root,
                   const GPtrArray *written, guint jobs, GError **error)
{
  g_autoptr (GPtrArray) altered = g_ptr_array_new ();
  g_autoptr (GPtrArray) filtered = g_ptr_array_new ();
  g_autoptr (GPtrArray) ignored = vc_gitignored (files, tree, error);
  if (ignored == NULL
      || !vc_gitattributes_apply (files, tree, written, jobs, altered, filtered, error))
    return NULL;

  GPtrArray *notices = g_ptr_array_new_with_free_func (g_free);
  if (ignored->len > 0)
    {
      g_autofree char *shown = vc_paths_summary (ignored);
      g_ptr_array_add (
          notices, g_strdup_printf (
                       "%s: its own .gitignore would keep %s out of a commit; use `git add -f %s`",
                       root, shown, root));
    }
  if (altered->len > 0)
    {
      g_autofree char *shown = vc_paths_summary (altered);
      g_ptr_array_add (
          notices,
          g_strdup_printf ("%s: its own .gitattributes would make git alter %s, so a clone would "
                           "count as edited; `exclude` \"**/.gitattributes\" if you commit it",
                           root, shown));
    }
  if (filtered->len > 0)
    {
      g_autofree char *shown = vc_paths_summary (filtered);
      g_ptr_array_add (
          notices,
          g_strdup_printf ("%s: its own .gitattributes hands %s to a filter such as Git LFS, where "
                           "that is installed; `exclude` \"**/.gitattributes\" if you commit it",
                           root, shown));
    }
  return notices;
}
