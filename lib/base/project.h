/* A recipe may come from a stranger, so what it can have shown or exported is limited to its own
 * project and the folders that the caller allows. */
#pragma once

#include <glib.h>

/* The project that holds the file at @path: its git work tree, or else its folder. A folder
 * `recipes` belongs to the current folder if that holds it. The home folder is never taken
 * for the project of a file that lies deeper. The result has no symlinks. */
char *vc_project_folder (const char *path);

/* git's own folder for the work tree that holds @folder, which goes into *@work_tree. NULL if there
 * is none, or if that is the home folder and @folder lies deeper. @folder has no symlinks. */
char *vc_git_folder_of (const char *folder, char **work_tree);

/* The wider folder in which other recipes may use the files of @project: its git work tree, or else
 * the current folder if that holds it, or else @project itself. */
char *vc_project_surroundings (const char *project);

/* With its symlinks followed, does @path lie in @folder, and not in a `.git`? @folder is absolute
 * and has no symlinks. */
gboolean vc_folder_holds (const char *folder, const char *path);

/* The same for any of @folders. */
gboolean vc_folders_hold (const GPtrArray *folders, const char *path);

/* Fails with VC_ERROR_REFUSED if @location, a URL or a path, is a local file that they do not hold.
 */
gboolean vc_check_readable (const GPtrArray *folders, const char *location, GError **error);
