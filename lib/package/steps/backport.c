/* The `backport` step: merges a commit, with its parent as the base. */
#include "package/steps/backport.h"

#include "base/error.h"
#include "base/path.h"
#include "git/tree.h"
#include "package/steps/kinds.h"
#include "pin/subfolder.h"
#include "tree/rename.h"

#include <string.h>

enum
{
  LISTED_CONFLICTS = 10,
};

static gboolean
find_commit (VcGitRepo *repo, const char *revision, VcCommitId *commit, GError **error)
{
  return vc_git_resolve (repo, revision, commit, error)
         && vc_git_fetch (repo, commit, VC_GIT_PARENT, error);
}

/* The repository that has @revision. A clone given with --upstream may have a fork's commit too,
 * which spares the network. */
static VcGitRepo *
open_holder (VcPin *pin, const char *revision, const char *fork, VcCommitId *commit, GError **error)
{
  if (fork == NULL || pin->has_clone)
    {
      GError **failure = fork == NULL ? error : NULL;
      VcGitRepo *upstream = vc_pin_repo (pin, failure);
      if (upstream != NULL && find_commit (upstream, revision, commit, failure))
        return vc_git_ref (upstream);
      if (fork == NULL)
        return NULL;
    }
  g_autoptr (VcGitRepo) repo = vc_git_open (pin->context->fetcher, fork, error);
  return repo != NULL && find_commit (repo, revision, commit, error) ? g_steal_pointer (&repo)
                                                                     : NULL;
}

VcBackport *
vc_backport_open (VcPin *pin, const char *revision, const char *fork, gboolean whole_repository,
                  char *const *paths, GError **error)
{
  g_autoptr (VcBackport) backport = g_new0 (VcBackport, 1);
  VcHistory *history = &backport->history;
  VcCommitId id;
  *history = (VcHistory){ open_holder (pin, revision, fork, &id, error), "" };
  if (history->repo == NULL
      || (backport->commit = vc_git_commit (history->repo, &id, error)) == NULL)
    return NULL;
  g_autoptr (VcTree) parent = vc_history_parent_tree (history, &id, error);
  if (parent == NULL)
    return NULL;
  if (!whole_repository)
    history->folder = vc_pin_folder (pin, parent);
  backport->base = vc_narrow_tree_new (parent, history->folder, NULL, NULL);
  backport->changes = vc_history_changes (history, &id, paths, &backport->submodule, error);
  return backport->changes != NULL ? g_steal_pointer (&backport) : NULL;
}

void
vc_backport_free (VcBackport *backport)
{
  g_clear_pointer (&backport->history.repo, vc_git_unref);
  g_clear_pointer (&backport->commit, vc_commit_free);
  g_clear_pointer (&backport->base, vc_tree_unref);
  g_clear_pointer (&backport->changes, g_ptr_array_unref);
  g_clear_pointer (&backport->outside, g_ptr_array_unref);
  g_free (backport->submodule);
  g_free (backport);
}

VcMessage *
vc_backport_message (const VcBackport *backport)
{
  const VcCommit *commit = backport->commit;
  g_autofree char *author = vc_git_author (backport->history.repo, commit);
  g_autofree char *mark = g_strdup_printf ("(" VC_BACKPORT_MARK "%s)", commit->id.text);
  VcMessage *message = vc_message_new (author, commit->message);
  vc_message_add (message, mark);
  vc_message_complete (message, mark);
  return message;
}

char *
vc_backport_preamble (const VcBackport *backport)
{
  g_autoptr (VcMessage) message = vc_backport_message (backport);
  return vc_message_mail (message);
}

static gboolean
is_matched (const char *path, const char *pattern)
{
  return vc_path_below (path, pattern) != NULL || vc_glob_match (pattern, path);
}

/* A misspelt path would leave a part of the commit out without a word. */
static gboolean
check_paths (const VcBackport *backport, char *const *paths, GError **error)
{
  for (char *const *pattern = paths; pattern != NULL && *pattern != NULL; pattern++)
    {
      gboolean matched = backport->submodule != NULL && is_matched (backport->submodule, *pattern);
      for (guint i = 0; !matched && i < backport->changes->len; i++)
        matched = is_matched (((const VcChange *) backport->changes->pdata[i])->path, *pattern);
      if (matched)
        continue;
      const char *folder = backport->history.folder;
      vc_error_set (error, VC_ERROR_CONFLICT, "commit %.12s changes no file that matches \"%s\"",
                    backport->commit->id.text, *pattern);
      vc_error_hint (error, "`paths` start at the root of the tree%s%s",
                     *folder != '\0' ? ", which is upstream's folder " : "", folder);
      return FALSE;
    }
  return TRUE;
}

/* A fix may need what its commit changes in other folders, so that is not left out in silence. */
static gboolean
find_files_outside (const VcStep *step, GError **error)
{
  VcBackport *backport = step->backport;
  const char *folder = backport->history.folder;
  if (*folder == '\0' || backport->changes->len == 0)
    return TRUE;
  GPtrArray *outside
      = vc_git_changes (backport->history.repo, &backport->commit->id, NULL, NULL, error);
  if (outside == NULL)
    return FALSE;
  for (guint i = outside->len; i-- > 0;)
    if (vc_path_below (((const VcChange *) outside->pdata[i])->path, folder) != NULL)
      g_ptr_array_remove_index (outside, i);
  backport->outside = outside;
  g_autofree char *place = step->node != NULL
                               ? g_strdup_printf ("%s:%u: ", step->node->file, step->node->line)
                               : g_strdup ("");
  if (outside->len > 0)
    vc_say (step->context->progress, VC_SAY_NOTICE,
            "%scommit %.12s also changes files outside %s, such as %s; they are left out", place,
            backport->commit->id.text, folder, ((const VcChange *) outside->pdata[0])->path);
  return TRUE;
}

static gboolean
load (VcStep *step, VcPin *pin, GError **error)
{
  g_auto (GStrv) paths = NULL;
  if (!vc_step_read_patterns (step, &paths, error))
    return FALSE;
  const char *fork = step->written != NULL ? step->written->from : NULL;
  step->backport = vc_backport_open (pin, step->subject, fork, FALSE, paths, error);
  if (step->backport == NULL || !check_paths (step->backport, paths, error)
      || (paths == NULL && !find_files_outside (step, error)))
    return FALSE;
  for (guint i = 0; i < step->backport->changes->len; i++)
    g_ptr_array_add (step->paths,
                     g_strdup (((const VcChange *) step->backport->changes->pdata[i])->path));
  return TRUE;
}

static void
describe_conflicts (const VcBackport *backport, const GPtrArray *conflicts, GError **error)
{
  g_autoptr (GString) text = g_string_new (NULL);
  for (guint i = 0; i < MIN (conflicts->len, LISTED_CONFLICTS); i++)
    {
      const VcMergedFile *conflict = conflicts->pdata[i];
      g_string_append_printf (text, "\n  %s", conflict->path);
      if (vc_merged_file_line (conflict) > 0)
        g_string_append_printf (text, ":%u", vc_merged_file_line (conflict));
      g_string_append_printf (text, " %s", conflict->problem);
    }
  if (conflicts->len > LISTED_CONFLICTS)
    g_string_append_printf (text, "\n  and %u more", conflicts->len - LISTED_CONFLICTS);
  vc_error_set (error, VC_ERROR_CONFLICT, "commit %.12s (%s) conflicts:%s",
                backport->commit->id.text, backport->commit->subject, text->str);
}

/* Fails if a file that the commit changes outside the folder is one of @tree's, which upstream
 * moved out after the pin. Leaving it out would make half a fix. */
static gboolean
check_none_moved_out (const VcBackport *backport, VcTree *tree, GError **error)
{
  /* To reuse the search for renames, the outside files are put into the base under this folder.
   * They then look like files that @tree has lost. */
  static const char aside[] = "(outside)";
  g_autoptr (VcOverlay) base = vc_overlay_new (backport->base);
  g_autoptr (GPtrArray) paths = g_ptr_array_new_with_free_func (g_free);
  for (guint i = 0; backport->outside != NULL && i < backport->outside->len; i++)
    {
      const VcChange *change = backport->outside->pdata[i];
      g_autofree char *path = vc_path_join (aside, change->path);
      if (change->before != NULL && vc_overlay_set (base, path, change->before, NULL))
        g_ptr_array_add (paths, g_steal_pointer (&path));
    }
  if (paths->len == 0)
    return TRUE;
  g_autoptr (GHashTable) renames = vc_renames_between (vc_overlay_tree (base), tree, paths, error);
  for (guint i = 0; renames != NULL && i < paths->len; i++)
    if (g_hash_table_contains (renames, paths->pdata[i]))
      {
        vc_error_set (error, VC_ERROR_CONFLICT,
                      "commit %.12s changes %s, which upstream has moved out of %s as %s",
                      backport->commit->id.text,
                      (char *) g_hash_table_lookup (renames, paths->pdata[i]),
                      backport->history.folder, vc_path_below (paths->pdata[i], aside));
        vc_error_hint (error,
                       "name its other files under `paths:`, and change that one with a patch");
        return FALSE;
      }
  return renames != NULL;
}

static gboolean
run (const VcStep *step, VcOverlay *overlay, VcOutcome *outcome, GError **error)
{
  const VcBackport *backport = step->backport;
  const char *id = backport->commit->id.text, *folder = backport->history.folder;
  if (backport->submodule != NULL)
    {
      vc_error_set (error, VC_ERROR_CONFLICT,
                    "commit %.12s changes the submodule %s, which a backport cannot do", id,
                    backport->submodule);
      vc_error_hint (error, "name its other files under `paths:`");
      return FALSE;
    }
  if (backport->changes->len == 0)
    return vc_fail (error, VC_ERROR_CONFLICT, "commit %.12s changes no file%s%s", id,
                    *folder != '\0' ? " in " : "", folder);

  if (!check_none_moved_out (backport, vc_overlay_tree (overlay), error))
    return FALSE;
  outcome->merge = vc_merge (backport->base, backport->changes, vc_overlay_tree (overlay),
                             VC_RULES_SAFE, error);
  if (outcome->merge == NULL)
    return FALSE;
  if (outcome->merge->conflicts->len == 0)
    return TRUE;
  describe_conflicts (backport, outcome->merge->conflicts, error);
  return FALSE;
}

const VcStepClass vc_backport_step = { .load = load, .run = run };
