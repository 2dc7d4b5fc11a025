#include "base/project.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/url.h"

#include <string.h>

/* Such a folder holds much more than one project, even if it is a git work tree. */
static gboolean
is_home_or_root (const char *folder)
{
  g_autofree char *home = vc_real_path (g_get_home_dir ());
  return strcmp (folder, home) == 0 || strcmp (folder, "/") == 0;
}

/* The nearest git work tree at or above @folder, or NULL. */
static char *
find_work_tree (const char *folder)
{
  if (strcmp (folder, "/") == 0)
    return NULL;
  g_autofree char *git = g_build_filename (folder, ".git", NULL);
  if (g_file_test (git, G_FILE_TEST_EXISTS))
    return g_strdup (folder);
  g_autofree char *parent = g_path_get_dirname (folder);
  return find_work_tree (parent);
}

char *
vc_project_folder (const char *path)
{
  g_autofree char *written = g_path_get_dirname (path);
  g_autofree char *folder = vc_real_path (written);
  g_autofree char *work_tree = find_work_tree (folder);
  if (work_tree != NULL && !is_home_or_root (work_tree))
    return g_steal_pointer (&work_tree);
  g_autofree char *current = vc_real_path (".");
  g_autofree char *recipes = g_build_filename (current, "recipes", NULL);
  if (strcmp (folder, recipes) == 0 && !is_home_or_root (current))
    return g_steal_pointer (&current);
  return g_steal_pointer (&folder);
}

char *
vc_git_folder_of (const char *folder, char **work_tree)
{
  static const char pointer[] = "gitdir: ";
  *work_tree = find_work_tree (folder);
  if (*work_tree == NULL || (is_home_or_root (*work_tree) && strcmp (*work_tree, folder) != 0))
    return NULL;
  g_autofree char *git = g_build_filename (*work_tree, ".git", NULL), *text = NULL;
  /* A linked work tree or a submodule has a file that says where the folder is. */
  if (g_file_get_contents (git, &text, NULL, NULL) && g_str_has_prefix (text, pointer))
    {
      g_free (git);
      git = g_canonicalize_filename (g_strchomp (text + strlen (pointer)), *work_tree);
    }
  g_autofree char *head = g_build_filename (git, "HEAD", NULL);
  return g_file_test (head, G_FILE_TEST_EXISTS) ? g_steal_pointer (&git) : NULL;
}

char *
vc_project_surroundings (const char *project)
{
  char *work_tree = find_work_tree (project);
  if (work_tree != NULL)
    return work_tree;
  g_autofree char *current = vc_real_path (".");
  return g_strdup (vc_folder_holds (current, project) ? current : project);
}

static gboolean
holds_real_path (const char *folder, const char *real)
{
  const char *below = vc_path_below (real + 1, folder + 1);
  return below != NULL && !vc_path_has_git (below);
}

gboolean
vc_folder_holds (const char *folder, const char *path)
{
  g_autofree char *real = vc_real_path (path);
  return holds_real_path (folder, real);
}

gboolean
vc_folders_hold (const GPtrArray *folders, const char *path)
{
  g_autofree char *real = vc_real_path (path);
  for (guint i = 0; i < folders->len; i++)
    if (holds_real_path (folders->pdata[i], real))
      return TRUE;
  return FALSE;
}

gboolean
vc_check_readable (const GPtrArray *folders, const char *location, GError **error)
{
  g_autofree char *path = vc_url_local_path (location);
  if (path == NULL || vc_folders_hold (folders, path))
    return TRUE;
  g_autofree char *real = vc_real_path (path);
  g_autofree char *folder
      = g_file_test (real, G_FILE_TEST_IS_DIR) ? g_strdup (real) : g_path_get_dirname (real);
  vc_error_set (error, VC_ERROR_REFUSED, "%s %s outside the project, so it is not read", path,
                strcmp (real, path) == 0 ? "lies" : "leads");
  vc_error_hint (error, "if the recipe may read and show it, give --allow-read %s", folder);
  return FALSE;
}
