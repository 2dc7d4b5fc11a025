#include "git/submodule.h"

#include "base/error.h"
#include "base/path.h"
#include "base/text.h"
#include "base/url.h"
#include "git/diff.h"
#include "git/repo.h"

#include <string.h>

enum
{
  NAME,
  URL,
  UPDATE,
  PATH,
  FIELD_COUNT,
};

/* A value of git-config(1), up to @end or the end of the line. Moves *@text past it. */
static char *
take_value (const char **text, char end)
{
  GString *value = g_string_new (NULL);
  gsize kept = 0; /* less the unquoted spaces at its end */
  gboolean quoted = FALSE;
  const char *c = *text + strspn (*text, " \t");
  for (; *c != '\0' && *c != '\n' && (quoted || (*c != end && *c != '#' && *c != ';')); c++)
    if (*c == '"')
      quoted = !quoted;
    else if (*c == '\\' && (c[1] == '\n' || g_str_has_prefix (c + 1, "\r\n")))
      c = strchr (c, '\n');
    else
      {
        c += *c == '\\' && c[1] != '\0';
        g_string_append_c (value, *c);
        kept = quoted || !g_ascii_isspace (*c) ? value->len : kept;
      }
  *text = c;
  return g_string_free (g_string_truncate (value, kept), FALSE);
}

static GStrv
section_called (GHashTable *sections, const char *header)
{
  static const char kind[] = "submodule";
  if (g_ascii_strncasecmp (header, kind, strlen (kind)) != 0)
    return NULL;
  const char *name = header + strlen (kind) + strspn (header + strlen (kind), " \t.");
  GStrv fields = g_hash_table_lookup (sections, name);
  if (fields == NULL)
    {
      fields = g_strdupv ((char *[FIELD_COUNT + 1]){ (char *) name, "", "", "" });
      g_hash_table_insert (sections, fields[NAME], fields);
    }
  return fields;
}

GHashTable *
vc_gitmodules_parse (const char *text)
{
  static const char *const keys[] = { [URL] = "url", [UPDATE] = "update", [PATH] = "path" };
  g_autoptr (GHashTable) sections = g_hash_table_new (g_str_hash, g_str_equal);
  GStrv fields = NULL;
  text += g_str_has_prefix (text, "\xef\xbb\xbf") ? 3 : 0;
  while (*(text += strspn (text, " \t\r\n]")) != '\0')
    {
      gboolean is_header = *text == '[';
      text += is_header;
      g_autofree char *word = take_value (&text, is_header ? ']' : '=');
      if (is_header)
        {
          fields = section_called (sections, word);
          continue;
        }
      text += *text == '=';
      g_autofree char *value = take_value (&text, '\n');
      text += strcspn (text, "\n");
      for (int i = URL; fields != NULL && value != NULL && i < FIELD_COUNT; i++)
        if (g_ascii_strcasecmp (word, keys[i]) == 0)
          {
            g_free (fields[i]);
            fields[i] = g_steal_pointer (&value);
          }
    }

  GHashTable *by_path
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_strfreev);
  GHashTableIter each;
  g_hash_table_iter_init (&each, sections);
  for (gpointer section; g_hash_table_iter_next (&each, NULL, &section);)
    {
      char *path = vc_path_clean (((GStrv) section)[PATH], NULL);
      g_hash_table_replace (by_path, path != NULL ? path : g_strdup (""), section);
    }
  return by_path;
}

/* As git does it: each "../" takes one part off the superproject's location. */
static char *
resolve_url (const char *base, const char *url)
{
  if (!g_str_has_prefix (url, "./") && !g_str_has_prefix (url, "../"))
    return g_strdup (url);
  gboolean is_path = !vc_url_has_scheme (base) && base[strcspn (base, ":/")] != ':';
  if (is_path)
    {
      g_autofree char *absolute = g_canonicalize_filename (base, NULL);
      return g_canonicalize_filename (url, absolute);
    }
  const char *host = vc_url_has_scheme (base) ? strstr (base, "://") + 3 : base;
  gsize root = (gsize) (host - base) + strcspn (host, host == base ? ":" : "/");
  root += base[root] == ':';
  gsize length = strlen (base) - g_str_has_suffix (base, "/");
  for (; g_str_has_prefix (url, "./") || g_str_has_prefix (url, "../"); url = strchr (url, '/') + 1)
    if (url[1] == '.')
      while (length > root && base[--length] != '/')
        continue;
  return g_strdup_printf ("%.*s%s%s", (int) length, base, base[length - 1] == ':' ? "" : "/", url);
}

/* A clone keeps the submodules that it has checked out under .git/modules. */
static VcGitRepo *
open_checked_out (VcGitRepo *parent, const char *name, const git_oid *commit)
{
  VC_GIT_LOCKED (parent);
  g_autofree char *clean = vc_path_clean (name, NULL);
  if (parent->local == NULL || clean == NULL)
    return NULL;
  g_autofree char *path
      = g_build_filename (git_repository_path (parent->local), "modules", clean, NULL);
  g_autofree char *objects = g_build_filename (path, "objects", NULL);
  g_autoptr (VcGitStore) store = vc_git_store_new ();
  vc_git_store_add (store, objects);
  return vc_git_store_has (store, commit) ? vc_git_open (parent->fetcher, path, NULL) : NULL;
}

static void
free_submodule (gpointer data)
{
  VcSubmodule *submodule = data;
  g_clear_pointer (&submodule->repo, vc_git_unref);
  g_free (submodule->location);
  g_free (submodule->path);
  g_free (submodule);
}

typedef struct
{
  const VcSubmodule *parent;
  GHashTable *sections;
  GPtrArray *found;
  char *const *paths; /* or NULL for all */
} Search;

static gboolean
is_chosen (const Search *search, const char *path)
{
  for (char *const *chosen = search->paths; chosen != NULL && *chosen != NULL; chosen++)
    {
      g_autofree char *clean = vc_path_clean (*chosen, NULL);
      if (clean != NULL
          && (vc_path_below (path, clean) != NULL || g_pattern_match_simple (clean, path)))
        return TRUE;
    }
  return search->paths == NULL;
}

static gboolean
add_submodule (const char *path, G_GNUC_UNUSED const VcGitEntry *before, const VcGitEntry *entry,
               gpointer data, GError **error)
{
  const Search *search = data;
  const VcSubmodule *parent = search->parent;
  if (entry->mode != GIT_FILEMODE_COMMIT || !is_chosen (search, path))
    return TRUE;
  char *const *fields = g_hash_table_lookup (search->sections, path);
  if (fields == NULL || *fields[URL] == '\0')
    return vc_fail (error, VC_ERROR_INVALID, "%s: .gitmodules gives no URL for the submodule %s",
                    parent->repo->name, path);
  if (strcmp (fields[UPDATE], "none") == 0)
    return TRUE;
  if (search->found->len >= VC_MAX_SUBMODULES)
    return vc_fail (error, VC_ERROR_REFUSED, "%s: there are more than %d submodules",
                    parent->repo->name, VC_MAX_SUBMODULES);

  VcSubmodule *submodule = g_new (VcSubmodule, 1);
  *submodule = (VcSubmodule){ vc_path_join (parent->path, path),
                              resolve_url (parent->location, fields[URL]),
                              open_checked_out (parent->repo, fields[NAME], &entry->id),
                              vc_oid_text (&entry->id) };
  g_ptr_array_add (search->found, submodule);
  g_autofree char *local = vc_url_local_path (submodule->location);
  g_autofree char *local_parent = vc_url_local_path (parent->location);
  if (local != NULL && local_parent == NULL && parent->repo->path == NULL)
    return vc_fail (error, VC_ERROR_REFUSED,
                    "%s: the submodule %s is at %s, and a server may not name local repositories",
                    parent->repo->name, path, local);
  if (submodule->repo == NULL)
    submodule->repo = vc_git_open (parent->repo->fetcher, submodule->location, error);
  return submodule->repo != NULL;
}

static GHashTable *
read_gitmodules (const VcSubmodule *parent, const VcGitNode *node, GError **error)
{
  g_autoptr (VcGitFolder) root = vc_git_folder (parent->repo, &node->tree, error);
  if (root == NULL)
    return NULL;
  const VcGitEntry *entry = vc_git_folder_find (root, ".gitmodules");
  if (!vc_git_entry_is_blob (entry))
    return vc_gitmodules_parse ("");
  g_autoptr (GArray) ids
      = g_array_append_vals (g_array_new (FALSE, FALSE, sizeof (git_oid)), &entry->id, 1);
  if (!vc_git_fetch_blobs (parent->repo, ids, &parent->commit, VC_GIT_COMMIT, error))
    return NULL;
  g_autoptr (GBytes) data
      = vc_git_read (parent->repo, &entry->id, GIT_OBJECT_BLOB, entry->name, error);
  gsize size;
  return data != NULL ? vc_gitmodules_parse (vc_text_of (data, &size)) : NULL;
}

static gboolean
add_children (const VcSubmodule *parent, char *const *paths, VcGitDepth depth, GPtrArray *found,
              GError **error)
{
  const VcGitNode *node = vc_git_fetch_node (parent->repo, &parent->commit, depth, error);
  g_autoptr (GHashTable) sections = node != NULL ? read_gitmodules (parent, node, error) : NULL;
  Search search = { parent, sections, found, paths };
  return sections != NULL
         && vc_git_diff (&(VcGitDiff){ parent->repo, NULL, add_submodule, &search }, "", NULL,
                         &node->tree, error);
}

GPtrArray *
vc_git_submodules (VcGitRepo *repo, const char *location, const VcCommitId *commit,
                   const VcSubmoduleChoice *choice, VcGitDepth depth, GError **error)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new_with_free_func (free_submodule);
  VcSubmodule top = { "", location != NULL ? (char *) location : repo->location, repo, *commit };
  if (!add_children (&top, choice->paths, depth, found, error))
    return NULL;
  gboolean whole = TRUE;
  for (guint i = 0; i < found->len; i++)
    {
      const VcSubmodule *submodule = found->pdata[i];
      GError *fault = NULL;
      char *const none[] = { NULL };
      if (add_children (submodule, choice->top_only ? none : NULL, depth, found, &fault))
        continue;
      gboolean go_on = fault->code == VC_ERROR_MISSING;
      vc_error_within (&fault, "submodule %s", submodule->path);
      vc_error_collect (error, fault);
      whole = FALSE;
      if (!go_on)
        break;
    }
  return whole ? g_steal_pointer (&found) : NULL;
}

char *
vc_git_origin_url (VcGitRepo *repo)
{
  VC_GIT_LOCKED (repo);
  git_repository *local = vc_git_is_local (repo) ? vc_git_local (repo, NULL) : NULL;
  git_config *config = NULL;
  if (local == NULL || git_repository_config (&config, local) != 0)
    return NULL;
  git_buf value = { 0 };
  gboolean has_url = git_config_get_string_buf (&value, config, "remote.origin.url") == 0;
  char *url = has_url ? g_strdup (value.ptr) : NULL;
  git_buf_dispose (&value);
  git_config_free (config);
  return url;
}
