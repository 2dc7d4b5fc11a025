#include "git/mirror-find.h"

#include "base/error.h"
#include "base/url.h"
#include "git/mirror-recorded.h"
#include "git/object.h"
#include "git/submodule.h"
#include "git/tree.h"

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

/* Real git finds a repository by its location, and we find a commit by its id alone. For recorded
 * entries, see vc_git_mirror_find_holder. */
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

typedef struct
{
  const VcGitMirrorIndex *index;
  VcFetcher *fetcher; /* reads recorded commits; if NULL, only declared entries count */
  GPtrArray *found;   /* the entries that are of use, also if they are not enough */
  char *lfs;          /* as in a tally, for the recorded ones */
} Search;

static gboolean look_for (Search *search, const VcGitNeed *need, GError **error);

static gboolean
fail_absent (const VcGitNeed *need, GError **error)
{
  g_autofree char *what = vc_git_describe (need->location, need->revision, need->depth);
  return vc_fail (error, VC_ERROR_MISSING, "%s is not in the mirror", what);
}

/* `git clone` asks only for branches and tags. An entry with no ref is shown as a branch. */
static gboolean
is_cloned (const VcGitMirrorEntry *entry)
{
  return *entry->ref == '\0' || g_str_has_prefix (entry->ref, "refs/heads/")
         || g_str_has_prefix (entry->ref, "refs/tags/");
}

/* Would one who asks for @need, by the name @ref or else by an id, look in @entry? */
static gboolean
is_in_reach (const VcGitMirrorEntry *entry, const VcGitNeed *need, const char *ref)
{
  if (*ref != '\0')
    return strcmp (entry->ref, ref) == 0 && vc_git_mirror_entry_is_from (entry, need->location);
  return need->depth != VC_GIT_CLONE
         || (is_cloned (entry) && vc_git_mirror_entry_is_from (entry, need->location));
}

const VcGitMirrorEntry *
vc_git_mirror_find_holder (const VcGitMirrorIndex *index, const VcGitNeed *need, VcCommitId *commit,
                           const char **ref)
{
  *ref = "";
  if (!vc_commit_id_parse (need->revision, commit))
    *ref = vc_git_recorded_resolve (index, need->location, need->revision, commit);
  for (guint i = index->list->len; *ref != NULL && i-- > 0;)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      if (entry->is_recorded && is_in_reach (entry, need, *ref)
          && vc_git_mirror_entry_holds (entry, commit, need->depth))
        return entry;
    }
  return NULL;
}

/* Any of the refs that came with @holder may be the one that leads to the commit, so all of them
 * are of use. */
static void
add_clone (Search *search, const VcGitMirrorEntry *holder)
{
  for (guint i = 0; i < search->index->list->len; i++)
    {
      VcGitMirrorEntry *entry = search->index->list->pdata[i];
      if (entry->is_recorded && strcmp (entry->pack.name, holder->pack.name) == 0
          && vc_git_mirror_entry_is_from (entry, holder->location))
        g_ptr_array_add (search->found, entry);
    }
}

/* The settings of `mirror config` redirect only the spellings of a location that are listed. */
static gboolean
check_spelling (const VcGitMirrorIndex *index, const VcGitNeed *need,
                const VcGitMirrorEntry *holder, GError **error)
{
  g_autofree char *location = vc_url_redact (need->location);
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      if (entry->depth == VC_GIT_CLONE && strcmp (entry->location, location) == 0)
        return TRUE;
    }
  return vc_fail (error, VC_ERROR_MISSING, "the mirror has %s only as %s", location,
                  holder->location);
}

/* The VcSubmodules that @need takes. No entry lists those of a recorded commit, or its files in Git
 * LFS, so the commit is read. */
static GPtrArray *
read_recorded (Search *search, const VcGitNeed *need, const VcCommitId *id, GError **error)
{
  g_autoptr (VcGitRepo) repo = vc_git_open (search->fetcher, need->location, error);
  const VcGitNode *node = repo != NULL ? vc_git_fetch_node (repo, id, VC_GIT_COMMIT, error) : NULL;
  if (node == NULL)
    return NULL;
  const VcCommitId commit = vc_oid_text (&node->id);
  g_autofree char *lfs = need->depth == VC_GIT_CLONE ? vc_git_find_lfs_file (repo, &commit) : NULL;
  if (lfs != NULL && search->lfs == NULL)
    search->lfs = g_strdup_printf ("%s of %s", lfs, vc_git_name (repo));
  if (!need->submodules)
    return g_ptr_array_new ();
  return vc_git_submodules (repo, need->location, &commit, &need->choice, VC_GIT_COMMIT, error);
}

static gboolean
look_in_recordings (Search *search, const VcGitNeed *need, GError **error)
{
  VcCommitId commit;
  const char *ref;
  const VcGitMirrorEntry *holder = vc_git_mirror_find_holder (search->index, need, &commit, &ref);
  if (holder == NULL)
    return fail_absent (need, error);
  add_clone (search, holder);
  g_autoptr (GError) fault = NULL;
  g_autoptr (GPtrArray) submodules = read_recorded (search, need, &commit, &fault);
  if (submodules == NULL)
    return vc_fail (error, VC_ERROR_REFUSED, "it was recorded, but cannot be read in full: %s",
                    vc_error_summary (fault));

  gboolean is_whole
      = need->depth != VC_GIT_CLONE || check_spelling (search->index, need, holder, error);
  for (guint i = 0; i < submodules->len; i++)
    {
      const VcSubmodule *submodule = submodules->pdata[i];
      const VcGitNeed inner = { .location = submodule->location,
                                .revision = submodule->commit.text,
                                .depth = need->depth };
      is_whole &= look_for (search, &inner, is_whole ? error : NULL);
    }
  return is_whole;
}

/* Finds the entries for @need and its submodules. */
static gboolean
look_for (Search *search, const VcGitNeed *need, GError **error)
{
  const VcGitMirrorEntry *entry = find_pin (search->index, need);
  if (entry == NULL && search->fetcher != NULL)
    return look_in_recordings (search, need, error);
  if (entry == NULL)
    return fail_absent (need, error);
  g_ptr_array_add (search->found, (gpointer) entry);
  for (char **line = entry->submodules; need->submodules && *line != NULL; line++)
    {
      g_autofree char *commit = g_strndup (*line, GIT_OID_HEXSZ);
      const char *location = *line + GIT_OID_HEXSZ + strspn (*line + GIT_OID_HEXSZ, " ");
      VcGitNeed inner = { .location = location, .revision = commit, .depth = need->depth };
      if (!look_for (search, &inner, error))
        return FALSE;
    }
  return TRUE;
}

gboolean
vc_git_mirror_has_sound (const VcGitMirrorIndex *index, const VcGitNeed *need)
{
  g_autoptr (GPtrArray) found = g_ptr_array_new ();
  gboolean is_sound = look_for (&(Search){ .index = index, .found = found }, need, NULL);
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
  Search search = { index, fetcher, found, NULL };
  gboolean is_there = index != NULL && look_for (&search, need, error);
  start_look_up (tally);
  tally->lfs = search.lfs;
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
