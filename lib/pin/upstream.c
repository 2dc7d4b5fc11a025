#include "pin/upstream.h"

#include "base/error.h"
#include "base/path.h"
#include "git/tree.h"
#include "pin/newer.h"
#include "pin/subfolder.h"
#include "pin/tags.h"

#include <string.h>

VcGitRepo *
vc_pin_repo (VcPin *pin, GError **error)
{
  if (pin->upstream_git == NULL)
    {
      vc_error_set (error, VC_ERROR_INVALID, "the upstream repository of %s is not known",
                    pin->name);
      vc_error_hint (error, "give --upstream %s=REPO, or add `upstream: {git: URL}` to the recipe",
                     pin->name);
      return NULL;
    }
  if (pin->repo == NULL)
    pin->repo = vc_git_open (pin->context->fetcher, pin->upstream_git, error);
  return pin->repo;
}

/* Sets *@commit to the one that all of @tags name. FALSE if they differ, or if there are none. */
static gboolean
find_shared_commit (VcPin *pin, const GPtrArray *tags, VcCommitId *commit, GError **error)
{
  for (guint i = 0; i < tags->len; i++)
    {
      VcCommitId other;
      if (!vc_pin_tag_commit (pin, tags->pdata[i], &other, error)
          || (i > 0 && !g_str_equal (other.text, commit->text)))
        return FALSE;
      *commit = other;
    }
  return tags->len > 0;
}

gboolean
vc_pin_commit (VcPin *pin, VcCommitId *commit, GError **error)
{
  if (vc_pin_repo (pin, error) == NULL)
    return FALSE;
  if (pin->upstream_ref != NULL)
    return vc_git_resolve (pin->repo, pin->upstream_ref, commit, error);
  /* An archive that is tried in a pin's place may hold anything, whatever its name. */
  const char *version = vc_pin_is_target (pin) ? pin->version : vc_pin_version (pin);
  g_auto (GStrv) tags = version != NULL ? vc_git_tags (pin->repo, error) : g_new0 (char *, 1);
  if (tags == NULL)
    return FALSE;
  g_autoptr (GPtrArray) found = vc_tags_of_version (tags, version != NULL ? version : "");
  g_autoptr (GError) failure = NULL;
  if (find_shared_commit (pin, found, commit, &failure))
    return TRUE;
  if (failure == NULL)
    {
      vc_error_set (&failure, VC_ERROR_INVALID,
                    "it is not known which commit of %s the pin of %s is", vc_git_name (pin->repo),
                    pin->name);
      vc_error_hint (&failure, "a recipe can name it, as in `upstream: {git: URL, ref: TAG}`");
    }
  g_propagate_error (error, g_steal_pointer (&failure));
  return FALSE;
}

gboolean
vc_pin_history (VcPin *pin, VcHistory *history, GError **error)
{
  *history = (VcHistory){ vc_pin_repo (pin, error), vc_pin_folder (pin, NULL) };
  return history->repo != NULL;
}

/* Takes over @whole, which is NULL after an error. */
static VcTree *
narrow (const VcHistory *history, VcTree *whole)
{
  g_autoptr (VcTree) tree = whole;
  return tree != NULL ? vc_narrow_tree_new (tree, history->folder, NULL, NULL) : NULL;
}

VcTree *
vc_history_tree (const VcHistory *history, const VcCommitId *commit, GError **error)
{
  return narrow (history, vc_git_tree_new_sparse (history->repo, commit, NULL, error));
}

VcTree *
vc_history_parent_tree (const VcHistory *history, const VcCommitId *commit, GError **error)
{
  return narrow (history, vc_git_parent_tree_new (history->repo, commit, error));
}

/* The first @count of @patterns as the whole repository has them, ending with NULL. No list at all
 * stands for every file, and stays NULL if the folder is the whole repository. */
static GPtrArray *
from_root (const VcHistory *history, char *const *patterns, guint count, gboolean all)
{
  if (all && *history->folder == '\0')
    return NULL;
  GPtrArray *rooted = g_ptr_array_new_null_terminated (count + 1, g_free, TRUE);
  if (all)
    g_ptr_array_add (rooted, g_strdup (history->folder));
  for (guint i = 0; i < count; i++)
    g_ptr_array_add (rooted, vc_path_join (history->folder, patterns[i]));
  return rooted;
}

/* Cuts the folder off the front of @path. */
static void
cut_folder (const VcHistory *history, char *path)
{
  const char *below = path != NULL ? vc_path_below (path, history->folder) : NULL;
  if (below != NULL)
    memmove (path, below, strlen (below) + 1);
}

GPtrArray *
vc_history_changes (const VcHistory *history, const VcCommitId *commit, char *const *patterns,
                    char **submodule, GError **error)
{
  guint count = patterns != NULL ? g_strv_length ((char **) patterns) : 0;
  g_autoptr (GPtrArray) rooted = from_root (history, patterns, count, patterns == NULL);
  GPtrArray *changes = vc_git_changes (
      history->repo, commit, rooted != NULL ? (char **) rooted->pdata : NULL, submodule, error);
  for (guint i = 0; changes != NULL && i < changes->len; i++)
    cut_folder (history, ((VcChange *) changes->pdata[i])->path);
  if (submodule != NULL)
    cut_folder (history, *submodule);
  return changes;
}

GPtrArray *
vc_history_search (const VcHistory *history, const VcCommitId *since, const VcCommitId *until,
                   VcGitWalk walk, const GPtrArray *paths, const char *const *phrases,
                   GError **error)
{
  g_autoptr (GPtrArray) rooted
      = paths != NULL ? from_root (history, (char **) paths->pdata, paths->len, FALSE)
                      : from_root (history, NULL, 0, TRUE);
  return vc_git_search (history->repo, since, until, walk, rooted, phrases, error);
}
