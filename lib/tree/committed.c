#include "tree/committed.h"

#include "base/path.h"
#include "tree/folder.h"
#include "tree/gitattributes.h"
#include "tree/gitignore.h"

#include <string.h>

/* Keeps the @paths that lie below @folder. */
static void
keep_below (GPtrArray *paths, const char *folder)
{
  for (guint i = paths->len; *folder != '\0' && i-- > 0;)
    if (vc_path_below (paths->pdata[i], folder) == NULL)
      g_ptr_array_remove_index (paths, i);
}

/* The notices for the files below @folder of the tree at @root. */
static GPtrArray *
notices_below (const VcManifest *files, VcTree *tree, const char *root, const char *folder,
               const GPtrArray *written, guint jobs, GError **error)
{
  g_autofree char *stamp = vc_path_join (folder, VC_STAMP_NAME);
  g_autoptr (GPtrArray) altered = g_ptr_array_new ();
  g_autoptr (GPtrArray) filtered = g_ptr_array_new ();
  g_autoptr (GPtrArray) ignored = vc_gitignored (files, tree, stamp, error);
  if (ignored == NULL
      || !vc_gitattributes_apply (files, tree, written, jobs, altered, filtered, error))
    return NULL;
  keep_below (ignored, folder);
  keep_below (altered, folder);
  keep_below (filtered, folder);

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

GPtrArray *
vc_commit_notices (const VcManifest *files, VcTree *tree, const char *root,
                   const GPtrArray *written, guint jobs, GError **error)
{
  return notices_below (files, tree, root, "", written, jobs, error);
}

GPtrArray *
vc_commit_notices_inside (const char *root, const char *folder, const VcManifest *files, guint jobs,
                          GError **error)
{
  static const char *const rule_files[] = { ".gitignore", ".gitattributes" };
  g_autoptr (VcTree) tree = vc_folder_tree_new (root, error);
  if (tree == NULL)
    return NULL;
  g_autoptr (VcManifest) all = vc_manifest_new ();
  for (const char *end = folder; *end != '\0'; end += 1 + strcspn (end + 1, "/"))
    for (gsize i = 0; i < G_N_ELEMENTS (rule_files); i++)
      {
        g_autofree char *above = g_strndup (folder, (gsize) (end - folder));
        g_autofree char *path = vc_path_join (above, rule_files[i]);
        vc_manifest_add (all, &(VcEntry){ .path = path, .mode = VC_MODE_FILE });
      }
  for (guint i = 0; i < files->entries->len; i++)
    {
      VcEntry entry = *vc_manifest_at (files, i);
      g_autofree char *path = vc_path_join (folder, entry.path);
      entry.path = path;
      vc_manifest_add (all, &entry);
    }
  vc_manifest_sort (all);
  return notices_below (all, tree, root, folder, NULL, jobs, error);
}
