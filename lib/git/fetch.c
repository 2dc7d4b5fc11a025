/* Where objects come from: a local origin, the cache, the mirrors, a server, in that order. */
#include "base/error.h"
#include "git/mirror-index.h"
#include "git/object.h"
#include "git/repo.h"

#include <string.h>

enum
{
  MOST_WANTED_BLOBS = 20000, /* a longer request is past what some servers take */
};

static const char *const no_refs[] = { NULL };
const char *const vc_git_cloned_refs[] = { "HEAD", "refs/heads/", "refs/tags/", NULL };

static GArray *
new_ids (void)
{
  return g_array_new (FALSE, FALSE, sizeof (VcCommitId));
}

static GArray *
as_text (const GArray *ids)
{
  GArray *texts = new_ids ();
  for (guint i = 0; i < ids->len; i++)
    g_array_append_vals (texts, vc_oid_text (&g_array_index (ids, git_oid, i)).text, 1);
  return texts;
}

static gboolean
take_pin (VcGitRepo *repo, const char *mirror, const VcGitMirrorEntry *entry, GError **error)
{
  g_autofree char *scratch = vc_cache_scratch (repo->settings->cache, error);
  g_autofree char *folder = vc_git_mirror_entry_folder (entry, mirror);
  if (scratch == NULL || !vc_git_pack_copy (&entry->pack, repo->fetcher, folder, scratch, error))
    return FALSE;
  /* A mirror is trusted no more than a server, so the pack gets an index of our own. */
  g_autofree char *path = vc_git_pack_path (&entry->pack, scratch, VC_PACK_DATA);
  git_oid commit = vc_oid_of (&entry->commit);
  VcGitPack pack;
  return vc_git_pack_adopt (path, repo->settings->jobs, &pack, error)
         && vc_git_cache_add (repo->cache, &pack, scratch, &commit,
                              vc_git_mirror_entry_depth (entry), error);
}

/* What goes wrong with a mirror is said, and the next place is tried. */
static gboolean
take_from_mirrors (VcGitRepo *repo, const VcCommitId *commit, VcGitDepth depth, GError **damage)
{
  for (char *const *name = repo->settings->mirrors; name != NULL && *name != NULL; name++)
    {
      const VcGitMirrorIndex *index = vc_git_mirror_index_of (repo->fetcher, *name);
      for (guint i = 0; i < index->list->len; i++)
        {
          const VcGitMirrorEntry *entry = index->list->pdata[i];
          g_autoptr (GError) fault = NULL;
          if (!vc_git_mirror_entry_holds (entry, commit, depth))
            continue;
          if (take_pin (repo, index->mirror, entry, &fault))
            return TRUE;
          vc_say (repo->settings->progress, VC_SAY_NOTICE, "%s", vc_error_text (fault));
          if (damage != NULL && *damage == NULL && fault->code == VC_ERROR_MISMATCH)
            *damage = g_steal_pointer (&fault);
        }
    }
  return FALSE;
}

/* The cache files the pack under @commit and @depth. */
static gboolean
take_from_server (VcGitRepo *repo, const VcGitRequest *request, const VcCommitId *commit,
                  VcGitDepth depth, GError **error)
{
  g_autofree char *scratch = vc_cache_scratch (repo->settings->cache, error);
  git_oid id = vc_oid_of (commit);
  VcGitPack pack;
  return scratch != NULL && vc_git_remote_fetch (repo->remote, request, scratch, &pack, error)
         && vc_git_cache_add (repo->cache, &pack, scratch, &id, depth, error);
}

/* Asks for as little more than @depth of @wants as the server allows. */
static gboolean
ask_for (VcGitRepo *repo, const VcGitOffer *offer, const GArray *wants, const VcCommitId *commit,
         VcGitDepth depth, gboolean all_files, GError **error)
{
  g_autoptr (GArray) tips = depth == VC_GIT_HISTORY ? vc_git_cache_tips (repo->cache) : NULL;
  g_autoptr (GArray) haves = tips != NULL && tips->len > 0 ? as_text (tips) : NULL;
  VcGitRequest request = { .wants = wants, .haves = haves };
  request.no_blobs = offer->filter && !all_files && !vc_git_depth_covers (depth, VC_GIT_COMMIT);
  if (offer->shallow && !vc_git_depth_covers (depth, VC_GIT_HISTORY))
    request.deepen = depth == VC_GIT_PARENT ? 2 : 1;

  if (request.deepen == 0)
    depth = request.no_blobs || haves != NULL ? VC_GIT_HISTORY : VC_GIT_CLONE;
  else if (request.deepen == 1 && !request.no_blobs)
    depth = VC_GIT_COMMIT;
  return take_from_server (repo, &request, commit, depth, error);
}

/* Asks for the refs that start with one of @prefixes, or with NULL for all. @commit may be NULL. */
static gboolean
ask_for_refs (VcGitRepo *repo, const char *const *prefixes, const VcCommitId *commit,
              VcGitDepth depth, GError **error)
{
  const VcGitOffer *offer = vc_git_remote_offer (repo->remote, prefixes, error);
  if (offer == NULL)
    return FALSE;
  g_autoptr (GArray) wants = new_ids ();
  g_autoptr (GPtrArray) names = vc_git_offer_names (offer, prefixes);
  for (guint i = 0; i < names->len; i++)
    g_array_append_val (
        wants, ((const VcGitRef *) g_hash_table_lookup (offer->refs, names->pdata[i]))->id);
  return wants->len == 0
         || ask_for (repo, offer, wants, commit != NULL ? commit : (const VcCommitId *) wants->data,
                     depth, FALSE, error);
}

gboolean
vc_git_fetch_all_history (VcGitRepo *repo, GError **error)
{
  g_autoptr (VcLock) turn = vc_git_cache_lock (repo->cache, error);
  return turn != NULL && ask_for_refs (repo, vc_git_cloned_refs, NULL, VC_GIT_HISTORY, error);
}

static gboolean
leads_to (G_GNUC_UNUSED gpointer name, gpointer ref, gpointer commit)
{
  return strcmp (((const VcGitRef *) ref)->commit.text, commit) == 0;
}

/* Asks for the names in @commit and in the base at once. Gives FALSE if that is of no use, or
 * fails, as it does if the server lacks the base. */
static gboolean
ask_with_base (VcGitRepo *repo, const VcGitOffer *offer, const VcCommitId *commit)
{
  VcCommitId base;
  if (!offer->version_2 || !offer->filter || !offer->shallow || !vc_git_find_base (repo, &base)
      || strcmp (base.text, commit->text) == 0)
    return FALSE;
  git_oid id = vc_oid_of (&base);
  if (vc_git_cache_use_commit (repo->cache, &id, VC_GIT_NAMES))
    return FALSE;
  g_autoptr (GArray) wants = g_array_append_vals (new_ids (), (VcCommitId[]){ *commit, base }, 2);
  return ask_for (repo, offer, wants, commit, VC_GIT_NAMES, FALSE, NULL);
}

/* Succeeds also if the server turns out not to have @commit. */
static gboolean
ask_server (VcGitRepo *repo, const VcCommitId *commit, VcGitDepth depth, gboolean all_files,
            GError **error)
{
  const VcGitOffer *offer = vc_git_remote_offer (repo->remote, no_refs, error);
  if (offer == NULL)
    return FALSE;
  if (depth == VC_GIT_NAMES && !all_files && ask_with_base (repo, offer, commit))
    return TRUE;
  const VcGitRef *ref = offer->version_2
                            ? NULL
                            : g_hash_table_find (offer->refs, leads_to, (gpointer) commit->text);
  g_autoptr (GArray) wants = g_array_append_vals (new_ids (), ref != NULL ? &ref->id : commit, 1);
  g_autoptr (GError) fault = NULL;
  if (ask_for (repo, offer, wants, commit, depth, all_files, &fault))
    return TRUE;
  /* Before version 2, a server need not give a commit that no ref names, and may just hang up. */
  if (fault->code != VC_ERROR_REFUSED
      && (fault->code != VC_ERROR_MISSING || offer->version_2 || ref != NULL))
    {
      g_propagate_error (error, g_steal_pointer (&fault));
      return FALSE;
    }
  /* In version 2, git says this only of what it does not have. */
  if (offer->version_2 && strstr (fault->message, "not our ref") != NULL)
    return TRUE;
  vc_say (repo->settings->progress, VC_SAY_STATUS,
          "%s does not give single commits, so all of it is fetched", repo->name);
  /* The other refs, such as one for each pull request, can be a hundred times as many. */
  git_oid id = vc_oid_of (commit);
  return ask_for_refs (repo, vc_git_cloned_refs, commit, VC_GIT_CLONE, error)
         && (vc_git_store_has (repo->store, &id)
             || ask_for_refs (repo, NULL, commit, VC_GIT_CLONE, error));
}

static gboolean
fail_unknown (const VcGitRepo *repo, const VcCommitId *commit, GError **error)
{
  vc_error_set (error, VC_ERROR_INVALID, "%s has no commit %s", repo->name, commit->text);
  vc_error_hint (error, repo->remote != NULL
                            ? "check the id, and that this repository and not a fork has it"
                            : "check the id, or bring that clone up to date with `git fetch`");
  return FALSE;
}

static gboolean
take_from_origin (VcGitRepo *repo, const VcCommitId *commit, VcGitDepth depth, GError **error)
{
  if (repo->remote == NULL)
    return vc_git_local (repo, error) != NULL && fail_unknown (repo, commit, error);
  if (vc_git_is_offline (repo))
    {
      g_autofree char *what = g_strconcat (depth >= VC_GIT_HISTORY ? "the history of " : "",
                                           "commit ", commit->text, NULL);
      return vc_git_fail_offline (repo, what, error);
    }
  git_oid id = vc_oid_of (commit);
  return ask_server (repo, commit, depth, FALSE, error)
         && (vc_git_store_has (repo->store, &id) || fail_unknown (repo, commit, error));
}

gboolean
vc_git_fetch (VcGitRepo *repo, const VcCommitId *commit, VcGitDepth depth, GError **error)
{
  /* Jobs that a mirror serves ask for names only where another fetch has brought them. */
  if (depth != VC_GIT_NAMES)
    vc_git_tell_watcher (repo, commit->text, depth);
  VC_GIT_LOCKED (repo);
  git_oid id = vc_oid_of (commit);
  if ((repo->path != NULL && vc_git_local (repo, NULL) != NULL
       && vc_git_store_has (repo->store, &id))
      || vc_git_cache_use_commit (repo->cache, &id, depth))
    return TRUE;

  g_autoptr (VcLock) turn = vc_git_cache_lock (repo->cache, error);
  g_autoptr (GError) damage = NULL;
  if (turn == NULL)
    return FALSE;
  if (vc_git_cache_use_commit (repo->cache, &id, depth)
      || take_from_mirrors (repo, commit, depth, &damage)
      || take_from_origin (repo, commit, depth, error))
    return TRUE;
  if (damage != NULL && error != NULL && (*error)->code == VC_ERROR_MISSING)
    (*error)->code = VC_ERROR_MISMATCH;
  return FALSE;
}

gboolean
vc_git_fetch_clone (VcGitRepo *repo, const GArray *wants, GError **error)
{
  VC_GIT_LOCKED (repo);
  const VcCommitId *first = (const VcCommitId *) wants->data;
  if (wants->len > 1 && repo->remote != NULL && !vc_git_is_offline (repo))
    {
      g_autoptr (VcLock) turn = vc_git_cache_lock (repo->cache, error);
      const VcGitOffer *offer
          = turn != NULL ? vc_git_remote_offer (repo->remote, no_refs, error) : NULL;
      return offer != NULL && ask_for (repo, offer, wants, first, VC_GIT_CLONE, TRUE, error);
    }
  for (guint i = 0; i < wants->len; i++)
    if (!vc_git_fetch (repo, first + i, VC_GIT_CLONE, error))
      return FALSE;
  return TRUE;
}

/* Removes from @ids those that are at hand. Gives TRUE if none is left. */
static gboolean
cross_off (VcGitRepo *repo, GArray *ids)
{
  for (guint i = ids->len; i-- > 0;)
    if (vc_git_store_has (repo->store, &g_array_index (ids, git_oid, i))
        || vc_git_cache_use_object (repo->cache, &g_array_index (ids, git_oid, i)))
      g_array_remove_index_fast (ids, i);
  return ids->len == 0;
}

static gboolean
ask_for_blobs (VcGitRepo *repo, const GArray *ids, const VcCommitId *commit, VcGitDepth depth,
               GError **error)
{
  const VcGitOffer *offer = vc_git_remote_offer (repo->remote, no_refs, error);
  if (offer == NULL)
    return FALSE;
  g_autoptr (GArray) wants = as_text (ids);
  g_autoptr (GError) fault = NULL;
  if (offer->filter && ids->len <= MOST_WANTED_BLOBS
      && take_from_server (repo, &(VcGitRequest){ .wants = wants },
                           (const VcCommitId *) wants->data, VC_GIT_LOOSE, &fault))
    return TRUE;
  if (fault == NULL || fault->code == VC_ERROR_REFUSED)
    return commit == NULL || ask_server (repo, commit, depth, TRUE, error);
  g_propagate_error (error, g_steal_pointer (&fault));
  return FALSE;
}

gboolean
vc_git_fetch_blobs (VcGitRepo *repo, GArray *ids, const VcCommitId *commit, VcGitDepth depth,
                    GError **error)
{
  VC_GIT_LOCKED (repo);
  gboolean online = repo->remote != NULL && !repo->settings->offline;
  if (cross_off (repo, ids) || (!online && repo->settings->mirrors == NULL))
    return TRUE;
  g_autoptr (VcLock) turn = vc_git_cache_lock (repo->cache, error);
  if (turn == NULL)
    return FALSE;
  if (commit != NULL && !cross_off (repo, ids))
    take_from_mirrors (repo, commit, depth, NULL);
  return cross_off (repo, ids) || !online || ask_for_blobs (repo, ids, commit, depth, error);
}
