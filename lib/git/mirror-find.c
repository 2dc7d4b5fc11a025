#include "git/mirror-find.h"

#include "base/error.h"
#include "base/url.h"

#include <string.h>

VcGitTally
vc_git_tally_new (void)
{
  return (VcGitTally){ .used = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL),
                       .packs = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
}

static void
start_look_up (VcGitTally *tally)
{
  tally->bytes = 0;
  g_clear_pointer (&tally->lfs, g_free);
}

void
vc_git_tally_clear (VcGitTally *tally)
{
  start_look_up (tally);
  g_clear_pointer (&tally->used, g_hash_table_unref);
  g_clear_pointer (&tally->packs, g_hash_table_unref);
}

gboolean
vc_git_tally_add (VcGitTally *tally, const VcGitMirrorIndex *index, const VcGitMirrorEntry *entry)
{
  g_hash_table_add (tally->used, vc_git_describe (entry->location, entry->revision, entry->depth));
  if (entry->lfs != NULL && tally->lfs == NULL)
    tally->lfs = g_strdup_printf ("%s of %s", entry->lfs, entry->location);
  g_autofree char *folder = vc_git_mirror_entry_folder (entry, index->mirror);
  if (!g_hash_table_add (tally->packs, vc_git_pack_path (&entry->pack, folder, VC_PACK_DATA)))
    return FALSE;
  tally->bytes += vc_git_pack_size (&entry->pack, folder);
  return TRUE;
}

/* Real git finds a repository by its location, and we find a commit by its id alone. */
static gboolean
answers (const VcGitMirrorEntry *entry, const VcGitNeed *need)
{
  VcCommitId commit;
  if (entry->is_recorded)
    return FALSE;
  if (need->depth != VC_GIT_CLONE && vc_commit_id_parse (need->revision, &commit))
    return vc_git_mirror_entry_holds (entry, &commit, need->depth);
  if (strcmp (entry->revision, need->revision) != 0
      || !vc_git_depth_covers (entry->depth, need->depth))
    return FALSE;
  g_autofree char *location = vc_url_redact (need->location);
  if (need->depth == VC_GIT_CLONE)
    return strcmp (entry->location, location) == 0;
  return vc_git_mirror_entry_is_short_id (entry) || vc_git_mirror_entry_is_from (entry, location);
}

char *
vc_git_describe_choice (const VcGitNeed *need)
{
  const VcSubmoduleChoice *choice = &need->choice;
  if (!need->submodules || (choice->paths == NULL && !choice->top_only))
    return NULL;
  g_autofree char *paths = choice->paths != NULL ? g_strjoinv (", ", choice->paths) : NULL;
  return g_strconcat (choice->top_only ? "the top ones of " : "", paths != NULL ? paths : "all",
                      NULL);
}

static const VcGitMirrorEntry *
find_pin (const VcGitMirrorIndex *index, const VcGitNeed *need)
{
  g_autofree char *chosen = vc_git_describe_choice (need);
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      gboolean has_submodules
          = entry->submodules != NULL
            && (entry->chosen == NULL || g_strcmp0 (entry->chosen, chosen) == 0);
      if ((has_submodules || !need->submodules) && answers (entry, need))
        return entry;
    }
  return NULL;
}

/* Adds the entries for @need and its submodules to @found. */
static gboolean
look_for (const VcGitMirrorIndex *index, const VcGitNeed *need, GPtrArray *found, GError **error)
{
  const VcGitMirrorEntry *entry = find_pin (index, need);
  if (entry == NULL)
    {
      g_autofree char *what = vc_git_describe (need->location, need->revision, need->depth);
      return vc_fail (error, VC_ERROR_MISSING, "%s is not in the mirror", what);
    }
  g_ptr_array_add (found, (gpointer) entry);
  for (char **line = entry->submodules; need->submodules && *line != NULL; line++)
    {
      g_autofree char *commit = g_strndup (*line, GIT_OID_HEXSZ);
      const char *location = *line + GIT_OID_HEXSZ + strspn (*line + GIT_OID_HEXSZ, " ");
      VcGitNeed inner = { .location = location, .revision = commit, .depth = need->depth };
      if (!look_for (index, &inner, found, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_git_mirror_has_sound (const VcGitMirrorIndex *index, const VcGitNeed *need)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new ();
  gboolean is_sound = look_for (index, need, found, NULL);
  for (guint i = 0; is_sound && i < found->len; i++)
    is_sound = vc_git_mirror_entry_verify (found->pdata[i], index->mirror, NULL);
  return is_sound;
}

gboolean
vc_git_mirror_find (VcFetcher *fetcher, const char *mirror, const VcGitNeed *need,
                    VcGitTally *tally, GError **error)
{
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (fetcher, mirror, error);
  g_autoptr (GPtrArray) found = g_ptr_array_new ();
  gboolean is_there = index != NULL && look_for (index, need, found, error);
  start_look_up (tally);
  for (guint i = 0; index != NULL && i < found->len; i++)
    vc_git_tally_add (tally, index, found->pdata[i]);
  /* vendorctl itself reads no LFS file. */
  if (need->depth != VC_GIT_CLONE)
    g_clear_pointer (&tally->lfs, g_free);
  return is_there;
}

gboolean
vc_git_mirror_find_recorded (VcFetcher *fetcher, const char *mirror, const char *location,
                             GHashTable *revisions, VcGitTally *tally, GError **error)
{
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (fetcher, mirror, error);
  start_look_up (tally);
  if (index == NULL)
    return FALSE;
  guint lacking = g_hash_table_size (revisions);
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      if (!entry->is_recorded || strcmp (entry->location, location) != 0
          || !g_hash_table_contains (revisions, entry->revision))
        continue;
      vc_git_tally_add (tally, index, entry);
      lacking -= lacking > 0;
    }
  return lacking == 0
         || vc_fail (error, VC_ERROR_MISSING,
                     "the mirror lacks %u of its branches, tags or commits", lacking);
}

gboolean
vc_git_mirror_find_declared (const char *folder, VcGitTally *tally, GError **error)
{
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (NULL, folder, error);
  for (guint i = 0; index != NULL && i < index->list->len; i++)
    if (!((const VcGitMirrorEntry *) index->list->pdata[i])->is_recorded)
      vc_git_tally_add (tally, index, index->list->pdata[i]);
  return index != NULL;
}
