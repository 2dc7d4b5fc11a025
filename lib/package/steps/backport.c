#include "package/steps/backport.h"

#include "base/error.h"
#include "base/path.h"
#include "git/tree.h"
#include "package/steps/kinds.h"

#include <string.h>

enum
{
  LISTED_CONFLICTS = 10,
};

static const char *
upstream_given (const VcStepScope *scope)
{
  GHashTable *given = scope->context->upstreams;
  return given != NULL && scope->name != NULL ? g_hash_table_lookup (given, scope->name) : NULL;
}

VcGitRepo *
vc_upstream_open (const VcStepScope *scope, GError **error)
{
  const char *location = upstream_given (scope);
  if (location != NULL || scope->upstream_git != NULL)
    return vc_git_open (scope->context->fetcher, location ? location : scope->upstream_git, error);
  vc_error_set (error, VC_ERROR_INVALID, "the upstream repository of %s is not known", scope->name);
  vc_error_hint (error, "give --upstream %s=REPO, or add `upstream: {git: URL}` to the recipe",
                 scope->name);
  return NULL;
}

static gboolean
find_commit (VcGitRepo *repo, const char *revision, VcCommitId *commit, GError **error)
{
  return vc_git_resolve (repo, revision, commit, error)
         && vc_git_fetch (repo, commit, VC_GIT_PARENT, error);
}

/* A clone given with --upstream may have the fork's commit too, which spares the network. */
static VcGitRepo *
open_holder (const VcStepScope *scope, const VcStep *step, VcCommitId *commit, GError **error)
{
  if (step->from != NULL && upstream_given (scope) != NULL)
    {
      g_autoptr (VcGitRepo) given = vc_upstream_open (scope, NULL);
      if (given != NULL && find_commit (given, step->subject, commit, NULL))
        return g_steal_pointer (&given);
    }
  g_autoptr (VcGitRepo) repo = step->from != NULL
                                   ? vc_git_open (scope->context->fetcher, step->from, error)
                                   : vc_upstream_open (scope, error);
  return repo != NULL && find_commit (repo, step->subject, commit, error) ? g_steal_pointer (&repo)
                                                                          : NULL;
}

static gboolean
is_matched (const char *path, const char *pattern)
{
  return vc_path_below (path, pattern) != NULL || vc_glob_match (pattern, path);
}

/* A misspelt path would leave a part of the commit out without a word. */
static gboolean
check_paths (const VcBackport *backport, GError **error)
{
  for (char **pattern = backport->paths; pattern != NULL && *pattern != NULL; pattern++)
    {
      gboolean matched = backport->submodule != NULL && is_matched (backport->submodule, *pattern);
      for (guint i = 0; !matched && i < backport->changes->len; i++)
        matched = is_matched (((const VcChange *) backport->changes->pdata[i])->path, *pattern);
      if (!matched)
        {
          vc_error_set (error, VC_ERROR_CONFLICT,
                        "commit %.12s changes no file that matches \"%s\"",
                        backport->commit->id.text, *pattern);
          vc_error_hint (error, "`paths` start at the root of the upstream repository");
          return FALSE;
        }
    }
  return TRUE;
}

static gboolean
clean_paths (GStrv paths, GError **error)
{
  for (; paths != NULL && *paths != NULL; paths++)
    {
      char *clean = vc_path_clean (*paths, error);
      if (clean == NULL)
        return FALSE;
      g_free (*paths);
      *paths = clean;
    }
  return TRUE;
}

VcBackport *
vc_backport_open (const VcStepScope *scope, const VcStep *step, GError **error)
{
  g_autoptr (VcBackport) backport = g_new0 (VcBackport, 1);
  VcCommitId id;
  backport->paths = vc_node_texts (vc_node_get (step->node, "paths"));
  if (!clean_paths (backport->paths, error)
      || (backport->repo = open_holder (scope, step, &id, error)) == NULL
      || (backport->commit = vc_git_commit (backport->repo, &id, error)) == NULL
      || (backport->base = vc_git_parent_tree_new (backport->repo, &id, error)) == NULL)
    return NULL;
  backport->changes
      = vc_git_changes (backport->repo, &id, backport->paths, &backport->submodule, error);
  return backport->changes != NULL && check_paths (backport, error) ? g_steal_pointer (&backport)
                                                                    : NULL;
}

void
vc_backport_free (VcBackport *backport)
{
  g_clear_pointer (&backport->repo, vc_git_unref);
  g_clear_pointer (&backport->commit, vc_commit_free);
  g_clear_pointer (&backport->base, vc_tree_unref);
  g_clear_pointer (&backport->changes, g_ptr_array_unref);
  g_strfreev (backport->paths);
  g_free (backport->submodule);
  g_free (backport);
}

static void
describe_conflicts (const VcBackport *backport, const GPtrArray *conflicts, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < MIN (conflicts->len, LISTED_CONFLICTS); i++)
    {
      const VcConflict *conflict = conflicts->pdata[i];
      g_string_append_printf (text, "\n  %s", conflict->path);
      if (conflict->line > 0)
        g_string_append_printf (text, ":%u", conflict->line);
      g_string_append_printf (text, " %s", conflict->reason);
    }
  if (conflicts->len > LISTED_CONFLICTS)
    g_string_append_printf (text, "\n  and %u more files", conflicts->len - LISTED_CONFLICTS);
  vc_error_set (error, VC_ERROR_CONFLICT, "commit %.12s (%s) conflicts:%s",
                backport->commit->id.text, backport->commit->subject, text->str);
}

static void
hint_at (const GPtrArray *needs, GError **error)
{
  if (needs == NULL || needs->len == 0)
    {
      vc_error_hint (error, "`vendorctl check` shows the conflict, and `paths:` leaves files out");
      return;
    }
  g_autoptr (GString) steps = g_string_new (NULL);
  for (guint i = 0; i < needs->len; i++)
    {
      const VcCommit *commit = needs->pdata[i];
      g_string_append_printf (steps, "\n  - backport: %s  # %s", commit->id.text, commit->subject);
    }
  vc_error_hint (error, "it needs %s before it:%s", needs->len > 1 ? "these steps" : "this step",
                 steps->str);
}

/* History may show that the pin has the commit, under later changes; or else what it lacks. Where
 * there is none to be had, the conflict stands without that help. */
static gboolean
ask_history (const VcStepScope *scope, const VcBackport *backport, const VcMerge *merge,
             VcTree *tree, GError **error)
{
  g_autoptr (GError) fault = NULL;
  g_autoptr (VcGitRepo) upstream = scope->upstream_ref ? vc_upstream_open (scope, NULL) : NULL;
  g_autoptr (GPtrArray) needs = NULL;
  VcCommitId pin;
  gboolean there;
  if (upstream != NULL && vc_git_resolve (upstream, scope->upstream_ref, &pin, &fault)
      && vc_upstream_has (upstream, &backport->commit->id, backport->changes, NULL, &pin, &there,
                          &fault))
    {
      if (there)
        return TRUE;
      needs = vc_backport_needs (backport, &pin, tree, &fault);
    }
  describe_conflicts (backport, merge->conflicts, error);
  hint_at (needs, error);
  if (fault != NULL)
    vc_error_hint (error, "upstream's history could not be searched: %s", vc_error_summary (fault));
  return FALSE;
}

static gboolean
is_in_pin (const VcStepScope *scope, const VcBackport *backport)
{
  g_autoptr (VcGitRepo) upstream = scope->upstream_ref ? vc_upstream_open (scope, NULL) : NULL;
  return upstream != NULL
         && vc_backport_is_in (backport, upstream, scope->upstream_ref, scope->context->progress);
}

static gboolean
run (const VcStepScope *scope, const VcStep *step, VcOverlay *overlay, VcFit *fit, GError **error)
{
  static const VcFit fits[] = { [VC_MERGE_ALREADY] = VC_FIT_ALREADY,
                                [VC_MERGE_CLEAN] = VC_FIT_CLEAN,
                                [VC_MERGE_MOVED] = VC_FIT_MOVED,
                                [VC_MERGE_MERGED] = VC_FIT_MERGED };
  g_autoptr (VcBackport) backport = vc_backport_open (scope, step, error);
  if (backport == NULL)
    return FALSE;
  if (backport->submodule != NULL)
    {
      vc_error_set (error, VC_ERROR_CONFLICT,
                    "commit %.12s changes the submodule %s, which a backport cannot do",
                    backport->commit->id.text, backport->submodule);
      vc_error_hint (error, "name its other files under `paths:`");
      return FALSE;
    }
  if (backport->changes->len == 0)
    return vc_fail (error, VC_ERROR_CONFLICT, "commit %.12s changes no file",
                    backport->commit->id.text);

  g_autoptr (VcOverlay) attempt = vc_overlay_new (vc_overlay_tree (overlay));
  g_autoptr (VcMerge) merge
      = vc_merge (backport->base, backport->changes, attempt, scope->name, step->name, error);
  if (merge == NULL)
    return FALSE;
  if (merge->outcome == VC_MERGE_CONFLICT)
    return ask_history (scope, backport, merge, vc_overlay_tree (overlay), error);
  if (merge->outcome != VC_MERGE_ALREADY && is_in_pin (scope, backport))
    return TRUE;
  *fit = fits[merge->outcome];
  vc_overlay_fold (attempt, overlay);
  return TRUE;
}

static gboolean
list_paths (const VcStepScope *scope, const VcStep *step, GPtrArray *paths, GError **error)
{
  g_autoptr (VcBackport) backport = vc_backport_open (scope, step, error);
  for (guint i = 0; backport != NULL && i < backport->changes->len; i++)
    g_ptr_array_add (paths, g_strdup (((const VcChange *) backport->changes->pdata[i])->path));
  return backport != NULL;
}

const VcStepClass vc_backport_step = { run, list_paths };
