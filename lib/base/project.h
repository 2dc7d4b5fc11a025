/* A recipe may come from a stranger, and could copy any local file into a tree or an export. So it
 * may read only from its own project, and from the folders that the caller allows. */
#pragma once

#include <glib.h>

/* The project that holds the file at @path: its git work tree, or else its folder. For a file in
 * ./recipes, it is the current folder. The home folder is the project only for a file that lies
 * directly in it. The result has no symlinks. */
char *vc_project_folder (const char *path);

/* Finds the git work tree that holds @folder, which has no symlinks. Sets *@work_tree to it, and
 * returns its `.git` folder. NULL if there is none. If the home folder is itself a work tree, that
 * counts only for the home folder, and not for those below it. */
char *vc_git_folder_of (const char *folder, char **work_tree);

/* The wider folder in which other recipes may use the files of @project: its git work tree, or else
 * the current folder if that holds it, or else @project itself. */
char *vc_project_surroundings (const char *project);

/* With its symlinks followed, does @path lie in @folder, and not in a `.git`? @folder is absolute
 * and has no symlinks. */
gboolean vc_folder_holds (const char *folder, const char *path);

/* The same for any of @folders. */
gboolean vc_folders_hold (const GPtrArray *folders, const char *path);

/* Fails with VC_ERROR_REFUSED if @location, a URL or a path, is a local file outside all of
 * @folders. */
gboolean vc_check_readable (const GPtrArray *folders, const char *location, GError **error);
