#include "git/commit.h"

#include "base/error.h"
#include "base/file.h"
#include "base/path.h"
#include "git/libgit2.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC (git_config, git_config_free)

struct VcCommitter
{
  git_repository *repository;
  char *top; /* of the work tree */
  git_signature *author, *committer;
};

void
vc_committer_free (VcCommitter *committer)
{
  git_signature_free (committer->author);
  git_signature_free (committer->committer);
  git_repository_free (committer->repository);
  g_free (committer->top);
  g_free (committer);
}

/* libgit2 is set to read only a repository's own settings, but a commit follows the user's too. */
static void
add_user_settings (git_config *config, const git_repository *repository)
{
  const char *global = g_getenv ("GIT_CONFIG_GLOBAL"), *system = g_getenv ("GIT_CONFIG_SYSTEM");
  g_autofree char *own = g_build_filename (g_get_home_dir (), ".gitconfig", NULL);
  g_autofree char *xdg = g_build_filename (g_get_user_config_dir (), "git", "config", NULL);
  git_config_add_file_ondisk (config, global != NULL ? global : own, GIT_CONFIG_LEVEL_GLOBAL,
                              repository, TRUE);
  if (global == NULL)
    git_config_add_file_ondisk (config, xdg, GIT_CONFIG_LEVEL_XDG, repository, TRUE);
  if (g_getenv ("GIT_CONFIG_NOSYSTEM") == NULL)
    git_config_add_file_ondisk (config, system != NULL ? system : "/etc/gitconfig",
                                GIT_CONFIG_LEVEL_SYSTEM, repository, TRUE);
}

/* The value of the environment's @variable, or else of the setting @key; or NULL. */
static char *
setting (git_config *config, const char *variable, const char *key)
{
  g_auto (git_buf) value = GIT_BUF_INIT;
  if (g_getenv (variable) != NULL)
    return g_strdup (g_getenv (variable));
  return git_config_get_string_buf (&value, config, key) == 0 ? g_strdup (value.ptr) : NULL;
}

static git_signature *
sign (git_config *config, const char *name_variable, const char *email_variable)
{
  g_autofree char *name = setting (config, name_variable, "user.name");
  g_autofree char *email = setting (config, email_variable, "user.email");
  git_signature *signature = NULL;
  if (name != NULL && email != NULL)
    git_signature_now (&signature, name, email);
  return signature;
}

VcCommitter *
vc_committer_new (const char *folder, GError **error)
{
  vc_libgit2_init ();
  /* A CI job often runs as another user than the checkout's. That is a danger to git, which runs
   * the commands that the settings name; none is run here. */
  git_libgit2_opts (GIT_OPT_SET_OWNER_VALIDATION, 0);
  g_autoptr (VcCommitter) committer = g_new0 (VcCommitter, 1);
  if (git_repository_open_ext (&committer->repository, folder, 0, NULL) != 0
      || git_repository_workdir (committer->repository) == NULL
      || git_repository_head_unborn (committer->repository) != 0)
    return vc_fail_null (error, VC_ERROR_INVALID,
                         "--commit needs a git checkout with a commit, and %s is in none", folder);
  committer->top = vc_real_path (git_repository_workdir (committer->repository));
  if (git_repository_state (committer->repository) != GIT_REPOSITORY_STATE_NONE)
    return vc_fail_null (error, VC_ERROR_INVALID,
                         "%s is in the middle of a merge, a rebase or the like", committer->top);

  g_autoptr (git_config) config = NULL;
  g_autoptr (git_index) index = NULL;
  if (git_repository_config (&config, committer->repository) != 0
      || git_repository_index (&index, committer->repository) != 0)
    {
      vc_libgit2_fail (error, "cannot commit in %s", committer->top);
      return NULL;
    }
  add_user_settings (config, committer->repository);
  committer->author = sign (config, "GIT_AUTHOR_NAME", "GIT_AUTHOR_EMAIL");
  committer->committer = sign (config, "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL");
  if (committer->author != NULL && committer->committer != NULL)
    return g_steal_pointer (&committer);
  vc_error_set (error, VC_ERROR_INVALID, "git's settings name no author for the commits");
  vc_error_hint (error, "run `git config user.name NAME` and `git config user.email ADDRESS`");
  return NULL;
}

/* @path in the work tree, or NULL if it lies outside or in git's own folder. */
static const char *
in_work_tree (const VcCommitter *committer, const char *path)
{
  const char *below = vc_path_below (path, committer->top);
  return below != NULL && !vc_path_has_git (below) ? below : NULL;
}

gboolean
vc_committer_check_clean (VcCommitter *committer, const GPtrArray *paths, GError **error)
{
  for (guint i = 0; i < paths->len; i++)
    {
      const char *path = in_work_tree (committer, paths->pdata[i]);
      unsigned status = GIT_STATUS_CURRENT;
      int result = path != NULL ? git_status_file (&status, committer->repository, path) : 0;
      if (result != 0 && result != GIT_ENOTFOUND)
        return vc_libgit2_fail (error, "cannot look at %s", path);
      /* A file of a submodule is there, but this repository does not know it. */
      if (result == GIT_ENOTFOUND && g_file_test (paths->pdata[i], G_FILE_TEST_EXISTS))
        return vc_fail (error, VC_ERROR_REFUSED, "%s belongs to another repository", path);
      if (status == GIT_STATUS_CURRENT)
        continue;
      vc_error_set (error, VC_ERROR_REFUSED, "%s has changes that are not committed", path);
      vc_error_hint (error, "commit or stash them, or leave --commit out");
      return FALSE;
    }
  return TRUE;
}

/* Puts each of @paths into @index, and notes it in @updates (git_tree_updates). */
static gboolean
stage (const VcCommitter *committer, git_index *index, const GPtrArray *paths, GArray *updates)
{
  for (guint i = 0; i < paths->len; i++)
    {
      const char *path = in_work_tree (committer, paths->pdata[i]);
      gboolean is_there = g_file_test (paths->pdata[i], G_FILE_TEST_EXISTS);
      if (path == NULL || (!is_there && git_index_get_bypath (index, path, 0) == NULL))
        continue;
      if ((is_there ? git_index_add_bypath (index, path) : git_index_remove_bypath (index, path))
          != 0)
        return FALSE;
      git_tree_update update = { .action = GIT_TREE_UPDATE_REMOVE, .path = path };
      const git_index_entry *entry = git_index_get_bypath (index, path, 0);
      if (entry != NULL)
        update = (git_tree_update){ GIT_TREE_UPDATE_UPSERT, entry->id, (git_filemode_t) entry->mode,
                                    path };
      g_array_append_val (updates, update);
    }
  return TRUE;
}

gboolean
vc_committer_commit (VcCommitter *committer, const GPtrArray *paths, const char *message,
                     VcCommitId *id, GError **error)
{
  git_repository *repository = committer->repository;
  g_autoptr (git_index) index = NULL;
  g_autoptr (git_object) parent = NULL, old_tree = NULL, tree = NULL;
  g_autoptr (GArray) updates = g_array_new (FALSE, FALSE, sizeof (git_tree_update));
  git_oid tree_id, commit_id;
  if (git_repository_index (&index, repository) != 0 || git_index_read (index, FALSE) != 0
      || git_revparse_single (&parent, repository, "HEAD^{commit}") != 0
      || git_object_peel (&old_tree, parent, GIT_OBJECT_TREE) != 0
      || !stage (committer, index, paths, updates)
      || git_tree_create_updated (&tree_id, repository, (git_tree *) old_tree, updates->len,
                                  (const git_tree_update *) (gpointer) updates->data)
             != 0
      || git_object_lookup (&tree, repository, &tree_id, GIT_OBJECT_TREE) != 0
      || git_index_write (index) != 0
      || git_commit_create_v (&commit_id, repository, "HEAD", committer->author,
                              committer->committer, NULL, message, (git_tree *) tree, 1, parent)
             != 0)
    return vc_libgit2_fail (error, "the files have changed, but they cannot be committed");
  git_oid_tostr (id->text, sizeof id->text, &commit_id);
  return TRUE;
}
