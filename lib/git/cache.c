/* A repository's entry in the cache is a folder of packs, with a list called `packs` that has a
 * line "DEPTH COMMIT NAME DIGEST" for each time that one was fetched. */
#include "git/cache.h"

#include "base/error.h"
#include "base/file.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct
{
  VcGitPack pack;
  VcGitDepth depth;
  git_oid commit;
  VcGitStore *contents; /* this pack alone */
  gboolean sound;
} Entry;

struct VcGitCache
{
  const VcFetchSettings *settings;
  VcDigest key;
  VcGitStore *store;
  char *folder; /* NULL until the list is read */
  GPtrArray *entries;
  GHashTable *lines; /* of the list, that have been seen */
};

static void
free_entry (gpointer data)
{
  Entry *entry = data;
  vc_git_store_free (entry->contents);
  g_free (entry);
}

VcGitCache *
vc_git_cache_new (const VcFetchSettings *settings, const VcDigest *key, VcGitStore *store)
{
  VcGitCache *cache = g_new (VcGitCache, 1);
  *cache = (VcGitCache){ .settings = settings,
                         .key = *key,
                         .store = store,
                         .entries = g_ptr_array_new_with_free_func (free_entry),
                         .lines = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, NULL) };
  return cache;
}

void
vc_git_cache_free (VcGitCache *cache)
{
  g_ptr_array_unref (cache->entries);
  g_hash_table_unref (cache->lines);
  g_free (cache->folder);
  g_free (cache);
}

static char *
line_of (const Entry *entry)
{
  return g_strdup_printf ("%s %s %s %s", vc_git_depth_name (entry->depth),
                          vc_oid_text (&entry->commit).text, entry->pack.name,
                          vc_digest_hex (&entry->pack.digest).text);
}

static Entry *
add_entry (VcGitCache *cache, const VcGitPack *pack, git_oid commit, VcGitDepth depth)
{
  Entry *entry = g_new (Entry, 1);
  *entry = (Entry){ *pack, depth, commit, vc_git_store_new (), FALSE };
  g_autofree char *index = vc_git_pack_path (pack, cache->folder, VC_PACK_INDEX);
  vc_git_store_add (entry->contents, index);
  g_ptr_array_add (cache->entries, entry);
  g_hash_table_add (cache->lines, line_of (entry));
  return entry;
}

static void
read_list (VcGitCache *cache)
{
  g_free (cache->folder);
  cache->folder = vc_cache_entry (cache->settings->cache, VC_CACHE_GIT, &cache->key);
  g_autofree char *path = g_build_filename (cache->folder, "packs", NULL);
  g_autoptr (GBytes) text = vc_read_file (path, NULL);
  g_auto (GStrv) lines = g_strsplit (text != NULL ? g_bytes_get_data (text, NULL) : "", "\n", -1);
  for (char **line = lines; *line != NULL; line++)
    {
      g_auto (GStrv) words = g_strsplit (*line, " ", -1);
      VcGitDepth depth;
      VcCommitId commit;
      VcGitPack pack;
      /* Later packs may rest on the one of a line that cannot be read. */
      if (g_strv_length (words) != 4 || !vc_git_depth_parse (words[0], &depth)
          || !vc_commit_id_parse (words[1], &commit)
          || !vc_git_pack_parse (words[2], words[3], &pack))
        break;
      if (!g_hash_table_contains (cache->lines, *line))
        add_entry (cache, &pack, vc_oid_of (&commit), depth);
    }
}

static gboolean
write_list (VcGitCache *cache, const char *scratch, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < cache->entries->len; i++)
    {
      g_autofree char *line = line_of (cache->entries->pdata[i]);
      g_string_append_printf (text, "%s\n", line);
    }
  g_autofree char *draft = g_build_filename (scratch, "packs", NULL);
  g_autofree char *path = g_build_filename (cache->folder, "packs", NULL);
  if (!vc_write_file (draft, text->str, text->len, error))
    return FALSE;
  vc_cache_share (cache->settings->cache, draft);
  /* In a folder with the sticky bit, another user's list stays, and the pack serves this run. */
  return rename (draft, path) == 0 || errno == EPERM
         || vc_fail_errno (error, "cannot write %s", path);
}

static gboolean
is_history (const Entry *entry)
{
  return vc_git_depth_covers (entry->depth, VC_GIT_HISTORY);
}

/* A history is fetched as what it adds to those that are there, so they stand or fall together. */
static gboolean
belong_together (const Entry *a, const Entry *b)
{
  return a == b || (a->depth == VC_GIT_HISTORY && is_history (b));
}

static gboolean
verify (VcGitCache *cache, Entry *entry)
{
  if (entry->sound)
    return TRUE;
  g_autoptr (GError) fault = NULL;
  if (!vc_git_pack_verify (&entry->pack, cache->folder, &fault))
    {
      vc_say (cache->settings->progress, VC_SAY_NOTICE, "%s in the cache, and is not used",
              vc_error_text (fault));
      return FALSE;
    }
  g_autofree char *index = vc_git_pack_path (&entry->pack, cache->folder, VC_PACK_INDEX);
  vc_git_store_add (cache->store, index);
  return entry->sound = TRUE;
}

/* Forgets @damaged, and all that may rest on it. libgit2 shares open packs by path, so no other
 * entry may keep the damaged files open when they are replaced. */
static void
forget (VcGitCache *cache, Entry damaged)
{
  for (guint i = cache->entries->len; i-- > 0;)
    {
      const Entry *entry = cache->entries->pdata[i];
      if (strcmp (entry->pack.name, damaged.pack.name) == 0 || belong_together (entry, &damaged))
        g_ptr_array_remove_index (cache->entries, i);
    }
}

/* On failure, entries have been removed. */
static gboolean
use (VcGitCache *cache, const Entry *wanted)
{
  for (guint i = 0; i < cache->entries->len; i++)
    {
      Entry *entry = cache->entries->pdata[i];
      if (belong_together (wanted, entry) && !verify (cache, entry))
        {
          forget (cache, *entry);
          return FALSE;
        }
    }
  return TRUE;
}

typedef gboolean (*Fits) (const Entry *entry, const git_oid *id, VcGitDepth depth);

static const Entry *
use_first (VcGitCache *cache, Fits fits, const git_oid *id, VcGitDepth depth)
{
  if (cache->folder == NULL)
    read_list (cache);
  for (guint i = 0; i < cache->entries->len;)
    {
      const Entry *entry = cache->entries->pdata[i++];
      if (!fits (entry, id, depth))
        continue;
      if (use (cache, entry))
        return entry;
      i = 0;
    }
  return NULL;
}

static gboolean
has_commit (const Entry *entry, const git_oid *commit, VcGitDepth depth)
{
  return vc_git_depth_covers (entry->depth, depth)
         && (git_oid_equal (&entry->commit, commit) || is_history (entry) || depth == VC_GIT_NAMES)
         && vc_git_store_has (entry->contents, commit);
}

gboolean
vc_git_cache_use_commit (VcGitCache *cache, const git_oid *commit, VcGitDepth depth)
{
  return use_first (cache, has_commit, commit, depth) != NULL;
}

static gboolean
has_object (const Entry *entry, const git_oid *id, G_GNUC_UNUSED VcGitDepth depth)
{
  return vc_git_store_has (entry->contents, id);
}

gboolean
vc_git_cache_use_object (VcGitCache *cache, const git_oid *id)
{
  return use_first (cache, has_object, id, VC_GIT_LOOSE) != NULL;
}

static gboolean
is_unused_history (const Entry *entry, G_GNUC_UNUSED const git_oid *id,
                   G_GNUC_UNUSED VcGitDepth depth)
{
  return is_history (entry) && !entry->sound;
}

GArray *
vc_git_cache_tips (VcGitCache *cache)
{
  while (use_first (cache, is_unused_history, NULL, VC_GIT_HISTORY) != NULL)
    continue;
  GArray *tips = g_array_new (FALSE, FALSE, sizeof (git_oid));
  for (guint i = 0; i < cache->entries->len; i++)
    {
      const Entry *entry = cache->entries->pdata[i];
      if (is_history (entry) && vc_git_store_has (entry->contents, &entry->commit))
        g_array_append_val (tips, entry->commit);
    }
  return tips;
}

static gboolean
was_fetched_for (const Entry *entry, const git_oid *commit, VcGitDepth depth)
{
  return entry->depth == depth && git_oid_equal (&entry->commit, commit);
}

const char *
vc_git_cache_find_pack (VcGitCache *cache, const git_oid *commit, VcGitDepth depth, GHashTable *ids,
                        VcGitPack *pack)
{
  const Entry *entry = use_first (cache, was_fetched_for, commit, depth);
  if (entry == NULL)
    return NULL;
  GHashTableIter each;
  g_hash_table_iter_init (&each, ids);
  for (gpointer id; g_hash_table_iter_next (&each, &id, NULL);)
    if (!vc_git_store_has (entry->contents, id))
      return NULL;
  *pack = entry->pack;
  return cache->folder;
}

VcLock *
vc_git_cache_lock (VcGitCache *cache, GError **error)
{
  VcLock *lock = vc_cache_lock (cache->settings->cache, VC_CACHE_GIT, &cache->key,
                                cache->settings->progress, error);
  if (lock != NULL)
    read_list (cache);
  return lock;
}

gboolean
vc_git_cache_add (VcGitCache *cache, const VcGitPack *pack, const char *folder,
                  const git_oid *commit, VcGitDepth depth, GError **error)
{
  for (guint i = cache->entries->len; i-- > 0;)
    {
      Entry *same = cache->entries->pdata[i];
      if (strcmp (same->pack.name, pack->name) == 0 && !same->sound)
        {
          /* The files that it has open may be damaged, and are about to be replaced. */
          Entry old = *same;
          g_ptr_array_remove_index (cache->entries, i);
          if (!was_fetched_for (&old, commit, depth))
            add_entry (cache, pack, old.commit, old.depth);
        }
    }
  if (!vc_git_pack_move (pack, folder, cache->folder, error))
    return FALSE;
  g_autofree char *index = vc_git_pack_path (pack, cache->folder, VC_PACK_INDEX);
  g_autofree char *data = vc_git_pack_path (pack, cache->folder, VC_PACK_DATA);
  vc_cache_share (cache->settings->cache, cache->folder);
  vc_cache_share (cache->settings->cache, data);
  vc_cache_share (cache->settings->cache, index);
  vc_git_store_add (cache->store, index);
  add_entry (cache, pack, *commit, depth)->sound = TRUE;
  return write_list (cache, folder, error);
}
