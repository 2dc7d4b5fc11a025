#include "git/bare.h"

#include "base/text.h"
#include "git/mirror.h"

#include <string.h>

#define PIN "vendorctl/pin-"

/* Maps the path of each repository to its entries. */
static GHashTable *
group_entries (const VcGitMirrorIndex *index)
{
  GHashTable *groups
      = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, (GDestroyNotify) g_ptr_array_unref);
  for (guint i = 0; i < index->list->len; i++)
    {
      VcGitMirrorEntry *entry = index->list->pdata[i];
      if (entry->depth != VC_GIT_CLONE)
        continue;
      g_autofree char *repository = vc_git_mirror_path (entry->location);
      if (!g_hash_table_contains (groups, repository))
        g_hash_table_insert (groups, g_strdup (repository), g_ptr_array_new ());
      g_ptr_array_add (g_hash_table_lookup (groups, repository), entry);
    }
  return groups;
}

GPtrArray *
vc_git_bare_entries (const VcGitMirrorIndex *index, const char *repository)
{
  g_autoptr (GHashTable) groups = group_entries (index);
  GPtrArray *entries = g_hash_table_lookup (groups, repository);
  return entries != NULL ? g_ptr_array_ref (entries) : g_ptr_array_new ();
}

/* The first entry to have a name keeps it. */
static void
add_ref (VcGitOffer *offer, const char *name, VcGitRef ref)
{
  if (g_str_has_prefix (name, "refs/") && strpbrk (name, " \n") == NULL
      && !g_hash_table_contains (offer->refs, name))
    vc_git_offer_add (offer, name, ref);
}

static void
add_entry (VcGitOffer *offer, const VcGitMirrorEntry *entry, gboolean *has_real_head)
{
  const VcGitRef plain = { entry->commit, entry->commit };
  const VcGitRef tagged = { *entry->tag.text != '\0' ? entry->tag : entry->commit, entry->commit };
  add_ref (offer, entry->ref, tagged);
  /* A clone, also a shallow one, gets the tip of each branch. CMake would take a commit for a
   * branch if a ref ended with its bare id. */
  g_autofree char *branch = g_strconcat ("refs/heads/" PIN, entry->commit.text, NULL);
  gboolean has_name = entry->is_recorded && *entry->ref != '\0';
  if (!has_name)
    add_ref (offer, branch, plain);
  g_autofree char *tag = g_strconcat ("refs/tags/" PIN, entry->tag.text, NULL);
  if (*entry->ref == '\0' && *entry->tag.text != '\0')
    add_ref (offer, tag, tagged);

  const char *head = has_name ? entry->ref : branch;
  gboolean is_head = strcmp (entry->revision, "HEAD") == 0;
  if (*has_real_head || (offer->head != NULL && !is_head) || !g_str_has_prefix (head, "refs/heads/")
      || !g_hash_table_contains (offer->refs, head))
    return;
  *has_real_head = is_head;
  g_free (offer->head);
  offer->head = g_strdup (head);
  vc_git_offer_add (offer, "HEAD", *(const VcGitRef *) g_hash_table_lookup (offer->refs, head));
}

VcGitOffer
vc_git_bare_offer (const GPtrArray *entries)
{
  VcGitOffer offer = vc_git_offer_new ();
  gboolean has_real_head = FALSE;
  /* A recording has seen a branch later than a declaration, which stays at what it first saw. */
  for (int recorded = 1; recorded >= 0; recorded--)
    for (guint i = 0; i < entries->len; i++)
      if (((const VcGitMirrorEntry *) entries->pdata[i])->is_recorded == recorded)
        add_entry (&offer, entries->pdata[i], &has_real_head);
  return offer;
}

static void
free_text (gpointer text)
{
  g_string_free (text, TRUE);
}

static GString *
new_file (GHashTable *files, const char *repository, const char *name, const char *start)
{
  GString *text = g_string_new (start);
  g_hash_table_insert (files, g_strconcat (repository, "/", name, NULL), text);
  return text;
}

static void
add_ref_files (GHashTable *files, const char *repository, const GPtrArray *entries)
{
  g_auto (VcGitOffer) offer = vc_git_bare_offer (entries);
  g_autoptr (GPtrArray) names = vc_git_offer_names (&offer, (const char *[]){ "refs/", NULL });
  GString *packed = new_file (files, repository, "packed-refs", "");
  GString *listed = new_file (files, repository, "info/refs", "");
  for (guint i = 0; i < names->len; i++)
    {
      const char *name = names->pdata[i];
      const VcGitRef *ref = g_hash_table_lookup (offer.refs, name);
      g_string_append_printf (packed, "%s %s\n", ref->id.text, name);
      g_string_append_printf (listed, "%s\t%s\n", ref->id.text, name);
      if (strcmp (ref->id.text, ref->commit.text) != 0)
        g_string_append_printf (listed, "%s\t%s^{}\n", ref->commit.text, name);
    }
  g_string_printf (new_file (files, repository, "HEAD", ""), "ref: %s\n",
                   offer.head != NULL ? offer.head : "refs/heads/master");
}

static void
add_repository (GHashTable *files, const char *repository, const GPtrArray *entries)
{
  add_ref_files (files, repository, entries);
  GString *packs = new_file (files, repository, "objects/info/packs", "");
  g_autoptr (GString) cuts = g_string_new (NULL);
  for (guint i = 0; i < entries->len; i++)
    {
      const VcGitMirrorEntry *entry = entries->pdata[i];
      if (strstr (packs->str, entry->pack.name) != NULL)
        continue;
      g_string_append_printf (packs, "P pack-%s.pack\n", entry->pack.name);
      for (char **commit = entry->shallow; commit != NULL && *commit != NULL; commit++)
        g_string_append_printf (cuts, "%s\n", *commit);
    }
  if (cuts->len > 0)
    new_file (files, repository, "shallow", cuts->str);
  new_file (files, repository, "config",
            "[core]\n\tbare = true\n[uploadpack]\n\tallowAnySHA1InWant = true\n");
  /* git wants this folder, and an object store keeps no empty ones. */
  new_file (files, repository, "refs/.keep", "\n");
}

GHashTable *
vc_git_bare_files (const VcGitMirrorIndex *index, const char *location)
{
  GHashTable *files = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, free_text);
  g_autofree char *only = location != NULL ? vc_git_mirror_path (location) : NULL;
  g_autoptr (GHashTable) groups = group_entries (index);
  GHashTableIter each;
  g_hash_table_iter_init (&each, groups);
  for (gpointer repository, entries; g_hash_table_iter_next (&each, &repository, &entries);)
    if (only == NULL || strcmp (repository, only) == 0)
      add_repository (files, repository, entries);
  return files;
}

gboolean
vc_git_bare_file_serves (GBytes *held, const GString *text)
{
  gsize size;
  const char *data = vc_text_of (held, &size);
  g_autofree char *whole = g_strndup (data, size);
  if (g_str_has_prefix (text->str, "ref: "))
    return g_regex_match_simple ("^ref: refs/heads/\\S+\n", whole, G_REGEX_RAW, 0);
  g_auto (GStrv) wanted = g_strsplit (text->str, "\n", -1);
  g_auto (GStrv) lines = g_strsplit (whole, "\n", -1);
  for (char **line = wanted; *line != NULL; line++)
    if (!g_strv_contains ((const char *const *) lines, *line))
      return FALSE;
  return TRUE;
}
