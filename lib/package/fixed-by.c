/* `fixed_by`: whether a version has the upstream commit that makes a step needless. */
#include "package/series-parts.h"

#include "base/error.h"
#include "pin/landed.h"

#include <string.h>

/* Opens the fix, unless *@fix has it already. */
static gboolean
open_fix (const VcStep *step, VcPin *fixer, gboolean whole_repository, VcBackport **fix,
          GError **error)
{
  if (*fix == NULL)
    *fix = vc_backport_open (fixer, step->written->fixed_by, NULL, whole_repository, NULL, error);
  if (*fix != NULL)
    return TRUE;
  vc_error_within (error, "fixed_by");
  vc_error_locate (error, step->node->file, step->node->line);
  return FALSE;
}

static VcMerge *
merge_fix (const VcBackport *fix, VcTree *tree, GError **error)
{
  for (guint i = 0; i < fix->changes->len; i++)
    vc_tree_want (tree, ((const VcChange *) fix->changes->pdata[i])->path);
  return vc_merge (fix->base, fix->changes, tree, VC_RULES_SAFE, error);
}

/* For a version with no history, only its files can tell. */
static gboolean
is_in_files (VcStep *step, VcPin *fixer, gboolean *answer, GError **error)
{
  if (!open_fix (step, fixer, FALSE, &step->fix_in_folder, error))
    return FALSE;
  g_autoptr (VcMerge) merge = merge_fix (step->fix_in_folder, fixer->tree, error);
  *answer = merge != NULL && merge->files->len > 0 && merge->verdict == VC_VERDICT_UPSTREAMED;
  return merge != NULL;
}

/* The fix counts wherever in the repository it is, even outside the tree's folder. */
static gboolean
is_in_commit (const VcBackport *fix, const VcCommitId *commit, gboolean *answer, GError **error)
{
  *answer = strcmp (commit->text, fix->commit->id.text) == 0;
  if (*answer)
    return TRUE;
  g_autoptr (VcTree) tree = vc_history_tree (&fix->history, commit, error);
  g_autoptr (VcMerge) merge = tree != NULL ? merge_fix (fix, tree, error) : NULL;
  if (merge == NULL)
    return FALSE;
  if (fix->changes->len == 0 || merge->verdict == VC_VERDICT_CONFLICT)
    {
      const VcSoughtChange change = { fix->history, fix->changes, &fix->commit->id, NULL };
      return vc_change_landed (&change, merge, commit, answer, error);
    }

  /* If the fix would still apply, the version lacks it, whatever history says. If it looks applied,
   * one case remains: a fix that reverts something also looks applied in versions from before
   * that. */
  if (merge->verdict != VC_VERDICT_UPSTREAMED)
    return TRUE;
  gboolean is_earlier;
  if (!vc_git_is_ancestor (fix->history.repo, commit, &fix->commit->id, &is_earlier, error))
    return FALSE;
  *answer = !is_earlier;
  return TRUE;
}

gboolean
vc_fix_has_landed (VcStep *step, VcPin *fixer, gboolean *answer, GError **error)
{
  if (!open_fix (step, fixer, TRUE, &step->fix, error))
    return FALSE;
  if (fixer->upstream_ref == NULL)
    return is_in_files (step, fixer, answer, error);
  VcCommitId commit;
  return vc_pin_commit (fixer, &commit, error) && is_in_commit (step->fix, &commit, answer, error);
}
