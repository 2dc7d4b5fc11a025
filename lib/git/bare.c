#include "git/bare.h"

#include "base/text.h"
#include "git/mirror.h"

#include <string.h>

static void
free_text (gpointer text)
{
  g_string_free (text, TRUE);
}

static GString *
file_called (GHashTable *files, const char *repository, const char *name)
{
  g_autofree char *path = g_strconcat (repository, "/", name, NULL);
  GString *text = g_hash_table_lookup (files, path);
  if (text == NULL)
    g_hash_table_insert (files, g_steal_pointer (&path), text = g_string_new (NULL));
  return text;
}

static void
add_once (GString *text, const char *before, const char *word, const char *after)
{
  g_autofree char *line = g_strconcat (before, word, after, NULL);
  if (strstr (text->str, line) == NULL)
    g_string_append (text, line);
}

/* The first entry to have a name keeps it. */
static void
add_ref (GHashTable *files, const char *repository, const VcGitMirrorEntry *entry, const char *name)
{
  g_autofree char *ending = g_strconcat (" ", name, "\n", NULL);
  GString *packed = file_called (files, repository, "packed-refs");
  if (!g_str_has_prefix (name, "refs/") || strpbrk (name, " \n") || strstr (packed->str, ending))
    return;
  g_string_append_printf (packed, "%s %s\n", entry->commit.text, name);
  g_string_append_printf (file_called (files, repository, "info/refs"), "%s\t%s\n",
                          entry->commit.text, name);
}

static void
add_pin (GHashTable *files, const char *repository, const VcGitMirrorEntry *entry)
{
  /* A clone, also a shallow one, gets the tip of each branch. CMake would take a commit for a
   * branch if a ref ended with its bare id. */
  g_autofree char *branch = g_strconcat ("refs/heads/vendorctl/pin-", entry->commit.text, NULL);
  add_ref (files, repository, entry, branch);
  add_ref (files, repository, entry, entry->ref);
  GString *head = file_called (files, repository, "HEAD");
  if (head->len == 0 || strcmp (entry->revision, "HEAD") == 0)
    g_string_printf (head, "ref: %s\n", branch);

  add_once (file_called (files, repository, "objects/info/packs"), "P pack-", entry->pack.name,
            ".pack\n");
  for (char **commit = entry->shallow; commit != NULL && *commit != NULL; commit++)
    add_once (file_called (files, repository, "shallow"), "", *commit, "\n");
  g_string_assign (file_called (files, repository, "config"),
                   "[core]\n\tbare = true\n[uploadpack]\n\tallowAnySHA1InWant = true\n");
  /* git wants this folder, and an object store keeps no empty ones. */
  g_string_assign (file_called (files, repository, "refs/.keep"), "\n");
}

GHashTable *
vc_git_bare_files (const VcGitMirrorIndex *index, const char *location)
{
  GHashTable *files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_text);
  g_autofree char *only = location != NULL ? vc_git_mirror_path (location) : NULL;
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      g_autofree char *repository
          = entry->depth == VC_GIT_CLONE ? vc_git_mirror_path (entry->location) : NULL;
      if (repository != NULL && (only == NULL || strcmp (repository, only) == 0))
        add_pin (files, repository, entry);
    }
  return files;
}

gboolean
vc_git_bare_file_serves (GBytes *held, const GString *text)
{
  gsize size;
  const char *data = vc_text_of (held, &size);
  g_autofree char *whole = g_strndup (data, size);
  if (g_str_has_prefix (text->str, "ref: "))
    return g_regex_match_simple ("^ref: refs/heads/vendorctl/pin-[0-9a-f]{40}$", whole, G_REGEX_RAW,
                                 0);
  g_auto (GStrv) wanted = g_strsplit (text->str, "\n", -1);
  g_auto (GStrv) lines = g_strsplit (whole, "\n", -1);
  for (char **line = wanted; *line != NULL; line++)
    if (!g_strv_contains ((const char *const *) lines, *line))
      return FALSE;
  return TRUE;
}
