#include "base/path.h"

#include "base/error.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

char *
vc_path_clean (const char *path, GError **error)
{
  if (path[0] == '/')
    return vc_fail_null (error, VC_ERROR_REFUSED, "%s is an absolute path, outside the tree", path);

  g_autofree char *clean = g_malloc (strlen (path) + 1);
  gsize size = 0;
  guint depth = 0;
  for (const char *part = path; *part != '\0'; part += strspn (part, "/"))
    {
      gsize length = strcspn (part, "/");
      if (length == 2 && part[0] == '.' && part[1] == '.')
        return vc_fail_null (error, VC_ERROR_REFUSED,
                             "%s has \"..\", which could lead outside the tree", path);
      if (length != 1 || part[0] != '.')
        {
          if (++depth > VC_MAX_PATH_DEPTH)
            return vc_fail_null (error, VC_ERROR_REFUSED,
                                 "%.60s... is nested deeper than the limit of %d folders", path,
                                 VC_MAX_PATH_DEPTH);
          if (size > 0)
            clean[size++] = '/';
          memcpy (clean + size, part, length);
          size += length;
        }
      part += length;
    }
  clean[size] = '\0';
  return g_steal_pointer (&clean);
}

gboolean
vc_path_has_git (const char *path)
{
  for (const char *dot = path; (dot = strchr (dot, '.')) != NULL; dot++)
    if ((dot == path || dot[-1] == '/') && g_ascii_strncasecmp (dot, ".git", 4) == 0
        && (dot[4] == '\0' || dot[4] == '/'))
      return TRUE;
  return FALSE;
}

gboolean
vc_path_is_reserved (const char *path)
{
  return vc_path_has_git (path)
         || (*path == '.'
             && (vc_path_below (path, VC_STAMP_NAME) != NULL
                 || vc_path_below (path, VC_LOCK_NAME) != NULL
                 || vc_path_below (path, VC_DISCARDED_NAME) != NULL
                 || vc_path_below (path, VC_WORK_NAME) != NULL
                 || vc_path_below (path, VC_STAGING_NAME) != NULL));
}

gboolean
vc_path_is_valid (const char *path)
{
  const char *part = path;
  for (guint depth = 0; depth < VC_MAX_PATH_DEPTH; depth++)
    {
      const char *slash = strchr (part, '/');
      gsize length = slash != NULL ? (gsize) (slash - part) : strlen (part);
      if (length <= 2 && strncmp (part, "..", length) == 0)
        return FALSE;
      if (slash == NULL)
        return !vc_path_is_reserved (path);
      part = slash + 1;
    }
  return FALSE;
}

const char *
vc_path_below (const char *path, const char *folder)
{
  gsize length = strlen (folder);
  if (length == 0)
    return path;
  if (strncmp (path, folder, length) != 0)
    return NULL;
  if (path[length] == '/')
    return path + length + 1;
  return path[length] == '\0' ? path + length : NULL;
}

char *
vc_path_join (const char *folder, const char *path)
{
  if (folder == NULL || *folder == '\0')
    return g_strdup (path);
  return *path == '\0' ? g_strdup (folder) : g_strconcat (folder, "/", path, NULL);
}

char *
vc_path_parent (const char *path)
{
  const char *slash = strrchr (path, '/');
  return g_strndup (path, slash != NULL ? (gsize) (slash - path) : 0);
}

const char *
vc_path_name (const char *path)
{
  const char *slash = strrchr (path, '/');
  return slash != NULL ? slash + 1 : path;
}

int
vc_path_compare (gconstpointer a, gconstpointer b)
{
  return strcmp (*(const char *const *) a, *(const char *const *) b);
}

char *
vc_paths_summary (const GPtrArray *paths)
{
  const char *first = paths->pdata[0];
  return paths->len > 1 ? g_strdup_printf ("%s and %u more", first, paths->len - 1)
                        : g_strdup (first);
}

static const char *
next_part (const char *path)
{
  path += strcspn (path, "/");
  return path + strspn (path, "/");
}

static gboolean
part_matches (const char *pattern, const char *path)
{
  gsize pattern_length = strcspn (pattern, "/");
  gsize length = strcspn (path, "/");
  if (pattern_length == length && memcmp (pattern, path, length) == 0)
    return TRUE;
  if (strcspn (pattern, "*?[\\") >= pattern_length)
    return FALSE;
  gsize ending = pattern_length - 1;
  if (*pattern == '*' && strcspn (pattern + 1, "*?[\\") >= ending)
    return length >= ending && memcmp (path + length - ending, pattern + 1, ending) == 0;
  g_autofree char *wanted = g_strndup (pattern, pattern_length);
  g_autofree char *name = g_strndup (path, length);
  return fnmatch (wanted, name, 0) == 0;
}

gboolean
vc_glob_match (const char *pattern, const char *path)
{
  /* Only the latest two stars ever need another try, which keeps matching polynomial. */
  const char *retry_pattern = NULL;
  const char *retry_path = NULL;
  while (g_str_has_prefix (pattern, "./") || *pattern == '/')
    pattern = next_part (pattern);

  while (*pattern != '\0')
    {
      if (*path == '\0')
        return FALSE;
      if (strncmp (pattern, "**", 2) == 0 && (pattern[2] == '/' || pattern[2] == '\0'))
        {
          pattern = retry_pattern = next_part (pattern);
          retry_path = path;
        }
      else if (part_matches (pattern, path))
        {
          pattern = next_part (pattern);
          path = next_part (path);
        }
      else if (retry_pattern != NULL)
        {
          pattern = retry_pattern;
          path = retry_path = next_part (retry_path);
        }
      else
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_glob_match_folder (const char *pattern, const char *folder)
{
  /* Only a wildcard matches this name. */
  g_autofree char *any_file = g_strconcat (folder, "/\1\1", NULL);
  return vc_glob_match (pattern, any_file);
}

gboolean
vc_globs_match (char *const *patterns, const char *path)
{
  for (; patterns != NULL && *patterns != NULL; patterns++)
    if (vc_glob_match (*patterns, path))
      return TRUE;
  return FALSE;
}

char *
vc_glob_escape (const char *path)
{
  GString *pattern = g_string_new (NULL);
  for (; *path != '\0'; path++)
    {
      if (strchr ("*?[\\", *path) != NULL)
        g_string_append_c (pattern, '\\');
      g_string_append_c (pattern, *path);
    }
  return g_string_free (pattern, FALSE);
}

char *
vc_path_of_link_target (const char *path, GBytes *target)
{
  gsize size;
  const char *data = vc_text_of (target, &size);
  g_autofree char *text = g_strndup (data, size);
  /* The root gets a name that no tree has, so a link that has left it cannot come back. */
  g_autofree char *folder = g_strconcat ("/.git/", path, "/..", NULL);
  g_autofree char *place = g_canonicalize_filename (text, folder);
  return *text != '/' ? g_strdup (vc_path_below (place + 1, ".git")) : NULL;
}
