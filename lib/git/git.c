#include "git/repo.h"

#include "base/error.h"
#include "base/url.h"
#include "git/settings.h"

#include <stdlib.h>
#include <string.h>

#define BIT(depth) (1U << (depth))

static const struct
{
  const char *name;
  guint covers; /* besides itself */
} depths[] = {
  [VC_GIT_COMMIT] = { "commit", BIT (VC_GIT_NAMES) },
  [VC_GIT_NAMES] = { "names", 0 },
  [VC_GIT_PARENT] = { "parent", BIT (VC_GIT_NAMES) },
  [VC_GIT_HISTORY] = { "history", BIT (VC_GIT_NAMES) | BIT (VC_GIT_PARENT) },
  [VC_GIT_CLONE] = { "clone", BIT (VC_GIT_CLONE) - 1 },
  [VC_GIT_LOOSE] = { "loose", 0 },
};

gboolean
vc_git_depth_covers (VcGitDepth held, VcGitDepth wanted)
{
  return held == wanted || (depths[held].covers & BIT (wanted)) != 0;
}

const char *
vc_git_depth_name (VcGitDepth depth)
{
  return depths[depth].name;
}

gboolean
vc_git_depth_parse (const char *name, VcGitDepth *depth)
{
  for (*depth = 0; *depth < G_N_ELEMENTS (depths); ++*depth)
    if (g_strcmp0 (name, depths[*depth].name) == 0)
      return TRUE;
  return FALSE;
}

VcDigest
vc_git_key (const VcGitRepo *repo, const char *what)
{
  g_autofree char *path = vc_url_local_path (repo->location);
  g_autofree char *place
      = path != NULL ? g_canonicalize_filename (path, NULL) : g_strdup (repo->name);
  g_autoptr (VcHasher) hasher = vc_hasher_new ();
  vc_hasher_add_text (hasher, place);
  vc_hasher_add_text (hasher, what);
  return vc_hasher_finish (hasher);
}

/* Where @location is read: --rewrite comes first, and then git's own `insteadOf`. */
static char *
find_origin (VcFetcher *fetcher, const char *location)
{
  g_autofree char *origin = vc_fetcher_rewrite (fetcher, location);
  g_autofree char *path = vc_url_local_path (origin);
  return path != NULL ? g_steal_pointer (&origin) : vc_git_settings_rewrite (fetcher, origin);
}

static VcGitRepo *
new_repo (VcFetcher *fetcher, const char *location)
{
  g_autofree char *origin = find_origin (fetcher, location);
  VcGitRepo *repo = g_atomic_rc_box_new0 (VcGitRepo);
  repo->fetcher = fetcher;
  repo->settings = vc_fetcher_settings (fetcher);
  repo->location = g_strdup (location);
  repo->name = vc_url_redact (location);
  repo->path = vc_url_local_path (origin);
  repo->store = vc_git_store_new ();
  repo->memory = vc_git_memory_new ();
  repo->remote = repo->path == NULL ? vc_git_remote_new (fetcher, origin) : NULL;
  VcDigest key = vc_git_key (repo, "packs");
  repo->cache = vc_git_cache_new (repo->settings, &key, repo->store);
  repo->resolved = g_hash_table_new_full (g_str_hash, g_str_equal, g_free, g_free);

  pthread_mutexattr_t recursive;
  pthread_mutexattr_init (&recursive);
  pthread_mutexattr_settype (&recursive, PTHREAD_MUTEX_RECURSIVE);
  pthread_mutex_init (&repo->mutex, &recursive);
  pthread_mutexattr_destroy (&recursive);
  return repo;
}

VcGitRepo *
vc_git_open (VcFetcher *fetcher, const char *location, GError **error)
{
  for (const char *c = location; *c != '\0'; c++)
    if (g_ascii_iscntrl (*c))
      return vc_fail_null (error, VC_ERROR_INVALID,
                           "the location of a git repository has a control character in it");
  g_autofree char *key = g_strconcat ("git ", location, NULL);
  return vc_git_ref (
      vc_fetcher_share (fetcher, key, new_repo (fetcher, location), (GDestroyNotify) vc_git_unref));
}

VcGitRepo *
vc_git_ref (VcGitRepo *repo)
{
  return g_atomic_rc_box_acquire (repo);
}

static void
clear_repo (gpointer data)
{
  VcGitRepo *repo = data;
  g_hash_table_unref (repo->resolved);
  vc_git_cache_free (repo->cache);
  g_clear_pointer (&repo->remote, vc_git_remote_free);
  g_clear_pointer (&repo->local, git_repository_free);
  pthread_mutex_destroy (&repo->mutex);
  vc_git_memory_free (repo->memory);
  vc_git_store_free (repo->store);
  g_free (repo->base);
  g_free (repo->path);
  g_free (repo->name);
  g_free (repo->location);
}

void
vc_git_unref (VcGitRepo *repo)
{
  g_atomic_rc_box_release_full (repo, clear_repo);
}

const char *
vc_git_name (const VcGitRepo *repo)
{
  return repo->name;
}

gboolean
vc_git_is_local (const VcGitRepo *repo)
{
  return repo->path != NULL;
}

VcGitRepo *
vc_git_lock (VcGitRepo *repo)
{
  pthread_mutex_lock (&repo->mutex);
  return repo;
}

void
vc_git_unlock (VcGitRepo **repo)
{
  pthread_mutex_unlock (&(*repo)->mutex);
}

git_repository *
vc_git_local (VcGitRepo *repo, GError **error)
{
  if (repo->local != NULL)
    return repo->local;
  vc_libgit2_init ();
  g_autofree char *bare = g_strconcat (repo->path, ".git", NULL);
  const char *path = g_file_test (repo->path, G_FILE_TEST_EXISTS) ? repo->path : bare;
  /* Opened as a bare one, it is not turned down for settings that only concern a work tree. */
  g_autofree char *real = realpath (path, NULL);
  g_autofree char *above = real != NULL ? g_path_get_dirname (real) : NULL;
  g_auto (git_buf) folder = { 0 };
  int status = real != NULL ? git_repository_discover (&folder, real, 0, above) : GIT_ENOTFOUND;
  if (status == GIT_ENOTFOUND)
    return vc_fail_null (error, VC_ERROR_MISSING, "there is no git repository at %s", repo->path);
  g_autofree char *tables = g_build_filename (status == 0 ? folder.ptr : "", "reftable", NULL);
  if (status == 0 && g_file_test (tables, G_FILE_TEST_IS_DIR))
    {
      vc_error_set (error, VC_ERROR_MISSING, "%s keeps its refs as a reftable, which is not read",
                    repo->path);
      vc_error_hint (error, "give its URL, or run `git refs migrate --ref-format=files` in it");
      return NULL;
    }
  if (status != 0 || git_repository_open_bare (&repo->local, folder.ptr) != 0)
    {
      vc_libgit2_fail (error, "cannot open the git repository %s", repo->path);
      return NULL;
    }
  g_autofree char *objects
      = g_build_filename (git_repository_commondir (repo->local), "objects", NULL);
  vc_git_store_add (repo->store, objects);
  return repo->local;
}

gboolean
vc_git_is_offline (const VcGitRepo *repo)
{
  return repo->settings->offline || repo->hushed;
}

gboolean
vc_git_fail_offline (const VcGitRepo *repo, const char *what, GError **error)
{
  g_autofree char *places = vc_fetcher_describe_stores (repo->fetcher);
  vc_error_set (error, VC_ERROR_MISSING, "%s: %s is missing, and this run is offline\n  %s",
                repo->name, what, places);
  vc_error_hint (error, "run once without --offline, give a --mirror that holds it, or name a "
                        "local clone with --upstream NAME=CLONE or --rewrite URL=CLONE");
  return FALSE;
}

void
vc_git_tell_watcher (const VcGitRepo *repo, const char *revision, VcGitDepth depth)
{
  VcFetchWatcher *watcher = repo->settings->watcher;
  if (watcher != NULL)
    watcher->commit (watcher, repo->location, revision, depth);
}
