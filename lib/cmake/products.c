/* What earlier runs of CMake have left in a checkout. It holds generated declarations and other
 * projects' code, so reading it would give downloads that are not the project's. */
#include "base/path.h"
#include "base/text.h"
#include "cmake/machine.h"

#include <string.h>

#define SUBBUILD "-subbuild"

typedef struct
{
  VcTree *tree;
  const GPtrArray *paths;
  GHashTable *builds;   /* folders with a CMakeCache.txt */
  GHashTable *verdicts; /* for a file or folder: is it a product? */
  GPtrArray *code;      /* the GBytes of the CMake files outside those; NULL until needed */
} Search;

static gboolean
is_in_build (const Search *search, const char *path)
{
  for (const char *slash = strchr (path, '/'); slash != NULL; slash = strchr (slash + 1, '/'))
    {
      g_autofree char *folder = g_strndup (path, (gsize) (slash - path));
      if (g_hash_table_contains (search->builds, folder))
        return TRUE;
    }
  return FALSE;
}

/* Does the project's own code have @words? Some keep scripts in the folder that people build in. */
static gboolean
is_named (Search *search, const char *words)
{
  if (search->code == NULL)
    {
      search->code = g_ptr_array_new_with_free_func ((GDestroyNotify) g_bytes_unref);
      for (guint i = 0; i < search->paths->len; i++)
        {
          const char *path = search->paths->pdata[i];
          g_autoptr (VcFile) file = NULL;
          if ((g_str_has_suffix (path, ".cmake") || g_str_has_suffix (path, "CMakeLists.txt"))
              && !is_in_build (search, path) && vc_tree_read (search->tree, path, &file, NULL)
              && file != NULL)
            g_ptr_array_add (search->code, g_bytes_ref (file->data));
        }
    }
  for (guint i = 0; i < search->code->len; i++)
    if (vc_text_count_words (search->code->pdata[i], words) > 0)
      return TRUE;
  return FALSE;
}

/* Is @entry one of FetchContent's three folders for a download? They may be put anywhere. */
static gboolean
is_fetched (const Search *search, const char *entry)
{
  const char *dash = strrchr (entry, '-');
  if (dash == NULL || !g_strv_contains (VC_WORDS ("-src", "-build", SUBBUILD), dash))
    return FALSE;
  g_autofree char *subbuild = g_strdup_printf ("%.*s" SUBBUILD, (int) (dash - entry), entry);
  return g_hash_table_contains (search->builds, subbuild);
}

static gboolean
judge (Search *search, const char *entry)
{
  g_autofree char *folder = vc_path_parent (entry);
  const char *name = vc_path_name (entry);
  if (is_fetched (search, entry))
    return TRUE;
  if (!g_hash_table_contains (search->builds, folder))
    return FALSE;
  if (g_strv_contains (VC_WORDS ("CMakeFiles", "_deps"), name)
      || g_str_has_suffix (name, "-prefix"))
    return TRUE;
  /* In a build that is made among its sources, all else may be the project's. */
  g_autofree char *listing = vc_path_join (folder, "CMakeLists.txt");
  if (*folder == '\0' || vc_cmake_paths_have (search->paths, listing))
    return FALSE;
  g_autofree char *words = vc_path_join (vc_path_name (folder), name);
  return !is_named (search, words);
}

/* Is @path, or a folder that holds it, a product? */
static gboolean
is_product (Search *search, const char *path)
{
  for (gsize length = 0; path[length] != '\0';)
    {
      length += 1 + strcspn (path + length + 1, "/");
      g_autofree char *entry = g_strndup (path, length);
      gpointer verdict;
      if (!g_hash_table_lookup_extended (search->verdicts, entry, NULL, &verdict))
        {
          verdict = GINT_TO_POINTER (judge (search, entry));
          g_hash_table_insert (search->verdicts, g_steal_pointer (&entry), verdict);
        }
      if (verdict != NULL)
        return TRUE;
    }
  return FALSE;
}

GPtrArray *
vc_cmake_list_own_paths (VcTree *tree, GError **error)
{
  g_autoptr (GPtrArray) paths = vc_tree_list (tree, "", error);
  if (paths == NULL)
    return NULL;
  g_autoptr (GHashTable) builds = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < paths->len; i++)
    if (strcmp (vc_path_name (paths->pdata[i]), "CMakeCache.txt") == 0)
      g_hash_table_add (builds, vc_path_parent (paths->pdata[i]));
  if (g_hash_table_size (builds) == 0)
    return g_steal_pointer (&paths);

  g_autoptr (GHashTable) verdicts = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  Search search = { tree, paths, builds, verdicts, NULL };
  GPtrArray *own = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < paths->len; i++)
    if (!is_product (&search, paths->pdata[i]))
      g_ptr_array_add (own, g_strdup (paths->pdata[i]));
  g_clear_pointer (&search.code, g_ptr_array_unref);
  return own;
}
