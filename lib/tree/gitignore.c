/* libgit2 can only do this inside a repository, and takes longer than the rest of `apply`. */
#include "tree/gitignore.h"

#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

typedef struct
{
  const char *pattern;
  char last; /* that a match ends with; 0 if it may be anything */
  gboolean negated, folders_only, anchored;
} Rule;

typedef struct Folder Folder;
struct Folder
{
  char *path;
  const Folder *ruler; /* the nearest one above with rules */
  gboolean ignored;
  GStrv lines;
  GArray *rules;
};

static void
free_folder (gpointer data)
{
  Folder *folder = data;
  g_free (folder->path);
  g_strfreev (folder->lines);
  g_clear_pointer (&folder->rules, g_array_unref);
  g_free (folder);
}

static void
add_rule (GArray *rules, char *line)
{
  Rule rule = { .negated = *line == '!' };
  char *pattern = g_strchomp (line) + rule.negated;
  gsize length = strlen (pattern);
  rule.folders_only = length > 0 && pattern[length - 1] == '/';
  if (rule.folders_only)
    pattern[--length] = '\0';
  if (length == 0 || *line == '#')
    return;
  rule.anchored = strchr (pattern, '/') != NULL;
  rule.pattern = pattern + (*pattern == '/');
  rule.last = strchr ("*?]", pattern[length - 1]) != NULL ? '\0' : pattern[length - 1];
  g_array_append_val (rules, rule);
}

static gboolean
rule_matches (const Rule *rule, const char *path, const char *name, char last)
{
  const char *subject = rule->anchored ? path : name;
  if ((rule->last != '\0' && rule->last != last)
      || (*rule->pattern != *subject && strchr ("*?[\\", *rule->pattern) == NULL))
    return FALSE;
  if (rule->anchored && strstr (rule->pattern, "**") == NULL)
    return fnmatch (rule->pattern, subject, FNM_PATHNAME) == 0;
  return vc_glob_match (rule->pattern, subject);
}

/* The last rule of the nearest file decides. */
static gboolean
is_ignored (const Folder *parent, const char *path, gboolean is_folder)
{
  const char *name = vc_path_name (path);
  char last = name[strlen (name) - 1];
  for (const Folder *folder = parent; folder != NULL && !parent->ignored; folder = folder->ruler)
    {
      const char *below = vc_path_below (path, folder->path);
      for (guint i = folder->rules != NULL ? folder->rules->len : 0; i-- > 0;)
        {
          const Rule *rule = &g_array_index (folder->rules, Rule, i);
          if ((is_folder || !rule->folders_only) && rule_matches (rule, below, name, last))
            return !rule->negated;
        }
    }
  return parent->ignored;
}

typedef struct
{
  const VcManifest *files;
  VcTree *tree;
  GHashTable *folders;
} Walk;

static gboolean
read_rules (const Walk *walk, Folder *folder, GError **error)
{
  g_autofree char *path = vc_path_join (folder->path, ".gitignore");
  g_autoptr (VcFile) file = NULL;
  if (vc_manifest_find (walk->files, path) != NULL
      && !vc_tree_read (walk->tree, path, &file, error))
    return FALSE;
  gsize start, size;
  if (file == NULL || file->mode == VC_MODE_LINK || !vc_text_start (file->data, path, &start, NULL))
    return TRUE;
  const char *data = vc_text_of (file->data, &size);
  g_autofree char *text = g_strndup (data + start, size - start);
  folder->lines = g_strsplit (text, "\n", -1);
  folder->rules = g_array_new (FALSE, FALSE, sizeof (Rule));
  for (char **line = folder->lines; *line != NULL; line++)
    add_rule (folder->rules, *line);
  return TRUE;
}

static const Folder *
folder_above (const Walk *walk, const char *path, GError **error)
{
  g_autofree char *parent = vc_path_parent (path);
  Folder *folder = g_hash_table_lookup (walk->folders, parent);
  if (folder != NULL)
    return folder;
  folder = g_new0 (Folder, 1);
  folder->path = g_steal_pointer (&parent);
  g_hash_table_insert (walk->folders, folder->path, folder);
  if (*folder->path != '\0')
    {
      const Folder *above = folder_above (walk, folder->path, error);
      if (above == NULL)
        return NULL;
      folder->ruler = above->rules != NULL ? above : above->ruler;
      folder->ignored = is_ignored (above, folder->path, TRUE);
    }
  return read_rules (walk, folder, error) ? folder : NULL;
}

GPtrArray *
vc_gitignored (const VcManifest *files, VcTree *tree, GError **error)
{
  g_autoptr (GHashTable) folders
      = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_folder);
  g_autoptr (GPtrArray) ignored = g_ptr_array_new ();
  const Walk walk = { files, tree, folders };
  const Folder *folder = NULL;
  for (guint i = 0; i < files->entries->len; i++)
    {
      const char *path = vc_manifest_at (files, i)->path;
      if ((folder == NULL || vc_path_below (path, folder->path) != vc_path_name (path))
          && (folder = folder_above (&walk, path, error)) == NULL)
        return NULL;
      if (is_ignored (folder, path, FALSE))
        g_ptr_array_add (ignored, (char *) path);
    }
  return g_steal_pointer (&ignored);
}
