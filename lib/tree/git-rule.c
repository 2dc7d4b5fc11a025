#include "tree/git-rule.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

gboolean
vc_git_rule_init (VcGitRule *rule, char *pattern)
{
  gsize length = strlen (pattern);
  rule->folders_only = length > 0 && pattern[length - 1] == '/';
  if (rule->folders_only)
    pattern[--length] = '\0';
  if (length == 0)
    return FALSE;
  rule->anchored = strchr (pattern, '/') != NULL;
  rule->pattern = pattern + (*pattern == '/');
  rule->last = strchr ("*?]", pattern[length - 1]) != NULL ? '\0' : pattern[length - 1];
  return TRUE;
}

/* vc_glob_match also takes what lies below a match, and git does not. So both get a last part that
 * no file has. */
static gboolean
matches_across_folders (const char *pattern, const char *path)
{
  g_autofree char *whole_pattern
      = g_strconcat (pattern, g_str_has_suffix (pattern, "/**") ? "/*" : "", "/.git", NULL);
  g_autofree char *whole_path = g_strconcat (path, "/.git", NULL);
  return vc_glob_match (whole_pattern, whole_path);
}

gboolean
vc_git_rule_matches (const VcGitRule *rule, const char *path, gboolean is_folder)
{
  if ((rule->folders_only && !is_folder)
      || (rule->last != '\0' && rule->last != path[strlen (path) - 1]))
    return FALSE;
  const char *subject = rule->anchored ? path : vc_path_name (path);
  if (*rule->pattern != *subject && strchr ("*?[\\", *rule->pattern) == NULL)
    return FALSE;
  if (!rule->anchored)
    return vc_glob_match (rule->pattern, subject);
  if (strstr (rule->pattern, "**") == NULL)
    return fnmatch (rule->pattern, subject, FNM_PATHNAME) == 0;
  return matches_across_folders (rule->pattern, subject);
}

GStrv
vc_git_rule_lines (const VcManifest *files, VcTree *tree, const char *path, GError **error)
{
  g_autoptr (VcFile) file = NULL;
  if (vc_manifest_find (files, path) != NULL && !vc_tree_read (tree, path, &file, error))
    return NULL;
  gsize start, size;
  if (file == NULL || file->mode == VC_MODE_LINK || !vc_text_start (file->data, path, &start, NULL))
    return g_new0 (char *, 1);
  const char *data = vc_text_of (file->data, &size);
  g_autofree char *text = g_strndup (data + start, size - start);
  return g_strsplit (text, "\n", -1);
}
