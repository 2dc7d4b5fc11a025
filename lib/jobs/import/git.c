/* What git itself keeps: a submodule, and a fork's branch on top of a tag. */
#include "jobs/import/readers.h"

#include "base/error.h"
#include "base/path.h"
#include "base/project.h"
#include "git/history.h"
#include "git/submodule.h"
#include "git/tree.h"
#include "net/forge.h"

#include <string.h>

/* The work tree whose .gitmodules lists @path, or NULL. */
static char *
find_superproject (const char *path)
{
  g_autofree char *parent = g_path_get_dirname (path);
  g_autofree char *work_tree = NULL;
  g_autofree char *git_folder = vc_git_folder_of (parent, &work_tree);
  const char *inside = git_folder != NULL ? vc_path_below (path, work_tree) : NULL;
  if (inside == NULL)
    return NULL;
  g_autofree char *file = g_build_filename (work_tree, ".gitmodules", NULL);
  g_autofree char *text = vc_import_read_text (file, NULL);
  g_autoptr (GHashTable) sections = vc_gitmodules_parse (text != NULL ? text : "");
  return g_hash_table_contains (sections, inside) ? g_steal_pointer (&work_tree) : NULL;
}

gboolean
vc_submodule_knows (const char *path)
{
  g_autofree char *superproject = find_superproject (path);
  return superproject != NULL;
}

/* Pins @commit of @repo in @source, with its submodules if it has any. */
static gboolean
pin_commit (VcNode *source, VcGitRepo *repo, const VcCommitId *commit, GError **error)
{
  g_autoptr (VcTree) tree = vc_git_tree_new_sparse (repo, commit, NULL, error);
  g_autoptr (VcFile) modules = NULL;
  if (tree == NULL || !vc_tree_read (tree, ".gitmodules", &modules, error))
    return FALSE;
  vc_draft_set (source, "commit", commit->text);
  if (modules != NULL && g_bytes_get_size (modules->data) > 0)
    vc_node_set (source, "submodules", vc_node_new_plain ("true"));
  return TRUE;
}

static void
note_checkout (VcDraft *draft, const char *path, const VcSubmodule *submodule)
{
  if (!vc_import_has (path, ".git"))
    return;
  VcCommitId head;
  g_autoptr (VcGitRepo) checkout = vc_git_open (draft->context->fetcher, path, NULL);
  if (checkout != NULL && vc_git_resolve (checkout, "HEAD", &head, NULL)
      && strcmp (head.text, submodule->commit.text) != 0)
    vc_draft_leave_out (draft, path, 0,
                        "its checkout is at %.12s, which the project has not committed", head.text);
}

gboolean
vc_submodule_read (VcDraft *draft, const char *path, GError **error)
{
  g_autofree char *superproject = find_superproject (path);
  g_autoptr (VcGitRepo) repo = vc_git_open (draft->context->fetcher, superproject, error);
  VcCommitId head;
  if (repo == NULL || !vc_git_resolve (repo, "HEAD", &head, error))
    return FALSE;
  char *inside = (char *) vc_path_below (path, superproject);
  const VcSubmoduleChoice choice = { .paths = (char *[]){ inside, NULL }, .top_only = TRUE };
  g_autofree char *origin = vc_git_origin_url (repo);
  g_autoptr (GPtrArray) found
      = vc_git_submodules (repo, origin, &head, &choice, VC_GIT_NAMES, error);
  if (found == NULL)
    return FALSE;
  if (found->len != 1)
    return vc_fail (error, VC_ERROR_INVALID,
                    "the project's last commit pins no submodule at %s that git would check out",
                    inside);

  const VcSubmodule *submodule = found->pdata[0];
  VcNode *source = vc_draft_add_source (draft, vc_path_name (path), NULL);
  vc_draft_set_location (draft, source, "git", submodule->location);
  if (!pin_commit (source, submodule->repo, &submodule->commit, error))
    return FALSE;
  const char *into = vc_path_below (path, draft->folder);
  vc_draft_set (source, "into", into != NULL && *into != '\0' ? into : inside);
  note_checkout (draft, path, submodule);
  return TRUE;
}

/* The commits that lead from @base to @tip. Each is a change to the one before it, so together they
 * give the files of @tip. */
static GPtrArray *
own_commits (VcGitRepo *repo, const VcImportOptions *options, const VcCommitId *base,
             const VcCommitId *tip, GError **error)
{
  gboolean on_top;
  if (!vc_git_is_ancestor (repo, base, tip, &on_top, error))
    return NULL;
  if (!on_top)
    return vc_fail_null (error, VC_ERROR_INVALID, "%s is not on top of %s", options->ref,
                         options->base);
  g_autoptr (GPtrArray) commits
      = vc_git_search (repo, base, tip, VC_WALK_FIRST_PARENTS, NULL, NULL, error);
  if (commits == NULL || commits->len == 0)
    return g_steal_pointer (&commits);
  const VcCommit *first = commits->pdata[0];
  on_top = FALSE;
  if (first->parent_count > 0 && !vc_git_is_ancestor (repo, base, first->parents, &on_top, error))
    return NULL;
  if (on_top)
    return g_steal_pointer (&commits);
  vc_error_set (error, VC_ERROR_INVALID, "%s has merged %s in, and does not start from it",
                options->ref, options->base);
  vc_error_hint (error, "give the tag that it starts from, or rebase it with git first");
  return NULL;
}

static char *
repository_name (const char *location)
{
  g_autoptr (GRegex) rest = g_regex_new ("/*(\\.git)?/*$", G_REGEX_RAW, 0, NULL);
  g_autofree char *stem = g_regex_replace_literal (rest, location, -1, 0, "", 0, NULL);
  const char *name = vc_path_name (stem);
  return g_strdup (strchr (name, ':') != NULL ? strrchr (name, ':') + 1 : name);
}

gboolean
vc_fork_read (VcDraft *draft, const VcImportOptions *options, GError **error)
{
  if (options->ref == NULL || options->base == NULL)
    return vc_fail (error, VC_ERROR_INVALID, "a fork needs both --ref and --base");
  g_autofree char *fork = vc_recipe_locate (options->path, NULL);
  g_autofree char *origin
      = vc_recipe_locate (options->origin != NULL ? options->origin : options->path, NULL);
  g_autoptr (VcGitRepo) repo = vc_git_open (draft->context->fetcher, fork, error);
  VcCommitId base, tip;
  if (repo == NULL || !vc_git_resolve (repo, options->base, &base, error)
      || !vc_git_resolve (repo, options->ref, &tip, error))
    return FALSE;
  g_autoptr (GPtrArray) commits = own_commits (repo, options, &base, &tip, error);
  if (commits == NULL)
    return FALSE;

  gboolean is_name
      = !g_str_has_prefix (base.text, options->base) && strpbrk (options->base, "~^") == NULL;
  g_autofree char *name = repository_name (origin);
  VcNode *source
      = vc_draft_add_source (draft, name, is_name ? vc_forge_version (options->base) : NULL);
  vc_draft_set_location (draft, source, "git", origin);
  vc_draft_set_versioned (source, "ref", is_name ? options->base : NULL);
  if (!pin_commit (source, repo, &base, error))
    return FALSE;
  for (guint i = 0; i < commits->len; i++)
    {
      const VcCommit *commit = commits->pdata[i];
      VcNode *step
          = vc_draft_add_step (source, vc_node_new_map ("backport", commit->id.text, NULL));
      vc_draft_set_location (draft, step, "from", fork);
      vc_draft_set (step, "why", *commit->subject != '\0' ? commit->subject : NULL);
    }
  return TRUE;
}
