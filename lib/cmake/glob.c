/* What the tree's list of files tells: file(GLOB), and whether a path is there. */
#include "base/path.h"
#include "cmake/machine.h"

#include <fnmatch.h>
#include <string.h>

#define TEXT(index) vc_cmake_list_text (arguments, index)

/* A longer list is one of sources, which has no bearing on a download and is dear to carry. */
#define MAX_MATCHES 500

/* The position of the first path that does not sort before @start. */
static guint
first_from (const GPtrArray *paths, const char *start)
{
  guint low = 0;
  for (guint high = paths->len; low < high;)
    {
      guint middle = (low + high) / 2;
      if (strcmp (paths->pdata[middle], start) < 0)
        low = middle + 1;
      else
        high = middle;
    }
  return low;
}

gboolean
vc_cmake_paths_have (const GPtrArray *paths, const char *path)
{
  guint at = first_from (paths, path);
  return at < paths->len && strcmp (paths->pdata[at], path) == 0;
}

gboolean
vc_machine_has_file (const VcMachine *m, const char *path)
{
  return vc_cmake_paths_have (m->paths, path);
}

gboolean
vc_machine_has_folder (const VcMachine *m, const char *path)
{
  g_autofree char *start = g_strconcat (path, "/", NULL);
  guint at = first_from (m->paths, start);
  return *path == '\0' || (at < m->paths->len && g_str_has_prefix (m->paths->pdata[at], start));
}

static guint
count_parts (const char *path)
{
  guint count = 1;
  for (; *path != '\0'; path++)
    count += *path == '/';
  return count;
}

/* The first @count parts of @path, or all if it has fewer. */
static char *
leading_parts (const char *path, guint count)
{
  const char *end = path;
  while (*end != '\0' && (*end != '/' || --count > 0))
    end++;
  return g_strndup (path, end - path);
}

/* What of the file at @path matches @pattern: the file, a folder above it, or NULL. */
static char *
matching_part (const char *pattern, const char *path, gboolean recurse)
{
  if (!recurse)
    {
      g_autofree char *part = leading_parts (path, count_parts (pattern));
      return fnmatch (pattern, part, FNM_PATHNAME) == 0 ? g_steal_pointer (&part) : NULL;
    }
  guint depth = count_parts (pattern) - 1;
  if (count_parts (path) <= depth || fnmatch (vc_path_name (pattern), vc_path_name (path), 0) != 0)
    return NULL;
  g_autofree char *folders = vc_path_parent (pattern);
  g_autofree char *part = leading_parts (path, depth);
  return depth == 0 || fnmatch (folders, part, FNM_PATHNAME) == 0 ? g_strdup (path) : NULL;
}

GPtrArray *
vc_machine_find_paths (VcMachine *m, const char *pattern, gboolean recurse)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  g_autofree char *fixed = g_strndup (pattern, strcspn (pattern, "*?["));
  char *slash = strrchr (fixed, '/');
  *(slash != NULL ? slash + 1 : fixed) = '\0';
  for (guint i = first_from (m->paths, fixed);
       i < m->paths->len && g_str_has_prefix (m->paths->pdata[i], fixed); i++, m->budget--)
    {
      g_autofree char *path = matching_part (pattern, m->paths->pdata[i], recurse);
      if (path != NULL && (found->len == 0 || strcmp (found->pdata[found->len - 1], path) != 0))
        g_ptr_array_add (found, g_steal_pointer (&path));
      if (found->len > MAX_MATCHES)
        return NULL;
    }
  return g_steal_pointer (&found);
}

static gboolean
is_for_sources (const char *pattern)
{
  const char *dot = strrchr (vc_path_name (pattern), '.');
  return dot != NULL
         && g_strv_contains (VC_WORDS (".c", ".cc", ".cpp", ".cxx", ".cu", ".h", ".hh", ".hpp"),
                             dot);
}

static char *
path_in_tree (VcMachine *m, const char *path)
{
  g_autofree char *absolute = vc_machine_absolute (m, path);
  return vc_cmake_tree_path (absolute);
}

VcCmakeValue *
vc_machine_glob (VcMachine *m, const GPtrArray *arguments)
{
  gboolean recurse = strcmp (TEXT (0), "GLOB_RECURSE") == 0, folders = !recurse;
  g_autofree char *base = NULL;
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 2; i < arguments->len; i++)
    if (strcmp (TEXT (i), "LIST_DIRECTORIES") == 0)
      folders = vc_cmake_constant (TEXT (++i)) != 0;
    else if (strcmp (TEXT (i), "RELATIVE") == 0)
      {
        g_free (base);
        if ((base = path_in_tree (m, TEXT (++i))) == NULL)
          return NULL;
      }
    else if (!g_strv_contains (VC_WORDS ("CONFIGURE_DEPENDS", "FOLLOW_SYMLINKS"), TEXT (i)))
      {
        g_autofree char *pattern = path_in_tree (m, TEXT (i));
        if (pattern == NULL || is_for_sources (pattern) || (recurse && folders))
          return NULL;
        GPtrArray *more = vc_machine_find_paths (m, pattern, recurse);
        if (more == NULL)
          return NULL;
        g_ptr_array_extend_and_steal (found, more);
      }

  g_ptr_array_sort (found, vc_path_compare);
  g_autoptr (GPtrArray) values = vc_cmake_list_new ();
  for (guint i = 0; i < found->len; i++)
    {
      const char *path = found->pdata[i];
      if ((!folders && !vc_machine_has_file (m, path))
          || (i > 0 && strcmp (path, found->pdata[i - 1]) == 0))
        continue;
      g_autofree char *absolute = vc_path_join (VC_CMAKE_TREE, path);
      const char *shown = base != NULL ? vc_path_below (path, base) : absolute;
      if (shown == NULL)
        return NULL;
      g_ptr_array_add (values, vc_cmake_value_new (shown));
    }
  return vc_cmake_list_join (values, 0, values->len, ";");
}
