/* A kill leaves the index true: a writer adds files before it lists them, and removes them after.
 */
#include "git/mirror.h"

#include "base/error.h"
#include "base/file.h"
#include "base/url.h"
#include "git/bare.h"
#include "git/export.h"
#include "git/repo.h"
#include "git/submodule.h"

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

/* Real git finds a repository by its location, and we find a commit by its id alone. */
static gboolean
answers (const VcGitMirrorEntry *entry, const VcGitNeed *need)
{
  VcCommitId commit;
  if (need->depth != VC_GIT_CLONE && vc_commit_id_parse (need->revision, &commit))
    return vc_git_mirror_entry_holds (entry, &commit, need->depth);
  if (strcmp (entry->revision, need->revision) != 0
      || !vc_git_depth_covers (entry->depth, need->depth))
    return FALSE;
  g_autofree char *location = vc_url_redact (need->location);
  return need->depth == VC_GIT_CLONE ? strcmp (entry->location, location) == 0
                                     : vc_git_mirror_entry_is_short_id (entry)
                                           || vc_git_mirror_entry_is_from (entry, location);
}

static VcGitMirrorEntry *
find_pin (const VcGitMirrorIndex *index, const VcGitNeed *need)
{
  for (guint i = 0; i < index->list->len; i++)
    {
      VcGitMirrorEntry *entry = index->list->pdata[i];
      if ((entry->submodules != NULL || !need->submodules) && answers (entry, need))
        return entry;
    }
  return NULL;
}

/* Is @need there, with its submodules? With @hash, their packs must be sound too. */
static gboolean
look_for (const VcGitMirrorIndex *index, const VcGitNeed *need, gboolean hash, GHashTable *used,
          GError **error)
{
  const VcGitMirrorEntry *entry = find_pin (index, need);
  if (entry == NULL)
    {
      g_autofree char *what = vc_git_describe (need->location, need->revision, need->depth);
      return vc_fail (error, VC_ERROR_MISSING, "%s is not in the mirror", what);
    }
  if (used != NULL)
    g_hash_table_add (used, vc_git_describe (entry->location, entry->revision, entry->depth));
  gboolean whole = !hash || vc_git_mirror_entry_verify (entry, index->mirror, error);
  for (char **line = entry->submodules; whole && need->submodules && *line != NULL; line++)
    {
      g_autofree char *commit = g_strndup (*line, GIT_OID_HEXSZ);
      const char *location = *line + GIT_OID_HEXSZ + strspn (*line + GIT_OID_HEXSZ, " ");
      VcGitNeed inner = { .location = location, .revision = commit, .depth = need->depth };
      whole = look_for (index, &inner, hash, used, error);
    }
  return whole;
}

gboolean
vc_git_mirror_find (VcFetcher *fetcher, const char *mirror, const VcGitNeed *need, GHashTable *used,
                    GError **error)
{
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (fetcher, mirror, error);
  return index != NULL && look_for (index, need, FALSE, used, error);
}

/* Gives @entry the pack of another entry, if there is a sound one beside it that holds its commit.
 */
static gboolean
share_pack (const char *mirror, VcGitMirrorEntry *entry)
{
  g_autoptr (VcGitMirrorIndex) index = vc_git_mirror_index_read (NULL, mirror, NULL);
  g_autofree char *folder = vc_git_mirror_entry_folder (entry, mirror);
  git_oid id = vc_oid_of (&entry->commit);
  for (guint i = 0; index != NULL && i < index->list->len; i++)
    {
      const VcGitMirrorEntry *other = index->list->pdata[i];
      if (other->depth != entry->depth
          || (strcmp (other->commit.text, entry->commit.text) != 0
              && !(vc_git_depth_covers (entry->depth, VC_GIT_HISTORY)
                   && vc_git_mirror_entry_is_from (other, entry->location))))
        continue;
      g_autofree char *pack_index = vc_git_pack_path (&other->pack, folder, VC_PACK_INDEX);
      g_autoptr (VcGitStore) store = vc_git_store_new ();
      vc_git_store_add (store, pack_index);
      if (vc_git_store_has (store, &id) && vc_git_pack_verify (&other->pack, folder, NULL))
        {
          entry->pack = other->pack;
          entry->shallow = g_strdupv (other->shallow);
          return TRUE;
        }
    }
  return FALSE;
}

static gboolean
is_pack_listed (const VcGitMirrorIndex *index, const VcGitPack *pack)
{
  for (guint i = 0; i < index->list->len; i++)
    if (strcmp (((const VcGitMirrorEntry *) index->list->pdata[i])->pack.name, pack->name) == 0)
      return TRUE;
  return FALSE;
}

/* Takes over @entry, in place of those for the same need. @export is NULL if its pack is there. */
static gboolean
enter (const Turn *turn, VcFetcher *fetcher, const VcGitNeed *need, VcGitMirrorEntry *entry,
       const VcGitExport *export, GError **error)
{
  GPtrArray *list = turn->index->list;
  g_autoptr (GPtrArray) replaced
      = g_ptr_array_new_with_free_func ((GDestroyNotify) vc_git_mirror_entry_free);
  for (guint i = list->len; i-- > 0;)
    {
      VcGitMirrorEntry *old = list->pdata[i];
      if (old->depth != entry->depth || strcmp (old->revision, entry->revision) != 0
          || !answers (old, need))
        continue;
      if (entry->submodules == NULL && strcmp (old->commit.text, entry->commit.text) == 0)
        entry->submodules = g_steal_pointer (&old->submodules);
      g_ptr_array_add (replaced, g_ptr_array_steal_index (list, i));
    }
  g_ptr_array_add (list, entry);

  g_autofree char *folder = vc_git_mirror_entry_folder (entry, turn->index->mirror);
  if ((export != NULL
       && !(vc_git_pack_copy (&entry->pack, fetcher, export->folder, turn->incoming, error)
            && vc_git_pack_move (&entry->pack, turn->incoming, folder, error)))
      || !put_bare_files (turn, entry->location, error) || !put_index (turn, error))
    return FALSE;
  for (guint i = 0; i < replaced->len; i++)
    {
      const VcGitPack *pack = &((const VcGitMirrorEntry *) replaced->pdata[i])->pack;
      if (!is_pack_listed (turn->index, pack))
        vc_git_pack_move (pack, folder, turn->incoming, NULL);
    }
  return TRUE;
}

static gboolean
store (VcGitRepo *repo, const char *folder, const VcGitNeed *need, const VcCommitId *commit,
       const char *ref, char *const *submodules, GError **error)
{
  g_autoptr (VcGitMirrorEntry) entry = g_new (VcGitMirrorEntry, 1);
  *entry = (VcGitMirrorEntry){ .location = vc_url_redact (need->location),
                               .revision = g_strdup (need->revision),
                               .ref = g_strdup (ref),
                               .commit = *commit,
                               .depth = need->depth,
                               .submodules = g_strdupv ((char **) submodules) };
  g_auto (VcGitExport) export = { 0 };
  if (!share_pack (folder, entry))
    {
      if (!vc_git_export (repo, commit, need->depth, &export, error))
        return FALSE;
      entry->pack = export.pack;
      entry->shallow = g_steal_pointer (&export.shallow);
      if (entry->shallow != NULL && entry->depth == VC_GIT_CLONE)
        vc_say (repo->settings->progress, VC_SAY_NOTICE,
                "%s lacks older history, so git can clone it from the mirror as a folder only",
                repo->name);
    }
  g_auto (Turn) turn = { 0 };
  return turn_begin (&turn, folder, TRUE, error)
         && enter (&turn, repo->fetcher, need, g_steal_pointer (&entry),
                   export.folder != NULL ? &export : NULL, error);
}

/* Gives the lines for the entry. */
static GStrv
store_submodules (VcGitRepo *repo, const char *folder, const VcGitNeed *need,
                  const VcCommitId *commit, GError **error)
{
  g_autoptr (GPtrArray) found
      = vc_git_submodules (repo, need->location, commit, need->depth, error);
  g_auto (GStrv) lines = found != NULL ? g_new0 (char *, found->len + 1) : NULL;
  for (guint i = 0; found != NULL && i < found->len; i++)
    {
      const VcSubmodule *submodule = found->pdata[i];
      g_autofree char *shown = vc_url_redact (submodule->location);
      VcGitNeed inner = { .location = submodule->location,
                          .revision = submodule->commit.text,
                          .depth = need->depth };
      if (!store (submodule->repo, folder, &inner, &submodule->commit, "", NULL, error))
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
  *stored = !look_for (index, need, TRUE, NULL, NULL);
  if (!*stored)
    return TRUE;

  g_autoptr (VcGitRepo) repo
      = vc_git_open (fetcher, need->origin != NULL ? need->origin : need->location, error);
  const VcGitTarget *target = repo != NULL ? vc_git_target (repo, need->revision, error) : NULL;
  g_auto (GStrv) submodules = NULL;
  return target != NULL
         && (!need->submodules
             || (submodules = store_submodules (repo, folder, need, &target->commit, error)))
         && store (repo, folder, need, &target->commit, target->ref, submodules, error);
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
