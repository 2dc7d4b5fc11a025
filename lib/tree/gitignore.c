#include "tree/gitignore.h"

#include "base/path.h"
#include "tree/git-rule.h"

typedef struct
{
  VcGitRule match;
  gboolean negated;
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
  if (*line != '#' && vc_git_rule_init (&rule.match, g_strchomp (line) + rule.negated))
    g_array_append_val (rules, rule);
}

/* The last rule of the nearest file decides. */
static gboolean
is_ignored (const Folder *parent, const char *path, gboolean is_folder)
{
  for (const Folder *folder = parent; folder != NULL && !parent->ignored; folder = folder->ruler)
    {
      const char *below = vc_path_below (path, folder->path);
      for (guint i = folder->rules != NULL ? folder->rules->len : 0; i-- > 0;)
        {
          const Rule *rule = &g_array_index (folder->rules, Rule, i);
          if (vc_git_rule_matches (&rule->match, below, is_folder))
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
  folder->lines = vc_git_rule_lines (walk->files, walk->tree, path, error);
  if (folder->lines == NULL || *folder->lines == NULL)
    return folder->lines != NULL;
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
vc_gitignored (const VcManifest *files, VcTree *tree, const char *stamp, GError **error)
{
  g_autoptr (GHashTable) folders
      = g_hash_table_new_full (g_str_hash, g_str_equal, NULL, free_folder);
  g_autoptr (GPtrArray) ignored = g_ptr_array_new ();
  const Walk walk = { files, tree, folders };
  const Folder *folder = folder_above (&walk, stamp, error);
  if (folder == NULL)
    return NULL;
  if (is_ignored (folder, stamp, FALSE))
    g_ptr_array_add (ignored, (char *) stamp);
  for (guint i = 0; i < files->entries->len; i++)
    {
      const char *path = vc_manifest_at (files, i)->path;
      if (vc_path_below (path, folder->path) != vc_path_name (path)
          && (folder = folder_above (&walk, path, error)) == NULL)
        return NULL;
      if (is_ignored (folder, path, FALSE))
        g_ptr_array_add (ignored, (char *) path);
    }
  return g_steal_pointer (&ignored);
}
