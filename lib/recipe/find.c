/* Where recipes are: by path, or by name in the folders that are searched. */
#include "recipe/loader.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "base/platform.h"
#include "base/url.h"

#include <stdlib.h>
#include <string.h>

static const char *const endings[] = { ".yaml", ".yml", ".json" };

static gsize
stem_length (const char *name)
{
  for (gsize i = 0; i < G_N_ELEMENTS (endings); i++)
    if (g_str_has_suffix (name, endings[i]))
      return strlen (name) - strlen (endings[i]);
  return strlen (name);
}

char *
vc_recipe_name (const char *path)
{
  return g_strndup (vc_path_name (path), stem_length (vc_path_name (path)));
}

char *
vc_recipe_absolute (const char *path)
{
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *real = realpath (folder, NULL);
  return g_canonicalize_filename (real != NULL ? vc_path_name (path) : path, real);
}

char *
vc_recipe_locate (const char *location, const char *folder)
{
  g_autofree char *path = vc_url_has_scheme (location) ? NULL : vc_url_local_path (location);
  return path != NULL ? g_canonicalize_filename (path, folder) : g_strdup (location);
}

/* A build folder has a link to the recipes beside the program; an installation has them in its data
 * folder. NULL if neither is there. */
static char *
shipped_folder (void)
{
  static const char *const places[] = { "shipped-recipes", VC_RECIPES_FROM_PROGRAM };
  g_autofree char *program = vc_program_path ();
  g_autofree char *folder = program != NULL ? g_path_get_dirname (program) : NULL;
  char *found = NULL;
  for (gsize i = 0; folder != NULL && found == NULL && i < G_N_ELEMENTS (places); i++)
    {
      g_autofree char *path = g_build_filename (folder, places[i], NULL);
      found = realpath (path, NULL);
    }
  return found;
}

gboolean
vc_recipe_is_shipped (const char *path)
{
  g_autofree char *folder = shipped_folder ();
  g_autofree char *real = realpath (path, NULL);
  return folder != NULL && real != NULL && vc_path_below (real, folder) != NULL;
}

/* The folders of recipes that are not the current project's: VENDORCTL_RECIPES, then ours. */
static GPtrArray *
collections (void)
{
  GPtrArray *folders = g_ptr_array_new_with_free_func (g_free);
  const char *variable = g_getenv ("VENDORCTL_RECIPES");
  g_auto (GStrv) listed = g_strsplit (variable != NULL ? variable : "", ":", -1);
  for (char **folder = listed; *folder != NULL; folder++)
    if (**folder != '\0')
      g_ptr_array_add (folders, g_strdup (*folder));
  char *shipped = shipped_folder ();
  if (shipped != NULL)
    g_ptr_array_add (folders, shipped);
  return folders;
}

static GPtrArray *
search_folders (void)
{
  GPtrArray *folders = collections ();
  g_ptr_array_insert (folders, 0, g_strdup ("recipes"));
  return folders;
}

void
vc_recipe_add_own_folders (const VcRecipe *recipe, GPtrArray *folders)
{
  if (g_ptr_array_find_with_equal_func (folders, recipe->project, g_str_equal, NULL))
    return;
  g_ptr_array_add (folders, g_strdup (recipe->project));
  g_autoptr (GPtrArray) named = collections ();
  for (guint i = 0; i < named->len; i++)
    g_ptr_array_add (folders, vc_real_path (named->pdata[i]));
}

/* The first recipe called @name in @folders that is not the file @skip. */
static char *
search (const GPtrArray *folders, const char *name, const char *skip)
{
  for (guint i = 0; i < folders->len; i++)
    for (gsize j = 0; j < G_N_ELEMENTS (endings); j++)
      {
        g_autofree char *path = g_strconcat (folders->pdata[i], "/", name, endings[j], NULL);
        if (!g_file_test (path, G_FILE_TEST_IS_REGULAR))
          continue;
        g_autofree char *absolute = vc_recipe_absolute (path);
        if (g_strcmp0 (absolute, skip) != 0)
          return g_steal_pointer (&absolute);
      }
  return NULL;
}

/* In byte order, without repeats, and ending with NULL. */
static GPtrArray *
known_names (const GPtrArray *folders)
{
  GPtrArray *names = g_ptr_array_new_null_terminated (0, g_free, TRUE);
  for (guint i = 0; i < folders->len; i++)
    {
      g_autoptr (GDir) folder = g_dir_open (folders->pdata[i], 0, NULL);
      for (const char *file; folder != NULL && (file = g_dir_read_name (folder)) != NULL;)
        if (file[0] != '.' && file[stem_length (file)] != '\0')
          g_ptr_array_add (names, vc_recipe_name (file));
    }
  g_ptr_array_sort (names, vc_path_compare);
  for (guint i = names->len; i > 1; i--)
    if (strcmp (names->pdata[i - 1], names->pdata[i - 2]) == 0)
      g_ptr_array_remove_index (names, i - 1);
  return names;
}

GPtrArray *
vc_recipe_list (void)
{
  g_autoptr (GPtrArray) folders = search_folders ();
  g_autoptr (GPtrArray) names = known_names (folders);
  GPtrArray *paths = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < names->len; i++)
    {
      char *path = search (folders, names->pdata[i], NULL);
      if (path != NULL)
        g_ptr_array_add (paths, path);
    }
  return paths;
}

char *
vc_recipe_find_parent (const char *name, const char *from, GError **error)
{
  g_autofree char *folder = g_path_get_dirname (from != NULL ? from : ".");
  g_autofree char *path = from != NULL ? g_canonicalize_filename (name, folder) : g_strdup (name);
  gboolean bare = strchr (name, '/') == NULL && name[stem_length (name)] == '\0';
  g_autoptr (GPtrArray) folders = search_folders ();
  if (from != NULL)
    g_ptr_array_insert (folders, 0, g_strdup (folder));

  char *found = bare ? search (folders, name, from) : NULL;
  if (found != NULL)
    return found;
  gboolean is_folder = g_file_test (path, G_FILE_TEST_IS_DIR);
  if (!is_folder && g_file_test (path, G_FILE_TEST_EXISTS))
    return vc_recipe_absolute (path);
  if (is_folder)
    {
      vc_error_set (error, VC_ERROR_INVALID, "%s is a folder, not a recipe", path);
      vc_error_hint (error, "name its YAML file; -o gives the folder that holds the trees");
      return NULL;
    }
  if (!bare)
    return vc_fail_null (error, VC_ERROR_INVALID, "there is no recipe at %s", path);
  g_autoptr (GPtrArray) names = known_names (folders);
  vc_error_set (error, VC_ERROR_INVALID, "there is no recipe called \"%s\"", name);
  if (names->len > 0)
    vc_hint_nearest (error, name, (const char *const *) names->pdata);
  return NULL;
}

char *
vc_recipe_find (const char *name, GError **error)
{
  char *path = vc_recipe_find_parent (name != NULL ? name : VC_DEFAULT_RECIPE, NULL, error);
  if (path == NULL && name == NULL)
    vc_error_hint (error,
                   "name a recipe (see `vendorctl list`), or start one with `vendorctl add URL`");
  return path;
}
