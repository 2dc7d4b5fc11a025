/* A kill leaves the index true: a writer adds files before it lists them, and removes them after.
 */
#include "git/mirror.h"

#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "git/bare.h"
#include "git/export.h"
#include "git/mirror-find.h"
#include "git/object.h"
#include "git/repo.h"
#include "git/submodule.h"
#include "git/tree.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define INDEX VC_GIT_MIRROR_FOLDER "/" VC_GIT_MIRROR_INDEX
#define LOCK VC_GIT_MIRROR_FOLDER "/pins.lock"
#define INCOMING VC_GIT_MIRROR_FOLDER "/incoming"

/* A writer's turn at a mirror. */
typedef struct
{
  VcLock *lock;
  char *incoming; /* a folder for drafts */
  VcGitMirrorIndex *index;
} Turn;

static void
turn_end (Turn *turn)
{
  if (turn->lock != NULL)
    vc_remove_all (turn->incoming, NULL);
  g_clear_pointer (&turn->lock, vc_lock_release);
  g_clear_pointer (&turn->incoming, g_free);
  g_clear_pointer (&turn->index, vc_git_mirror_index_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC (Turn, turn_end)

/* With @repair, a damaged index is started afresh. */
static gboolean
turn_begin (Turn *turn, const char *folder, gboolean repair, GError **error)
{
  g_autofree char *ours = g_build_filename (folder, VC_GIT_MIRROR_FOLDER, NULL);
  g_autofree char *lock = g_build_filename (folder, LOCK, NULL);
  g_autoptr (GError) fault = NULL;
  turn->incoming = g_build_filename (folder, INCOMING, NULL);
  if (!vc_make_folders (ours, error) || (turn->lock = vc_lock_take (lock, NULL, error)) == NULL)
    return FALSE;
  turn->index = vc_git_mirror_index_read (NULL, folder, &fault);
  if (turn->index == NULL && repair && fault->code == VC_ERROR_MISMATCH)
    turn->index = vc_git_mirror_index_new (folder);
  else if (turn->index == NULL)
    g_propagate_error (error, g_steal_pointer (&fault));
  return turn->index != NULL;
}

/* Leaves a file alone that has this text. */
static gboolean
put_file (const Turn *turn, const char *name, const char *text, GError **error)
{
  g_autofree char *path = g_build_filename (turn->index->mirror, name, NULL);
  g_autofree char *folder = g_path_get_dirname (path);
  g_autofree char *draft = g_build_filename (turn->incoming, "draft", NULL);
  g_autoptr (GBytes) old = vc_read_file (path, NULL);
  g_autoptr (GBytes) new = g_bytes_new_static (text, strlen (text));
  return (old != NULL && g_bytes_equal (old, new))
         || (vc_write_file (draft, text, strlen (text), error) && vc_make_folders (folder, error)
             && (rename (draft, path) == 0 || vc_fail_errno (error, "cannot write %s", path)));
}

static gboolean
put_index (const Turn *turn, GError **error)
{
  g_autofree char *text = vc_git_mirror_index_print (turn->index);
  return put_file (turn, INDEX, text, error);
}

static gboolean
put_bare_files (const Turn *turn, const char *location, GError **error)
{
  g_autoptr (GHashTable) files = vc_git_bare_files (turn->index, location);
  GHashTableIter each;
  g_hash_table_iter_init (&each, files);
  for (gpointer name, text; g_hash_table_iter_next (&each, &name, &text);)
    if (!put_file (turn, name, ((GString *) text)->str, error))
      return FALSE;
  return TRUE;
}

/* An entry of @index whose pack lies beside that of @entry, is sound, and holds all of @wants as
 * deep as @entry needs them; or NULL. */
static const VcGitMirrorEntry *
find_pack (const VcGitMirrorIndex *index, const VcGitMirrorEntry *entry, const GArray *wants)
{
  g_autofree char *folder = vc_git_mirror_entry_folder (entry, index->mirror);
  g_autoptr (GHashTable) tried = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *other = index->list->pdata[i];
      if (other->depth != entry->depth || g_hash_table_contains (tried, other->pack.name)
          || (strcmp (other->commit.text, entry->commit.text) != 0
              && !(vc_git_depth_covers (entry->depth, VC_GIT_HISTORY)
                   && vc_git_mirror_entry_is_from (other, entry->location))))
        continue;
      g_hash_table_add (tried, (gpointer) other->pack.name);
      g_autofree char *pack_index = vc_git_pack_path (&other->pack, folder, VC_PACK_INDEX);
      g_autoptr (VcGitStore) store = vc_git_store_new ();
      vc_git_store_add (store, pack_index);
      gboolean has_all = TRUE;
      for (guint k = 0; has_all && k < wants->len; k++)
        {
          git_oid id = vc_oid_of (&g_array_index (wants, VcCommitId, k));
          has_all = vc_git_store_has (store, &id);
        }
      if (has_all && vc_git_pack_verify (&other->pack, folder, NULL))
        return other;
    }
  return NULL;
}

/* What tells an entry from those that it does not replace. */
static char *
identity (const VcGitMirrorEntry *entry)
{
  VcCommitId id;
  gboolean goes_by_id
      = vc_commit_id_parse (entry->revision, &id) || vc_git_mirror_entry_is_short_id (entry);
  g_autofree char *place = entry->depth == VC_GIT_CLONE ? g_strdup (entry->location)
                           : goes_by_id                 ? g_strdup ("")
                                                        : vc_git_mirror_path (entry->location);
  return g_strjoin ("\n", vc_git_depth_name (entry->depth), entry->is_recorded ? "recorded" : "",
                    place, entry->revision, entry->chosen, NULL);
}

/* Takes the entries that @entries replace out of @list, and gives them. */
static GPtrArray *
take_replaced (GPtrArray *list, const GPtrArray *entries)
{
  g_autoptr (GHashTable) successors = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < entries->len; i++)
    g_hash_table_insert (successors, identity (entries->pdata[i]), entries->pdata[i]);
  GPtrArray *replaced = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_git_mirror_entry_free);
  for (guint i = list->len; i-- > 0;)
    {
      VcGitMirrorEntry *old = list->pdata[i];
      g_autofree char *key = identity (old);
      VcGitMirrorEntry *entry = g_hash_table_lookup (successors, key);
      if (entry == NULL)
        continue;
      if (entry->submodules == NULL && strcmp (old->commit.text, entry->commit.text) == 0)
        entry->submodules = g_steal_pointer (&old->submodules);
      g_ptr_array_add (replaced, g_ptr_array_steal_index (list, i));
    }
  return replaced;
}

/* Takes over @entries, which have one pack. @export has no folder if that is there. */
static gboolean
enter (const Turn *turn, VcFetcher *fetcher, GPtrArray *entries, const VcGitExport *export,
       GError **error)
{
  GPtrArray *list = turn->index->list;
  const VcGitMirrorEntry *entry = entries->pdata[0];
  g_autoptr (GPtrArray) replaced = take_replaced (list, entries);
  g_ptr_array_extend_and_steal (list, g_ptr_array_ref (entries));

  g_autofree char *folder = vc_git_mirror_entry_folder (entry, turn->index->mirror);
  if ((export->folder != NULL
       && !(vc_git_pack_copy (&entry->pack, fetcher, export->folder, turn->incoming, error)
            && vc_git_pack_move (&entry->pack, turn->incoming, folder, error)))
      || !put_bare_files (turn, entry->location, error) || !put_index (turn, error))
    return FALSE;
  g_autoptr (GHashTable) packs = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < list->len; i++)
    g_hash_table_add (packs, ((VcGitMirrorEntry *) list->pdata[i])->pack.name);
  for (guint i = 0; i < replaced->len; i++)
    {
      VcGitPack *pack = &((VcGitMirrorEntry *) replaced->pdata[i])->pack;
      if (g_hash_table_add (packs, pack->name))
        vc_git_pack_move (pack, folder, turn->incoming, NULL);
    }
  return TRUE;
}

static GPtrArray *
new_entries (void)
{
  return g_ptr_array_new_with_free_func ((GDestroyNotify) vc_git_mirror_entry_free);
}

static VcGitMirrorEntry *
add_entry (GPtrArray *entries, const VcGitNeed *need, const char *ref, VcGitRef target)
{
  VcGitMirrorEntry *entry = g_new (VcGitMirrorEntry, 1);
  *entry = (VcGitMirrorEntry){ .location = vc_url_redact (need->location),
                               .revision = g_strdup (need->revision),
                               .ref = g_strdup (ref),
                               .commit = target.commit,
                               .depth = need->depth,
                               .chosen = vc_git_describe_choice (need) };
  if (strcmp (target.id.text, target.commit.text) != 0)
    entry->tag = target.id;
  g_ptr_array_add (entries, entry);
  return entry;
}

/* Fills in what only the objects of @entry can tell. A recording sees LFS being asked for. */
static void
look_inside (VcGitRepo *repo, VcGitMirrorEntry *entry)
{
  git_oid id = vc_oid_of (&entry->commit);
  const VcGitNode *node = *entry->ref == '\0' ? vc_git_tagged_node (repo, &id, NULL) : NULL;
  if (node != NULL && !vc_oid_equal (&node->id, &id))
    {
      entry->tag = entry->commit;
      entry->commit = vc_oid_text (&node->id);
    }
  if (entry->depth == VC_GIT_CLONE && !entry->is_recorded)
    entry->lfs = vc_git_find_lfs_file (repo, &entry->commit);
}

/* Gives @entries one pack that holds @wants, and lists them. Sets *@stored if the pack is new. */
static gboolean
store (VcGitRepo *repo, const char *folder, GPtrArray *entries, const GArray *wants,
       gboolean *stored, GError **error)
{
  const VcGitMirrorEntry *first = entries->pdata[0];
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (NULL, folder, NULL);
  const VcGitMirrorEntry *sharer = index != NULL ? find_pack (index, first, wants) : NULL;
  g_auto (VcGitExport) export = { 0 };
  if (sharer != NULL)
    {
      g_autofree char *place = vc_git_mirror_entry_folder (first, folder);
      g_autofree char *pack_index = vc_git_pack_path (&sharer->pack, place, VC_PACK_INDEX);
      vc_git_store_add (repo->store, pack_index);
      export = (VcGitExport){ sharer->pack, NULL, g_strdupv (sharer->shallow) };
    }
  else if (!vc_git_export (repo, wants, first->depth, &export, error))
    return FALSE;
  else if (export.shallow != NULL && first->depth == VC_GIT_CLONE)
    vc_say (repo->settings->progress, VC_SAY_NOTICE,
            "%s lacks older history, so git cannot clone it from a static web server", repo->name);
  *stored |= sharer == NULL;
  for (guint i = 0; i < entries->len; i++)
    {
      VcGitMirrorEntry *entry = entries->pdata[i];
      entry->pack = export.pack;
      entry->shallow = g_strdupv (export.shallow);
      look_inside (repo, entry);
    }
  g_auto (Turn) turn = { 0 };
  return turn_begin (&turn, folder, TRUE, error)
         && enter (&turn, repo->fetcher, entries, &export, error);
}

static gboolean
store_commit (VcGitRepo *repo, const char *folder, const VcGitNeed *need, const VcCommitId *commit,
              const char *ref, char *const *submodules, gboolean *stored, GError **error)
{
  g_autoptr (GPtrArray) entries = new_entries ();
  g_autoptr (GArray) wants = g_array_new (FALSE, FALSE, sizeof (VcCommitId));
  g_array_append_vals (wants, commit, 1);
  add_entry (entries, need, ref, (VcGitRef){ *commit, *commit })->submodules
      = g_strdupv ((char **) submodules);
  return store (repo, folder, entries, wants, stored, error);
}

/* Gives the lines for the entry. */
static GStrv
store_submodules (VcGitRepo *repo, const char *folder, const VcGitNeed *need,
                  const VcCommitId *commit, gboolean *stored, GError **error)
{
  g_autoptr (GPtrArray) found
      = vc_git_submodules (repo, need->location, commit, &need->choice, need->depth, error);
  g_auto (GStrv) lines = found != NULL ? g_new0 (char *, found->len + 1) : NULL;
  for (guint i = 0; found != NULL && i < found->len; i++)
    {
      const VcSubmodule *submodule = found->pdata[i];
      g_autofree char *shown = vc_url_redact (submodule->location);
      VcGitNeed inner = { .location = submodule->location,
                          .revision = submodule->commit.text,
                          .depth = need->depth };
      if (!store_commit (submodule->repo, folder, &inner, &submodule->commit, "", NULL, stored,
                         error))
        return NULL;
      lines[i] = g_strconcat (submodule->commit.text, " ", shown, NULL);
    }
  return g_steal_pointer (&lines);
}

gboolean
vc_git_mirror_add (VcFetcher *fetcher, const char *folder, const VcGitNeed *need, gboolean *stored,
                   GError **error)
{
  g_auto (Turn) turn = { 0 };
  if (!turn_begin (&turn, folder, TRUE, error) || !put_bare_files (&turn, NULL, error))
    return FALSE;
  g_autoptr (VcGitMirrorIndex) index = g_steal_pointer (&turn.index);
  turn_end (&turn);
  *stored = FALSE;
  if (vc_git_mirror_has_sound (index, need))
    return TRUE;

  g_autoptr (VcGitRepo) repo
      = vc_git_open (fetcher, need->origin != NULL ? need->origin : need->location, error);
  if (repo == NULL)
    return FALSE;
  /* A build is served a recorded branch as it was recorded, wherever the origin has moved it. */
  VcCommitId commit;
  const char *ref;
  if (vc_git_mirror_find_holder (index, need, &commit, &ref) == NULL)
    {
      const VcGitTarget *target = vc_git_target (repo, need->revision, error);
      if (target == NULL)
        return FALSE;
      commit = target->commit;
      ref = target->ref;
      *stored = TRUE;
    }
  g_auto (GStrv) submodules = NULL;
  return (!need->submodules
          || (submodules = store_submodules (repo, folder, need, &commit, stored, error)))
         && store_commit (repo, folder, need, &commit, ref, submodules, stored, error);
}

/* An entry for each name that @wants have in @offer, and one for each that has none. */
static GPtrArray *
name_wants (const char *location, const VcGitOffer *offer, const GArray *wants)
{
  GPtrArray *entries = new_entries ();
  g_autoptr (GHashTable) wanted = g_hash_table_new (g_str_hash, g_str_equal);
  g_autoptr (GHashTable) named = g_hash_table_new (g_str_hash, g_str_equal);
  for (guint i = 0; i < wants->len; i++)
    g_hash_table_add (wanted, g_array_index (wants, VcCommitId, i).text);
  VcGitNeed need = { .location = location, .depth = VC_GIT_CLONE };
  g_autoptr (GPtrArray) names = vc_git_offer_names (offer, NULL);
  for (guint i = 0; i < names->len; i++)
    {
      VcGitRef *ref = g_hash_table_lookup (offer->refs, need.revision = names->pdata[i]);
      if (!g_hash_table_contains (wanted, ref->id.text))
        continue;
      const char *head = offer->head != NULL ? offer->head : "";
      add_entry (entries, &need, strcmp (need.revision, "HEAD") == 0 ? head : need.revision, *ref);
      g_hash_table_add (named, ref->id.text);
    }
  for (guint i = 0; i < wants->len; i++)
    {
      VcCommitId *id = &g_array_index (wants, VcCommitId, i);
      need.revision = id->text;
      if (g_hash_table_add (named, id->text))
        add_entry (entries, &need, "", (VcGitRef){ *id, *id });
    }
  return entries;
}

gboolean
vc_git_mirror_record (VcFetcher *fetcher, const char *folder, const char *location,
                      const VcGitOffer *offer, const GArray *wants, GHashTable *revisions,
                      gboolean *stored, GError **error)
{
  g_autoptr (VcGitRepo) repo = vc_git_open (fetcher, location, error);
  g_autoptr (GPtrArray) entries = name_wants (location, offer, wants);
  g_autoptr (GPtrArray) names = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; i < entries->len; i++)
    {
      VcGitMirrorEntry *entry = entries->pdata[i];
      entry->is_recorded = TRUE;
      g_ptr_array_add (names, g_strdup (entry->revision));
    }
  if (repo == NULL || !store (repo, folder, entries, wants, stored, error))
    return FALSE;
  for (guint i = 0; i < names->len; i++)
    g_hash_table_add (revisions, g_strdup (names->pdata[i]));
  return TRUE;
}

/* The full paths of the files that @index accounts for. */
static GHashTable *
files_of (const VcGitMirrorIndex *index)
{
  GHashTable *paths = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr (GHashTable) bare = vc_git_bare_files (index, NULL);
  GHashTableIter each;
  g_hash_table_iter_init (&each, bare);
  for (gpointer name; g_hash_table_iter_next (&each, &name, NULL);)
    g_hash_table_add (paths, g_build_filename (index->mirror, name, NULL));
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      g_autofree char *folder = vc_git_mirror_entry_folder (entry, index->mirror);
      g_hash_table_add (paths, vc_git_pack_path (&entry->pack, folder, VC_PACK_DATA));
      g_hash_table_add (paths, vc_git_pack_path (&entry->pack, folder, VC_PACK_INDEX));
    }
  return paths;
}

static gboolean
sweep (const char *path, GHashTable *kept, gboolean dry_run, guint64 *bytes, GError **error)
{
  struct stat status;
  if (g_hash_table_contains (kept, path) || lstat (path, &status) != 0)
    return TRUE;
  if (!S_ISDIR (status.st_mode))
    {
      *bytes += (guint64) status.st_size;
      return dry_run || vc_remove_all (path, error);
    }
  g_autoptr (GDir) folder = g_dir_open (path, 0, NULL);
  for (const char *name; folder != NULL && (name = g_dir_read_name (folder)) != NULL;)
    {
      g_autofree char *below = g_build_filename (path, name, NULL);
      if (!sweep (below, kept, dry_run, bytes, error))
        return FALSE;
    }
  if (!dry_run)
    (void) rmdir (path); /* if that has left it empty */
  return TRUE;
}

gboolean
vc_git_mirror_prune (const char *given, GHashTable *used, gboolean dry_run, GPtrArray *dropped,
                     guint64 *bytes, GError **error)
{
  g_autofree char *folder = g_canonicalize_filename (given, NULL);
  g_autofree char *index = g_build_filename (folder, INDEX, NULL);
  g_auto (Turn) turn = { 0 };
  if (!g_file_test (index, G_FILE_TEST_EXISTS))
    return TRUE;
  if (dry_run ? (turn.index = vc_git_mirror_index_read (NULL, folder, error)) == NULL
              : !turn_begin (&turn, folder, FALSE, error))
    return FALSE;
  for (guint i = turn.index->list->len; i-- > 0;)
    {
      const VcGitMirrorEntry *entry = turn.index->list->pdata[i];
      g_autofree char *what = vc_git_describe (entry->location, entry->revision, entry->depth);
      if (g_hash_table_contains (used, what))
        continue;
      g_ptr_array_add (dropped, g_steal_pointer (&what));
      g_ptr_array_remove_index (turn.index->list, i);
    }
  g_autoptr (GHashTable) kept = files_of (turn.index);
  g_autofree char *packs = g_build_filename (folder, VC_GIT_MIRROR_FOLDER, "packs", NULL);
  g_autofree char *repos = g_build_filename (folder, VC_GIT_MIRROR_FOLDER, "repos", NULL);
  return (dry_run || (put_index (&turn, error) && put_bare_files (&turn, NULL, error)))
         && sweep (packs, kept, dry_run, bytes, error)
         && sweep (repos, kept, dry_run, bytes, error);
}

GStrv
vc_git_mirror_clonable (const char *folder, GError **error)
{
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (NULL, folder, error);
  if (index == NULL)
    return NULL;
  GPtrArray *locations = g_ptr_array_new ();
  for (guint i = 0; i < index->list->len; i++)
    {
      const VcGitMirrorEntry *entry = index->list->pdata[i];
      if (entry->depth == VC_GIT_CLONE
          && !g_ptr_array_find_with_equal_func (locations, entry->location, g_str_equal, NULL))
        g_ptr_array_add (locations, g_strdup (entry->location));
    }
  g_ptr_array_add (locations, NULL);
  return (GStrv) g_ptr_array_free (locations, FALSE);
}
